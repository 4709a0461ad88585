"""What the column screen shows: the codebook's entries beside the file's answers."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

from toeboard.workbench.checks import Check, Profile
from toeboard.workbench.drafts import Draft
from toeboard.workbench.edits import Answers
from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.column import OTHER
from toeboard_core.codebook.spelling import answer_key
from toeboard_validation.drafting.tally import RARE_BELOW

# Of the reasons to set a column aside, those that say it holds nothing about a person.
_IMPERSONAL = ("empty", "constant", "code_of_a_label", "split_multi_select", "ranking")
_PROSE = ("free_text", "description")
_UNDECLARED = Column(role="ignore")


@dataclass(frozen=True)
class ColumnTable:
    codebook: Codebook
    check: Check | None
    draft: Draft | None
    confirmed: frozenset[str]

    @property
    def names(self) -> list[str]:
        return list({**self.codebook.columns, **(self.check.profiles if self.check else {})})

    def column(self, name: str) -> Column:
        return self.codebook.columns.get(name, _UNDECLARED)

    def answers(self, name: str) -> Answers:
        profile = self._profile(name)
        return Answers(
            labels={one: profile.labels.get(one, one) for one, _ in profile.answers},
            is_complete=not profile.rest,
            is_numeric=profile.is_numeric,
            is_private=self._is_private(name, self.column(name)),
            is_prose=self._reason(name) in _PROSE,
        )

    def row(self, name: str, column: Column, reveal: bool = False) -> dict[str, Any]:
        profile, reason = self._profile(name), self.draft and self.draft.reasons.get(name)
        is_hidden = self._is_private(name, column) and not reveal
        drafted = self.draft and self.draft.codebook.columns.get(name)
        is_set_aside = drafted and drafted.role == column.role in ("ignore", "consequence")
        answers, rare = ([], 0) if is_hidden else _answers(column, profile, reveal)
        return {
            "name": name,
            **column.model_dump(exclude={"digests", "aliases", "missing", "labels", "units"}),
            "declared": name in self.codebook.columns,
            "in_file": self.check is None or name in self.check.profiles,
            "why": reason.text if reason and is_set_aside else None,
            "doubt": self.doubt(name),
            "hidden": is_hidden,
            "answers": answers,
            "rare": rare,
            "empty": profile.blank,
            "distinct": profile.distinct,
            "spread": None if is_hidden or column.type != "numeric" else profile.spread,
        }

    def doubt(self, name: str) -> dict[str, Any] | None:
        """Open until the entry is edited, by whatever means, or confirmed."""
        draft = self.draft
        if draft is None or name not in draft.doubted or name in self.confirmed:
            return None
        entries = (
            (b.scales.get(name), b.columns.get(name)) for b in (draft.codebook, self.codebook)
        )
        if next(entries) != next(entries):
            return None
        return {"text": draft.reasons[name].check, "rank": draft.doubted.index(name)}

    def unread_sheets(self) -> dict[str, Any] | None:
        """A doubt that is open until its key is confirmed."""
        if self.check is None or not self.check.sheets_read:
            return None
        unread = [name for name in self.check.sheets if name not in self.check.sheets_read]
        key = f"[unread sheets] {'/'.join(unread)}"
        return {"names": unread, "key": key} if unread and key not in self.confirmed else None

    def _profile(self, name: str) -> Profile:
        return (self.check and self.check.profiles.get(name)) or Profile()

    def _reason(self, name: str) -> str | None:
        reason = self.draft and self.draft.reasons.get(name)
        return reason.code if reason else None

    def _is_private(self, name: str, column: Column) -> bool:
        """Doubt is settled in favour of privacy, as for a column that no draft has seen."""
        if column.private or column.role == "id" or column.type == "text":
            return True
        if column.role == "group":
            return not self._profile(name).names_groups
        is_understood = column.type or column.role in ("time", "weight")
        return not (is_understood or self._reason(name) in _IMPERSONAL)


def _answers(column: Column, profile: Profile, reveal: bool) -> tuple[list[dict[str, Any]], int]:
    """Levels in order, then the rest; and the count of those too rare to show unasked."""
    as_read = column.model_copy(update={"type": "nominal", "open": False, "private": False})
    parser = AnswerParser(as_read)
    counts: Counter[str | float] = Counter()
    totals: Counter[int] = Counter()
    unlisted, rare = [], profile.rest
    for answer, count in profile.answers:
        counts[answer_key(answer)] += count
        if parser.lists(answer):
            if not math.isnan(position := parser.read(answer)):
                totals[int(position)] += count
        elif answer != OTHER and (
            reveal or count >= RARE_BELOW or (column.type == "numeric" and profile.is_numeric)
        ):
            unlisted.append(answer)
        else:
            rare += count
    if column.blank is not None:
        totals[int(parser.read(None))] += profile.blank

    def shown(value: object, means: str, **more: object) -> dict[str, Any]:
        label, count = profile.labels.get(str(value), str(value)), counts[answer_key(value)]
        return {"value": value, "label": label, "means": means, "count": count, **more}

    levels = zip(column.levels, column.all_labels, strict=False)
    return [
        *(
            shown(level, "level", label=label, count=totals[at])
            for at, (level, label) in enumerate(levels)
        ),
        *(
            shown(alias, "alias", level=column.all_levels[column.position(level) or 0])
            for level, aliases in column.aliases.items()
            if column.levels
            for alias in aliases
        ),
        *(shown(answer, "unlisted") for answer in unlisted),
        *(shown(code, "missing") for code in column.missing),
    ], rare
