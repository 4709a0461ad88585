"""The survey report as a publication pack, whose methods describe what was run."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from toeboard_analysis.pack import publication_pack
from toeboard_analysis.page import Block, Bullets, Details, Figures, Heading, Prose, Report, Section
from toeboard_analysis.page.text import counted
from toeboard_analysis.survey.findings import Findings
from toeboard_analysis.survey.measurement import Measurement
from toeboard_analysis.survey.sections import effects, groups, method
from toeboard_core.software import describe_versions
from toeboard_validation.dataset import Dataset

if TYPE_CHECKING:
    from toeboard_analysis.survey.model_card import ModelCard

_PAPERS = {
    "SVM on random features": "Rahimi and Recht, 2007",
    "random forest": "Breiman, 2001",
    "CatBoost": "Prokhorenkova et al., 2018",
    "SMOTE": "Chawla et al., 2002",
}
_SCALED = (
    "is scaled (Satorra and Bentler, 1994), and the fit indices are the robust ones "
    "(Brosseau-Liard and Savalei, 2014)"
)


def survey_pack(page: Report, findings: Findings, dataset: Dataset) -> Report:
    analysis = method.section(findings)
    methods: list[Block] = []
    if dataset.notes:
        methods.append(Details("Notes on the data", [Bullets(dataset.notes)]))
    if findings.measurement:
        sentences = _measurement(findings.measurement, dataset)
        methods += [Heading("Measurement"), Prose(" ".join(sentences))]
    methods += [Heading("Statistical analysis"), *analysis.blocks]
    if findings.card:
        methods += [Heading("Prediction model"), Prose(" ".join(_model(findings.card)))]
    results = [_for_print(one, findings) for one in page.sections if one.title != analysis.title]
    libraries = ["statsmodels", "scikit-learn"]
    page, analysed = replace(page, sections=results), _analysed(findings)
    return publication_pack(page, dataset, methods, libraries, analysed)


def _for_print(section: Section, findings: Findings) -> Section:
    """A paper's main text has the effects, and leaves the charts by group to its supplement."""
    if section.title == effects.TITLE:
        introduction, *rest = section.blocks
        return replace(section, blocks=[introduction, *effects.main_table(findings), *rest])
    if findings.by and section.title == groups.title(findings.by):
        blocks = [
            Details("The groups in charts", [block]) if isinstance(block, Figures) else block
            for block in section.blocks
        ]
        return replace(section, blocks=blocks)
    return section


def _analysed(findings: Findings) -> dict[str, tuple[int, int]]:
    """By target, the fewest and the most rows in its regressions."""
    rows = defaultdict(list)
    for effect in findings.effects.each:
        rows[effect.outcome.target.name].append(effect.method.rows)
    return {name: (min(each), max(each)) for name, each in rows.items()}


def _measurement(measurement: Measurement, dataset: Dataset) -> Iterator[str]:
    models, scales = measurement.models.fitted, measurement.scales
    yield "Internal consistency is Cronbach's (1951) alpha, on those who answered every item."
    if proposed := sum(scale.proposed for scale in scales):
        yield (
            f"Of {counted(len(scales), 'scale')}, {proposed} came from the items' correlations and "
            "not from prior theory; results for those are exploratory."
        )
    if models:
        yield (
            f"We fitted {counted(sum(len(model.scales) for model in models), 'scale')} in "
            f"{counted(len(models), 'model')} of confirmatory factor analysis (Jöreskog, 1969), "
            "by maximum likelihood, with correlated factors and uncorrelated residuals."
        )
        if missing := max(model.missing for model in models):
            share = f"{'up to ' * (len(models) > 1)}{missing:.1%}" if missing > 0.001 else "a few"
            yield (
                f"Missing answers ({share} of a model's) were handled by full-information maximum "
                "likelihood (Enders and Bandalos, 2001), which takes them to be missing at random. "
                "Standard errors are for the fewest people who answered any pair of items."
            )
        correction = _SCALED if measurement.is_weighted else "has no correction for non-normality"
        yield (
            f"Answers were treated as continuous and respondents as independent; χ² {correction}. "
            "Fit is judged by CFI, RMSEA and SRMR "
            "(Hu and Bentler, 1999). McDonald's (1999) omega and the average variance extracted "
            "(Fornell and Larcker, 1981) come from the fitted loadings."
        )
    if any(pair.htmt is not None for pair in measurement.pairs):
        yield "Discriminant validity is HTMT (Henseler et al., 2015), on absolute correlations."
    if any(scale.agreement for scale in scales):
        yield (
            "ICC(1) and ICC(2) are from one-way analysis of variance by site, allowing for unequal "
            "sizes (Bliese, 2000). Agreement is rwg(j) against a uniform distribution, cut off "
            "at 0 (James et al., 1984)."
        )
    if measurement.rows < len(dataset):
        yield f"These used {measurement.rows:,} rows, drawn at random with at most one a person."
    if measurement.is_weighted:
        yield (
            "The factor models (by pseudo-maximum likelihood, with sandwich errors), alpha, means "
            "and correlations use the sampling weights. Agreement within sites does not."
        )


def _cited(method_name: str) -> str:
    return f"{method_name} ({_PAPERS[method_name]})" if method_name in _PAPERS else method_name


def _model(card: "ModelCard") -> Iterator[str]:
    manifest = card.model.manifest
    tried = f" from {counted(manifest.trials, 'candidate')}" if manifest.trials else ""
    families = ", ".join(dict.fromkeys(_cited(member.family) for member in card.members))
    yield (
        f"The model {card.name} was fitted on {manifest.rows:,} responses with the random seed "
        f"{manifest.seed}. It is a weighted ensemble chosen{tried}, and its members are of these "
        f"families: {families}. The table “Ensemble members” gives each one's weight."
    )
    steps = ", ".join(
        dict.fromkeys(_cited(step) for member in card.members for step in member.steps)
    )
    yield f"All preprocessing was fitted within the training folds{f': {steps}' * bool(steps)}."
    yield f"Scores are from {manifest.validation}"
    if "bootstrap" in manifest.validation:
        yield "Each resample chooses its own ensemble (Tsamardinos et al., 2018)."
    if manifest.software:
        yield f"It was trained with {describe_versions(manifest.software)}."
    else:
        yield "The model does not record the software versions that it was trained with."
