"""Errors that are the user's to fix. Each message says what, where and what to do."""


class ToeboardError(Exception):
    """Shown to the user as a message, never as a traceback."""

    def details(self) -> dict[str, object]:
        """What a program may want besides the message, as JSON values."""
        return {}


class CodebookError(ToeboardError):
    """The codebook cannot be read, or contradicts itself."""


class DataError(ToeboardError):
    """The data cannot be read, or cannot support what was asked."""


class ModelError(ToeboardError):
    """A model cannot be found, stored or opened."""


class AnswerError(DataError):
    """One answer does not fit its column. Neither part of the message quotes the answer."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}"
