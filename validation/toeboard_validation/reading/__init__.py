"""From a file or DataFrame to answers under a codebook's column names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError


def read_chunks(
    source: Path | pd.DataFrame,
    codebook: Codebook,
    columns: Sequence[str],
    *,
    sheet: str | None = None,
) -> Iterator[pd.DataFrame]:
    """Frames for `TableParser.parse_frame`, indexed by the spreadsheet's row numbers."""
    if isinstance(source, Path):
        source = pd.read_csv(source, dtype=str, keep_default_na=False)
    for name in columns:
        if name not in source:
            raise DataError(f'The column "{name}" is missing.')
    identifier = codebook.column_with_role("id")
    kept = [identifier, *columns] if identifier in source else list(columns)
    yield source[kept].set_axis(range(2, len(source) + 2))
