"""The sampling design: which accepted rows belong together, and in what order they came."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from toeboard_core.arrays import Codes, Floats, Mask
from toeboard_core.codebook import Codebook, Column
from toeboard_stats.design import SamplingDesign
from toeboard_validation import linkage
from toeboard_validation.dependence import IS_IT_A_GROUP, Dependence, Probe
from toeboard_validation.drafting import Draft
from toeboard_validation.drafting.doubts import quoted
from toeboard_validation.drafting.guess import Reason
from toeboard_validation.pool import Pool

_MOST_CLUSTERINGS = 3
_TO_OVERRULE = 'To overrule this, give it role = "ignore" and trusted = true.'
_IN_A_WAVE = Reason(
    "clustering", "Rows that share one are alike in a target, in at least one wave.", IS_IT_A_GROUP
)


def with_group_of_waves(draft: Draft, waves: Sequence[Codebook]) -> Draft | None:
    """The draft with a group that one wave's rows showed, since all must have the same design."""
    for wave in waves:
        name = wave.column_with_role("group")
        is_shared = name and all(name in each.columns for each in waves)
        if name and is_shared and not draft.codebook.column_with_role("group"):
            return draft.with_group(name, _IN_A_WAVE, private=wave.columns[name].private)
    return None


class DesignSearch:
    """Starts from the codebook's id, group and time. `test` adds what the data shows."""

    _people: Codes
    _clusters: Codes
    _groups: pd.Categorical | None

    def __init__(
        self,
        pool: Pool,
        accepted: Mask,
        seconds: Floats | None,
        duplicates: Codes,
        retold: Codes | None = None,
    ) -> None:
        self.pool, self._accepted = pool, accepted
        self._seconds = seconds if pool.codebook.column_with_role("time") else None
        self.reasons: dict[str, Reason] = {}
        """For each column whose role the data changed."""
        self._findings: list[str] = []
        links = {"all or nearly all the answers of another": duplicates}
        if retold is not None:
            links["all or most of another's description"] = retold
        self._ids = np.full(len(duplicates), -1)
        if identifier := pool.codebook.column_with_role("id"):
            self._ids = links["another's id"] = pool.identities(identifier)[accepted]
        self._repeats = {what: n for what in links if (n := linkage.count_repeats(links[what]))}
        self._repeated = linkage.join_codes(len(duplicates), [links[w] for w in self._repeats])
        self._follow_group()

    @property
    def codebook(self) -> Codebook:
        return self.pool.codebook

    @property
    def design(self) -> SamplingDesign:
        times = None
        if self._seconds is not None:
            times = pd.to_datetime(self._seconds, unit="s").as_unit("s").to_numpy()
        weight = self.codebook.column_with_role("weight")
        weights = self.pool.read(weight)[self._accepted] if weight else None
        return SamplingDesign(self._clusters, self._people, self._groups, times, weights)

    @property
    def notes(self) -> list[str]:
        return [*self._findings, *self._repeat_notes]

    def test(self, values: pd.DataFrame, is_draft: bool, fewest_groups: int) -> None:
        probe = Probe(self.pool, self._accepted, values, is_draft)
        taken: list[str] = []
        while len(taken) < _MOST_CLUSTERINGS and (
            found := probe.find_group(self._clusters, fewest_groups, taken)
        ):
            taken.append(found.column)
            self._add_group(found, probe, is_draft, fewest_groups)
        if self._seconds is None and (found := probe.find_time(self._clusters)):
            self._adopt(found, is_draft)
            seconds = self.pool.read(found.column)[self._accepted]
            self._seconds = np.where(np.isinf(seconds), np.nan, seconds)

    def _add_group(self, found: Dependence, probe: Probe, is_draft: bool, fewest: int) -> None:
        group = self.codebook.column_with_role("group")
        if group and self._groups is not None:
            labels = self.pool.with_every_column().labels(found.column)[self._accepted]
            joined = linkage.join_codes(len(labels), [self._clusters, labels.codes.astype(np.intp)])
            sizes = np.bincount(joined)
            if len(sizes) >= fewest and sizes.max() <= len(joined) / 2:
                self._clusters = joined
                self.reasons[found.column] = replace(found.reason, text="a further group")
                self._findings.append(
                    f"{quoted([found.column])} is a further group. {found.finding}"
                )
                return
            is_chosen = not is_draft or self.codebook.columns[group].trusted
            if is_chosen or probe.clusters_along(self._groups.codes, self._repeated):
                self._findings.append(
                    f'Rows that share {quoted([found.column])} are alike in "{found.target}" too, '
                    f"but it cuts across {quoted([group])}, so both cannot be kept apart. Scores "
                    "hold for its present values, not for new ones."
                )
                return
            self._change(group, Column(role="ignore"))
            self.reasons[group] = Reason(
                "other_group", f"{quoted([found.column])} is the better group"
            )
        self._adopt(found, is_draft)
        self._follow_group()

    def _adopt(self, found: Dependence, is_draft: bool) -> None:
        self._change(found.column, found.entry)
        self.reasons[found.column] = found.reason
        if not is_draft:
            name = quoted([found.column])
            self._findings.append(
                f"{name} is taken as the {found.role}. {found.finding} {_TO_OVERRULE}"
            )

    def _change(self, name: str, entry: Column) -> None:
        keys = entry.model_dump(exclude={"headers", "wording", "aliases", "missing"})
        self.pool = Pool(self.pool.sheets, self.codebook.with_columns({name: keys}))

    def _follow_group(self) -> None:
        self._people = self._clusters = self._repeated
        self._groups = None
        self._repeat_notes = self._counted_repeats("They are kept, on the same side of every split")
        if not (group := self.codebook.column_with_role("group")):
            return
        self._groups = groups = self.pool.labels(group)[self._accepted].remove_unused_categories()
        codes, name = groups.codes.astype(np.intp), quoted([group])
        self._clusters, is_whole = linkage.join_groups(self._people, codes)
        if is_whole:
            return
        self._people = pd.factorize(self._people * (len(groups.categories) + 1) + codes + 1)[0]
        self._repeat_notes = self._counted_repeats(
            f"They are kept, and count as different people where they differ in {name}"
        )
        if not linkage.join_groups(self._ids, codes)[1]:
            self._repeat_notes = [
                f"Ids recur across most of {name}, as when each numbers its people from 1. Groups "
                "are kept apart; rows in different ones count as different people."
            ]

    def _counted_repeats(self, treatment: str) -> list[str]:
        return [
            f"Rows that repeat {what}: {n:,}. {treatment}." for what, n in self._repeats.items()
        ]
