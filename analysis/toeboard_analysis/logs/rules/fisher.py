"""Fisher's one-sided exact test, for thousands of tables at once.

SciPy's hypergeometric tail takes 0.1 ms a table at a log's size, which is more than mining does.
"""

import numpy as np
from scipy.special import betaln

from toeboard_core.arrays import Floats

_TERMS_AT_ONCE, _NEGLIGIBLE = 32, 1e-15


def fisher_p(both: Floats, given: Floats, then: Floats, cases: Floats) -> Floats:
    """The chance of `both` or more, were the cases with `given` and with `then` independent."""
    # Terms shrink only away from the mode, so below it the other tail is summed.
    is_above = both * cases > given * then
    tail = _upper_tail(
        np.where(is_above, both, given - both + 1),
        given,
        np.where(is_above, then, cases - then),
        cases,
    )
    return np.where(is_above, tail, 1 - tail)


def _upper_tail(k: Floats, n: Floats, marked: Floats, cases: Floats) -> Floats:
    """Of the hypergeometric distribution, by the ratio of each term to the one before."""
    places = np.flatnonzero(k <= np.minimum(n, marked))
    tails = np.zeros(len(k))
    k, n, marked, cases = (
        each[places, np.newaxis] for each in np.broadcast_arrays(k, n, marked, cases)
    )
    first = _log_choose(marked, k) + _log_choose(cases - marked, n - k) - _log_choose(cases, n)
    term, total = np.ones((2, len(places)))
    going, steps = np.arange(len(places)), np.arange(_TERMS_AT_ONCE)
    while len(going):
        at, drawn, own = k[going] + steps, n[going], marked[going]
        ratios = (own - at) * (drawn - at) / ((at + 1) * (cases[going] - own - drawn + at + 1))
        terms = term[going, np.newaxis] * ratios.cumprod(axis=1)
        total[going] += terms.sum(axis=1)
        term[going] = terms[:, -1]
        going, steps = going[terms[:, -1] > _NEGLIGIBLE], steps + _TERMS_AT_ONCE
    tails[places] = np.minimum(np.exp(first[:, 0]) * total, 1)
    return tails


def _log_choose(n: Floats, k: Floats) -> Floats:
    return np.asarray(-np.log1p(n) - betaln(n - k + 1, k + 1))
