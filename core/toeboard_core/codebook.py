"""The codebook: the one description of a data set that everything else is derived from."""

import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from toeboard_core.errors import CodebookError
from toeboard_core.variable import Level, Variable

CODEBOOK_FORMAT = 1
NO_YES = ("no", "yes")


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Column(_Strict):
    """One column of the user's file."""

    role: Literal["feature", "target", "id", "group", "time", "ignore"] = "feature"
    type: Literal["binary", "ordinal", "nominal", "numeric", "multi"] | None = None
    levels: tuple[Level, ...] = ()
    labels: tuple[str, ...] = ()
    positive: Level | None = None
    wording: str | None = None
    headers: tuple[str, ...] = ()
    aliases: dict[str, tuple[Level, ...]] = Field(default_factory=dict)
    missing: tuple[Level, ...] = ()
    range: tuple[float, float] | None = None
    cut: Level | None = None
    open: bool = False

    @property
    def holds_answers(self) -> bool:
        return self.role in ("feature", "target")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.holds_answers and self.type is None:
            raise ValueError("type is missing; use binary, ordinal, nominal, numeric or multi")
        if self.type == "binary" and len(self.levels) != 2:
            raise ValueError("levels must list exactly two answers for a binary column")
        if self.positive is not None and self.cut is None and self.positive not in self.levels:
            raise ValueError("positive must be one of the levels")
        return self


class Scale(_Strict):
    """The mean of several items."""

    items: tuple[str, ...]
    reverse: tuple[str, ...] = ()
    role: Literal["feature", "target"] = "feature"
    wording: str | None = None
    min_answered: float = Field(default=0.5, gt=0, le=1)


class Codebook(_Strict):
    format: int = CODEBOOK_FORMAT
    name: str
    simulated: bool = False
    columns: dict[str, Column]
    scales: dict[str, Scale] = Field(default_factory=dict)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """Every variable by name: the columns' in codebook order, then the scales."""
        return {variable.name: variable for variable in self._derive_variables()}

    @property
    def features(self) -> list[Variable]:
        return [variable for variable in self.variables.values() if variable.role == "feature"]

    @property
    def targets(self) -> list[Variable]:
        return [variable for variable in self.variables.values() if variable.role == "target"]

    def column_with_role(self, role: Literal["id", "group", "time"]) -> str | None:
        return next((name for name, column in self.columns.items() if column.role == role), None)

    def _derive_variables(self) -> Iterator[Variable]:
        target_scales = [scale for scale in self.scales.values() if scale.role == "target"]
        target_items = {item for scale in target_scales for item in scale.items}
        for name, column in self.columns.items():
            if not column.holds_answers or column.type is None:
                continue
            role: Literal["feature", "target", "item"] = (
                "target"
                if column.role == "target"
                else "item"
                if name in target_items
                else "feature"
            )
            wording = column.wording or name
            if column.type == "multi":
                for option in column.levels:
                    flag, words = f"{name} [{option}]", f"{wording} [{option}]"
                    yield Variable(flag, "binary", role, words, (name,), NO_YES, NO_YES)
            elif column.cut is not None:
                positive = NO_YES.index(str(column.positive or "yes"))
                yield Variable(name, "binary", role, wording, (name,), NO_YES, NO_YES, positive)
            else:
                labels = column.labels or tuple(map(str, column.levels))
                positive = 1 if column.positive is None else column.levels.index(column.positive)
                yield Variable(
                    name, column.type, role, wording, (name,), column.levels, labels, positive
                )
        for name, scale in self.scales.items():
            wording = scale.wording or name
            yield Variable(name, "numeric", scale.role, wording, scale.items, is_scale=True)

    def to_toml(self) -> str:
        import tomlkit

        return tomlkit.dumps({"format": self.format} | self.model_dump(exclude_defaults=True))


def parse_codebook(text: str, origin: str = "codebook") -> Codebook:
    try:
        return Codebook.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise CodebookError(f"{origin} is not valid TOML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise CodebookError(f"{origin}, {key}: {first['msg']}") from error


def load_codebook(path: Path) -> Codebook:
    return parse_codebook(path.read_text(encoding="utf-8-sig"), path.name)
