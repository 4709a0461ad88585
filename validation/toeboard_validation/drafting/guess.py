"""What a draft takes a column for, why, and whether it is sure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from toeboard_core.codebook import Column


@dataclass(frozen=True)
class Reason:
    code: str
    """A fixed word, for programs."""
    text: str
    check: str = ""
    """What the user should look at. A sure guess has none."""

    @property
    def sure(self) -> bool:
        return not self.check

    def doubted(self, check: str) -> Self:
        return replace(self, check=check)


@dataclass(frozen=True)
class Guess:
    column: Column
    reason: Reason

    def changed(self, reason: Reason | None = None, **keys: Any) -> Self:
        """A doubt gives way only to another doubt, which it then joins."""
        if reason is None or (reason.sure and not self.reason.sure):
            reason = self.reason
        elif not self.reason.sure:
            reason = reason.doubted(f"{self.reason.check} {reason.check}")
        return type(self)(self.column.model_copy(update=keys), reason)


Guesses = Mapping[str, Guess]


def guess(reason: Reason, **keys: Any) -> Guess:
    return Guess(Column(**keys), reason)


def set_aside(reason: Reason) -> Guess:
    return guess(reason, role="ignore")
