"""A suite in which many columns can share one expectation, as a survey's items do."""

# mypy: disable-error-code="attr-defined"

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import great_expectations as gx
from great_expectations.expectations.expectation import Expectation

WHOLE_TABLE = ""


@dataclass(frozen=True)
class Suite:
    name: str
    entries: Sequence[tuple[str, Expectation]]
    """A column's name or `WHOLE_TABLE`, and its expectation, whose own `column` is not used."""

    def shared(self) -> list[tuple[Expectation, list[str]]]:
        """Each expectation once, with its columns."""
        found: dict[int, tuple[Expectation, list[str]]] = {}
        for name, expectation in self.entries:
            found.setdefault(id(expectation), (expectation, []))[1].append(name)
        return list(found.values())

    def to_json(self) -> dict[str, Any]:
        """The library's plain suite, with every column's expectations written out."""
        shared = [expectation for expectation, _ in self.shared()]
        document: dict[str, Any] = gx.ExpectationSuite(self.name, shared).to_json_dict()
        written = dict(zip(map(id, shared), document["expectations"], strict=True))

        def entry(name: str, expectation: Expectation) -> dict[str, Any]:
            one: dict[str, Any] = written[id(expectation)]
            if name == WHOLE_TABLE:
                return one
            return one | {"kwargs": one["kwargs"] | {"column": name}}

        return document | {"expectations": [entry(*each) for each in self.entries]}
