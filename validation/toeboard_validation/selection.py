"""The columns that `--features` and `--ignore` choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.spelling import spelling_key
from toeboard_validation.targets import find_target

Wordings = Mapping[str, str | None]


@dataclass(frozen=True)
class Selection:
    """Each entry is a column's name or wording, or a pattern such as `safe*`."""

    features: Sequence[str] = ()
    ignore: Sequence[str] = ()

    def chosen(self, wordings: Wordings, where: str) -> set[str]:
        """The columns that may be questions. With no `features`, all but the ignored."""
        wanted = _matching(self.features, wordings, where) if self.features else set(wordings)
        return wanted - self.ignored(wordings, where)

    def ignored(self, wordings: Wordings, where: str) -> set[str]:
        return _matching(self.ignore, wordings, where)

    def applied(self, codebook: Codebook) -> Codebook:
        """Targets stay. `features` leaves the id, group, time and weight as they are."""
        if not (self.features or self.ignore):
            return codebook
        wordings = {name: column.wording for name, column in codebook.columns.items()}
        wordings |= {name: scale.wording for name, scale in codebook.scales.items()}

        def with_items(names: set[str]) -> set[str]:
            return names.union(*(codebook.scales[n].items for n in names & codebook.scales.keys()))

        ignored = with_items(self.ignored(wordings, "The codebook"))
        kept = with_items(self.chosen(wordings, "The codebook")) - ignored
        kept |= {name for target in codebook.targets for name in target.sources}
        document = codebook.model_dump(exclude_defaults=True)
        for name, column in codebook.columns.items():
            if name not in kept and (
                column.holds_answers or column.is_text_feature or name in ignored
            ):
                document["columns"][name]["role"] = "ignore"
        scales = document.get("scales", {}).items()
        document["scales"] = {name: scale for name, scale in scales if kept >= {*scale["items"]}}
        return Codebook.from_document(document)


EVERY_COLUMN = Selection()


def _matching(patterns: Sequence[str], wordings: Wordings, where: str) -> set[str]:
    """A header may itself hold commas, stars and brackets, so it is first tried as it stands."""
    found: set[str] = set()
    for typed in patterns:
        key = spelling_key(typed)
        named = {name for name in wordings if spelling_key(name) == key}
        pattern = key.replace("[", "[[]")
        named = named or {name for name in wordings if fnmatchcase(spelling_key(name), pattern)}
        is_wording = key in (spelling_key(wording or "") for wording in wordings.values())
        if not named and not is_wording and "," in typed:
            named = _matching(list(filter(str.strip, typed.split(","))), wordings, where)
        found |= named or {find_target(typed, wordings, where)}
    return found
