"""Which end of each target the report takes to be the better one, when the codebook is silent."""

from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.outcomes import find_outcomes
from toeboard_core.codebook.column import Better
from toeboard_validation.loading import Accepted


def assumed_better(accepted: Accepted) -> dict[str, Better]:
    if not accepted.pool.codebook.targets:
        return {}
    dataset = accepted.for_analysis()
    values, codebook = dataset.values, dataset.codebook
    bands = {one.name: band(one, values[one.name].to_numpy()) for one in codebook.targets}
    return {
        outcome.target.name: outcome.better
        for outcome in find_outcomes(bands, codebook)
        if outcome.is_better_assumed and outcome.better
    }
