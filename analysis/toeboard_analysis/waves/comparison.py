"""The whole comparison of two waves."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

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
from toeboard_analysis.waves.people import (
    LeftOut,
    Wave,
    are_same_people,
    copies,
    pair_up,
    rows_to_compare,
)
from toeboard_core.errors import DataError
from toeboard_stats.weights import effective_size
from toeboard_validation.dataset import Dataset
from toeboard_validation.kind import is_log

LEFT_OUT = {
    "invalid": "with an answer that is not valid",
    "copied": "already in the old file",
    "zero_weight": "with a weight of zero",
    "same_id": "with the id of an earlier row, which counts once",
    "same_answers": "with all or nearly all the answers of an earlier row, which counts once",
}
_UNPAIRED = (
    "Some ids are in both waves, but their answers do not show them to be the same people, so "
    "they are not paired."
)
_AS_INDEPENDENT = (
    "Each record counts as a separate event. Where records are raised in batches, the intervals "
    "are too narrow, and some changes called beyond noise are not."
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
    left_out: dict[str, LeftOut]
    """Under "old" and "new"."""
    weighted: bool
    is_log: bool
    """The files are periods of a log, and not waves of a survey."""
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
    no_champion: str | None = None
    """Why no model was judged."""
    files: tuple[str | None, str | None] = (None, None)

    @property
    def outcomes(self) -> list[Change]:
        """The targets' changes: those beyond noise first, and then by size."""
        found = (change for change in self.changes if change.section == "target")
        return sorted(found, key=lambda one: (not one.changed, -abs(one.shift.effect)))

    @property
    def findings(self) -> list[Change]:
        """The changes beyond noise, by size, but targets first and who answered last."""
        found = (change for change in self.changes if change.changed)
        place = {"target": -1, "background": 1}
        return sorted(found, key=lambda one: (place.get(one.section, 0), -abs(one.shift.effect)))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "changes": list(map(_flat, self.changes)),
            "sites": list(map(_flat, self.sites)),
        }


def compare_waves(earlier: Wave, later: Wave) -> Comparison:
    are_logs, copied = is_log(earlier.dataset) and is_log(later.dataset), copies(earlier, later)
    files = earlier.dataset.report.title, later.dataset.report.title
    # A row that was set aside from the old file, and has been mended since, is nobody new.
    mended = max(earlier.dataset.report.quarantined - later.dataset.report.quarantined, 0)
    if copied.any() and (~copied).sum() <= mended:
        raise DataError(
            f"The new wave holds nobody new: the {copied.sum():,} responses in "
            f"{files[1] or 'it'} are also in {files[0] or 'the old one'}. As the old wave, give "
            "a file that has only the earlier responses."
        )
    earlier, old_left = rows_to_compare(
        earlier, np.zeros(len(earlier.dataset), dtype=bool), are_logs
    )
    later, new_left = rows_to_compare(later, copied, are_logs)
    old, new, left_out = earlier.dataset, later.dataset, {"old": old_left, "new": new_left}
    notes = [_left_out_note("old", len(old), old_left), _left_out_note("new", len(new), new_left)]
    notes = list(filter(None, notes))
    if not (len(old) and len(new)):
        raise DataError(" ".join(["One of the waves has no rows to compare.", *notes]))
    notes += _weighting_notes(old, new)
    matched, designs = match(old, new), align_sites(old, new)
    basis = basis_of(designs)
    if not matched.measures:
        raise DataError("The two waves have no question in common. Check the files and codebook.")

    first, second = pair_up(earlier, later, (designs[0].strata, designs[1].strata))
    if are_logs:
        notes.append(_AS_INDEPENDENT)
        first, second = first[:0], second[:0]
    elif are_same_people(old, new, first, second):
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
        left_out=left_out,
        weighted=new.design.weights is not None,
        is_log=are_logs,
        paired=len(first),
        basis=basis,
        changes=changes,
        sites=site_changes(matched.measures, designs, (first, second)),
        added=matched.added,
        dropped=matched.dropped,
        redefined=matched.redefined,
        notes=notes,
        files=files,
    )


def by_reason(counts: Mapping[str, int], reasons: Mapping[str, str]) -> str:
    found = [(count, reasons[key]) for key, count in counts.items() if count]
    if len(found) == 1:
        return f"those {found[0][1]}"
    return "; ".join(f"{count:,} {why}" for count, why in found)


def _left_out_note(which: str, compared: int, left: LeftOut) -> str:
    if not left.total:
        return ""
    rows, reasons = compared + left.total, by_reason(asdict(left), LEFT_OUT)
    return f"Left out of the {which} file, {left.total:,} of its {rows:,} rows: {reasons}."


def _weighting_notes(old: Dataset, new: Dataset) -> list[str]:
    before, after = old.design.weights, new.design.weights
    if before is None and after is None:
        return []
    name = new.codebook.column_with_role("weight") or old.codebook.column_with_role("weight")
    if before is None or after is None:
        raise DataError(
            f'Only the {"new" if before is None else "old"} wave has weights ("{name}"), and the '
            "weighting alone could pass for a change. Give the other wave its weights (1 in every "
            f'row if it needs none), or compare both unweighted with --ignore "{name}".'
        )
    by = f' by "{name}"' if name else ""
    return [
        f"Shares, means and tests are weighted{by}. The {len(old):,} old rows are worth "
        f"{effective_size(before):,.0f} of equal weight, and the {len(new):,} new ones "
        f"{effective_size(after):,.0f}."
    ]


def _flat(change: Change) -> dict[str, Any]:
    fields = asdict(change)
    del fields["shift"]
    return fields | asdict(change.shift) | {"changed": change.changed}
