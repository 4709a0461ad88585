"""How good a survey is as an instrument. Nothing here removes a row or an item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from toeboard_core.codebook import Variable
from toeboard_core.codebook.derivation import ScaleItems
from toeboard_stats import psychometrics
from toeboard_stats.intervals import design_effect
from toeboard_stats.psychometrics import Cochran
from toeboard_stats.weights import effective_size, or_ones
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting.doubts import quoted
from toeboard_validation.drafting.tally import RARE_BELOW
from toeboard_validation.duplicates import straight_lined
from toeboard_validation.kind import is_log, is_of_reports

WANTED_MARGIN = 0.05
_LOW_ALPHA = 0.7
_LOW_ITEM_TOTAL = 0.2
_LOW_KMO = 0.6
_HIGH_VIF = 10
_FEW_EVENTS_PER_PARAMETER = 10


@dataclass(frozen=True)
class ItemStatistics:
    name: str
    item_total: float | None
    alpha_without: float | None
    looks_reversed: bool
    """As declared, it runs against the rest of its scale."""


@dataclass(frozen=True)
class Reliability:
    name: str
    rows: int
    """Those who answered every item."""
    alpha: float | None
    items: Sequence[ItemStatistics]


@dataclass(frozen=True)
class Factorability:
    """Bartlett's test and KMO, over the scales' items or else over the ordinal questions."""

    items: int
    rows: int
    chi2: float
    df: int
    p: float
    kmo: float


@dataclass(frozen=True)
class Events:
    target: str
    events: int
    """The rows of the smallest class or, with an order, those outside the largest."""
    parameters: int
    per_parameter: float | None


@dataclass(frozen=True)
class Precision:
    """How well the sample measures one target."""

    target: str
    rows: int
    """Those who answered it."""
    design_effect: float
    margin: float
    """Of a share near a half, at 95% confidence."""


@dataclass(frozen=True)
class Quality:
    rows: int
    scales: Sequence[Reliability]
    factorability: Factorability | None
    vif: Mapping[str, float | None]
    vif_out_of: int
    """The features, scale scores apart, of which `vif` covers some."""
    cochran: Cochran
    """Its margin is the widest of the targets', or without one the whole sample's."""
    precision: Sequence[Precision]
    events: Sequence[Events]
    straight_lining: int
    duplicates: int
    is_log: bool
    has_shares: bool = True
    """Not if every target is a number, which a share's margin of error says nothing about."""
    flags: Sequence[str] = ()

    @property
    def kind(self) -> str:
        return "log" if self.is_log else "survey"

    @property
    def unit(self) -> str:
        return "record" if self.is_log else "response"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def assess(dataset: Dataset) -> Quality:
    codebook = dataset.codebook
    precision = [found for one in codebook.targets if (found := _precision(dataset, one))]
    weights = or_ones(dataset.design.weights, len(dataset))
    shares = [one for one in precision if codebook.variables[one.target].is_categorical]
    effective = [one.rows / one.design_effect for one in shares or precision]
    quality = Quality(
        rows=len(dataset),
        scales=[_reliability(dataset, name) for name in codebook.scales],
        factorability=_factorability(dataset),
        vif=_vif(dataset),
        vif_out_of=sum(not one.is_scale for one in codebook.features),
        cochran=psychometrics.cochran(min(effective or [effective_size(weights)])),
        precision=precision,
        events=[_events(dataset, target) for target in codebook.targets if target.is_categorical],
        straight_lining=int(straight_lined(dataset.values, codebook).sum()),
        duplicates=dataset.report.duplicates,
        is_log=is_of_reports(dataset) or is_log(dataset),
        has_shares=bool(shares) or not precision,
    )
    return replace(
        quality, flags=[*_scale_flags(quality), *_sample_flags(quality, bool(dataset.texts))]
    )


def _reliability(dataset: Dataset, name: str) -> Reliability:
    items = ScaleItems(dataset.codebook, [name])
    answers = dataset.values[items.names].to_numpy()
    weights = or_ones(dataset.design.weights, len(answers))
    is_counted = ~np.isnan(answers).any(axis=1) & (weights > 0)
    scores = items.score(answers[is_counted])
    # A table holds an item with a cut-point only as yes or no, which is not what the scale adds.
    if len(scores) < 3 or any(
        dataset.codebook.columns[item].cut is not None for item in items.names
    ):
        return Reliability(name, len(scores), None, [])
    covariance = np.atleast_2d(np.cov(scores, rowvar=False, aweights=weights[is_counted]))
    loadings = psychometrics.first_loadings(covariance)
    statistics = []
    for at, item in enumerate(items.names):
        total = psychometrics.item_total(covariance, at)
        alpha = psychometrics.cronbach_alpha(np.delete(np.delete(covariance, at, 0), at, 1))
        is_against = loadings[at] < -0.3 and (total or 0) < -1.5 / np.sqrt(len(scores))
        statistics.append(ItemStatistics(item, total, alpha, bool(is_against)))
    return Reliability(name, len(scores), psychometrics.cronbach_alpha(covariance), statistics)


def _measurable(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """Those that vary, and that at least half of the rows answer."""
    columns = (dataset.values[name] for name in dict.fromkeys(names))
    return [one.name for one in columns if 2 * one.count() >= len(one) and one.min() < one.max()]


def _factorability(dataset: Dataset) -> Factorability | None:
    codebook = dataset.codebook
    items = [item for scale in codebook.scales.values() for item in scale.items]
    names = _measurable(
        dataset, items or [v.name for v in codebook.features if v.kind == "ordinal"]
    )
    if not 2 <= len(names) < len(dataset):
        return None
    correlation, rows = psychometrics.pairwise_correlation(dataset.values[names].to_numpy())
    if rows <= len(names) or not psychometrics.is_invertible(correlation):
        return None
    chi2, df, p = psychometrics.bartlett(correlation, rows)
    return Factorability(len(names), rows, chi2, df, p, psychometrics.kmo(correlation))


def _vif(dataset: Dataset) -> dict[str, float | None]:
    """Among the rows that answered a target, since the others are in no model."""
    features, targets = dataset.codebook.features, dataset.codebook.targets
    if targets:
        is_used = dataset.values[[one.name for one in targets]].notna().any(axis=1).to_numpy()
        dataset = dataset if is_used.all() else dataset.take(is_used)
    names = _measurable(
        dataset, [v.name for v in features if v.kind != "nominal" and not v.is_scale]
    )
    if not 2 <= len(names) < len(dataset) - 1:
        return {}
    factors = psychometrics.variance_inflation(dataset.values[names].to_numpy())
    return dict(zip(names, factors, strict=True))


def _precision(dataset: Dataset, target: Variable) -> Precision | None:
    answers = dataset.values[target.name].to_numpy()
    is_counted = ~np.isnan(answers) & (or_ones(dataset.design.weights, len(answers)) > 0)
    if not is_counted.any():
        return None
    answers, design = answers[is_counted], dataset.design.take(is_counted)
    if target.is_categorical:
        answers = (answers == np.bincount(answers.astype(np.intp)).argmax()).astype(np.float64)
    effect = design_effect(answers, design.interval_clusters, design.weights)
    margin = psychometrics.cochran(len(answers) / effect).margin
    return Precision(target.name, len(answers), effect, margin)


def _events(dataset: Dataset, target: Variable) -> Events:
    counts = dataset.values[target.name].value_counts().tolist() or [0]
    events = sum(counts) - max(counts) if target.kind == "ordinal" else min(counts)
    parameters = sum(
        max(dataset.values[one.name].nunique() - 1, 0) if one.kind == "nominal" else 1
        for one in dataset.codebook.features
        if not one.is_scale
    )
    return Events(target.name, events, parameters, events / parameters if parameters else None)


def _people(count: int) -> str:
    return f"{count:,}" if count >= RARE_BELOW else f"fewer than {RARE_BELOW}"


def _scale_flags(quality: Quality) -> Iterator[str]:
    for scale in quality.scales:
        if scale.alpha is not None and scale.alpha < _LOW_ALPHA:
            yield f'The scale "{scale.name}" has an alpha of {scale.alpha:.2f}, below {_LOW_ALPHA}.'
        against = [item for item in scale.items if item.looks_reversed]
        for item in against:
            yield (
                f'"{item.name}" runs against the rest of "{scale.name}" (item-total correlation '
                f"{item.item_total:.2f}). Check whether it is reverse-worded, and declared so."
            )
        weak = [item.name for item in scale.items if (item.item_total or 1) < _LOW_ITEM_TOTAL]
        if weak and not against:
            yield f'Little in common with the rest of "{scale.name}": {quoted(weak)}.'
    factors = quality.factorability
    if factors and quality.scales and (factors.kmo < _LOW_KMO or factors.p > 0.05):
        yield (
            "The items share too little for factor analysis "
            f"(KMO {factors.kmo:.2f}, Bartlett's p {factors.p:.2g})."
        )


def _sample_flags(quality: Quality, has_texts: bool) -> Iterator[str]:
    if inflated := [name for name, vif in quality.vif.items() if vif is None or vif > _HIGH_VIF]:
        yield f"Nearly fixed by the other questions (VIF above {_HIGH_VIF}): {quoted(inflated)}."
    # A log is no sample, so it has no margin of error.
    if quality.cochran.margin > WANTED_MARGIN and quality.has_shares and not quality.is_log:
        widest = next((p for p in quality.precision if p.margin == quality.cochran.margin), None)
        rows = f"{quality.rows:,} rows"
        if widest and widest.rows < quality.rows:
            rows = f'{_people(widest.rows)} answers to "{widest.target}"'
        yield (
            f"With {rows}, a share is known to {100 * quality.cochran.margin:.1f} points either "
            f"way; 5 points would take {quality.cochran.needed} independent rows."
        )
    few = [e.target for e in quality.events if e.events < _FEW_EVENTS_PER_PARAMETER * e.parameters]
    if few:
        yield (
            f"Fewer than {_FEW_EVENTS_PER_PARAMETER} events per parameter, so single effects are "
            f"uncertain: {quoted(few)}."
        )
    for count, what in (
        (quality.straight_lining, "give one answer to a whole run of questions"),
        (
            quality.duplicates,
            "repeat all or nearly all the answers of another" + ", or its description" * has_texts,
        ),
    ):
        if count:
            yield f"Rows that {what}: {_people(count)}. They are kept."
