"""The largest input that is read. Each limit is checked before the work that it bounds."""

from dataclasses import dataclass

from toeboard_core.errors import DataError


class TooLarge(DataError):
    """The input is past a limit."""


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 2_000_000_000
    unpacked_workbook_bytes: int = 1_000_000_000
    workbook_cells: int = 30_000_000
    rows: int = 10_000_000
    columns: int = 5_000
    cells: int = 200_000_000
    remedy: str = "keep only the rows and columns that you need, and save it as CSV or Parquet"

    def check(self, name: str, what: str, count: int, limit: int) -> None:
        if count > limit:
            raise TooLarge(
                f"{name} has more than {limit:,} {what}, which is the limit; {self.remedy}."
            )

    def check_shape(self, name: str, rows: int, columns: int) -> None:
        self.check(name, "columns", columns, self.columns)
        self.check(name, "rows", rows, self.rows)
        self.check(name, "cells", rows * columns, self.cells)


LIMITS = Limits()
