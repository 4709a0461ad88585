"""Change points in counts per period: shifts in level or mix, and groups that lately changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from toeboard_core.arrays import Floats, Mask
from toeboard_stats.funnel import expected_counts
from toeboard_stats.intervals import ALPHA
from toeboard_stats.poisson import (
    FEWEST_EVENTS,
    Counts,
    PoissonFit,
    evident_harmonics,
    improvement_p,
    poisson_regression,
    serial_p,
)

SHORTEST_RUN, SHORTEST_BASELINE = 3, 6
RECENT_LENGTHS = (1, 2, 3, 6, 12)
_FEWEST_PERIODS, _MOST_SHIFTS, _LEAST_FREEDOM = 12, 3, 6
_CLEARLY = 10
_SAME_SEASON = 0.13  # In years: a month and a half.

Window = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Shift:
    """A run of periods at another level."""

    periods: Mask
    """If it lasts to the last usable period, those after that too."""
    log_ratio: float
    error: float

    @property
    def start(self) -> int:
        return int(self.periods.argmax())

    @property
    def is_lasting(self) -> bool:
        return bool(self.periods[-1])

    @property
    def z(self) -> float:
        return self.log_ratio / self.error


def shifted(counts: Counts, shifts: Sequence[Shift]) -> Counts:
    """With the shifts taken into the exposure, so that only the rest is left to explain."""
    logarithms = sum(each.log_ratio * each.periods for each in shifts)
    return replace(counts, exposure=counts.exposure * np.exp(np.maximum(logarithms, -7)))


def find_shifts(counts: Counts, usable: Mask, alpha: float) -> list[Shift]:
    """A scan for step and epidemic changes, over a quasi-Poisson trend and season.

    Each is tested against the dispersion that is left once it is fitted, so it cannot hide
    itself. Several are fitted in turn, as in Rosner's test, so that they cannot hide each other.
    """
    known = counts.take(usable)
    if len(known) < _FEWEST_PERIODS or known.events.sum() < FEWEST_EVENTS:
        return []
    smooth = known.design(True, max(evident_harmonics(known), int(len(known) > 3 * known.span)))
    windows: list[Window] = []
    kept = 0
    while len(windows) < min(_MOST_SHIFTS, len(known) - smooth.shape[1] - _LEAST_FREEDOM):
        design = _with_windows(smooth, windows)
        window = _best_window(known, design)
        p = _window_p(known, design, poisson_regression(known, design), window)
        windows.append(window)
        kept = len(windows) if p < alpha else kept
    windows, runs = windows[:kept], []
    for window in windows:
        design = _with_windows(smooth, [each for each in windows if each != window])
        is_sure = _window_p(known, design, poisson_regression(known, design), window) < alpha
        # A shorter one is for the control limits to find.
        if is_sure and window[1] - window[0] >= SHORTEST_RUN:
            runs.append(window)
    at = np.append(np.flatnonzero(usable), len(counts))
    places = np.arange(len(counts))
    masks = [
        (places >= at[start]) & (places < at[stop])
        for start, stop in sorted(runs)
        if not _recurs(known, (start, stop), windows)
    ]
    return measure_shifts(counts, usable, masks)


def measure_shifts(counts: Counts, usable: Mask, runs: Sequence[Mask]) -> list[Shift]:
    """The size of each, beside any trend and season that are still evident."""
    if not runs:
        return []
    known, columns = counts.take(usable), np.column_stack(runs)[usable]

    def fitted(slope: bool, harmonics: int) -> PoissonFit:
        return poisson_regression(known, np.column_stack([known.design(slope, harmonics), columns]))

    levels = np.exp(np.maximum(columns @ fitted(True, 0).coefficients[-len(runs) :], -7))
    harmonics = evident_harmonics(replace(known, exposure=known.exposure * levels))
    flat, sloped = fitted(False, harmonics), fitted(True, harmonics)
    fit = sloped if improvement_p(flat, sloped) < ALPHA / 5 else flat
    return [
        Shift(run, float(fit.coefficients[term]), fit.error(term))
        for term, run in enumerate(runs, -len(runs))
    ]


def _with_windows(design: Floats, windows: Sequence[Window]) -> Floats:
    places = np.arange(len(design))
    return np.column_stack([design, *((places >= a) & (places < b) for a, b in windows)])


def _best_window(known: Counts, design: Floats) -> Window:
    """By penalised deviance, since a trend and a passing dip together can mimic one step."""
    bases = np.delete(design, 1, axis=1), design
    likeliest = {w for base in bases for w in _likeliest(poisson_regression(known, base), base)}
    fits = [
        (window, poisson_regression(known, _with_windows(base, [window])))
        for window in sorted(likeliest)
        for base in bases
    ]
    penalty = np.log(len(known)) * min(fit.dispersion for _, fit in fits)

    def criterion(window: Window, fit: PoissonFit) -> float:
        # The end of a passing run is searched for, so it counts twice.
        terms = len(fit.coefficients) + 2 * (window[1] < len(known))
        return float(fit.deviance + penalty * terms)

    return min(fits, key=lambda each: criterion(*each))[0]


def _likeliest(fit: PoissonFit, design: Floats) -> Iterator[Window]:
    """The step and the passing run with the largest score statistics."""
    periods = len(design)
    terms = np.column_stack([fit.events - fit.fitted, fit.fitted, design * fit.fitted[:, None]])
    sums = np.vstack([np.zeros(terms.shape[1]), terms.cumsum(axis=0)])
    starts, stops = np.triu_indices(periods + 1, 1)
    within = sums[stops] - sums[starts]
    variance = within[:, 1] - ((within[:, 2:] @ fit.covariance) * within[:, 2:]).sum(axis=1)
    scores = within[:, 0] ** 2 / np.maximum(variance, 1e-3 * within[:, 1])
    is_step = (stops == periods) & (starts >= SHORTEST_RUN)
    for family in (is_step, (stops < periods) & (stops - starts <= periods / 2)):
        best = np.where(family, scores, -1).argmax()
        yield int(starts[best]), int(stops[best])


def _window_p(known: Counts, design: Floats, without: PoissonFit, window: Window) -> float:
    """With a weighted Bonferroni correction: half for steps, and most for the recent ones."""
    periods, (start, stop) = len(known), window
    p = _gain_p(known, design, without, window)
    if stop < periods:
        return 2 * (3 * periods**2 / 8) * p
    tests = 2 * (stop - start) * float(np.log(periods))
    # A trend can mimic most of a long step. It is enough to beat the trend clearly, if the step
    # passes the whole correction against no change at all.
    flat = np.delete(design, 1, axis=1)
    against_flat = tests * _gain_p(known, flat, poisson_regression(known, flat), window)
    return min(tests * p, _CLEARLY * max(p, against_flat))


def _gain_p(known: Counts, design: Floats, without: PoissonFit, window: Window) -> float:
    fit = poisson_regression(known, _with_windows(design, [window]))
    return serial_p(fit, np.sqrt(max(without.deviance - fit.deviance, 0) / fit.dispersion))


def _recurs(known: Counts, window: Window, windows: Sequence[Window]) -> bool:
    """Whether another covers the same part of another year, as a winter shutdown does."""
    spans = np.array([known.years[[start, stop - 1]] for start, stop in windows])
    apart = spans - spans[windows.index(window)]
    years = apart[:, :1].round()
    return bool(((years != 0) & (np.abs(apart - years) < _SAME_SEASON)).all(axis=1).any())


@dataclass(frozen=True)
class RecentChange:
    group: int
    length: int
    """The last so many periods."""
    observed: int
    expected: float
    """At the group's earlier rate."""


def recent_changes(events: Floats, exposure: Floats, alpha: float) -> list[RecentChange]:
    """Groups whose last periods differ both from their own past and from how the others moved.

    Tables have a row per group. The test is the likelihood ratio for a group-by-time interaction,
    with a Bonferroni correction. The surest come first.
    """
    if np.count_nonzero(events.any(axis=1)) < 2:
        return []
    rows, columns = np.indices(events.shape).reshape(2, -1)
    fitted = expected_counts(events.ravel(), exposure.ravel(), [rows, columns])
    fitted = fitted.reshape(events.shape)
    tail = alpha / 2 / len(events) / len(RECENT_LENGTHS)
    surest: dict[int, tuple[float, RecentChange]] = {}
    for length in (each for each in RECENT_LENGTHS if each + SHORTEST_BASELINE <= events.shape[1]):
        observed, expected, worked = (_split(each, length) for each in (events, fitted, exposure))
        dispersion, freedom = _dispersion(events[:, :-length], fitted[:, :-length])
        # The group and the rest, earlier and lately.
        seen, due = (np.vstack([t, t.sum(axis=1, keepdims=True) - t]) for t in (observed, expected))
        z = _signed_root(seen, due, dispersion, np.array([-1, 1, 1, -1]))
        at_own_rate = observed.sum(axis=0) * worked / np.maximum(worked.sum(axis=0), 1e-300)
        own_z = _signed_root(observed, at_own_rate, dispersion, np.array([-1, 1]))
        has_past = np.count_nonzero(exposure[:, :-length], axis=1) >= SHORTEST_BASELINE
        is_sure = special.stdtr(freedom, -np.abs(z)) < tail
        is_sure &= special.ndtr(-own_z * np.sign(z)) < ALPHA / 50
        for group in np.flatnonzero(is_sure & has_past).tolist():
            usual = observed[0, group] * worked[1, group] / worked[0, group]
            if abs(z[group]) > surest.get(group, (0,))[0]:
                change = RecentChange(group, length, int(observed[1, group]), float(usual))
                surest[group] = abs(z[group]), change
    return [change for _, change in sorted(surest.values(), key=lambda each: -each[0])]


def _split(table: Floats, length: int) -> Floats:
    return np.stack([table[:, :-length].sum(axis=1), table[:, -length:].sum(axis=1)])


def _dispersion(events: Floats, fitted: Floats) -> tuple[Floats, int]:
    """Each group's own about its own level, but at least that of all; and the freedom of that."""
    fitted = fitted * (events.sum(axis=1) / np.maximum(fitted.sum(axis=1), 1e-300))[:, None]
    squares = ((events - fitted) ** 2).sum(axis=1)
    variance = fitted * (1 - fitted / np.maximum(fitted.sum(axis=0), 1e-300))
    variance = (variance * (1 - fitted / np.maximum(fitted.sum(axis=1), 1e-300)[:, None])).sum(1)
    pooled = max(squares.sum() / max(variance.sum(), 1), 1)
    freedom = np.count_nonzero(fitted) - sum(fitted.shape) + 1
    return np.maximum(squares / np.maximum(variance, 1), pooled), max(int(freedom), 1)


def _signed_root(observed: Floats, expected: Floats, dispersion: Floats, signs: Floats) -> Floats:
    """Of the deviance, with Yates's correction. The second row is the one under test."""
    excess = observed[1] - expected[1]
    corrected = np.sign(excess) * np.maximum(np.abs(excess) - dispersion / 2, 0)
    expected = np.maximum(expected, 1e-9)
    deviance = 2 * special.kl_div(np.maximum(expected + signs[:, None] * corrected, 0), expected)
    return np.asarray(np.sign(excess) * np.sqrt(np.maximum(deviance.sum(axis=0), 0) / dispersion))


def mix_changes(counts: Floats, alpha: float, least_v: float, fewest: int) -> list[int]:
    """Each run's first row, by optimal partitioning (Jackson and others, 2005) of the deviance.

    `counts` has a row per period and a column per level, and a run needs `fewest` records.
    A change must be beyond chance, with Bonferroni's correction for the periods. In a large
    table it must also matter: two of them, there and back, must explain a Cramér's V of `least_v`.
    """
    periods, levels = counts.shape
    chance = special.chdtri(max(levels - 1, 1), alpha / periods)
    penalty = max(chance, least_v**2 * counts.sum() / 2)
    sums = np.vstack([np.zeros(levels), counts.cumsum(axis=0)])
    best, start_of = np.zeros(periods + 1), np.zeros(periods + 1, np.intp)
    for stop in range(1, periods + 1):
        runs = sums[stop] - sums[:stop]
        sizes = runs.sum(axis=1)
        deviance = -2 * special.xlogy(runs, runs / sizes[:, np.newaxis]).sum(axis=1)
        costs = np.where(sizes >= fewest, best[:stop] + deviance, np.inf)
        best[stop], start_of[stop] = costs.min() + penalty, costs.argmin()
    starts = [int(start_of[-1])]
    while starts[-1]:
        starts.append(int(start_of[starts[-1]]))
    return starts[::-1]
