"""The whole comparison of two waves."""

from dataclasses import asdict, dataclass
from typing import Any

from toeboard_analysis.waves.changes import (
    Basis,
    Change,
    align_sites,
    basis_of,
    overall_changes,
    site_changes,
    site_names,
)
from toeboard_analysis.waves.checkup import Checkup
from toeboard_analysis.waves.measures import match
from toeboard_analysis.waves.people import Wave, are_same_people, copies, pair_up
from toeboard_core.errors import DataError

_UNPAIRED = (
    "Some ids are in both waves, but their answers do not show them to be the same people, so "
    "they are not paired."
)
_OTHER_SITES = "The waves come largely from different sites, which may explain any change."
_BY_BASIS = {
    "within sites": (
        "Changes are measured within each site, so a different mix of sites is not a change. They "
        "can differ from the new figure less the old, and speak for these sites alone."
    ),
    "site means": f"{_OTHER_SITES} Each site counts as one observation.",
    "respondents": _OTHER_SITES,
}


@dataclass(frozen=True)
class Comparison:
    name: str
    simulated: bool
    old_rows: int
    new_rows: int
    paired: int
    """How many people are in both waves."""
    basis: Basis
    changes: list[Change]
    sites: list[Change]
    added: list[str]
    dropped: list[str]
    redefined: list[str]
    notes: list[str]
    champion: Checkup | None = None

    @property
    def findings(self) -> list[Change]:
        """The changes beyond noise, targets first and then by size."""
        found = (change for change in self.changes if change.changed)
        return sorted(found, key=lambda one: (one.section != "target", -abs(one.shift.effect)))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "changes": list(map(_flat, self.changes)),
            "sites": list(map(_flat, self.sites)),
        }


def compare_waves(earlier: Wave, later: Wave) -> Comparison:
    notes = []
    if (copied := copies(earlier, later)).any():
        notes.append(f"The new file repeats {copied.sum():,} rows of the old; they were left out.")
        later = later.take(~copied)
    repeats = len(earlier.dataset) + len(later.dataset)
    earlier, later = earlier.once_each(), later.once_each()
    old, new = earlier.dataset, later.dataset
    if repeats := repeats - len(old) - len(new):
        notes.append(f"Repeated respondents were counted once, which left out {repeats:,} rows.")
    matched, designs = match(old, new), align_sites(old, new)
    basis = basis_of(designs)
    if not matched.measures:
        raise DataError("The two waves have no question in common. Check the files and codebook.")

    first, second = pair_up(earlier, later, (designs[0].strata, designs[1].strata))
    if are_same_people(old, new, first, second):
        notes.append(f"{len(first):,} people are in both waves, and their answers are paired.")
    elif len(first):
        notes.append(_UNPAIRED)
        first, second = first[:0], second[:0]
    changes = overall_changes(matched.measures, designs, (first, second))
    if not changes:
        raise DataError(" ".join(["No question has enough answers in both waves.", *notes]))
    if few := sorted({m.name for m in matched.measures} - {change.name for change in changes}):
        notes.append(f"Too few answers to compare: {', '.join(few)}.")
    if len(site_names(designs)) > 1:
        notes.append(_BY_BASIS[basis])
    return Comparison(
        name=new.codebook.name,
        simulated=old.codebook.simulated or new.codebook.simulated,
        old_rows=len(old),
        new_rows=len(new),
        paired=len(first),
        basis=basis,
        changes=changes,
        sites=site_changes(matched.measures, designs, (first, second)),
        added=matched.added,
        dropped=matched.dropped,
        redefined=matched.redefined,
        notes=notes,
    )


def _flat(change: Change) -> dict[str, Any]:
    fields = asdict(change)
    del fields["shift"]
    return fields | asdict(change.shift) | {"changed": change.changed}
