"""`toeboard incidents`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from toeboard import options
from toeboard.startup import start_workers
from toeboard.terminal import progress_bar, say, say_gate, show, show_json, show_scores, show_table

if TYPE_CHECKING:
    from toeboard.workflows.incidents import Incidents

_CLASSES = click.IntRange(1, 30)
_SHOWN_FINDINGS = 3


@click.command(cls=options.ListingCommand)
@click.argument("files", nargs=-1, type=options.PATH)
@options.codebook_option
@options.drafting_options
@click.option("--target", metavar="COL", help="The severity, of which a model is registered.")
@click.option("--severity", metavar="COL", help="The severity, with no model of it.")
@click.option("--serious", multiple=True, metavar="LEVEL", help="A serious level; repeatable.")
@click.option("--kind", metavar="COL", help="The column that says what happened.")
@click.option("--max-classes", type=_CLASSES, default=10, help="The most latent classes to try.")
@click.option("--classes", type=_CLASSES, help="Describe this many, whatever BIC chooses.")
@click.option("--classes-only", is_flag=True, help="Stop after the latent classes.")
@click.option("--model/--no-model", default=True, help="Register a model of the target.")
@click.option("--trials", type=click.IntRange(1, 1000), help="Strategies to try for that model.")
@options.seed_option
@options.output_options
@options.json_option
def incidents(files: tuple[Path, ...], as_json: bool, **choices: Any) -> None:
    """Find the kinds of incident in a log, and what goes with severity.

    Several FILES are pooled. With none, it runs on a simulated demo.
    """
    options.check_files(files, choices)
    with progress_bar() as progress:
        progress("Starting", 0)
        start_workers()
        from toeboard.workflows import incidents as api
        from toeboard_analysis.logs.spellings import as_aliases

        result = api.incidents(files or None, progress=progress, on_checked=say_gate, **choices)
    for note in result.notes:
        say(note)
    if result.respellings:
        say(
            "Some terms may be spelt in several ways. To join them, add these to the codebook "
            f"and take the other spellings off its levels:\n{as_aliases(result.respellings)}"
        )
    if as_json:
        show_json(result.to_json())
    else:
        _show_summary(result)


def _show_summary(result: "Incidents") -> None:
    from toeboard_analysis.logs.incidents.findings_section import (
        headline,
        qualifications,
        why_no_contrast,
    )
    from toeboard_analysis.logs.overview_page import NO_SEVERITY, overview_cards, serious_line

    analysis, log = result.analysis, result.analysis.log
    show(f"\n{len(log):,} records{' (SIMULATED data)' * log.codebook.simulated}.")
    for card in overview_cards(log.overview):
        show(card.headline)
    if (severity := log.overview.severity) and severity.total:
        show(serious_line(severity, log.overview.records))
    if log.drift:
        show(log.drift.caution)
    lines = [
        "\n  ".join([headline(each), *qualifications(log, each)])
        for each in analysis.contrasts[:_SHOWN_FINDINGS]
    ]
    for line in lines or [why_no_contrast(analysis) if log.severity else NO_SEVERITY]:
        show(line)
    show("")
    if analysis.classes_tell_more:
        rows = [(each.number, f"{each.share:.0%}", each.words) for each in analysis.profiles]
        show_table(("Class", "Share", "What sets it apart"), rows)
        show("")
    if analysis.study and analysis.log.severity:
        selected = [each.column for each in analysis.study.candidates if each.selected]
        show(f"Selected for {analysis.log.severity.name}: {', '.join(selected) or 'nothing'}")
    if result.training:
        show_scores(result.training.targets, result.training.text)
        show(f"Model:  {result.training.model}/{result.training.version}. {result.training.reason}")
    show(f"Report: {result.report}")
