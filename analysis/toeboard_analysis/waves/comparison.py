"""The whole comparison of two waves."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from toeboard_analysis.waves.changes import Basis, Change, Sites, overall_changes, site_changes
from toeboard_analysis.waves.checkup import Checkup
from toeboard_analysis.waves.measures import match
from toeboard_core.errors import DataError
from toeboard_validation.table import Table


@dataclass(frozen=True)
class Comparison:
    name: str
    simulated: bool
    old_rows: int
    new_rows: int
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


def compare_waves(old: Table, new: Table) -> Comparison:
    notes = []
    if (own := _without_earlier(old, new)) is not None:
        notes.append(f"The new file repeats the old one's {len(old):,} rows; they were left out.")
        new = own
    repeats = len(old) + len(new)
    old, new = _once_each(old), _once_each(new)
    if repeats := repeats - len(old) - len(new):
        notes.append(f"Repeated respondents were counted once, which left out {repeats:,} rows.")
    matched, sites = match(old, new), Sites.of(old, new)
    if not matched.measures:
        raise DataError("The two waves have no question in common. Check the files and codebook.")
    changes = overall_changes(matched.measures, sites)
    if not changes:
        raise DataError("No question has enough answers in both waves to compare them.")
    if few := sorted({m.name for m in matched.measures} - {change.name for change in changes}):
        notes.append(f"Too few answers to compare: {', '.join(few)}.")
    if sites.basis == "within sites":
        notes.append(
            "Changes are measured within each site, so a different mix of sites is not a change. "
            "They can differ from the new figure less the old."
        )
    elif len(sites.names) > 1:
        notes.append("The waves come largely from different sites, which may explain any change.")
        notes += ["Each site counts as one observation."] * (sites.basis == "site means")
    return Comparison(
        new.codebook.name,
        old.codebook.simulated or new.codebook.simulated,
        len(old),
        len(new),
        sites.basis,
        changes,
        site_changes(matched.measures, sites),
        matched.added,
        matched.dropped,
        matched.redefined,
        notes,
    )


def _without_earlier(old: Table, new: Table) -> Table | None:
    """A form that stayed open exports the first wave again, above or below the second."""
    shared = [name for name in old.values if name in new.values]
    if shared and len(new) > len(old):
        earlier, rows = old.values[shared].to_numpy(), np.arange(len(new))
        for block in (rows < len(old), rows >= len(new) - len(old)):
            if np.array_equal(new.values.loc[block, shared].to_numpy(), earlier, equal_nan=True):
                return new.take(~block)
    return None


def _once_each(table: Table) -> Table:
    """Without groups, the rows of a unit are one respondent's."""
    if table.groups is not None:
        return table
    return table.take(np.sort(np.unique(table.units, return_index=True)[1]))


def _flat(change: Change) -> dict[str, Any]:
    fields = asdict(change)
    del fields["shift"]
    return fields | asdict(change.shift) | {"changed": change.changed}
