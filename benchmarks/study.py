"""The 64-strategy study on the simulated demo: against a plain loop, and on one or two workers.

python -m benchmarks.study [loop] [dask]
"""

import argparse
import logging
import time
from collections.abc import Sequence

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)

# isort: split
import joblib
import numpy as np
from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTENC
from imblearn.pipeline import make_pipeline
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from toeboard.demos.behaviours import demo
from toeboard_analysis.studies import inputs
from toeboard_analysis.studies.strategies import PREPARATION, candidates, compare_strategies
from toeboard_training.comparison.vote import voted_features
from toeboard_training.data import TrainingData
from toeboard_training.evaluation.folds import Fold, make_folds
from toeboard_training.strategy import Strategy
from toeboard_training.workers import open_workers
from toeboard_validation.dataset import Dataset

SEED = 0
# The loop's time grows with the folds as ours does, and at six it would take a quarter of an hour.
LOOP_FOLDS = 2


def classifier(strategy: Strategy) -> object:
    """Of the same size as ours: as many trees, as deep, and no Platt scaling for the SVM."""
    settings = strategy.full_settings
    match strategy.family:
        case "linear":
            return LogisticRegression(C=0.1 / settings["penalty"], max_iter=200)
        case "exact_svm":
            return SVC(C=settings["cost"])
        case "forest":
            return RandomForestClassifier(
                64,
                min_samples_leaf=settings["leaf_rows"],
                max_features=settings["input_share"],
                random_state=SEED,
            )
    return CatBoostClassifier(
        iterations=settings["trees"],
        depth=settings["depth"],
        learning_rate=settings["rate"],
        rsm=0.3,
        border_count=16,
        leaf_estimation_iterations=1,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )


def plain_fold(data: TrainingData, fold: Fold, strategy: Strategy) -> tuple[float, float, float]:
    """The mean AUC, and the processor seconds of the vote and of the rest."""
    started = time.process_time()
    kept = np.ones(len(data.features), dtype=bool)
    if strategy.selection and (voted := voted_features(data.take(fold.train), SEED)).any():
        kept = voted
    voted_at = time.process_time()

    kinds = np.array([feature.kind for feature in data.features])
    answers, aucs = data.answers, []
    for outcome in data.outcomes.T:
        encoded = kept & (kinds != "binary") & strategy.one_hot
        columns = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), encoded),
            ("passthrough", kept & ~encoded),
        )
        steps = [SMOTENC(np.flatnonzero(kinds != "ordinal").tolist(), random_state=SEED)]
        steps = [*steps * strategy.smote, columns, *[StandardScaler()] * strategy.scaling]
        model = make_pipeline(*steps, classifier(strategy))
        model.fit(answers[fold.train], outcome[fold.train])
        if strategy.family == "exact_svm":
            ranking = model.decision_function(answers[fold.test])
        else:
            ranking = model.predict_proba(answers[fold.test])[:, 1]
        aucs.append(roc_auc_score(outcome[fold.test], ranking))
    return float(np.mean(aucs)), voted_at - started, time.process_time() - voted_at


def ours(
    data: TrainingData, strategies: Sequence[Strategy], folds: int, scheduler: str | None = None
) -> tuple[float, float]:
    """Seconds, with the bias correction and the start of local workers, and the naive best AUC."""
    started = time.perf_counter()
    validation = inputs.cross_validation(data, folds, SEED, PREPARATION)
    with open_workers(scheduler) as workers:
        comparison = compare_strategies(validation, strategies, workers, SEED)
    return time.perf_counter() - started, comparison.naive


def against_loop(data: TrainingData, strategies: Sequence[Strategy]) -> None:
    seconds, auc = ours(data, strategies, LOOP_FOLDS)
    folds, cores = make_folds(data, LOOP_FOLDS, SEED), joblib.cpu_count()
    started = time.perf_counter()
    done = joblib.Parallel(cores)(
        joblib.delayed(plain_fold)(data, fold, each) for each in strategies for fold in folds
    )
    plain = time.perf_counter() - started
    aucs, votes, fits = np.reshape(done, (len(strategies), len(folds), -1)).T
    hoisted = plain - (votes.sum() - votes.max(axis=1).sum()) / cores
    print(f"\n{len(strategies)} candidates, {len(folds)} folds, 5 targets, {cores} cores each\n")
    print("| Way | Seconds | Naive best AUC | We are faster by | Target |\n|---|---|---|---|---|")
    print(f"| toeboard | {seconds:.1f} | {auc:.3f} | | |")
    print(
        f"| Plain loop | {plain:.1f} | {aucs.mean(axis=0).max():.3f} | {plain / seconds:.1f} | 5 |"
    )
    print(f"| The loop, less its repeated votes | {hoisted:.1f} | | {hoisted / seconds:.1f} | |")
    print(f"\nThe loop's processor seconds: {votes.sum():.0f} voting, {fits.sum():.0f} fitting.")


def on_dask(data: TrainingData, strategies: Sequence[Strategy], folds: int) -> None:
    from distributed import LocalCluster

    results = []
    for count in (1, 2):
        with LocalCluster(
            n_workers=count,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
            # A standing cluster has long since imported the libraries.
            preload=[
                "toeboard_training.comparison.vote",
                "toeboard_training.evaluation.cross_validation",
                "imblearn",
            ],
        ) as cluster:
            results.append(ours(data, strategies, folds, cluster.scheduler_address))
    (one, one_auc), (two, two_auc) = results
    print(f"\n{len(strategies)} candidates, {folds} folds, 5 targets, on loopback\n")
    print("| Dask workers | Seconds | Naive best AUC | Faster by | Target |\n|---|---|---|---|---|")
    print(f"| 1 | {one:.1f} | {one_auc:.3f} | | |")
    print(f"| 2 | {two:.1f} | {two_auc:.3f} | {one / two:.2f} | 1.7 |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["loop", "dask"], metavar="loop|dask")
    parser.add_argument("--smoke", action="store_true", help="A few candidates, to try it out.")
    arguments = parser.parse_args()
    data = inputs.study_data(Dataset.from_frame(*demo()), SEED, scale_scores=False)
    strategies = candidates(len(data))[:: 23 if arguments.smoke else 1]
    if "loop" in arguments.parts:
        against_loop(data, strategies)
    if "dask" in arguments.parts:
        on_dask(data, strategies, LOOP_FOLDS if arguments.smoke else inputs.FOLDS)


if __name__ == "__main__":
    main()
