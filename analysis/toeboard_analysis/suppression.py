"""No figure is shown for a handful of people, nor left to be worked out from the others."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toeboard_core.arrays import Floats

SMALLEST_GROUP = 5
# In a larger group, a figure of all but one would say as much about each member.
SMALLEST_UNANIMOUS_GROUP = 20
# That a group gave the answer which this share of everyone gave tells a reader nothing new.
_COMMONPLACE = 0.9


def withheld(sizes: ArrayLike) -> NDArray[np.bool_]:
    """Which groups to hide: the small ones, and the next smallest until they add up to enough.

    The total less the groups that are shown is then never a small group's figure.
    """
    people = np.asarray(sizes)
    hidden = (people > 0) & (people < SMALLEST_GROUP)
    if 0 < people[hidden].sum() < SMALLEST_GROUP <= people.max():
        hidden[np.where(people >= SMALLEST_GROUP, people, np.inf).argmin()] = True
    return hidden


def is_telling(answers: Floats, everyone: Floats) -> bool:
    """Whether a group's figure would give each member's answer, because all answered alike."""
    if not 0 < len(answers) < SMALLEST_UNANIMOUS_GROUP or np.ptp(answers):
        return False
    return bool(np.mean(everyone == answers[0]) < _COMMONPLACE)


def withheld_answers(groups: Sequence[Floats]) -> NDArray[np.bool_]:
    """Like `withheld`, from each group's answers: it also hides those that are telling."""
    everyone, sizes = np.concatenate(groups), np.array([len(each) for each in groups])
    hidden = withheld(sizes)
    hidden |= [is_telling(each, everyone) for each in groups]
    for group in sizes.argsort(kind="stable"):
        if not hidden.any() or not is_telling(everyone[hidden.repeat(sizes)], everyone):
            break
        hidden[group] = sizes[group] > 0
    return hidden
