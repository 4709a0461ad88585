"""`toeboard models`"""

from typing import TYPE_CHECKING

import click

from toeboard import options
from toeboard.terminal import say, show, show_json, show_scores, show_table

if TYPE_CHECKING:
    from toeboard_registry.lineage import Lineage
    from toeboard_registry.versions import Version


@click.group()
def models() -> None:
    """List, inspect, promote and roll back models."""


@models.command("list")
@click.argument("name", required=False)
@options.json_option
def list_versions(name: str | None, as_json: bool) -> None:
    """List every version, or those of the model NAME."""
    from toeboard.workflows.models import list_models

    listed = list_models(name)
    if as_json:
        show_json({"versions": [lineage.to_json() for lineage in listed]})
    elif listed:
        headers = ["Model", "Aliases", "Trained", "Rows", "Beats baseline"]
        show_table(headers, [_line(lineage) for lineage in listed])
    else:
        say("There is no model yet. Train one with `toeboard train`.")


@models.command("show")
@click.argument("model", required=False)
@options.json_option
def show_version(model: str | None, as_json: bool) -> None:
    """Show where MODEL came from, its scores and why it was or was not promoted.

    MODEL is NAME (its champion), NAME/3 or NAME@alias.
    """
    from toeboard.workflows.models import show_model

    lineage = show_model(model)
    if as_json:
        show_json(lineage.to_json())
        return
    for label, fact in _facts(lineage).items():
        if fact is not None:
            show(f"{label:<12}{fact}")
    if lineage.model:
        show("")
        show_scores(lineage.model.manifest.targets, lineage.model.manifest.text)


@models.command()
@click.argument("model")
@click.argument("version", type=int, required=False)
@options.json_option
def promote(model: str, version: int | None, as_json: bool) -> None:
    """Make MODEL, such as site-survey/3, the champion."""
    from toeboard.workflows import models as api

    _show_champion(api.promote(model if version is None else f"{model}/{version}"), as_json)


@models.command()
@click.argument("name", required=False)
@options.json_option
def rollback(name: str | None, as_json: bool) -> None:
    """Go back to the champion that NAME had before."""
    from toeboard.workflows import models as api

    _show_champion(api.rollback(name), as_json)


def _show_champion(version: "Version", as_json: bool) -> None:
    if as_json:
        show_json({"model": version.name, "version": version.number, "champion": True})
    else:
        show(f"{version} is the champion.")


def _line(lineage: "Lineage") -> list[str]:
    version = lineage.version
    start = [str(version), ", ".join(version.aliases), f"{version.created:%Y-%m-%d %H:%M}"]
    if lineage.model is None:
        return [*start, "", "cannot be opened"]
    cards = lineage.model.manifest.targets.values()
    rows = f"{lineage.model.manifest.rows:,}{' simulated' * lineage.model.codebook.simulated}"
    return [*start, rows, f"{sum(card.beats_baseline for card in cards)} of {len(cards)} targets"]


def _facts(lineage: "Lineage") -> dict[str, object]:
    version, model = lineage.version, lineage.model
    facts: dict[str, object] = {
        "Model": f"{version} {' '.join(f'@{alias}' for alias in version.aliases)}",
        "Trained": f"{version.created:%Y-%m-%d %H:%M}",
        "Decision": version.description,
        "Since then": lineage.by_hand,
        "Problem": lineage.problem,
        "Run": version.run_id,
        "Data digest": lineage.data_digest,
        "Libraries": ", ".join(map(" ".join, lineage.libraries.items())),
    }
    if model:
        facts |= {
            "Rows": f"{model.manifest.rows:,}{' (simulated)' * model.codebook.simulated}",
            "Seed": model.manifest.seed,
            "Codebook": lineage.codebook_file,
            "Validation": model.manifest.validation,
            "Search": model.manifest.search,
        }
        if encoder := model.manifest.text and model.manifest.text.encoder:
            facts["Encoder"] = f"{encoder.name}, SHA-256 {encoder.sha256}"
    return facts
