"""Skill against the published peers, and whether the reported scores can be believed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.messy import KINDS, noise
from benchmarks.accuracy.protocol import TASKS, Split, print_table, run_defaults, tasks_folder
from toeboard_analysis.studies import behaviours
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options
from toeboard_training.workers import open_workers
from toeboard_validation.loading import load

_SHUFFLES = 50
_NOISE_HEADERS = ("SIMULATED noise", "Beats the baseline (at most 2)", "Mean score", "Highest")


def _error_rows(result: pd.DataFrame) -> list[tuple[str, str, str]]:
    rows = []
    classes = result.auc.notna()
    for metric, part in (("auc", result[classes]), ("skill", result[~classes])):
        name, gap = "AUC" if metric == "auc" else "R2", part.estimate - part[metric]
        covered = part[metric].between(part.low, part.high)
        targets = ("within 0.015", "90%") if metric == "auc" else ("", "")
        rows += [
            (f"Reported less test {name}, mean", targets[0], f"{gap.mean():+.4f}"),
            ("... its mean size in one run", "", f"{gap.abs().mean():.4f}"),
            ("... covered by the 95% interval", targets[1], f"{covered.sum()} of {len(part)}"),
            ("... the interval's mean width", "", f"{(part.high - part.low).mean():.3f}"),
        ]
    return rows


def ten_seeds() -> None:
    result = run_defaults(range(10))
    first, three = result[result.seed == 0], result[result.seed < 3]
    peers = pd.read_csv(tasks_folder() / "peers.csv").query("method == 'tuned_linear'")
    leads = three.groupby("target").skill.mean() - peers.groupby("target").skill.mean()
    print_table(
        ("Measure", "Target", "Measured"),
        [
            ("Skill, seeds 0-9", "0.150", f"{result.skill.mean():.4f}"),
            ("Skill, seed 0", "above 0.141", f"{first.skill.mean():.4f}"),
            ("Skill, seeds 0-2", "above 0.138", f"{three.skill.mean():.4f}"),
            ("Worst target against the tuned linear model", "-0.02", f"{leads.min():+.4f}"),
            ("AUC, seed 0", "", f"{first.auc.mean():.4f}"),
            *_error_rows(result),
            ("Calibration gap per tenth of rows", "", f"{result.miscalibration.mean():.4f}"),
            ("CPU s per target", "", f"{result.cpu_s.mean():.2f}"),
            ("Trials", "", f"{result.trials.mean():.1f}"),
        ],
    )


def shuffled() -> None:
    champions, aucs = 0, []
    for seed in range(_SHUFFLES):
        dataset = Split(TASKS[seed % len(TASKS)], seed).train
        targets = [target.name for target in dataset.codebook.targets]
        values = dataset.values.copy()
        values[targets] = np.random.default_rng([1, seed]).permutation(values[targets].to_numpy())
        model = fit_model(replace(dataset, values=values), Options(seed=seed)).model
        cards = model.manifest.targets.values()
        champions += any(card.beats_baseline for card in cards)
        aucs += [card.estimate for card in cards if card.metric == "auc"]
    print_table(
        ("With shuffled targets", "Target", "Measured"),
        [
            ("Runs that make a champion", "at most 2", f"{champions} of {_SHUFFLES}"),
            ("Mean reported AUC", "0.5", f"{np.mean(aucs):.4f}"),
        ],
    )


def messy(kinds: Iterable[str] = KINDS, seeds: Sequence[int] = range(_SHUFFLES)) -> None:
    rows = []
    for kind in kinds:
        cards = []
        for seed in seeds:
            dataset = load(
                KINDS[kind](np.random.default_rng(seed)), targets=["hurt"]
            ).for_training()
            cards.append(fit_model(dataset, Options(seed=seed)).model.manifest.targets["hurt"])
        scores = [card.estimate for card in cards]
        rows.append(_noise_row(kind, [card.beats_baseline for card in cards], scores))
    print_table(_NOISE_HEADERS, rows)


def leave_one_out(seeds: Sequence[int] = range(_SHUFFLES)) -> None:
    winners = []
    with open_workers() as workers:
        for seed in seeds:
            dataset = load(
                noise(np.random.default_rng(seed), 30, 3, 0.45), targets=["hurt"]
            ).for_training()
            plan = behaviours.Plan(seed, folds=None, splits=0)
            winners += behaviours.study(dataset, plan, workers).comparison.winners
    scores = [winner.choice.corrected.value for winner in winners]
    row = _noise_row("Leave-one-out study", [winner.beats_baseline for winner in winners], scores)
    print_table(_NOISE_HEADERS, [row])


def _noise_row(kind: str, wins: Sequence[bool], scores: Sequence[float]) -> tuple[str, ...]:
    return kind, f"{sum(wins)} of {len(wins)}", f"{np.mean(scores):.2f}", f"{max(scores):.2f}"


def nested() -> None:
    quick, slow = run_defaults(range(2)), run_defaults(range(2), nested=True)
    gaps = quick.estimate.to_numpy() - slow.estimate.to_numpy()
    print_table(
        ("Bootstrap correction against nested cross-validation, seeds 0-1", "Measured"),
        [
            ("Mean difference in the reported score", f"{gaps.mean():+.4f}"),
            ("Mean size of the difference", f"{np.abs(gaps).mean():.4f}"),
            ("CPU s per target", f"{quick.cpu_s.mean():.1f} against {slow.cpu_s.mean():.1f}"),
        ],
    )
