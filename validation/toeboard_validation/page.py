"""The gate's page, and the files that are saved beside it."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

import jinja2

from toeboard_core.theme import THEME
from toeboard_validation.drafting.doubts import doubt_lines
from toeboard_validation.gate.report import GateReport
from toeboard_validation.quality import Quality
from toeboard_validation.writing import replacing, write_csv

_ROWS_SHOWN = 30


def save_report(report: GateReport, folder: Path, quality: Quality | None = None) -> GateReport:
    """Each distinct result has its own folder, and a file that may have been edited is kept."""
    mend = "" if report.set_aside is None else report.set_aside.head(10_000).to_json()
    mend += "" if report.group_key is None else report.group_key.to_json()
    digest = hashlib.sha256(json.dumps([report.to_json(), report.draft, mend]).encode()).hexdigest()
    stem = re.sub(r"[^\w-]+", "-", Path(report.source.split(", ")[0]).stem)[:40]
    folder = folder / f"{stem}-{digest[:8]}"
    files = {}
    if report.draft is not None:
        files["codebook"] = folder / "codebook.toml"
        if not files["codebook"].exists():
            _write(files["codebook"], report.draft)
    if report.set_aside is not None:
        files["set_aside"] = folder / "set-aside.csv"
        if not files["set_aside"].exists():
            write_csv(files["set_aside"], report.set_aside, for_excel=True)
    if report.group_key is not None:
        files["groups"] = folder / "groups.csv"
        write_csv(files["groups"], report.group_key, for_excel=True)
    files["page"] = folder / "gate.html"
    report = replace(report, files=files)
    _write(files["page"], render(report, quality))
    return report


def _write(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def render(report: GateReport, quality: Quality | None = None) -> str:
    """The page names rows and columns, and quotes no answer."""
    is_pooled = len({problem.file for problem in report.problems if problem.file}) > 1
    kinds: dict[tuple[str | None, str, str], list[str]] = {}
    for one in report.problems:
        if one.row is not None:
            place = f"{one.file}: {one.row}" if is_pooled else str(one.row)
            kinds.setdefault((one.column, one.cause, one.remedy), []).append(place)
    loader = jinja2.FileSystemLoader([Path(__file__).with_name("templates"), THEME.parent])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["figure"] = lambda number: "–" if number is None else f"{number:.2f}"
    return environment.get_template("gate.html").render(
        report=report,
        refusals=[problem for problem in report.problems if problem.row is None],
        kinds=sorted(kinds.items(), key=lambda kind: -len(kind[1])),
        doubts=doubt_lines(report.doubts),
        rows_shown=_ROWS_SHOWN,
        quality=quality,
    )
