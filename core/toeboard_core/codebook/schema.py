"""The codebook: the one description of a data set that everything else is derived from."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import ErrorDetails

from toeboard_core.codebook.column import NO_YES, OTHER, Better, Column, Entry
from toeboard_core.codebook.spelling import answer_key
from toeboard_core.codebook.variable import Variable, VariableRole
from toeboard_core.errors import CodebookError

CODEBOOK_FORMAT = 1
MAX_CODEBOOK_BYTES = 20_000_000
_LINE_BREAKS = re.compile(r"(?i)(?: ?<br ?/?>)+ ?")  # SurveyMonkey leaves them in its headers.


class Scale(Entry):
    """The mean of several items."""

    items: tuple[str, ...] = Field(min_length=1)
    reverse: tuple[str, ...] = ()
    role: Literal["feature", "target"] = "feature"
    better: Better | None = None
    wording: str | None = None
    min_answered: float = Field(default=0.5, gt=0, le=1)
    trusted: bool = False
    proposed: bool = False
    """Drafted from the data, and so not confirmed by it."""


class Codebook(Entry):
    format: int = Field(default=CODEBOOK_FORMAT, ge=1)
    name: str
    simulated: bool = False
    columns: dict[str, Column] = Field(min_length=1)
    scales: dict[str, Scale] = Field(default_factory=dict)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Every variable by name: the columns' in codebook order, then the scales."""
        background = {name for name, one in self.columns.items() if one.role == "background"}
        return {
            one.name: replace(one, is_background=True) if background >= {*one.sources} else one
            for one in self._derive_variables()
        }

    @property
    def features(self) -> list[Variable]:
        return [variable for variable in self.variables.values() if variable.role == "feature"]

    @property
    def targets(self) -> list[Variable]:
        return [variable for variable in self.variables.values() if variable.role == "target"]

    @property
    def text_features(self) -> list[str]:
        """The columns of descriptions that a model reads."""
        return [name for name, column in self.columns.items() if column.is_text_feature]

    def column_with_role(self, role: Literal["id", "group", "time", "weight"]) -> str | None:
        return next((name for name, column in self.columns.items() if column.role == role), None)

    def item_scores(self, name: str) -> tuple[float, ...]:
        """What each level counts for in a scale: its own code, or else 0-1 or 1, 2, 3..."""
        column = self.columns[name]
        codes = [key for key in map(answer_key, column.levels) if isinstance(key, float)]
        if len(codes) == len(column.levels):
            return tuple(codes)
        first = 0 if column.type == "binary" else 1
        return tuple(float(first + position) for position in range(len(column.levels)))

    def item_bounds(self, name: str) -> tuple[float, float] | None:
        scores = self.item_scores(name)
        return (min(scores), max(scores)) if scores else self.columns[name].range

    def with_columns(self, changes: Mapping[str, Mapping[str, Any]]) -> Self:
        """A checked copy with some keys of some columns changed, or with new columns."""
        document = self.model_dump(exclude_defaults=True)
        for name, keys in changes.items():
            document["columns"].setdefault(name, {}).update(keys)
        return self.from_document(document)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        vars(copy).pop("variables", None)  # Derived from what may just have changed.
        return copy

    def to_toml(self) -> str:
        import tomlkit

        return tomlkit.dumps({"format": self.format} | self.model_dump(exclude_defaults=True))

    @classmethod
    def from_document(cls, document: Mapping[str, Any], origin: str = "codebook") -> Self:
        version = document.get("format")
        if isinstance(version, int) and version > CODEBOOK_FORMAT:
            raise CodebookError(
                f"{origin}, format: it is {version}, and this toeboard reads up to "
                f"{CODEBOOK_FORMAT}. Upgrade toeboard."
            )
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            # A misspelt key explains the missing one beside it, so it goes first.
            first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
            raise CodebookError(f"{origin}, {_explain(first)}") from error

    def _derive_variables(self) -> Iterator[Variable]:
        outcomes = {name for name, column in self.columns.items() if column.role == "target"}
        outcomes.update(*(scale.items for scale in self.scales.values() if scale.role == "target"))

        def role(declared: str, sources: Sequence[str]) -> VariableRole:
            if declared == "target":
                return "target"
            if any(self.columns[name].role == "consequence" for name in sources):
                return "consequence"
            return "feature" if outcomes.isdisjoint(sources) else "item"

        for name, column in self.columns.items():
            if column.holds_answers:
                yield from _column_variables(name, column, role(column.role, [name]))
        for name, scale in self.scales.items():
            ends = [bounds for item in scale.items if (bounds := self.item_bounds(item))]
            lows, highs = [low for low, _ in ends], [high for _, high in ends]
            yield Variable(
                name,
                "numeric",
                role(scale.role, scale.items),
                scale.wording or name,
                scale.items,
                is_scale=True,
                bounds=(min(lows), max(highs)) if len(ends) == len(scale.items) else None,
            )

    @field_validator("name")
    @classmethod
    def _is_a_model_name(cls, name: str) -> str:
        if not re.fullmatch(r"\w([\w .-]{0,98}\w)?", name):
            raise ValueError('use up to 100 letters, digits, spaces and hyphens, as "site-survey"')
        return name

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for mistakes in (self._scale_mistakes, self._column_mistakes):
            if mistake := next(mistakes(), None):
                raise ValueError(mistake)
        return self

    def _scale_mistakes(self) -> Iterator[str]:
        for name, scale in self.scales.items():
            key = _key_path(["scales", name])
            if name in self.columns and self.columns[name].role != "ignore":
                yield f"{key}: a column has the same name; rename one of them"
            for item in scale.items:
                column = self.columns.get(item)
                if column is None:
                    yield f'{key}.items: "{item}" is not a column{suggestion(item, self.columns)}'
                elif not column.holds_answers or column.type in ("nominal", "multi"):
                    yield f'{key}.items: "{item}" must be an ordinal, binary or numeric question'
                elif scale.items.count(item) > 1:
                    yield f'{key}.items: "{item}" is listed twice'
            for item in scale.reverse:
                if item not in scale.items:
                    yield f'{key}.reverse: "{item}" is not among the items'
                elif self.item_bounds(item) is None:
                    yield f'{key}.reverse: "{item}" needs a range to be reversed within'

    def _column_mistakes(self) -> Iterator[str]:
        for role in ("id", "group", "time", "weight"):
            first, *others = [n for n, c in self.columns.items() if c.role == role] or [""]
            for name in others:
                key = _key_path(["columns", name, "role"])
                yield f'{key}: "{first}" is already the {role}; make one of them "ignore"'
        for name, count in Counter(variable.name for variable in self._derive_variables()).items():
            if count > 1:
                yield f"{_key_path(['columns', name])}: is also a multi-select option; rename it"


def _column_variables(name: str, column: Column, role: VariableRole) -> Iterator[Variable]:
    wording, sources = _LINE_BREAKS.sub(" ", column.wording or name).strip(), (name,)
    if column.type == "multi":
        for option, label in zip(column.all_levels, column.all_labels, strict=True):
            flag, words = f"{name} [{option}]", f"{wording} [{label}]"
            is_write_in = role == "target" and option == OTHER
            yield Variable(
                flag, "binary", "item" if is_write_in else role, words, sources, NO_YES, NO_YES
            )
    elif column.cut is not None:
        positive = NO_YES.index(str(column.positive or "yes"))
        cut = column.all_labels[column.position(column.cut) or 0] if column.levels else column.cut
        labels = f"below {cut}", f"{cut} or above"
        yield Variable(name, "binary", role, wording, sources, NO_YES, labels, positive)
    elif column.type is not None and column.type != "text":
        levels = column.all_levels
        yield Variable(
            name,
            column.type,
            role,
            wording,
            sources,
            levels,
            column.all_labels,
            positive=1 if column.positive is None else column.position(column.positive) or 0,
            other=len(levels) - 1 if column.open else None,
            bounds=column.range,
        )


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" to put at the end of a message, or nothing."""
    close = difflib.get_close_matches(word, list(choices), n=1, cutoff=0.7)
    return f' (did you mean "{close[0]}"?)' if close else ""


def _key_path(parts: Iterable[str | int]) -> str:
    keys = (part for part in parts if isinstance(part, str))
    return ".".join(key if re.fullmatch(r"[\w-]+", key) else f'"{key}"' for key in keys)


def _explain(error: ErrorDetails) -> str:
    path, kind = error["loc"], error["type"]
    key = _key_path(path)
    if kind == "value_error":
        message = str(error["ctx"]["error"])
        # Checks of a whole entry open their message with the key at fault.
        return message if not path else f"{key}{'.' if len(path) == 2 else ': '}{message}"
    if kind == "extra_forbidden":
        entry = Codebook if len(path) == 1 else Column if path[0] == "columns" else Scale
        hint = suggestion(str(path[-1]), entry.model_fields)
        return f"{key}: is not a known key{hint or '; use ' + ', '.join(entry.model_fields)}"
    plain = {
        "missing": "is missing" if isinstance(path[-1], str) else "needs two numbers",
        "tuple_type": "must be a list in square brackets",
        "too_short": "must not be empty",
        "string_type": "must be text in quotes",
        "model_type": f"must be a section headed [{key}]",
    }
    return f"{key}: {plain.get(kind, error['msg'].replace('Input should', 'must'))}"


def parse_codebook(text: str, origin: str = "codebook") -> Codebook:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(place[1]) - 1].strip()[:80]}" if place else ""
        raise CodebookError(
            f"{origin} is not valid TOML. {error}{line}\n"
            'Text needs straight quotes, as in type = "ordinal", and each key may appear once.'
        ) from error
    return Codebook.from_document(document, origin)


def load_codebook(path: Path) -> Codebook:
    try:
        if path.stat().st_size > MAX_CODEBOOK_BYTES:
            raise CodebookError(f"{path.name} is too large to be a codebook; is it the data file?")
        return parse_codebook(path.read_text(encoding="utf-8-sig"), path.name)
    except UnicodeDecodeError as error:
        raise CodebookError(f"{path.name} is not UTF-8 text; save it as UTF-8.") from error
    except OSError as error:
        raise CodebookError(f"The codebook {path} cannot be read: {error.strerror}.") from error
