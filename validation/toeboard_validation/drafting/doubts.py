"""A draft's guesses as its reader sees them, and the few that deserve a look."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from toeboard_core.codebook import Codebook
from toeboard_core.listing import shortened
from toeboard_validation.drafting.guess import Reason

MOST_SHOWN = 7
_NAMES_SHOWN = 5
# A wrong target, weight, time or group changes every figure; a wrong feature changes one.
_ROLES_BY_WEIGHT = ("target", "weight", "time", "group", "id")
_PROPOSED = Reason(
    "proposed_scale",
    "items that share their answers and move together",
)


@dataclass(frozen=True)
class Explained:
    """One column's or scale's entry in a draft, with the reason for it."""

    column: str
    role: str
    type: str | None
    reason: Reason

    def to_json(self) -> dict[str, Any]:
        entry = {"column": self.column, "role": self.role, "type": self.type}
        reason = {"reason": self.reason.code, "why": self.reason.text, "sure": self.reason.sure}
        return entry | reason | {"check": self.reason.check or None}


@dataclass(frozen=True)
class Doubt:
    """One thing to check, for all the columns that it concerns."""

    columns: Sequence[str]
    reason: str
    check: str

    def __str__(self) -> str:
        return f"{quoted(self.columns)}: {self.check}"

    def to_json(self) -> dict[str, Any]:
        return {"columns": list(self.columns), "reason": self.reason, "check": self.check}


def explain(codebook: Codebook, reasons: Mapping[str, Reason]) -> list[Explained]:
    return [
        *(
            Explained(name, one.role, one.type, reasons[name])
            for name, one in codebook.columns.items()
        ),
        *(
            Explained(
                name,
                one.role,
                "scale",
                _PROPOSED.doubted(
                    f"Proposed as a scale of {quoted(one.items)}. Do they measure one thing?"
                ),
            )
            for name, one in codebook.scales.items()
        ),
    ]


def doubts(guesses: Sequence[Explained]) -> list[Doubt]:
    def urgency(one: Explained) -> tuple[int, bool]:
        rank = (
            _ROLES_BY_WEIGHT.index(one.role)
            if one.role in _ROLES_BY_WEIGHT
            else len(_ROLES_BY_WEIGHT)
        )
        return rank, one.reason.code in ("mostly_blank", _PROPOSED.code)

    alike: dict[tuple[str, str], list[str]] = {}
    for one in sorted((one for one in guesses if not one.reason.sure), key=urgency):
        alike.setdefault((one.reason.code, one.reason.check), []).append(one.column)
    return [Doubt(columns, code, check) for (code, check), columns in alike.items()]


def doubt_lines(found: Sequence[Doubt]) -> list[str]:
    lines = [str(one) for one in found[:MOST_SHOWN]]
    if rest := [column for one in found[MOST_SHOWN:] for column in one.columns]:
        lines.append(f"{quoted(rest)}: See the line CHECK beside each in the drafted codebook.")
    return lines


def quoted(names: Sequence[str]) -> str:
    """A few names, each cut to a length that suits a line."""
    short = [" ".join(name.split()) for name in names]
    return shortened([f'"{x}"' if len(x) <= 60 else f'"{x[:57]}..."' for x in short], _NAMES_SHOWN)
