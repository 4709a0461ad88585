"""A codebook's entry for one column of the user's file."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainValidator,
    field_validator,
    model_validator,
)

from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.codebook.variable import Level

NO_YES = ("no", "yes")
OTHER = "(other)"
MAX_LEVELS = 1000
MAX_OPTIONS = 50  # A multi-select answer travels as the bits of one float.

Role = Literal[
    "feature", "background", "target", "consequence", "id", "group", "time", "weight", "ignore"
]
ColumnType = Literal["binary", "ordinal", "nominal", "numeric", "multi", "text"]
DateOrder = Literal["day-first", "month-first"]
Better = Literal["higher", "lower"]


def _as_level(value: object) -> Level:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str | int | float):
        raise ValueError("an answer must be a number, or text in quotes")
    return value


Answer = Annotated[Level, PlainValidator(_as_level, json_schema_input_type=Level)]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(Entry):
    role: Role = "feature"
    type: ColumnType | None = None
    levels: tuple[Answer, ...] = Field(default=(), max_length=MAX_LEVELS)
    labels: tuple[str, ...] = ()
    positive: Answer | None = None
    better: Better | None = None
    """For a target: which end is good. For a binary one, higher is the positive level."""
    wording: str | None = None
    headers: tuple[str, ...] = ()
    aliases: dict[str, tuple[Answer, ...]] = Field(default_factory=dict)
    """From a level to its other spellings."""
    missing: tuple[Answer, ...] = ()
    blank: Answer | None = None
    """The level that an empty cell stands for, as in a tick box."""
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    cut: Answer | None = None
    """Makes the column "yes" from this answer up, and "no" below it."""
    open: bool = False
    grows: bool = False
    """For a log: the gate adds a later export's new answers to the levels."""
    dates: DateOrder | None = None
    trusted: bool = False
    """The user vouches for the role, whatever the data suggests."""
    private: bool = False
    """For the group or an open list: its values are numbered, and never shown or stored."""
    digests: tuple[str, ...] = ()
    """For a private list, the hash by which each numbered level's answer is recognised."""
    units: tuple[str, ...] = ()
    """For a numeric column, the spellings of the one unit that may follow its numbers."""
    boolean: bool = False
    """For a target of true and false: predictions are booleans, not the words."""

    @property
    def holds_answers(self) -> bool:
        """A description is no answer: it makes no variable, so no analysis can show it."""
        is_read = self.role in ("feature", "background", "target", "consequence")
        return is_read and self.type != "text"

    @property
    def is_text_feature(self) -> bool:
        return self.type == "text" and self.role in ("feature", "background")

    @property
    def all_levels(self) -> tuple[Level, ...]:
        """With, for an open list, the terms that have aliases and the pool of all the rest."""
        if not self.open:
            return self.levels
        listed = {answer_key(spelling) for spelling in (*self.levels, *self.labels)}
        terms = (term for term in self.aliases if answer_key(term) not in listed)
        return (*self.levels, *terms, OTHER)

    @property
    def all_labels(self) -> tuple[str, ...]:
        return (*self.labels, *map(str, self.all_levels[len(self.labels) :]))

    def position(self, answer: Level) -> int | None:
        """The place in `all_levels` of a level or its label."""
        key = answer_key(answer)
        for spellings in (self.all_levels, self.labels):
            for position, spelling in enumerate(spellings):
                if answer_key(spelling) == key:
                    return position
        return None

    def spellings(self) -> Iterator[tuple[str, Level, int | None]]:
        """Every declared answer: the key that declares it, itself, and its level's position."""
        yield from (("levels", level, at) for at, level in enumerate(self.all_levels))
        yield from (("labels", label, at) for at, label in enumerate(self.labels))
        for level, aliases in self.aliases.items():
            position = self.position(level)
            yield from (("aliases", alias, position) for alias in aliases)
        yield from (("missing", code, None) for code in self.missing)

    @field_validator("role", "type", "dates", "better", mode="before")
    @classmethod
    def _in_any_case(cls, word: object) -> object:
        return spelling_key(word) if isinstance(word, str) else word

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.type == "text" and self.role == "target":
            raise ValueError('type: a target cannot be text; list its classes as "nominal"')
        if self.is_text_feature and (self.levels or self.range or self.cut or self.open):
            raise ValueError("type: a text column has no levels, range, cut or open")
        if self.holds_answers:
            for mistakes in (self._type_mistakes, self._answer_mistakes, self._cut_mistakes):
                if mistake := next(mistakes(), None):
                    raise ValueError(mistake)
        return self

    def _type_mistakes(self) -> Iterator[str]:
        count = len(self.levels)
        if self.type is None:
            yield "type: is missing; use binary, ordinal, nominal, numeric, multi or text"
        if self.boolean and set(map(answer_key, self.levels)) != {"false", "true"}:
            yield "boolean: is for a column with levels = [false, true]"
        if self.private and not (self.open and count == len(self.digests) and not self.aliases):
            yield "private: is for the group, or for a list with open = true and no levels"
        if self.digests and not self.private:
            yield "digests: belong to a private list; delete them and its levels to show it"
        if self.units and self.type != "numeric":
            yield "units: are for numeric columns"
        if self.open and self.type not in ("nominal", "multi"):
            yield "open: is for nominal and multi columns"
        if self.type == "numeric":
            if count:
                yield 'levels: a numeric column has none; remove them or use type = "ordinal"'
        elif self.range:
            yield "range: is for numeric columns; list the levels instead"
        elif self.type == "binary" and count != 2:
            yield "levels: must list exactly two answers for a binary column"
        elif not count and not self.open:
            yield "levels: is missing; list the answers, in order"
        elif self.type == "multi" and count > MAX_OPTIONS:
            yield f"levels: a multi column holds {MAX_OPTIONS} options at most"
        if self.range and self.range[0] >= self.range[1]:
            yield "range: give the lowest value, then the highest"
        if self.labels and len(self.labels) != count:
            yield f"labels: there are {len(self.labels)} for {count} levels; give one for each"

    def _answer_mistakes(self) -> Iterator[str]:
        for level in self.aliases:
            if self.position(level) is None:
                yield f'aliases: "{level}" is not a level; write LEVEL = ["other spelling", ...]'
        if self.blank is not None and self.position(self.blank) is None:
            yield "blank: must be one of the levels"
        meanings: dict[str | float, int | None] = {"": None}
        for key, spelling, position in self.spellings():
            if meanings.setdefault(answer_key(spelling), position) != position:
                yield (
                    f'{key}: "{spelling}" already means something else; answers must not be '
                    "empty, and must differ by more than case and spacing"
                )

    def _cut_mistakes(self) -> Iterator[str]:
        if self.cut is None:
            if self.positive is not None and self.type != "binary":
                yield "positive: is for binary columns and those with a cut"
            if self.positive is not None and self.position(self.positive) is None:
                yield "positive: must be one of the levels"
            return
        if self.type not in ("ordinal", "numeric"):
            yield "cut: is for ordinal and numeric columns"
        if self.type == "numeric" and isinstance(answer_key(self.cut), str):
            yield "cut: must be a number"
        if self.type == "ordinal" and not self.position(self.cut):
            yield 'cut: must be one of the levels after the first; it is the lowest "yes"'
        if self.positive not in (None, *NO_YES):
            yield 'positive: must be "yes" (from the cut up) or "no" (below it)'
