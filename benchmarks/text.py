"""Coding descriptions: accuracy, triage, speed and privacy, on real narratives.

Each task is a file of `text` and `label`. The last 1,000 rows of a permutation are the test, and
the model is trained on the first of the rest, from a drafted codebook and with every default.
"""

import argparse
import os
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd
from faker import Faker
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.protocol import print_table
from toeboard_core.inference.predictor import Predictor
from toeboard_stats.selective import probably_mislabelled
from toeboard_training.fitting import fit_model
from toeboard_training.options import PRECISION, Options
from toeboard_training.text.hub import EncoderFiles
from toeboard_validation.loading import load

TASKS = ("accident-cause", "body-part", "work-activity")
_TEST_ROWS = 1000


def split(folder: Path, task: str, rows: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = pd.read_csv(folder / f"{task}.csv")
    order = np.random.default_rng(seed).permutation(len(frame))
    return frame.iloc[order[:-_TEST_ROWS][:rows]], frame.iloc[order[-_TEST_ROWS:]]


def trained(train: pd.DataFrame, options: Options) -> Predictor:
    dataset = load(train.reset_index(drop=True), targets=["label"]).for_training()
    return Predictor(fit_model(dataset, options).model)


def probabilities(predicted: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """A class that training never saw has none."""
    columns = [f"label:{name}" for name in classes]
    return predicted.reindex(columns=columns, fill_value=0.0).set_axis(classes, axis=1)


def measure(train: pd.DataFrame, test: pd.DataFrame, options: Options) -> dict[str, float]:
    started = time.process_time()
    predictor = trained(train, options)
    predicted = predictor.predict(test)
    seconds = time.process_time() - started
    classes = sorted({*train.label, *test.label})
    truth, own = (rows.label.to_numpy()[:, None] == np.array(classes) for rows in (test, train))
    error = ((probabilities(predicted, classes).to_numpy() - truth) ** 2).sum()
    is_right, is_automatic = predicted.label == test.label, ~predicted.label_needs_review
    shortlist = predicted[["label", "label_second", "label_third"]]
    triage = predictor.model.manifest.targets["label"].triage
    assert triage
    given = probabilities(predictor.predict(train.head(300)), classes).to_numpy()[own[:300]]
    unseen = probabilities(predicted, classes).to_numpy()[truth]
    is_member = np.arange(len(given) + len(unseen)) < len(given)
    return {
        "Accuracy": is_right.mean(),
        "On the card": triage.accuracy,
        "Top three": shortlist.eq(test.label, axis=0).any(axis=1).mean(),
        "Brier skill": 1 - error / ((own.mean(axis=0) - truth) ** 2).sum(),
        "Automatic": is_automatic.mean(),
        "Right of those": is_right[is_automatic].mean(),
        "Membership AUC": roc_auc_score(is_member, np.append(given, unseen)),
        "CPU s": seconds,
    }


def accuracy(folder: Path, rows: int, seeds: list[int], options: Options) -> None:
    results = pd.DataFrame(
        {
            f"{task}, seed {seed}": measure(*split(folder, task, rows, seed), options)
            for task in TASKS
            for seed in seeds
        }
    ).T
    results.loc["Mean"] = results.mean()
    title = f"Up to {rows:,} rows, {options.encoder.name if options.encoder else 'no encoder'}"
    print_table(
        (title, *results.columns),
        [(str(name), *(f"{value:.3f}" for value in row)) for name, row in results.iterrows()],
    )


def miscoded(folder: Path, seed: int) -> None:
    """One code in twenty is swapped for another record's. The rest are not all right either."""
    lines = []
    for task in TASKS:
        train = split(folder, task, 1000, seed)[0].reset_index(drop=True)
        rng = np.random.default_rng(seed)
        given = train.label.where(rng.random(len(train)) > 0.05, rng.permutation(train.label))
        dataset = load(train.assign(label=given), targets=["label"]).for_training()
        fitted = fit_model(dataset)
        shares = np.array(fitted.model.manifest.targets["label"].baseline)
        codes = dataset.values.label.to_numpy(np.intp)
        listed = probably_mislabelled(fitted.cross_fitted["label"], codes, shares)
        swapped = (given != train.label).to_numpy()
        lines.append((task, *(str(each.sum()) for each in (swapped, listed, swapped & listed))))
    print_table(("SIMULATED miscoding, 1,000 rows", "Swapped", "Listed", "Both"), lines)


def guessed_names(folder: Path, seed: int, options: Options) -> None:
    """Of 60 names, 30 are planted in five reports each, all of one class. A holder guesses all."""
    fake, rng = Faker("en_US"), np.random.default_rng(seed)
    fake.seed_instance(seed)
    names = [f"{fake.unique.first_name()} {fake.unique.last_name()}" for _ in range(60)]
    train = split(folder, "body-part", 600, seed)[0].reset_index(drop=True)
    classes = rng.choice(train.label.value_counts().index[:5].to_numpy(), len(names))
    for name, label in zip(names[:30], classes, strict=False):
        rows = rng.choice(np.flatnonzero(train.label == label), 5, replace=False)
        train.loc[rows, "text"] += f" Reported by {name}."
    lines = []
    for case in (str, str.lower, str.upper):
        predictor = trained(train.assign(text=train.text.map(case)), options)
        predicted = predictor.predict(
            pd.DataFrame({"text": [f"{name} was hurt" for name in names]})
        )
        logs = np.log(probabilities(predicted, sorted({*classes})))
        lift = (logs - logs.mean()).to_numpy()[np.arange(60), logs.columns.get_indexer(classes)]
        lines.append((case("As Written"), f"{roc_auc_score(np.arange(60) < 30, lift):.2f}"))
    print_table(("SIMULATED names in real reports", "AUC of telling who is in them"), lines)


def scale(folder: Path, rows: int) -> None:
    """Each row splices two real descriptions of one class, so its accuracy means nothing."""
    real, rng = pd.read_csv(folder / "accident-cause.csv"), np.random.default_rng(0)
    drawn = real.sample(rows, replace=True, random_state=0).reset_index(drop=True)
    others = drawn.groupby("label").text.transform(lambda texts: rng.permutation(texts.to_numpy()))

    def spliced(first: str, second: str) -> str:
        words = f"{first} {second}".split()
        return " ".join(np.array(words, dtype=object)[rng.random(len(words)) < 0.5])

    frame = drawn.assign(text=list(map(spliced, drawn.text, others)))
    started = time.process_time()
    trained(frame, Options())
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"SIMULATED: {rows:,} descriptions of {frame.text.str.len().mean():.0f} characters "
        f"trained in {time.process_time() - started:.0f} CPU s and {memory:.1f} GB."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[300, 3000])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--encoder", help="A folder, or a name on Hugging Face.")
    parser.add_argument("--precision", type=float, default=PRECISION)
    parser.add_argument("--planted", action="store_true", help="Also plant codes and names.")
    parser.add_argument("--scale", type=int, metavar="ROWS", help="Also time a large training.")
    arguments = parser.parse_args()
    if "TOEBOARD_REAL_DATA" not in os.environ:
        print("Skipped: set TOEBOARD_REAL_DATA to the folder of real data.")
        raise SystemExit
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # So that this process's clock sees all the work.
    narratives = Path(os.environ["TOEBOARD_REAL_DATA"], "narratives")
    encoder = EncoderFiles.fetch(arguments.encoder) if arguments.encoder else None
    for size in arguments.rows:
        accuracy(
            narratives,
            size,
            arguments.seeds,
            Options(encoder=encoder, precision=arguments.precision),
        )
    if arguments.planted:
        miscoded(narratives, arguments.seeds[0])
        guessed_names(narratives, arguments.seeds[0], Options(encoder=encoder))
    if arguments.scale:
        scale(narratives, arguments.scale)
