"""The measurement model."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from toeboard_analysis.page import Block, Bullets, DataTable, Details, Prose, Section
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.measurement import Measurement
from toeboard_analysis.survey.measurement.models import FactorModel
from toeboard_core.listing import shortened
from toeboard_stats.fit_indices import Fit

Names = Mapping[str, str]

# Hu and Bentler's limits for a good fit, and the laxer ones that are commonly accepted.
_FIT_LIMITS = {"good": (0.95, 0.06, 0.08), "acceptable": (0.90, 0.08, 0.10)}
# With fewer, RMSEA often condemns a sound model (Kenny, Kaniskan and McCoach, 2015).
_FEWEST_DF_FOR_RMSEA = 6
_LOW_OMEGA, _LOW_LOADING, _HIGH_HTMT = 0.7, 0.4, 0.85
_FEW_ROWS, _MANY_MISSING = 200, 0.2
_MOST_NAMED, _MOST_IN_MATRIX, _PAIRS_SHOWN = 4, 12, 20
_MOST_UNFOLDED_ITEMS = 50
_PROPOSED = (
    "Scales marked “proposed” were found in the data by a draft. The same data will tend to fit "
    "them, so their figures are exploratory and confirm nothing: that takes a fresh sample."
)
_WEIGHTED = (
    "These figures are weighted, apart from agreement within sites. χ² has Satorra and Bentler's "
    "scaling, and CFI, TLI and RMSEA are the robust versions."
)


def section(findings: Findings) -> Section:
    measurement = findings.measurement
    if measurement is None:
        return Section("Measurement model", [])
    names = {name: variable.wording for name, variable in findings.codebook.variables.items()}
    blocks: list[Block] = []
    if any(scale.proposed for scale in measurement.scales):
        blocks.append(Prose(_PROPOSED, "caution"))
    if lines := [*_verdicts(measurement), *_doubts(measurement, names)]:
        blocks.append(Bullets(lines))
    if measurement.is_weighted:
        blocks.append(Prose(_WEIGHTED, "quiet"))
    if measurement.models.fitted:
        blocks += [_fit_table(measurement.models.fitted), _validity(measurement, names)]
        loadings = _loadings(measurement, names)
        is_long = len(loadings.frame) > _MOST_UNFOLDED_ITEMS
        blocks.append(Details("Item by item", [loadings]) if is_long else loadings)
    if measurement.pairs:
        if len(measurement.scales) <= _MOST_IN_MATRIX:
            blocks.append(_matrix(measurement, names))
        blocks.append(Details("Scale against scale", [_pairs(measurement, names)]))
    if any(scale.agreement for scale in measurement.scales):
        blocks += _agreement(measurement, names)
    return Section("Measurement model", blocks)


def fits_poorly(findings: Findings) -> bool:
    """Of the declared scales."""
    models = findings.measurement.models.fitted if findings.measurement else ()
    return any(_verdict(one) in ("poor", "improper solution") for one in models if not one.proposed)


def _grade(fit: Fit) -> str:
    if fit.rmsea is None or fit.srmr is None:
        return "not testable"
    for grade, (cfi, rmsea, srmr) in _FIT_LIMITS.items():
        is_close = fit.rmsea <= rmsea or fit.df < _FEWEST_DF_FOR_RMSEA
        if (fit.cfi or 0) >= cfi and is_close and fit.srmr <= srmr:
            return grade
    return "poor"


def _verdict(model: FactorModel) -> str:
    if not model.solution.is_proper:
        return "improper solution"
    return "exploratory" if model.proposed else _grade(model.solution.fit)


def _verdicts(measurement: Measurement) -> Iterator[str]:
    models = measurement.models.fitted
    for number, model in enumerate(models, start=1):
        fit, verdict = model.solution.fit, _verdict(model)
        subject = "The factor model" if len(models) == 1 else f"Model {number}"
        if verdict == "improper solution":
            yield (
                f"{subject} has an improper solution: a negative variance, or factors that cannot "
                "be told apart. Do not rely on its figures."
            )
        elif not model.proposed and fit.df:
            cfi = "not defined" if fit.cfi is None else f"{fit.cfi:.3f}"
            size = f"{counted(len(model.scales), 'scale')} on {model.rows:,} people"
            is_poor = verdict == "poor"
            how = "misses the usual limits of fit" if is_poor else f"has {verdict} fit"
            yield (
                f"{subject}, of {size}, {how}: CFI {cfi}, RMSEA {fit.rmsea:.3f}, SRMR "
                f"{fit.srmr:.3f}."
                + " The scales do not account for how their items go together." * is_poor
                + " With so few degrees of freedom, RMSEA runs high and is not judged."
                * (fit.df < _FEWEST_DF_FOR_RMSEA)
            )
        if model.missing > _MANY_MISSING:
            yield f"{subject} lacks {model.missing:.0%} of its answers, which flatters its fit."
    if any(model.rows < _FEW_ROWS for model in models):
        yield f"With under {_FEW_ROWS} people, a model's loadings and fit are rough."


def _doubts(measurement: Measurement, names: Names) -> Iterator[str]:
    scales = measurement.scales

    def listed(found: Sequence[str]) -> str:
        return shortened([f"“{names[name]}”" for name in dict.fromkeys(found)], _MOST_NAMED)

    for together in measurement.models.failed:
        yield f"The joint model of {listed(together)} has no solution, so each is fitted alone."
    if items := [item for scale in scales for item in scale.heywood]:
        yield f"A negative variance (Heywood case), so no omega or AVE: {listed(items)}."
    if loose := [s.name for s in scales if s.omega is not None and s.omega < _LOW_OMEGA]:
        yield f"Scores that are not reliable (omega under {_LOW_OMEGA}): {listed(loose)}."
    loadings = sorted((v, item) for s in scales for item, v in (s.loadings or {}).items())
    if weak := [item for loading, item in loadings if loading < _LOW_LOADING]:
        yield f"Weak items (loading under {_LOW_LOADING}): {listed(weak)}."
    alike = [
        f"“{names[pair.first]}” and “{names[pair.second]}”"
        for pair in measurement.pairs
        if (pair.htmt or 0) > _HIGH_HTMT
    ]
    if alike:
        pairs = shortened(alike, _MOST_NAMED, "; ")
        yield f"Scales that may measure the same thing (HTMT over {_HIGH_HTMT}): {pairs}."
    for reason in dict.fromkeys(scale.left_out for scale in scales if scale.left_out):
        left_out = [scale.name for scale in scales if scale.left_out == reason]
        yield f"In no factor model ({reason}): {listed(left_out)}."


def _fit_table(models: Sequence[FactorModel]) -> DataTable:
    frame = pd.DataFrame(
        {"Model": number, "People": model.rows, "χ²": fit.chi2, "df": fit.df, "p": fit.p}
        | {"CFI": fit.cfi, "TLI": fit.tli, "RMSEA": fit.rmsea}
        | {"Low": fit.rmsea_low, "High": fit.rmsea_high, "SRMR": fit.srmr, "Fit": _verdict(model)}
        for number, model in enumerate(models, start=1)
        for fit in [model.solution.fit]
    )
    indices = dict.fromkeys(["CFI", "TLI", "RMSEA", "Low", "High", "SRMR"], "z.3f")
    formats = indices | {"χ²": ",.2f", "p": "p"}
    limits = "; ".join(
        f"{grade}: CFI ≥ {cfi:.2f}, RMSEA ≤ {rmsea:.2f} and SRMR ≤ {srmr:.2f}"
        for grade, (cfi, rmsea, srmr) in _FIT_LIMITS.items()
    )
    note = (
        "Confirmatory factor analysis by maximum likelihood, with correlated factors. Low and "
        f"high bound RMSEA's 90% interval. {limits.replace('good', 'Good')}."
    )
    if any(not model.solution.fit.df for model in models):
        note += " A model with no degrees of freedom fits any data, and so has no indices."
    if len(models) > 1:
        note += (
            " Scales are in separate models if they were put to different people, share most of "
            "their items, are too many for the rows, or are proposed while others are declared."
        )
    return DataTable("Model fit", frame.astype(dict.fromkeys(formats, float)), formats, note)


def _validity(measurement: Measurement, names: Names) -> DataTable:
    models = measurement.models.fitted
    number = {name: at for at, model in enumerate(models, start=1) for name in model.scales}
    frame = pd.DataFrame(
        {"Scale": names[scale.name] + " (proposed)" * scale.proposed, "Model": number[scale.name]}
        | {"Items": len(scale.loadings), "People": scale.rows, "Mean": scale.mean, "SD": scale.sd}
        | {"Omega": scale.omega, "AVE": scale.ave}
        for scale in measurement.scales
        if scale.loadings
    )
    frame = frame.astype(dict.fromkeys(["Mean", "SD", "Omega", "AVE"], float))
    note = (
        f"McDonald's omega is the reliability of the score; {_LOW_OMEGA} or more is wanted. AVE, "
        "the average variance extracted, is the mean squared loading; 0.5 or more is wanted."
    )
    frame = frame.drop(columns=["Model"] * (len(models) == 1))
    return DataTable("Reliability and convergent validity", frame, note=note)


def _loadings(measurement: Measurement, names: Names) -> DataTable:
    frame = pd.DataFrame(
        {"Scale": names[scale.name], "Item": names[item], "Loading": loading}
        | {"Standard error": scale.standard_errors[item]}
        for scale in measurement.scales
        if scale.loadings and scale.standard_errors
        for item, loading in scale.loadings.items()
    )
    errors = "allow for the weights" if measurement.is_weighted else "take answers to be normal"
    note = (
        f"Standardised, with reversed items turned round. The standard errors {errors}, and take "
        "people to be independent."
    )
    formats = dict.fromkeys(["Loading", "Standard error"], "z.3f")
    return DataTable("Factor loadings", frame, formats, note, grouped=True)


def _matrix(measurement: Measurement, names: Names) -> DataTable:
    place = {scale.name: at for at, scale in enumerate(measurement.scales)}
    cells = np.full((len(place), len(place)), np.nan)
    for pair in measurement.pairs:
        first, second = place[pair.first], place[pair.second]
        cells[second, first] = pair.correlation
        cells[first, second] = np.nan if pair.htmt is None else pair.htmt
    frame = pd.DataFrame(cells, columns=[str(at + 1) for at in place.values()])
    formats = dict.fromkeys(frame, "z.2f")
    frame.insert(0, "Scale", [f"{at + 1}. {names[name]}" for name, at in place.items()])
    note = (
        "Below the diagonal, Pearson's correlation of the scores. Above it, the heterotrait-"
        f"monotrait ratio (HTMT); over {_HIGH_HTMT}, two scales may measure the same thing."
    )
    return DataTable("Correlations and discriminant validity", frame, formats, note)


def _pairs(measurement: Measurement, names: Names) -> DataTable:
    frame = pd.DataFrame(
        {"Scale": names[pair.first], "With": names[pair.second], "People": pair.rows}
        | {"Scores": pair.correlation, "Factors": pair.factor_correlation, "HTMT": pair.htmt}
        for pair in sorted(measurement.pairs, key=lambda pair: -abs(pair.correlation))
    )
    formats = dict.fromkeys(["Scores", "Factors", "HTMT"], "z.2f")
    note = (
        "The correlation of the scores, strongest first, and of the factors, which is free of "
        "the items' noise. Scales that share an item have no HTMT."
    )
    frame = frame.astype(dict.fromkeys(formats, float))
    return DataTable("Correlations between scales", frame, formats, note, _PAIRS_SHOWN)


def _agreement(measurement: Measurement, names: Names) -> list[Block]:
    found = [(names[s.name], s.agreement) for s in measurement.scales if s.agreement]
    frame = pd.DataFrame(
        {"Scale": name, "Sites": each.sites, "ICC(1)": each.icc1, "ICC(2)": each.icc2}
        | {"F": each.f, "p": each.p, "Median rwg(j)": each.rwg}
        for name, each in found
    ).astype({"Median rwg(j)": float})
    formats = dict.fromkeys(["ICC(1)", "ICC(2)", "Median rwg(j)"], "z.2f") | {"p": "p"}
    note = (
        "ICC(1) is the share of the variance that lies between sites, and ICC(2) the reliability "
        "of a site's mean. rwg(j) is agreement within a site, against answers given at random; "
        "it is high wherever most people favour one end. To treat a scale as a site's climate, "
        "ICC(2) and rwg(j) of 0.7 or more are usually wanted."
    )
    by_site = pd.DataFrame(
        [(name, *site) for name, each in found for site in each.rwg_by_site.items()],
        columns=["Scale", "Site", "rwg(j)"],
    )
    return [
        DataTable("Agreement within sites", frame, formats, note),
        DataTable("Agreement in each site", by_site, note="Without small sites.", page_rows=0),
    ]
