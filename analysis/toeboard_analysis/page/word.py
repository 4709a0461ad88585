"""A report as a Word document, with real tables and numbered captions."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import assert_never

import docx
import matplotlib
import numpy as np
import pandas as pd
import resvg_py
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from toeboard_analysis.page.blocks import (
    Block,
    Bullets,
    Cards,
    DataTable,
    Details,
    Drawing,
    Figure,
    Figures,
    Heading,
    Prose,
    Report,
)
from toeboard_analysis.page.text import breadth, cell, printable

# Lengths are in points. The text of an A4 sheet, less the room for a figure's caption and note.
_TEXT_WIDTH, _FIGURE_HEIGHT = 481, 620
_FIGURE_SCALE, _DOTS_PER_INCH = 0.85, 300
_FONT = "Times New Roman"
_TABLE_FONT, _LEAST_FONT = 9.0, 6.0
_LETTER_WIDTH, _BOLD = 0.52, 1.05  # As a share of the font's size, and of the plain width.
_CELL_PADDING = 8
_NARROWEST_TEXT, _LONGEST_WORD, _LONGEST_LINE = 16, 20, 60
_MOST_ROWS, _MOST_UNBROKEN_ROWS = 400, 25
_W = nsdecls("w")
_RULE = 'w:val="single" w:sz="6" w:space="0" w:color="000000"'
# Rules above, below and under the header only, as journals ask.
_TABLE_STYLE = f"""
<w:style {_W} w:type="table" w:customStyle="1" w:styleId="Results">
  <w:name w:val="Results"/>
  <w:tblPr>
    <w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>
    <w:tblCellMar><w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow">
    <w:rPr><w:b/></w:rPr>
    <w:tcPr><w:tcBorders><w:bottom {_RULE}/></w:tcBorders></w:tcPr>
  </w:tblStylePr>
</w:style>"""


def as_docx(report: Report, banner: str) -> bytes:
    """`banner` heads every sheet. What the page folds away goes to a supplement at the end."""
    writer = _Writer(_blank(report.title, banner))
    writer.paragraph(report.title, "Title")
    writer.paragraph(report.subtitle, "Subtitle")
    for section in report.sections:
        writer.paragraph(section.title, "Heading 1")
        writer.write(section.blocks)
    if writer.folded:
        writer.prefix = "S"
        writer.paragraph("Supplement", "Heading 1").paragraph_format.page_break_before = True
    for details, pointer in writer.folded:
        before = len(writer.labels)
        writer.write([Heading(details.title), *details.blocks])
        where = ", ".join(writer.labels[before:]) or "the supplement"
        pointer.add_run(printable(f"{details.title}: see {where}."))
    archive = io.BytesIO()
    writer.document.save(archive)
    return archive.getvalue()


def _blank(title: str, banner: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = printable(title)[:255], "", banner
    about.created = about.modified = datetime.now(UTC)
    _define_styles(document)
    sheet = document.sections[0]
    sheet.page_width, sheet.page_height = Mm(210), Mm(297)
    sheet.left_margin = sheet.right_margin = Mm(20)
    header, footer = sheet.header.paragraphs[0], sheet.footer.paragraphs[0]
    header.add_run(banner).bold = True
    _add_field(footer, "PAGE", 1)
    header.alignment = footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    return document


def _define_styles(document: Document) -> None:
    styles = document.styles
    styles.element.append(parse_xml(_TABLE_STYLE))
    for name in ("Note", "Cell", "Figure"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    sizes_and_spaces = {
        "Normal": (11, 0, 6),
        "Title": (20, 0, 6),
        "Subtitle": (11, 0, 6),
        "Heading 1": (14, 18, 6),
        "Heading 2": (12, 12, 4),
        "Caption": (10, 10, 4),
        "Note": (9, 3, 10),
        "Cell": (_TABLE_FONT, 1, 1),
    }
    for name, (size, before, after) in sizes_and_spaces.items():
        font, spacing = styles[name].font, styles[name].paragraph_format
        # The template's theme fonts would override a name.
        styles[name].element.remove_all("w:rPr")
        font.name, font.size, font.color.rgb = _FONT, Pt(size), RGBColor(0, 0, 0)
        font.bold = name in ("Title", "Heading 1", "Heading 2", "Caption") or None
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1
    styles["Caption"].paragraph_format.keep_with_next = True


def _add_field(paragraph: Paragraph, instruction: str, shown: int) -> None:
    """A number that Word keeps up to date, and that a cross-reference can point to."""
    run = f"<w:r><w:t>{shown}</w:t></w:r>"
    paragraph._p.append(parse_xml(f'<w:fldSimple {_W} w:instr="{instruction}">{run}</w:fldSimple>'))


class _Writer:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.folded: list[tuple[Details, Paragraph]] = []
        """Each with the paragraph that stands in its place."""
        self.labels: list[str] = []
        self.prefix = ""
        """Before the number of a table or figure."""
        self._numbers: Counter[str] = Counter()

    def paragraph(self, text: str, style: str = "Normal") -> Paragraph:
        return self.document.add_paragraph(printable(text), style)

    def write(self, blocks: Sequence[Block]) -> None:
        for block in blocks:
            match block:
                case Heading():
                    self.paragraph(block.text, "Heading 2")
                case Prose():
                    self.paragraph(block.text)
                case Bullets():
                    for line in block.lines:
                        self.paragraph(line, "List Bullet")
                case Cards():
                    for card in block.cards:
                        paragraph = self.paragraph("")
                        paragraph.add_run(printable(f"{card.label}: {card.headline}")).bold = True
                        paragraph.add_run(printable("".join(f"\n{line}" for line in card.lines)))
                case DataTable():
                    if block.page_rows and not block.frame.empty:
                        self._table(block)
                case Figure():
                    self._figure(block)
                case Figures():
                    self.write(block.figures)
                case Details():
                    self.folded.append((block, self.paragraph("")))
                case _:
                    assert_never(block)

    def _caption(self, kind: str, title: str) -> None:
        sequence = kind + self.prefix
        self._numbers[sequence] += 1
        self.labels.append(f"{kind} {self.prefix}{self._numbers[sequence]}")
        paragraph = self.paragraph(f"{kind} {self.prefix}", "Caption")
        _add_field(paragraph, f"SEQ {sequence} \\* ARABIC", self._numbers[sequence])
        paragraph.add_run(printable(f". {title}"))

    def _figure(self, figure: Figure) -> None:
        self._caption("Figure", figure.title)
        drawing = figure.drawing
        shrink = min(_FIGURE_SCALE, _TEXT_WIDTH / drawing.width, _FIGURE_HEIGHT / drawing.height)
        paragraph = self.paragraph("", "Figure")
        paragraph.paragraph_format.keep_with_next = bool(figure.note)
        image = io.BytesIO(_as_png(drawing, shrink))
        picture = paragraph.add_run().add_picture(image, width=Pt(drawing.width * shrink))
        picture._inline.docPr.set("descr", printable(figure.title))
        if figure.note:
            self.paragraph(figure.note, "Note")

    def _table(self, source: DataTable) -> None:
        self._caption("Table", source.title)
        frame = source.frame.head(_MOST_ROWS)
        # As in a journal, a group's name heads its rows and takes no column.
        groups = frame.iloc[:, 0].map(cell).tolist() if source.grouped else [""] * len(frame)
        frame = frame.iloc[:, int(source.grouped) :]
        header, rows = [str(name) for name in frame.columns], _texts(frame, source.formats)
        size, widths = _layout([header, *rows])
        is_number = [pd.api.types.is_any_real_numeric_dtype(each) for each in frame.dtypes]
        table = self.document.add_table(0, len(widths), "Results")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)

        def add_row(texts: Sequence[str], flags: Sequence[str], keep_with_next: bool) -> None:
            row = table.add_row()
            for flag in flags:
                row._tr.get_or_add_trPr().append(parse_xml(f"<w:{flag} {_W}/>"))
            for place, text, right in zip(row.cells, texts, is_number, strict=True):
                _fill(place.paragraphs[0], text, size, right, keep_with_next)

        add_row(header, ["cantSplit", "tblHeader"], True)
        for above, group, texts in zip(["", *groups], groups, rows, strict=False):
            if group != above:
                places = table.add_row().cells
                paragraph = places[0].merge(places[-1]).paragraphs[0]
                name = _fill(paragraph, group, size, right=False, keep_with_next=True)
                name.bold = name.italic = True
            add_row(texts, ["cantSplit"], len(rows) <= _MOST_UNBROKEN_ROWS)
        cut = f"The first {_MOST_ROWS} of {len(source.frame):,} rows; the workbook has them all. "
        self.paragraph(cut * (len(source.frame) > _MOST_ROWS) + source.note, "Note")


def _fill(paragraph: Paragraph, text: str, size: float, right: bool, keep_with_next: bool) -> Run:
    paragraph._p.style = "Cell"  # By its id: looking it up by name would take most of the time.
    if right:
        paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    if keep_with_next:
        paragraph.paragraph_format.keep_with_next = True
    run = paragraph.add_run(printable(text))
    if size < _TABLE_FONT:
        run.font.size = Pt(size)
    return run


def _texts(frame: pd.DataFrame, formats: Mapping[str, str]) -> list[list[str]]:
    """Each row as the page writes it."""
    specs = [formats.get(name, "") for name in frame.columns]
    return [
        [cell(value, spec) for value, spec in zip(row, specs, strict=True)]
        for row in frame.itertuples(index=False, name=None)
    ]


def _layout(rows: Sequence[Sequence[str]]) -> tuple[float, list[float]]:
    """A font size at which no word or number breaks, and the columns' widths."""
    least, wanted = np.transpose([_letters(*column) for column in zip(*rows, strict=True)])
    room = _TEXT_WIDTH - _CELL_PADDING * len(least)
    fitting = room / (_LETTER_WIDTH * least.sum())
    size = float(np.clip(int(2 * fitting) / 2, _LEAST_FONT, _TABLE_FONT))  # In half points.
    spare, lacking = room / (_LETTER_WIDTH * size) - least.sum(), (wanted - least).sum()
    letters = least + (wanted - least) * np.clip(spare / max(lacking, 1), 0, 1)
    padded = letters * _LETTER_WIDTH * size + _CELL_PADDING
    return size, (padded * _TEXT_WIDTH / padded.sum()).tolist()


def _letters(header: str, *cells: str) -> tuple[float, float]:
    """The width that a column needs to be read, and that at which no cell wraps."""

    def widths(text: str) -> list[float]:
        return [breadth(word) + sum(map(str.isupper, word)) / 2 for word in text.split()]

    words, heads = widths(" ".join(cells)), [_BOLD * width for width in widths(header)]
    line = min(max(map(breadth, cells)), _LONGEST_LINE)
    least = min(max(1, min(line, _NARROWEST_TEXT), *words, *heads), _LONGEST_WORD)
    return least, max(least, line)


def _as_png(drawing: Drawing, shrink: float) -> bytes:
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'viewBox="0 0 {drawing.width} {drawing.height}">{drawing.markup}</svg>'
    )
    # The labels were measured in Matplotlib's own font. Other scripts use the system's fonts.
    fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
    pixels = round(drawing.width * shrink / 72 * _DOTS_PER_INCH)
    return resvg_py.svg_to_bytes(svg, width=pixels, background="white", font_dirs=[str(fonts)])
