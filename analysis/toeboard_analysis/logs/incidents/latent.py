"""Latent class models, fitted by EM on the distinct patterns of answers.

A missing answer drops out of its case's likelihood. Many starts climb together as one array, and
each step is extrapolated (SQUAREM: Varadhan and Roland, 2008).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from toeboard_core.arrays import Floats
from toeboard_stats.factor import MISSING, Factor

FLOOR = 1e-30
TOLERANCE = 1e-5
SEARCH_CASES = 10_000
# Starts are as many as this many patterns allow, so small tables get a wide search.
SEARCH_PATTERNS = 250_000
MOST_STARTS = 150
EFFORT_PAST_THE_BEST = 1 / 3
HEATS, FINAL_CYCLES = (3, 6, 12, 24), 150
# EM takes hundreds of steps to revive a probability near nought, so each heat adds this to all.
SOFTENING = 3e-3
POLISH_PATTERNS = 1_000_000
# So many patterns, and so many classes of several starts, fit the processor's cache together.
BLOCK, CLASSES_AT_ONCE = 2048, 64
# Up to this many levels a field, a full product in single precision beats a sparse one.
DENSE_LEVELS = 6
DUPLICATE_GAP = 0.01

Blocks = Sequence[tuple[Any, Any, Floats]]
"""Patterns' answers, their transpose and their weights, in pieces."""


@dataclass(frozen=True, eq=False)
class Patterns:
    answers: sparse.csr_array
    """A row per distinct pattern; a column of ones, then an indicator per level of each field."""
    weights: Floats
    sizes: NDArray[np.intp]
    """The number of levels of each field."""
    of_case: NDArray[np.intp]

    @classmethod
    def of(cls, fields: Sequence[Factor]) -> Self:
        frame = pd.DataFrame({place: each.codes for place, each in enumerate(fields)})
        of_case = frame.groupby(list(frame), sort=True).ngroup().to_numpy()
        _, first, weights = np.unique(of_case, return_index=True, return_counts=True)
        codes = frame.to_numpy()[first]
        sizes = np.array([len(each.levels) for each in fields])
        present = np.column_stack([np.ones(len(codes), bool), codes != MISSING])
        firsts = (1 + np.cumsum(sizes) - sizes).astype(np.int32)
        columns = np.insert(codes + firsts, 0, 0, axis=1)[present]
        ends = np.append(0, np.cumsum(present.sum(axis=1)))
        shape = len(codes), 1 + sizes.sum()
        answers = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=shape)
        return cls(answers, np.where(present[:, 1:].any(axis=1), weights, 0.0), sizes, of_case)

    def blocks(self, precision: type) -> Blocks:
        is_dense = precision is np.float32 and self.sizes.mean() <= DENSE_LEVELS
        answers = self.answers.toarray() if is_dense else self.answers
        rows = [slice(at, at + BLOCK) for at in range(0, len(self.weights), BLOCK)]
        parts: list[tuple[Any, Floats]] = [
            (answers[at].astype(precision), self.weights[at].astype(precision)) for at in rows
        ]
        return [(part, part.T if is_dense else part.T.tocsr(), weights) for part, weights in parts]

    def normalised(self, mass: Floats) -> Floats:
        """The last axis holds a class's share, then its levels' probabilities field by field."""
        mass = np.maximum(mass, FLOOR)
        widths = np.append(1, self.sizes)
        totals = np.add.reduceat(mass, np.cumsum(widths) - widths, axis=-1)
        totals[..., 0] = mass[..., 0].sum(axis=-1, keepdims=True)
        return np.asarray(mass / np.repeat(totals, widths, axis=-1))


@dataclass(frozen=True, eq=False)
class LatentModel:
    parameters: Floats
    """A row per class, largest first: its share, then the probability of each level."""
    log_likelihood: float
    cases: int
    free_parameters: int
    entropy: float | None
    """Entropy R-squared: 1 when every case's class is certain. None for a single class."""
    converged: bool
    flaw: str | None
    """Why this model may not be chosen."""

    @property
    def k(self) -> int:
        return len(self.parameters)

    @property
    def aic(self) -> float:
        return 2 * (self.free_parameters - self.log_likelihood)

    @property
    def bic(self) -> float:
        return float(self.free_parameters * np.log(self.cases) - 2 * self.log_likelihood)

    @property
    def caic(self) -> float:
        return self.bic + self.free_parameters

    def to_json(self) -> dict[str, object]:
        names = "k", "log_likelihood", "free_parameters", "aic", "bic", "caic", "entropy"
        return {name: getattr(self, name) for name in (*names, "converged", "flaw")}


def fit_latent_models(
    fields: Sequence[Factor], most: int, seed: int, most_starts: int = MOST_STARTS, wanted: int = 1
) -> list[LatentModel]:
    """The best model found for each number of classes from 1 to `most`.

    Once BIC has turned upwards, and past the `wanted` number, a large table gets a briefer search.
    """
    rng = np.random.default_rng(seed)
    whole = searched = Patterns.of(fields)
    if len(whole.weights) > SEARCH_CASES:
        rows = rng.choice(len(whole.of_case), SEARCH_CASES, replace=False)
        searched = Patterns.of([each.take(rows) for each in fields])
    best = None
    models: list[LatentModel] = []
    for k in range(1, most + 1):
        has_turned = k > wanted and models[-1].bic > min(each.bic for each in models)
        effort = EFFORT_PAST_THE_BEST if has_turned else 1
        starts = min(int(effort * SEARCH_PATTERNS / len(searched.weights)), most_starts)
        best, converged = _race(searched, _starts(searched, k, starts, best, rng))
        parameters = best
        if searched is not whole:
            # The sample never saw some rare levels; a probability of nought could not recover.
            softened = whole.normalised(best + 1 / SEARCH_CASES)[np.newaxis]
            cycles = max(2, int(effort * POLISH_PATTERNS / len(whole.weights)))
            (parameters,), _, converged = _climb(whole, softened, cycles)
        models.append(_describe(whole, parameters, converged))
    return models


def choose(models: Sequence[LatentModel]) -> LatentModel:
    """The lowest BIC among the sound models."""
    return min((model for model in models if not model.flaw), key=lambda model: model.bic)


def classify(fields: Sequence[Factor], model: LatentModel) -> Factor:
    """Each case's likeliest class; missing for a case with no answer."""
    patterns = Patterns.of(fields)
    posterior, _ = _expect(patterns.answers, np.log(model.parameters)[np.newaxis])
    likeliest = np.where(patterns.weights > 0, posterior[0].argmax(axis=0), MISSING)
    names = tuple(f"Class {number}" for number in range(1, model.k + 1))
    return Factor("Class", names, names, likeliest.astype(np.int32)[patterns.of_case])


def _starts(
    patterns: Patterns, k: int, count: int, smaller: Floats | None, rng: np.random.Generator
) -> Floats:
    """Half are random; the others split one class of the best model with a class fewer."""
    overall = patterns.answers.T @ patterns.weights
    if smaller is None:
        return patterns.normalised(overall[np.newaxis, np.newaxis])
    starts = overall * rng.exponential(size=(count, k, len(overall)))
    starts[..., 0] = 1
    for start in range(count // 2):
        parent = start % len(smaller)
        starts[start] = np.vstack([smaller, smaller[parent]]) + 1e-4
        starts[start, [parent, -1], 0] /= 2
        starts[start, [parent, -1], 1:] *= rng.gamma(4, size=(2, len(overall) - 1))
    return patterns.normalised(starts)


def _race(patterns: Patterns, starts: Floats) -> tuple[Floats, bool]:
    """Each round keeps the best third of the starts. Single precision does for the heats."""
    for cycles in HEATS:
        softened = patterns.normalised(starts + SOFTENING)
        starts, scores, _ = _climb(patterns, softened, cycles, np.float32)
        starts = starts[np.argsort(-scores, kind="stable")[: max(1, len(starts) // 3)]]
    starts, scores, converged = _climb(patterns, starts, FINAL_CYCLES)
    return starts[scores.argmax()], converged


def _climb(
    patterns: Patterns, now: Floats, cycles: int, precision: type = np.float64
) -> tuple[Floats, Floats, bool]:
    """The starts moved uphill, their log-likelihoods, and whether the best has stopped rising."""
    scores, blocks = np.full(len(now), -np.inf), patterns.blocks(precision)
    tolerance = TOLERANCE * max(1, patterns.weights.sum() / 1000)
    for _ in range(cycles):
        once, _ = _step(patterns, blocks, now)
        twice, plain_scores = _step(patterns, blocks, once)
        # In square roots, a leap past zero still gives a probability.
        roots = np.sqrt([now, once, twice])
        move, bend = roots[1] - roots[0], roots[2] - 2 * roots[1] + roots[0]
        lengths = np.linalg.norm([move, bend], axis=(2, 3), keepdims=True)
        leap = np.clip(lengths[0] / (lengths[1] + FLOOR), 1, 200)
        guess = patterns.normalised((roots[0] + 2 * leap * move + leap**2 * bend) ** 2)
        leapt, leapt_scores = _step(patterns, blocks, guess)
        now = np.where((leapt_scores >= plain_scores)[:, None, None], leapt, twice)
        before, scores = scores, np.maximum(leapt_scores, plain_scores)
        # A settled start climbs on with the rest, as it may yet leave a plateau.
        settled = scores - before < tolerance
        if settled.all():
            break
    return now, scores, bool(settled[scores.argmax()])


def _step(patterns: Patterns, blocks: Blocks, parameters: Floats) -> tuple[Floats, Floats]:
    """One EM step for every start, and the log-likelihoods before it."""
    logs = np.log(parameters.astype(blocks[0][2].dtype))
    mass, scores = np.zeros_like(parameters), np.zeros(len(parameters))
    together = max(CLASSES_AT_ONCE * BLOCK // (logs.shape[1] * len(blocks[0][2])), 1)
    for answers, by_level, weights in blocks:
        for some in (slice(at, at + together) for at in range(0, len(logs), together)):
            posterior, likelihood = _expect(answers, logs[some], weights)
            scores[some] += likelihood.astype(np.float64) @ weights
            sums = by_level @ posterior.reshape(-1, len(weights)).T
            mass[some] += sums.T.reshape(mass[some].shape)
    return patterns.normalised(mass), scores


def _expect(answers: Any, logs: Floats, weights: Floats | int = 1) -> tuple[Floats, Floats]:
    """Weighted posteriors by start, class and pattern; log-likelihoods by start and pattern."""
    starts, k, _ = logs.shape
    flat = logs.reshape(starts * k, -1)
    products = (answers @ flat.T).T if sparse.issparse(answers) else flat @ answers.T
    joint = np.ascontiguousarray(products).reshape(starts, k, -1)
    peak = joint.max(axis=1, keepdims=True)
    joint -= peak
    # Held above the subnormal numbers, on which arithmetic is many times slower.
    np.exp(joint.clip(-70, 0, out=joint), out=joint)
    total = joint.sum(axis=1, keepdims=True)
    joint *= weights / total
    return joint, (peak + np.log(total))[:, 0]


def _describe(patterns: Patterns, parameters: Floats, converged: bool) -> LatentModel:
    parameters = parameters[np.argsort(-parameters[:, 0], kind="stable")]
    k, shares, cases = len(parameters), parameters[:, 0], patterns.weights.sum()
    (posterior,), (likelihood,) = _expect(patterns.answers, np.log(parameters)[np.newaxis])
    doubt = -(posterior * np.log(posterior)).sum(axis=0) @ patterns.weights / cases
    prior_doubt = -(shares @ np.log(shares))
    free = k - 1 + k * int((patterns.sizes - 1).sum())
    members = np.bincount(posterior.argmax(axis=0), patterns.weights, minlength=k)
    gaps = np.abs(parameters[:, None, 1:] - parameters[None, :, 1:]).max(axis=-1)
    flaw = None
    if (gaps[np.triu_indices(k, 1)] < DUPLICATE_GAP).any():
        flaw = "two classes are the same"
    elif not members.all():
        flaw = "a class is empty"
    elif k > 1 and free >= min(cases, np.prod(patterns.sizes, dtype=float)):
        flaw = "more parameters than the data can identify"
    return LatentModel(
        parameters=parameters,
        log_likelihood=float(likelihood @ patterns.weights),
        cases=int(cases),
        free_parameters=free,
        entropy=float(np.clip(1 - doubt / max(prior_doubt, FLOOR), 0, 1)) if k > 1 else None,
        converged=converged,
        flaw=flaw,
    )
