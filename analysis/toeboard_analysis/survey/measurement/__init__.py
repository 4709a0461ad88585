"""The measurement model: how well the codebook's scales measure what they stand for."""

from toeboard_analysis.survey.measurement.results import Measurement, assess_scales
from toeboard_analysis.survey.measurement.scores import scale_scores

__all__ = ["Measurement", "assess_scales", "scale_scores"]
