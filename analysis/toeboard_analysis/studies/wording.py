"""Names and sentences that both studies use, on the page and in the terminal."""

from collections.abc import Sequence

from toeboard_analysis.page import Block, Bullets, Card, Details
from toeboard_analysis.page.text import counted
from toeboard_analysis.studies.inputs import MOST_ROWS
from toeboard_analysis.studies.personality import family_of
from toeboard_core.codebook import Variable
from toeboard_core.inference.verdict import why_not_shown
from toeboard_training.comparison import Choice, Strategy, TrainingData

FAMILY_NAMES = {
    "linear": "Linear regression",
    "penalised": "Penalised regression",
    "exact_svm": "SVM",
    "svm": "SVM on random features",
    "forest": "Random forest",
    "catboost": "CatBoost",
    "network": "Network",
    "tree": "Decision tree",
    "knn": "k-nearest neighbours",
}

CORRECTION = (
    "The naive score is the winner's score on the very rows that made it the winner. The corrected "
    "score repeats the choice on resamples of the data, and scores each pick only on the rows left "
    "out of it. Quote the corrected one."
)


def metric(target: Variable) -> str:
    return "auc" if target.is_categorical else "r2"


def score_name(targets: Sequence[Variable]) -> str:
    return " or ".join(sorted({"AUC" if each.is_categorical else "R²" for each in targets}))


def family_name(strategy: Strategy) -> str:
    return FAMILY_NAMES[family_of(strategy)]


def settings_text(strategy: Strategy) -> str:
    shown = strategy.full_settings if strategy.family == "network" else strategy.settings
    return ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in shown.items())


def verdict(beats_baseline: bool) -> str:
    return "beats the baseline" if beats_baseline else "not shown to beat the baseline"


def only_ranks(target: Variable, choice: Choice) -> bool:
    """Whether it puts people in order better than chance, but with poor probabilities."""
    score = choice.corrected
    return target.is_categorical and score.low > 0.5 and score.skill <= 0


def doubt(target: Variable, choice: Choice, beats: bool) -> str | None:
    score = choice.corrected
    return None if beats else why_not_shown(metric(target), score.low, score.skill)


def score_card(target: Variable, choice: Choice, beats: bool, model: str) -> Card:
    score = choice.corrected
    interval = f"95% interval {score.low:z.2f} to {score.high:z.2f}; naive {choice.naive:z.2f}."
    lines = [*filter(None, [interval, doubt(target, choice, beats), model])]
    return Card(
        target.wording,
        f"{score_name([target])} {score.value:z.2f}: {verdict(beats)}",
        lines,
        "good" if beats else "caution",
    )


def subtitle(data: TrainingData, validation: str) -> str:
    sampled = "A random " * (len(data) == MOST_ROWS)
    features = counted(len(data.features), "feature")
    return f"{sampled}{len(data):,} rows, {features}; {validation}."


def gate_notes(notes: Sequence[str]) -> list[Block]:
    return [Details("Notes on the data", [Bullets(notes)])] if notes else []
