"""Time to an event that has not yet come for every case."""

from dataclasses import dataclass

from scipy import stats

from toeboard_core.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Survival:
    times: Floats
    surviving: Floats
    """The share still waiting just after each time."""

    @property
    def median(self) -> float | None:
        """The first time by which half have had the event; None if that is not reached."""
        reached = self.times[self.surviving <= 0.5 + 1e-12]
        return float(reached[0]) if len(reached) else None


def kaplan_meier(times: Floats, has_ended: Mask) -> Survival:
    curve = stats.ecdf(stats.CensoredData.right_censored(times, ~has_ended)).sf
    return Survival(curve.quantiles, curve.probabilities)
