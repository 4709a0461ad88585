"""The few rules that are worth reading, each measured again among records that are alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import compress, product

import numpy as np
from numpy.typing import NDArray

from toeboard_analysis.logs.clustering import excess_p, yes_or_no
from toeboard_analysis.logs.factors import is_vague
from toeboard_analysis.logs.restatement import SAME_RECORDS_PHI, is_asked_only_of, own_words, phi
from toeboard_analysis.logs.rules.cases import Cases
from toeboard_analysis.logs.rules.fisher import fisher_p
from toeboard_analysis.logs.rules.items import Item
from toeboard_analysis.logs.rules.rule import Rule
from toeboard_analysis.logs.subjects import ABOUT_THE_RECORD, Subject, Subjects, has_words
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.arrays import Mask
from toeboard_stats.design import SamplingDesign
from toeboard_stats.factor import MISSING, Factor
from toeboard_stats.intervals import ALPHA, Estimate, share_among
from toeboard_stats.redundancy import Redundancy
from toeboard_validation.pseudonyms import NAME_HIDDEN

MOST_FINDINGS = 12
# In a big log a trifling difference is significant too.
SMALLEST_LIFT = 1.1
# Each is counted again over every case.
_MOST_CANDIDATES = 150
_CONTEXT = {Subject.WHERE, Subject.CIRCUMSTANCE}


class Link(IntEnum):
    """What a rule joins, from the most worth reading."""

    TO_OUTCOME = 0
    CONTEXT_TO_EVENT = 1
    OTHER = 2
    WEAK = 3
    """Backwards, in codes, or from an injury to its severity. It leads only if nothing else can."""


@dataclass(frozen=True)
class SeriousCount:
    """A finding counted again, for every serious level and every death."""

    count: int
    cases: int
    share: Estimate
    usual: float
    deaths: int | None
    """None if they are too few to show."""
    leads: bool
    """The rule's one level only stands in for all the serious ones, and so understates them."""
    by_period: Sequence[str]
    """The headline's share in each period, if the serious share shifts between them."""

    def to_json(self) -> dict[str, object]:
        return _counts_as_json(self) | {"deaths": self.deaths}


@dataclass(frozen=True)
class Finding:
    rule: Rule
    link: Link
    within: Item | None
    """The kind of record that the counts are of, where the log holds several."""
    sole_site: str | None
    """The one site that its firm or place is found on, which may be the real reason."""
    count: int
    cases: int
    """Those with the "if" that answer all the rule's columns."""
    share: Estimate
    usual: float
    """The share among all such cases, with the "if" or not."""
    serious: SeriousCount | None = None
    """Where the "then" is a serious level."""

    @property
    def leading(self) -> "Finding | SeriousCount":
        """The counts to headline."""
        return self.serious if self.serious and self.serious.leads else self

    def to_json(self) -> dict[str, object]:
        return {
            "if": [str(item) for item in self.rule.given],
            "then": [str(item) for item in self.rule.then],
            "within": self.within and str(self.within),
            "sole_site": self.sole_site,
            **_counts_as_json(self),
            "serious": self.serious and self.serious.to_json(),
        }


def _counts_as_json(counts: Finding | SeriousCount) -> dict[str, object]:
    return {
        "count": counts.count,
        "cases": counts.cases,
        "share": counts.share.value,
        "low": counts.share.low,
        "high": counts.share.high,
        "usual": counts.usual,
    }


@dataclass(frozen=True)
class _Counted:
    """A rule's counts among like cases."""

    rule: Rule
    link: Link
    form: int | None
    both: int
    given: int
    then: int
    total: int

    @property
    def is_sizeable(self) -> bool:
        lifted = self.both * self.total >= SMALLEST_LIFT * self.given * self.then
        return lifted and self.both >= SMALLEST_GROUP

    @property
    def strength(self) -> float:
        """Its part in the log-likelihood ratio, weighted by how much of the log it speaks of."""
        lift = self.both * self.total / (self.given * self.then)
        return float(self.both * np.log(lift) * self.total)


@dataclass(frozen=True, eq=False)
class FindingSearch:
    cases: Cases
    subjects: Subjects
    redundancy: Redundancy
    outcomes: frozenset[Item]
    """Those asked for, or else the serious levels."""

    def among(self, rules: Sequence[Rule]) -> list[Finding]:
        """Plain, sure and unlike each other."""
        links = [(rule, self._link(rule)) for rule in rules if self._can_lead(rule)]
        candidates = [(rule, link) for rule, link in links if link is not None]
        strong = [each for each in candidates if each[1] < Link.WEAK]
        return self._chosen(strong) or self._chosen([c for c in candidates if c[1] is Link.WEAK])

    def _chosen(self, candidates: list[tuple[Rule, Link]]) -> list[Finding]:
        candidates.sort(key=lambda each: (len(each[0].given), each[1]))
        counted = [self._count(*each) for each in candidates[:_MOST_CANDIDATES]]
        tables = np.array([(c.both, c.given, c.then, c.total) for c in counted], np.float64)
        is_sure = fisher_p(*tables.reshape(-1, 4).T) * len(counted) < ALPHA
        counted = [each for each in compress(counted, is_sure) if each.is_sizeable]
        # Sites differ in nearly everything, which would crowd out what holds on all of them.
        counted.sort(key=lambda each: (each.link, self._is_about_a_site(each.rule), -each.strength))
        chosen: list[Finding] = []
        for each in self._in_turns(counted):
            is_new = not any(self._retells(each.rule, earlier.rule) for earlier in chosen)
            if is_new and (finding := self._confirmed(each)):
                chosen.append(finding)
            if len(chosen) == MOST_FINDINGS:
                break
        return chosen

    def _is_about_a_site(self, rule: Rule) -> bool:
        return rule.names_site and self.cases.sole_sites.keys().isdisjoint(rule.given)

    def _can_lead(self, rule: Rule) -> bool:
        items = rule.given + rule.then
        return (
            rule.is_plain
            and rule.lift >= SMALLEST_LIFT
            and not any(is_vague(item.label) or NAME_HIDDEN in item.label for item in items)
            and not any(self._restates(item, rule) for item in rule.given)
        )

    def _restates(self, item: Item, rule: Rule) -> bool:
        """As the package "Scaffolding" does the cause "Scaffolding". A basket's items cannot."""
        (then,) = rule.then
        if item.column not in self._fields or then.column not in self._fields:
            return False
        if self._words[item.column][item.label] & self._words[then.column][then.label]:
            return True
        agreement = phi(rule.support, rule.support / rule.confidence, rule.base_rate, 1)
        return bool(agreement >= SAME_RECORDS_PHI)

    def _link(self, rule: Rule) -> Link | None:
        (item,) = rule.then
        given, then = {self.subjects[i.column] for i in rule.given}, self.subjects[item.column]
        if not given.isdisjoint(ABOUT_THE_RECORD) or Subject.PRIVATE in {*given, then}:
            return None
        from_harm = Subject.HARM in given or any(i.column in self.cases.targets for i in rule.given)
        is_weak = from_harm or not given.isdisjoint((Subject.CODE, Subject.NUMBER))
        if item in self.outcomes:
            return Link.WEAK if is_weak else Link.TO_OUTCOME
        if then in ABOUT_THE_RECORD or {*given, then} == {Subject.WHERE}:
            return None
        is_unclear = then is Subject.CODE or not has_words(item.label)
        if is_weak or is_unclear or then in _CONTEXT or item.column in self.cases.targets:
            return Link.WEAK
        return Link.CONTEXT_TO_EVENT if given <= _CONTEXT else Link.OTHER

    def _count(self, rule: Rule, link: Link) -> _Counted:
        given, then, form = self._having(rule.given), self._having(rule.then), None
        if forms := self.subjects.form:
            commonest = int(np.bincount(forms.codes[given & then] + 1).argmax()) - 1
            form = None if commonest == MISSING or forms.name == rule.then[0].column else commonest
        alike = self._alike(rule, form)
        masks = given & then & alike, given & alike, then & alike, alike
        return _Counted(rule, link, form, *(int(np.count_nonzero(mask)) for mask in masks))

    def _in_turns(self, counted: Sequence[_Counted]) -> Iterator[_Counted]:
        """Two at a time from each pair of columns. Long rules and minor forms miss a turn."""
        main_form = self.subjects.form and self.subjects.form.counts.argmax()
        seen: Counter[frozenset[str]] = Counter()
        turns = []
        for each in counted:
            rule = each.rule
            pair = frozenset(item.column for item in rule.given + rule.then)
            turns.append(seen[pair] // 2 + len(rule.given) + (each.form not in (None, main_form)))
            seen[pair] += 1
        return (counted[place] for place in np.argsort(turns, kind="stable"))

    def _confirmed(self, counted: _Counted) -> Finding | None:
        """None unless the rule holds among like cases as it does in the whole log."""
        rule, usual = counted.rule, counted.then / counted.total
        alike = self._alike(rule, counted.form)
        given, then = self._having(rule.given)[alike], self._having(rule.then)[alike]
        if self._is_asked_after(counted):
            return None
        design = self._design(rule).take(alike)
        if len(np.unique(design.people[given & then])) < SMALLEST_GROUP:
            return None
        if not alike.all() and excess_p(yes_or_no(given), yes_or_no(then), design)[1, 1] >= ALPHA:
            return None
        share = share_among(then[given].astype(np.float64), design.interval_clusters[given])
        simpler = ([each for each in rule.given if each != item] for item in rule.given)
        if any(fewer and then[self._having(fewer)[alike]].mean() >= share.low for fewer in simpler):
            return None
        within = None
        if (forms := self.subjects.form) and counted.form is not None:
            within = Item(forms.name, forms.levels[counted.form], forms.labels[counted.form])
        site = next(filter(None, map(self.cases.sole_sites.get, rule.given)), None)
        serious = self._serious(counted)
        return Finding(
            rule, counted.link, within, site, counted.both, counted.given, share, usual, serious
        )

    def _is_asked_after(self, counted: _Counted) -> bool:
        """Whether a column of the "if" is filled in almost only with the "then", or without it."""
        known = self._answering(counted.rule.then, counted.form)
        then = self._having(counted.rule.then)[known]
        filled = (self.cases.answered.get(item.column) for item in counted.rule.given)
        return any(
            is_asked_only_of(each[known], side)
            for each in filled
            if each is not None
            for side in (then, ~then)
        )

    def _serious(self, counted: _Counted) -> SeriousCount | None:
        rule, harm, levels = counted.rule, self.cases.harm, self.cases.graded_serious
        if harm is None or rule.then[0] not in levels:
            return None
        # A death counts even where the severity was left blank.
        alike = self._answering(rule.given, counted.form) & ~np.isnan(harm.flags)
        given = self._having(rule.given) & alike
        clusters = self._design(rule).take(alike).interval_clusters[given[alike]]
        share, usual = share_among(harm.flags[given], clusters), float(harm.flags[alike].mean())
        count, deaths = int(harm.flags[given].sum()), int(harm.died[given].sum())
        # A rule about a rarer, graver level, or about the one asked for, keeps its own count.
        stands_in = counted.then > harm.flags[alike].sum() / 2 and levels <= self.outcomes
        leads = bool(stands_in and count > counted.both and share.low > usual)
        shown = deaths if deaths >= SMALLEST_GROUP else None
        headlined = np.where(alike, harm.flags, np.nan)
        if not leads:
            headlined = np.where(self._alike(rule, counted.form), self._having(rule.then), np.nan)
        by_period = self.cases.drift.by_period(headlined, given) if self.cases.drift else []
        return SeriousCount(count, int(given.sum()), share, usual, shown, leads, by_period)

    def _design(self, rule: Rule) -> SamplingDesign:
        return self.cases.design.by_person if rule.names_site else self.cases.design

    def _retells(self, rule: Rule, earlier: Rule) -> bool:
        """Whether they share two items, or one item and a pair of dependent columns."""
        ours, theirs = {*rule.given, *rule.then}, {*earlier.given, *earlier.then}
        others = product(ours - theirs, theirs - ours)
        restated = any(frozenset((a.column, b.column)) in self._dependent for a, b in others)
        return len(ours & theirs) + restated >= 2

    def _alike(self, rule: Rule, form: int | None) -> Mask:
        """Whether a column is filled in often follows the outcome, so blanks are no baseline."""
        return self._answering(rule.given + rule.then, form)

    def _answering(self, items: Sequence[Item], form: int | None) -> Mask:
        """The cases on this form that give the columns of all these items."""
        alike = np.ones(len(self.cases.design), bool)
        if self.subjects.form and form is not None:
            alike &= self.subjects.form.codes == form
        for item in items:
            alike &= self.cases.answered.get(item.column, True)
        return alike

    def _having(self, items: Sequence[Item]) -> Mask:
        having = np.ones(len(self.cases.design), bool)
        for item in items:
            if item in self._ticks:
                having &= np.bincount(self._ticks[item], minlength=len(having)) > 0
            else:
                column = self._fields[item.column]
                having &= column.codes == column.levels.index(item.level)
        return having

    @cached_property
    def _fields(self) -> dict[str, Factor]:
        return {each.name: each for each in self.cases.fields}

    @cached_property
    def _ticks(self) -> dict[Item, NDArray[np.intp]]:
        return dict(self.cases.ticks)

    @cached_property
    def _words(self) -> dict[str, dict[str, frozenset[str]]]:
        """Levels of a scale, such as "never" and "high", recur in columns that are unrelated."""
        scales = Counter(each.labels for each in self.cases.fields)
        return {
            each.name: dict.fromkeys(each.labels, frozenset())
            if each.is_ordered or scales[each.labels] > 1
            else own_words(each.labels)
            for each in self.cases.fields
        }

    @cached_property
    def _dependent(self) -> set[frozenset[str]]:
        return self.redundancy.dependent_pairs()
