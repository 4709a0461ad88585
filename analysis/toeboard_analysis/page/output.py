"""A report as files."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pandas as pd

from toeboard_analysis.page import text
from toeboard_analysis.page.blocks import Report
from toeboard_core.errors import DataError
from toeboard_core.theme import THEME
from toeboard_validation.writing import protect_inputs, replacing, write_xlsx

SIMULATED = "Simulated data: no real person or site is described here."
_SHEET_NAME_LENGTH = 31
_FILE_NAME_LENGTH = 50

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader([Path(__file__).with_name("templates"), THEME.parent]),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    cell=text.cell,
    wrap=text.wrap,
    printable=text.printable,
    kind=lambda block: type(block).__name__,
    numeric=pd.api.types.is_any_real_numeric_dtype,
    format_in=lambda column, formats: formats.get(column, ""),
)
_TEMPLATES.globals["SIMULATED"] = SIMULATED


def render(report: Report) -> str:
    """The whole page. It refers to no other file and runs no script."""
    return text.printable(_TEMPLATES.get_template("page.html").render(report=report)).lstrip()


@dataclass(frozen=True)
class Outputs:
    """Where a report goes."""

    page: Path
    workbook: Path | None = None
    figures: Path | None = None
    """A folder, for an SVG file per figure."""
    word: Path | None = None

    def check(self, inputs: Iterable[object]) -> None:
        """Call before the work, so that a mistaken name costs neither time nor an input."""
        given = list(inputs)
        check_output(self.page, (".html", ".htm"), given)
        check_output(self.workbook, (".xlsx",), given)
        check_output(self.word, (".docx",), given)
        if self.figures and self.figures.is_file():
            raise DataError(f"{self.figures} is a file; name a folder for the figures.")

    def write(self, report: Report) -> None:
        _write_text(self.page, render(report))
        if self.workbook:
            write_xlsx(self.workbook, _sheets(report))
        if self.figures:
            template = _TEMPLATES.get_template("figure.svg")
            for place, figure in enumerate(report.figures, start=1):
                name = "-".join([f"{place:02}", *_words(figure.title.lower())])[:_FILE_NAME_LENGTH]
                svg = template.render(figure=figure, simulated=report.simulated)
                _write_text(self.figures / f"{name}.svg", svg)

    def write_word(self, pack: Callable[[], Report]) -> None:
        """`pack` is called only if a Word file is wanted."""
        if self.word:
            from toeboard_analysis.page.word import as_docx  # Slow to import.

            report = pack()
            banner = SIMULATED.replace("Simulated", "SIMULATED") * report.simulated
            with replacing(self.word) as partial:
                partial.write_bytes(as_docx(report, banner))


def check_output(path: Path | None, endings: Sequence[str], inputs: Iterable[object]) -> None:
    if path is None:
        return
    protect_inputs(path, inputs)
    if path.suffix.lower() not in endings or path.is_dir():
        raise DataError(f"Cannot write {path}: name a file that ends in {endings[0]}.")


def _write_text(path: Path, content: str) -> None:
    with replacing(path) as partial:
        partial.write_text(content, encoding="utf-8")


def _words(title: str) -> list[str]:
    """What is safe in the name of a file or a sheet on every system."""
    return re.findall(r"[^\W_]+", title)


def _sheets(report: Report) -> dict[str, pd.DataFrame]:
    tables = {
        " ".join([str(place), *_words(table.title)])[:_SHEET_NAME_LENGTH].strip(): table
        for place, table in enumerate(report.tables, start=1)
    }
    about = [("", report.title, report.subtitle)]
    about += [("", SIMULATED, "")] * report.simulated
    about += [(name, table.title, table.note) for name, table in tables.items()]
    contents = pd.DataFrame(about, columns=["Sheet", "Title", "Note"])
    return {"Contents": contents} | {name: report.labelled(t.frame) for name, t in tables.items()}
