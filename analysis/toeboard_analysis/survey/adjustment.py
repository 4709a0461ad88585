"""Which rows and which other questions each term's regression has, and the fits themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_analysis.survey.controls import LEAST_WITHIN_SITES, Controls, SiteMeans
from toeboard_analysis.survey.outcomes import Outcome
from toeboard_analysis.survey.terms import Term
from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_stats.coefficients import Coefficient, wald_tests
from toeboard_stats.design import SamplingDesign
from toeboard_stats.intervals import FEWEST_CLUSTERS
from toeboard_stats.regression import Fit, independent_columns, regress
from toeboard_stats.selection import forward_selection, impute, partial_covariance
from toeboard_stats.weights import or_ones

FEWEST_ROWS, FEWEST_EVENTS = 20, SMALLEST_GROUP
# Per parameter: with fewer events the adjusters are selected, and then Firth's method is used.
EVENTS_TO_FIT_ALL, EVENTS_FOR_LIKELIHOOD = 2, 5
ROWS_FOR_LIKELIHOOD = 20  # With fewer per parameter, its estimates run large.
MOST_PARAMETERS = 200
COMPLETE_SHARE, WIDELY_ANSWERED = 0.95, 0.8
_MOST_SELECTED = 10


@dataclass(frozen=True, eq=False)
class Plan:
    rows: Rows
    """Among those who answered the outcome."""
    columns: tuple[int, ...]
    has_sites: bool
    is_selected: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    fit: Fit
    coefficients: dict[int, Coefficient]
    """By column, in natural units, for those that were asked for and are identified."""
    places: dict[int, int]
    """Where each of those is in the fit."""
    spreads: list[float]
    linear: Floats
    has_site_means: bool

    def direction(self, column: int) -> Floats:
        """How the linear predictor moves with one coefficient, as the others follow it."""
        covariance, at = self.fit.covariance, self.places[column]
        return np.asarray(self.fit.x @ covariance[at] / covariance[at, at] * self.spreads[column])


class Adjustment:
    """The regressions of one outcome. Each regressor of each term is a numbered column."""

    def __init__(self, outcome: Outcome, terms: Sequence[Term], design: SamplingDesign) -> None:
        self.outcome = outcome
        self.rows = rows = np.flatnonzero(outcome.measure.bands.answered)
        self._design = design.take(rows)
        self._once_each = self._design.once_each
        self.weights = or_ones(self._design.weights, len(rows))
        self.numbers, self._response = outcome.measure.numbers[rows], outcome.response[rows]
        self.controls = Controls.of(self._design, self._events(np.arange(len(rows))))
        self._site_means = None
        if not self.controls.has_sites:
            self._site_means = SiteMeans.of(self._design, self._response, self.weights)

        self.columns: dict[Term, list[int]] = {}
        standard: list[Floats] = []
        self._spreads: list[float] = []
        for term in (term for term in terms if self._can_estimate(term)):
            self.columns[term] = [*range(len(standard), len(standard) + len(term.regressors))]
            for regressor in term.regressors:
                values, spread = _standardised(regressor.values[rows])
                standard.append(values)
                self._spreads.append(spread)
        self._x = np.array(standard).reshape(-1, len(rows)).T
        self._is_gappy = np.asarray(np.isnan(self._x).any(axis=0))
        self._background = [at for t in self.columns if t.is_background for at in self.columns[t]]
        self._own = {at: columns for columns in self.columns.values() for at in columns}
        self._neighbours = cache(self._select_neighbours)
        self._whole = cache(self._fit_whole)

    def plan(self, term: Term) -> Plan:
        own, answered = self.columns[term], term.bands.answered[self.rows]
        is_site_level = bool(self._is_site_level[own].all())
        has_sites = self.controls.has_sites and not is_site_level
        everything = tuple(range(self._x.shape[1]))
        rows = self._shared_rows if answered.mean() >= WIDELY_ANSWERED else np.flatnonzero(answered)
        sites = self.controls.sites.shape[1] * has_sites
        room = min(self._events(rows) / EVENTS_TO_FIT_ALL, len(rows) / 2 - sites, MOST_PARAMETERS)
        has_spare_sites = 2 * self._is_site_level.sum() < self.controls.sites.shape[1]
        if len(everything) <= room and (has_spare_sites or not is_site_level):
            return Plan(rows, everything, has_sites)
        # Post-double-selection: whatever predicts the outcome or the term, and the background.
        neighbours = [at for column in own for at in self._neighbours(column)]
        wanted = [*self._predictors, *neighbours]
        if len(self._background) <= room / 4:
            wanted = [*self._background, *wanted]
        others = [at for at in dict.fromkeys(wanted) if at not in own][: max(int(room), 2)]
        return Plan(np.flatnonzero(answered), (*others, *own), has_sites, is_selected=True)

    def adjusted(self, term: Term, plan: Plan) -> Model | None:
        if self.is_shared(plan):
            return self._whole(plan.has_sites)
        return self._fit(plan, self.columns[term])

    def is_shared(self, plan: Plan) -> bool:
        return plan.rows is self._shared_rows

    def has_gaps(self, plan: Plan) -> bool:
        gappy = [at for at in plan.columns if self._is_gappy[at]]
        return bool(np.isnan(self._x[:, gappy][plan.rows]).any())

    def with_instead(self, term: Term, plan: Plan, columns: Sequence[Floats]) -> Model | None:
        """The term's model with other `columns` in its place, numbered back from -1."""
        others = tuple(at for at in plan.columns if at not in self.columns[term])
        return self._fit(replace(plan, columns=others), range(-len(columns), 0), columns)

    def unadjusted(self, values: Sequence[Floats], plan: Plan) -> list[Coefficient | None]:
        """With nothing else in the model, on those of the plan's rows that have these values."""
        x = np.column_stack([each[self.rows[plan.rows]] for each in values])
        is_given = ~np.isnan(x[:, 0])
        standard, spreads = zip(*map(_standardised, x[is_given].T), strict=True)
        rows = plan.rows[is_given]
        fit, kept = self._regress(rows, np.column_stack([np.ones(len(rows)), *standard]))
        if fit is None or not kept.all():
            return [None] * len(values)
        clusters = self._design.for_intervals.clusters[rows]
        tests = wald_tests(fit, range(1, len(kept)), np.unique(clusters, return_inverse=True)[1])
        return [test.per(spread) for test, spread in zip(tests, spreads, strict=True)]

    def _fit_whole(self, has_sites: bool) -> Model | None:
        columns = tuple(range(self._x.shape[1]))
        return self._fit(Plan(self._shared_rows, columns, has_sites), columns)

    def _fit(self, plan: Plan, wanted: Sequence[int], added: Sequence[Floats] = ()) -> Model | None:
        rows, controls = plan.rows, self.controls
        extra = [_standardised(each[self.rows[rows]]) for each in added]
        names = [*plan.columns, *range(-len(extra), 0)]
        answers = np.column_stack(
            [self._filled[:, plan.columns][rows], *(np.nan_to_num(values) for values, _ in extra)]
        )
        means = []
        if self._site_means:
            # Selected adjusters have already taken all the room.
            centred = answers[:, -len(wanted) :] if plan.is_selected else answers
            means = self._site_means.beside(centred, rows)
        x = np.column_stack(
            [
                np.ones(len(rows)),
                controls.sites[rows] if plan.has_sites else np.empty((len(rows), 0)),
                controls.trend[rows],
                *means,
                answers,
            ]
        )
        spreads = [*self._spreads, *(spread for _, spread in extra)]
        fit, kept = self._regress(rows, x)
        if fit is None:
            return None
        places = zip(names, kept.cumsum()[-len(names) :] - 1, kept[-len(names) :], strict=True)
        found = {name: int(at) for name, at, is_kept in places if is_kept and name in wanted}
        clusters = (controls.within_clusters if plan.has_sites else controls.clusters)[rows]
        distinct, clusters = np.unique(clusters, return_inverse=True)
        if len(distinct) < FEWEST_CLUSTERS:
            return None
        # Between sites, each question that whole sites answer alike uses up one of them.
        used = 0 if plan.has_sites else int(self._is_site_level[list(plan.columns)].sum())
        tests = wald_tests(fit, list(found.values()), clusters, max(len(distinct) - 1 - used, 1))
        coefficients = {
            name: test.per(spreads[name]) for name, test in zip(found, tests, strict=True)
        }
        return Model(fit, coefficients, found, spreads, fit.x @ fit.coefficients, bool(means))

    def _regress(self, rows: Rows, x: Floats) -> tuple[Fit | None, Mask]:
        """By maximum likelihood, unless events are few or some answer separates the outcomes."""
        kept = independent_columns(x)
        x, weights = x if kept.all() else x[:, kept], self.weights[rows]
        family = self.outcome.family
        events = self._events(rows)
        if events < FEWEST_EVENTS or len(rows) < x.shape[1] + FEWEST_EVENTS:
            return None, kept
        fit, response = None, self._response[rows]
        room = min(events / EVENTS_FOR_LIKELIHOOD, len(rows) / ROWS_FOR_LIKELIHOOD)
        if family == "linear" or x.shape[1] <= room:
            fit = regress(family, x, response, weights)
        if fit is None and family != "linear":
            fit = regress(family, x, response, weights, firth=True)
        return fit, kept

    def _events(self, rows: Rows) -> float:
        """The people who are not in the commonest class. A number is worth an even split."""
        response = self._response[rows[self._once_each[rows]]]
        if not len(response) or not np.ptp(response):
            return 0
        if self.outcome.family == "linear":
            return len(response) / 2
        if self.outcome.family == "poisson":
            return float(np.count_nonzero(response))
        return float(len(response) - np.bincount(response.astype(np.intp)).max())

    def _can_estimate(self, term: Term) -> bool:
        codes = term.bands.factor.codes[self.rows]
        rows = np.flatnonzero(codes >= 0)
        people = np.bincount(codes[rows[self._once_each[rows]]], minlength=1)
        return bool(
            people.sum() >= FEWEST_ROWS
            and people.sum() - people.max() >= SMALLEST_GROUP
            and self._events(rows) >= FEWEST_EVENTS
        )

    @cached_property
    def _shared_rows(self) -> Rows:
        """The rows with every answer, if they are nearly all; else all."""
        rows = np.flatnonzero(~np.isnan(self._x).any(axis=1))
        return rows if len(rows) >= COMPLETE_SHARE * len(self.rows) else np.arange(len(self.rows))

    @cached_property
    def _filled(self) -> Floats:
        return impute(self._x, self._neighbours)

    @cached_property
    def _covariance(self) -> Floats:
        """Of every column and then the outcome, within sites and net of the trend."""
        given = np.column_stack([np.ones(len(self.rows)), self.controls.sites, self.controls.trend])
        return self._partial(given)

    @cached_property
    def _pooled_covariance(self) -> Floats:
        return self._partial(np.column_stack([np.ones(len(self.rows)), self.controls.trend]))

    def _partial(self, given: Floats) -> Floats:
        x = np.column_stack([np.nan_to_num(self._x), _standardised(self.numbers)[0]])
        return partial_covariance(x, given)

    @cached_property
    def _is_site_level(self) -> Mask:
        """Columns that a site's people answer so much alike that only sites can be compared."""
        if not self.controls.sites.shape[1]:
            return np.zeros(self._x.shape[1], dtype=bool)
        within, pooled = self._covariance.diagonal(), self._pooled_covariance.diagonal()
        return np.asarray(within < LEAST_WITHIN_SITES * pooled)[:-1]

    @cached_property
    def _predictors(self) -> list[int]:
        last = self._x.shape[1]
        return forward_selection(self._covariance, last, len(self.rows), _MOST_SELECTED)

    def _select_neighbours(self, column: int) -> list[int]:
        covariance = self._pooled_covariance if self._is_site_level[column] else self._covariance
        barred = [*self._own[column], self._x.shape[1]]
        return forward_selection(covariance, column, len(self.rows), _MOST_SELECTED, barred)


def _standardised(values: Floats) -> tuple[Floats, float]:
    """With the standard deviation that they were divided by. Gaps stay."""
    given = values[~np.isnan(values)]
    if not len(given) or not np.ptp(given):
        return values * 0, 1.0
    spread = float(given.std())
    return (values - given.mean()) / spread, spread
