"""The largest input that is read. Each limit is checked before the work that it bounds."""

from toeboard_core.errors import DataError

FILE_BYTES = 2_000_000_000
UNPACKED_WORKBOOK_BYTES = 1_000_000_000
WORKBOOK_CELLS = 30_000_000
ROWS = 10_000_000
COLUMNS = 5_000
CELLS = 200_000_000


def check_limit(name: str, what: str, count: int, limit: int) -> None:
    if count > limit:
        raise DataError(
            f"{name} has more than {limit:,} {what}, which is the limit; "
            "keep only the rows and columns that you need, and save it as CSV or Parquet."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    check_limit(name, "columns", columns, COLUMNS)
    check_limit(name, "rows", rows, ROWS)
    check_limit(name, "cells", rows * columns, CELLS)
