"""Targets named on the command line."""

from collections.abc import Mapping, Sequence

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.schema import suggestion
from toeboard_core.codebook.spelling import spelling_key
from toeboard_core.errors import DataError


def find_target(typed: str, wordings: Mapping[str, str | None], where: str) -> str:
    """The column with this name or, failing that, with this wording."""
    key = spelling_key(typed)
    named = [name for name in wordings if spelling_key(name) == key]
    worded = [name for name, wording in wordings.items() if spelling_key(wording or "") == key]
    if named or len(worded) == 1:
        return (named or worded)[0]
    holding = [name for name in wordings if key in spelling_key(name)]
    hint = f' (did you mean "{holding[0]}"?)' if holding else suggestion(typed, wordings)
    listed = ", ".join(f'"{name}"' for name in list(wordings)[:12])
    advice = hint or f"; its columns are {listed}{', ...' * (len(wordings) > 12)}"
    raise DataError(f'{where} has no column "{typed}"{advice}')


def with_targets(codebook: Codebook, targets: Sequence[str]) -> Codebook:
    """The codebook's other targets stay outcomes: they do not become features."""
    wordings = {name: column.wording for name, column in codebook.columns.items()}
    wordings |= {name: scale.wording for name, scale in codebook.scales.items()}
    chosen = {find_target(typed, wordings, "The codebook") for typed in targets}
    document = codebook.model_dump(exclude_defaults=True)
    scales = document.get("scales", {})
    outcomes = {name for variable in codebook.targets for name in variable.sources}
    for name, scale in codebook.scales.items():
        if name in chosen:
            scales[name]["role"] = "target"
        elif not outcomes.isdisjoint(scale.items):
            del scales[name]
    items = {item for scale in scales.values() for item in scale["items"]}
    for name, column in document["columns"].items():
        if name in chosen and name not in scales:
            column["role"] = "target"
        elif name in outcomes:
            column["role"] = "feature" if name in items else "ignore"
    return Codebook.from_document(document)
