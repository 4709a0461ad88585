"""No figure is shown for a handful of people, nor left to be worked out from the others."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SMALLEST_GROUP = 5


def withheld(sizes: ArrayLike) -> NDArray[np.bool_]:
    """Which groups to hide: the small ones, and the next smallest until they add up to enough.

    The total less the groups that are shown is then never a small group's figure.
    """
    people = np.asarray(sizes)
    hidden = (people > 0) & (people < SMALLEST_GROUP)
    if 0 < people[hidden].sum() < SMALLEST_GROUP <= people.max():
        hidden[np.where(people >= SMALLEST_GROUP, people, np.inf).argmin()] = True
    return hidden
