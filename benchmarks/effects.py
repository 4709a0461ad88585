"""Whether the survey report names the true cause: `python -m benchmarks.effects [--surveys N]`.

The surveys are simulated, of 300 people each. Five scales of four items correlate at 0.4, and
there are eight lone questions. Age and trade affect the outcome, as does the site. One scale and
one question follow age and trade, another scale follows the site, and one question follows the
cause, which is a scale or a lone question in turn. None of those bystanders affects the outcome.

One peer is release 0.1's ranking: each question alone, within sites, by Holm's test at 0.01, with
questions that correlate at 0.4 counted as one. Naming age or trade is not held against it.
The other is a plain regression, which shows how much the data can tell. It is given the
true scales, even where the codebook does not declare them.

Further designs, with a medium effect, declare no scale, so that the report groups the questions.
The cause is a whole scale, one item of a scale, or two correlated questions that are opposed.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import special

from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.effects import find_effects
from toeboard_analysis.survey.homogeneity import divide_groups
from toeboard_analysis.survey.outcomes import find_outcomes
from toeboard_analysis.survey.priorities import choose_priorities
from toeboard_analysis.survey.terms import find_terms
from toeboard_core.codebook import Codebook
from toeboard_stats.design import SamplingDesign
from toeboard_stats.multiplicity import holm
from toeboard_validation.dataset import Dataset

PEOPLE, SCALES, ITEMS, LONE = 300, 5, 4, 8
SITES = 0, 6, 30, 75
# Per standard deviation of the cause: none, small, medium and large.
SIZES = {
    "binary": (0, 0.5, 0.75, 1.0),
    "ordinal": (0, 0.4, 0.6, 0.8),
    "count": (0, 0.2, 0.3, 0.4),
    "numeric": (0, 0.2, 0.3, 0.4),
}
OPPOSED = "q3 q4"
UNDECLARED = {"A scale": "s0", "One item of a scale": "s0_0", "Two opposed questions": OPPOSED}
LIKERT = {"type": "ordinal", "levels": [1, 2, 3, 4, 5]}
TARGETS = {
    "binary": {"type": "binary", "levels": [0, 1]},
    "ordinal": {"type": "ordinal", "levels": [0, 1, 2, 3]},
    "count": {"type": "numeric"},
    "numeric": {"type": "numeric"},
}


@dataclass(frozen=True)
class Survey:
    dataset: Dataset
    slopes: dict[str, float]
    """Per point of each cause."""


def simulate(
    rng: np.random.Generator,
    kind: str,
    size: float,
    sites: int,
    cause: str,
    *,
    declared: bool = True,
) -> Survey:
    site = rng.permutation(PEOPLE) % sites if sites else np.arange(PEOPLE)

    def by_site() -> np.ndarray:
        return rng.normal(size=PEOPLE)[site]

    def mixed(shared: np.ndarray, loading: float) -> np.ndarray:
        return loading * shared + np.sqrt(1 - loading**2) * rng.normal(size=PEOPLE)

    def likert(latent: np.ndarray) -> np.ndarray:
        return np.digitize(latent, [-1.3, -0.5, 0.3, 1.1]) + 1

    age, trade = rng.normal(size=PEOPLE), rng.integers(0, 4, PEOPLE)
    exposure = (np.array([-1.3, -0.5, 0.5, 1.3])[trade] - age) / np.sqrt(2)
    site_risk, culture = by_site() * bool(sites), rng.normal(size=PEOPLE)
    own = [mixed(by_site(), 0.5) for _ in range(SCALES)]
    own[1], own[2] = mixed(exposure, 0.7), mixed(site_risk, 0.5)
    traits = [np.sqrt(0.4) * culture + np.sqrt(0.6) * each for each in own]
    scales = {f"s{n}": [f"s{n}_{item}" for item in range(ITEMS)] for n in range(SCALES)}
    answers = {
        item: likert(mixed(trait, 0.75))
        for trait, items in zip(traits, scales.values(), strict=True)
        for item in items
    }
    lone = [mixed(culture, 0.3) for _ in range(LONE)]
    lone[1], lone[2] = mixed(exposure, 0.6), mixed(traits[0] if cause == "s0" else lone[0], 0.5)
    if cause == OPPOSED:
        lone[4] = mixed(lone[3], 0.66)
    answers |= {f"q{n}": likert(each) for n, each in enumerate(lone)}

    risk, slopes = SIZES[kind][2] * (exposure + 2 / 3 * site_risk), {}
    for name, sign in zip(cause.split(), (1, -1), strict=False):
        values = np.mean([answers[item] for item in scales.get(name, [name])], axis=0)
        slopes[name] = sign * size / values.std()
        risk += slopes[name] * (values - values.mean())
    outcome = {
        "binary": lambda: (rng.logistic(size=PEOPLE) + risk > 1).astype(int),
        "ordinal": lambda: np.digitize(rng.logistic(size=PEOPLE) + risk, [-0.5, 0.8, 2]),
        "count": lambda: rng.poisson(1.2 * np.exp(risk) * rng.gamma(3, 1 / 3, PEOPLE)),
        "numeric": lambda: risk + rng.normal(size=PEOPLE),
    }[kind]()
    columns = dict.fromkeys(answers, LIKERT) | {
        "age": {"type": "numeric", "role": "background"},
        "trade": {"type": "nominal", "levels": [0, 1, 2, 3], "role": "background"},
        "y": TARGETS[kind] | {"role": "target", "better": "lower"},
    }
    entries = {name: {"items": items} for name, items in scales.items() if declared}
    codebook = Codebook(name="effects", simulated=True, columns=columns, scales=entries)
    frame = pd.DataFrame({name: each - 1.0 for name, each in answers.items()})
    scores = {name: frame[items].mean(axis=1) + 1 for name, items in scales.items()}
    frame = frame.assign(age=40 + 10 * age, trade=trade * 1.0, y=outcome * 1.0, **scores)
    return Survey(Dataset(codebook, frame, SamplingDesign(site, np.arange(PEOPLE))), slopes)


def median_splits(dataset: Dataset) -> Iterator[str]:
    values, sites = dataset.values, dataset.design.clusters
    sites = sites * dataset.design.is_clustered
    ranks = values.rank()
    within = ranks - ranks.groupby(sites).transform("mean")
    z = within.drop(columns="y").corrwith(within["y"]).abs() * np.sqrt(PEOPLE - len(set(sites)))
    firm = z[holm(2 * special.ndtr(-z)) < 0.01].sort_values(ascending=False)
    chosen: list[str] = []
    for name in firm.index:
        if len(chosen) < 3 and all(abs(ranks[name].corr(ranks[one])) < 0.4 for one in chosen):
            chosen.append(name)
    return (name.partition("_")[0] for name in chosen if name not in ("age", "trade"))


def plain_regression(survey: Survey, kind: str) -> pd.Series:
    """What an analyst would run: one model with everything in it, and Holm's correction."""
    first = [f"s0_{item}" for item in range(ITEMS)] if "s0_0" in survey.slopes else ["s0"]
    names = [*first, *(f"s{n}" for n in range(1, SCALES)), *(f"q{n}" for n in range(LONE))]
    values, sites = survey.dataset.values, survey.dataset.design.clusters
    factors = {"trade": values["trade"]} | ({"site": sites} if sites.max() < 50 else {})
    dummies = pd.get_dummies(pd.DataFrame(factors).astype(str), drop_first=True, dtype=float)
    x = sm.add_constant(pd.concat([values[[*names, "age"]], dummies], axis=1))
    family = {"binary": sm.families.Binomial, "count": sm.families.Poisson}.get(kind)
    model = sm.GLM(values["y"], x, (family or sm.families.Gaussian)())
    p = model.fit(scale=None if kind == "binary" else "X2").pvalues[names]
    return pd.Series(holm(p), p.index)


def judge(survey: Survey, kind: str) -> dict[str, float]:
    """A scale is named if any of its items is, and two causes only if both are."""
    dataset, true = survey.dataset, {name for name, slope in survey.slopes.items() if slope}
    variables = dataset.codebook.variables
    bands = {name: band(v, dataset.values[name].to_numpy()) for name, v in variables.items()}
    outcomes = list(find_outcomes(bands, dataset.codebook))
    terms = find_terms(bands, dataset.codebook, (), [each.measure.numbers for each in outcomes])
    terms = divide_groups(terms, outcomes, dataset.design)
    effects = find_effects(outcomes, terms.each, dataset.design).each
    cards = [
        {name if name in true else name.partition("_")[0] for name in each.term.variable.sources}
        for each in choose_priorities(effects)
    ]

    def named(found: set[str]) -> float:
        return true <= found if true else np.nan

    plain = plain_regression(survey, kind)
    figures = {
        "Cause named": named(set().union(*cards)),
        "Anything false": any(card.isdisjoint(true) for card in cards),
        "Bystander in a named group": any(card & true and card - true for card in cards),
    }
    for level in (0.05, 0.03):
        found = set(plain.index[plain < level])
        figures[f"Plain at {level}: named"] = named(found)
        figures[f"Plain at {level}: false"] = bool(found - true)
    if not dataset.codebook.scales:
        return figures
    released = set(median_splits(dataset))
    covers = {
        name: estimate.low <= survey.slopes.get(name, 0) <= estimate.high
        for effect in effects
        if not effect.term.is_background
        for name, estimate in [
            (effect.term.variable.name, (effect.line or effect).adjusted.estimate)
        ]
    }
    return figures | {
        "Cause covered": all(covers.pop(name, False) for name in survey.slopes),
        "Others covered": np.mean([*covers.values()]),
        "0.1: cause named": named(released),
        "0.1: anything false": bool(released - true),
    }


def show(results: pd.DataFrame, by: list[str]) -> None:
    means = results.groupby(by, sort=False).mean(numeric_only=True)
    print(f"\n| {' | '.join([*by, *means.columns])} |\n{'|---' * (len(by) + means.shape[1])}|")
    for key, row in means.iterrows():
        figures = ["" if np.isnan(figure) else f"{figure:.1%}" for figure in row]
        print(f"| {' | '.join([*np.atleast_1d(key), *figures])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=50, help="for each of the 64 main designs")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, results = np.random.default_rng(options.seed), []
    for kind, sites, step, run in product(SIZES, SITES, range(4), range(options.surveys)):
        survey = simulate(rng, kind, SIZES[kind][step], sites, ("s0", "q0")[run % 2])
        design = {"Target": kind, "Sites": str(sites)}
        design["Effect"] = ("none", "small", "medium", "large")[step]
        results.append(design | pd.Series(judge(survey, kind), dtype=float).to_dict())
    print(f"{len(results):,} simulated surveys of {PEOPLE} people.")
    for by in (["Effect"], ["Target", "Effect"], ["Sites"], ["Target"]):
        show(pd.DataFrame(results), by)
    results = []
    for name, kind, sites, _ in product(
        [*UNDECLARED, "None"], SIZES, SITES, range(options.surveys // 2)
    ):
        size = SIZES[kind][2] * (name in UNDECLARED)
        survey = simulate(rng, kind, size, sites, UNDECLARED.get(name, "s0"), declared=False)
        results.append({"Cause": name} | pd.Series(judge(survey, kind), dtype=float).to_dict())
    print(f"\n{len(results):,} more, with no scale declared.")
    show(pd.DataFrame(results).dropna(axis=1, how="all"), ["Cause"])


if __name__ == "__main__":
    main()
