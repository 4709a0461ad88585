"""One thing wrong with a file: where it is, its cause and its remedy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    cause: str
    remedy: str
    column: str | None = None
    row: int | None = None
    """The number a spreadsheet shows; None for a problem of the whole file or column."""
    file: str | None = None
    answer: str | None = None
    """The start of the cell at fault. It is shown in the terminal and kept nowhere."""

    @property
    def message(self) -> str:
        quoted = "" if self.answer is None else f'"{self.answer}" '
        return quoted + "; ".join(filter(None, [self.cause, self.remedy]))

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"message": self.message}

    def __str__(self) -> str:
        row = None if self.row is None else f"row {self.row}"
        source = " ".join(filter(None, [self.file, row]))
        place = ", ".join(filter(None, [source, self.column and f'"{self.column}"']))
        return f"{place}: {self.message}" if place else self.message


NO_ROWS = Problem("there is a header and no rows", "export it again with the responses")
