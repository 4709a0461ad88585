"""Each scale's reliability and validity, and how the scales relate."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import combinations
from typing import Any

import numpy as np

from toeboard_analysis.survey.measurement.items import FEWEST_ROWS, Items
from toeboard_analysis.survey.measurement.models import FactorModel, FactorModels, fit_models
from toeboard_analysis.survey.measurement.sites import SiteAgreement, site_agreement
from toeboard_stats.factor import Factor
from toeboard_stats.fit_indices import Fit
from toeboard_stats.psychometrics import heterotrait_monotrait, pairwise_correlation
from toeboard_stats.weights import or_ones, subset
from toeboard_validation.dataset import Dataset

MOST_ROWS = 20_000


@dataclass(frozen=True)
class ScaleResult:
    name: str
    proposed: bool
    rows: int
    mean: float | None
    sd: float | None
    agreement: SiteAgreement | None
    left_out: str | None
    """Why it is in no factor model."""
    loadings: dict[str, float] | None = None
    """Standardised, by item, with reversed items turned round."""
    standard_errors: dict[str, float] | None = None
    heywood: Sequence[str] = ()
    """Items with a negative residual variance. They would flatter omega and AVE, so void both."""
    omega: float | None = None
    ave: float | None = None


@dataclass(frozen=True)
class ScalePair:
    first: str
    second: str
    rows: int
    correlation: float
    """Of the scores."""
    factor_correlation: float | None
    htmt: float | None


@dataclass(frozen=True, eq=False)
class Measurement:
    rows: int
    """One for each person, and at most `MOST_ROWS`."""
    models: FactorModels
    scales: Sequence[ScaleResult]
    pairs: Sequence[ScalePair]
    is_weighted: bool

    def to_json(self) -> dict[str, Any]:
        models = [
            {
                "scales": list(model.scales),
                "rows": model.rows,
                "missing": model.missing,
                "confirmatory": not model.proposed,
                "proper": model.solution.is_proper,
                "fit": asdict(model.solution.fit),
            }
            for model in self.models.fitted
        ]
        no_model = {"confirmatory": False, "fit": dict.fromkeys(key.name for key in fields(Fit))}
        first = models[0] if models else no_model
        return {
            "loadings": {scale.name: scale.loadings for scale in self.scales if scale.loadings},
            "fit": first["fit"],
            "confirmatory": first["confirmatory"],
            "weighted": self.is_weighted,
            "models": models,
            "scales": [asdict(scale) for scale in self.scales],
            "pairs": [asdict(pair) for pair in self.pairs],
        }


def assess_scales(dataset: Dataset, sites: Factor | None) -> Measurement | None:
    """None if the codebook has no scales."""
    if not dataset.codebook.scales:
        return None
    is_counted = or_ones(dataset.design.weights, len(dataset)) > 0
    people = np.flatnonzero(dataset.design.once_each & is_counted)
    rows = np.sort(np.random.default_rng(0).permutation(people)[:MOST_ROWS])
    dataset, sites = dataset.take(rows), sites and sites.take(rows)
    items = Items(dataset)
    models = fit_models(items)
    model_of = {name: model for model in models.fitted for name in model.scales}
    scales = []
    for name, scale in dataset.codebook.scales.items():
        scores = dataset.values[name].to_numpy()
        given = ~np.isnan(scores)
        mean = sd = None
        if given.sum() >= FEWEST_ROWS:
            weights = subset(items.weights, given)
            mean = float(np.average(scores[given], weights=weights))
            sd = math.sqrt(np.cov(scores[given], aweights=weights))
        result = ScaleResult(
            name,
            scale.proposed,
            int(given.sum()),
            mean,
            sd,
            site_agreement(items, name, scores, sites) if sites else None,
            models.left_out.get(name),
        )
        scales.append(_with_factor(result, items, model_of[name]) if name in model_of else result)
    pairs = list(_pairs(dataset, items, model_of))
    return Measurement(len(rows), models, scales, pairs, items.weights is not None)


def _with_factor(result: ScaleResult, items: Items, model: FactorModel) -> ScaleResult:
    solution, factor, own = model.solution, model.scales.index(result.name), items.of[result.name]
    places, names = np.searchsorted(model.columns, own), np.array(items.names)[own]
    loadings = solution.loadings[places, factor] * items.keys([result.name])[own, 0]
    errors = solution.errors[places, factor]
    heywood = names[solution.residuals[places] <= 0].tolist()
    return replace(
        result,
        loadings=dict(zip(names.tolist(), loadings.tolist(), strict=True)),
        standard_errors=dict(zip(names.tolist(), errors.tolist(), strict=True)),
        heywood=heywood,
        omega=None if heywood else float(solution.omega[factor]),
        ave=None if heywood else float(solution.ave[factor]),
    )


def _pairs(dataset: Dataset, items: Items, model_of: dict[str, FactorModel]) -> Iterator[ScalePair]:
    scores = dataset.values[list(dataset.codebook.scales)]
    scores = scores.loc[:, scores.nunique() > 1]
    if scores.empty:
        return
    correlation = pairwise_correlation(scores.to_numpy(), items.weights)[0]
    scored = scores.notna().to_numpy(np.float64)
    together = scored.T @ scored
    htmt = heterotrait_monotrait(items.correlation, [items.of[name] for name in scores.columns])
    for (row, first), (column, second) in combinations(enumerate(scores.columns), 2):
        if together[row, column] < FEWEST_ROWS or not math.isfinite(correlation[row, column]):
            continue
        model, latent = model_of.get(first), None
        if model and second in model.scales:
            places = model.scales.index(first), model.scales.index(second)
            latent = float(model.solution.correlations[places])
        yield ScalePair(
            first,
            second,
            int(together[row, column]),
            float(correlation[row, column]),
            latent,
            None if math.isnan(htmt[row, column]) else float(htmt[row, column]),
        )
