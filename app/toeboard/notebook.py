"""How results show themselves at a prompt and in a notebook."""

from collections import Counter
from dataclasses import dataclass, fields
from html import escape

import pandas as pd

from toeboard_analysis.page import Report, render


@dataclass(frozen=True, repr=False, kw_only=True)
class PageResult:
    """A result that comes with a page."""

    document: Report

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The page's tables by title, unrounded and with all their rows."""
        seen: Counter[str] = Counter()
        tables = {}
        for table in self.document.tables:
            seen[table.title] += 1
            suffix = f" ({seen[table.title]})" * (seen[table.title] > 1)
            tables[table.title + suffix] = self.document.labelled(table.frame)
        return tables

    def _summary(self) -> str:
        return f"{self.document.title}. {self.document.subtitle}"

    def __repr__(self) -> str:
        origin = " (SIMULATED data)" * self.document.simulated
        names = ", ".join(["tables", *(field.name for field in fields(self)[1:])])
        return f"<{type(self).__name__}{origin}: {self._summary()}\n See {names}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook's.
        return (
            f'<iframe sandbox srcdoc="{escape(render(self.document))}" '
            'style="width:100%;height:40em;border:0"></iframe>'
        )
