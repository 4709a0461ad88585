"""A report as typed blocks, written to one self-contained HTML file, a workbook or SVG files.

Figures come from `page.charts` and `page.drawing`, which alone load the plotting library.
"""

from toeboard_analysis.page.blocks import (
    Block,
    Bullets,
    Card,
    Cards,
    DataTable,
    Details,
    Drawing,
    Figure,
    Figures,
    Heading,
    Prose,
    Report,
    Section,
)
from toeboard_analysis.page.output import Outputs, render

__all__ = [
    "Block",
    "Bullets",
    "Card",
    "Cards",
    "DataTable",
    "Details",
    "Drawing",
    "Figure",
    "Figures",
    "Heading",
    "Outputs",
    "Prose",
    "Report",
    "Section",
    "render",
]
