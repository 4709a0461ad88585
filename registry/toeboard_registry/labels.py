"""What a training's run says of its version. It only mirrors the registry, which is the record."""

import json
import re
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING

from toeboard_registry import versions
from toeboard_registry.store import Store
from toeboard_registry.versions import DECISION_TAG, Version
from toeboard_registry.views import CHAMPION_TAG, DESCRIPTION_TAG

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


def as_markdown(text: str) -> str:
    """So that a user's text stays text in a description."""
    return re.sub(
        r"[\\`*_\[\]<>#|~&!]", lambda found: f"&#{ord(found[0])};", " ".join(text.split())
    )


def label_runs(store: Store, name: str | None = None) -> None:
    """Brings the runs of one model's versions, or of every model's, into line with the registry."""
    from mlflow.exceptions import MlflowException

    listed = [version for version in versions.listed(store) if name in (None, version.name)]
    with store.client() as client:
        for _, own in groupby(listed, lambda version: version.name):
            # Someone who may promote need not be allowed to edit runs, and runs can be deleted.
            with suppress(MlflowException):
                _label_model(client, list(own))


def _label_model(client: "MlflowClient", own: list[Version]) -> None:
    from mlflow.entities import RunTag

    by_run = {version.run_id: version for version in own}
    champion = next((version for version in own if versions.CHAMPION in version.aliases), None)
    ends = {own[0].run_id, own[-1].run_id}
    experiments = sorted({client.get_run(run_id).info.experiment_id for run_id in ends})
    quoted = ", ".join(f"'{run_id}'" for run_id in by_run)
    for run in client.search_runs(experiments, f"attributes.run_id IN ({quoted})"):
        if tags := _changes(run, by_run[run.info.run_id], champion):
            changes = [RunTag(*tag) for tag in tags.items()]
            client.log_batch(run.info.run_id, tags=changes, synchronous=True)


def _changes(run: "Run", version: Version, champion: Version | None) -> dict[str, str]:
    """News goes on top of the description. The rest stays, as a user may have written there."""
    before, now = run.data.tags.get(CHAMPION_TAG), "yes" if version == champion else "no"
    if before == now:
        return {}
    tags, paragraphs = {CHAMPION_TAG: now}, [run.data.tags.get(DESCRIPTION_TAG, "")]
    if before is None:
        if run.info.run_name == "training":
            origin = " (simulated)" * (run.data.tags.get("data") == "simulated")
            tags["mlflow.runName"] = f"{version.name} v{version.number}{origin}"
        is_promoted = json.loads(version.tags.get(DECISION_TAG, "{}")).get("promote")
        before, verdict = ("yes", "Promoted to champion") if is_promoted else ("no", "Not promoted")
        paragraphs.append(f"**{verdict} when trained.** {as_markdown(version.description)}")
    if (before, now) == ("no", "yes"):
        paragraphs.append("**Made the champion by hand.**")
    elif (before, now) == ("yes", "no"):
        successor = f" Version {champion.number} took its place." if champion else ""
        paragraphs.append(f"**No longer the champion.**{successor}")
    return tags | {DESCRIPTION_TAG: "\n\n".join(reversed(paragraphs)).strip()}
