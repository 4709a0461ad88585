"""Times rules and incidents: `python -m benchmarks.logs [--rows N] [--peer-rows N]`.

It needs the OSHA file under TOEBOARD_REAL_DATA. Commands run whole, each in an empty home. The
big log is that file's rows drawn again, with a tenth of the cells swapped so that few rows repeat.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from mlxtend.frequent_patterns import apriori, association_rules
from stepmix import StepMix

from toeboard_analysis.incidents.fields import Field, field_from
from toeboard_analysis.incidents.latent import fit_latent_models
from toeboard_analysis.rules.blocks import Blocks
from toeboard_analysis.rules.items import Items, occurrences
from toeboard_analysis.rules.mining import Thresholds, mine

Line = tuple[str, str, str]
CLASSES = 5


def command(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory in GB."""
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"TOEBOARD_HOME": home, "MLFLOW_TRACKING_URI": ""}
        words = [sys.executable, "-m", "toeboard", *map(str, arguments)]
        start, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
        with psutil.Popen(words, env=environment, stdout=quiet, stderr=quiet) as process:
            while process.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        if process.returncode:
            sys.exit(f"This failed: {' '.join(words)}")
        return time.perf_counter() - start, peak / 1e9


def enlarged(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    drawn = rng.integers(len(frame), size=rows)
    columns = {}
    for name, column in frame.items():
        swapped = np.where(rng.random(rows) < 0.1, rng.permutation(drawn), drawn)
        columns[name] = column.array.take(swapped)
    return pd.DataFrame(columns)


def fields_of(frame: pd.DataFrame) -> list[Field]:
    return [field_from(str(name), column.array) for name, column in frame.items()]


def against_mlxtend(frame: pd.DataFrame) -> Iterator[Line]:
    start = time.perf_counter()
    found = occurrences(fields_of(frame), 0.05 * len(frame))
    rows = np.arange(len(frame))
    ours = mine(Items.pack(found, Blocks.deal(rows, rows, 0)), Thresholds())
    middle = time.perf_counter()
    itemsets = apriori(pd.get_dummies(frame), 0.05, max_len=3, low_memory=True)
    theirs = association_rules(itemsets, min_threshold=0.5).query("lift > 1.000000001")
    yield (
        f"Mining {len(frame):,} rows once",
        f"mlxtend: {time.perf_counter() - middle:.2f} s, {len(theirs):,} rules",
        f"{middle - start:.2f} s, {len(ours.rules):,} rules",
    )


def against_stepmix(frame: pd.DataFrame, starts: int) -> Iterator[Line]:
    start = time.perf_counter()
    *_, ours = fit_latent_models(fields_of(frame), CLASSES, 0)
    middle = time.perf_counter()
    codes = frame.apply(lambda column: column.cat.codes).replace(-1, np.nan)
    peer = StepMix(
        CLASSES,
        measurement="categorical_nan",
        n_init=starts,
        abs_tol=1e-6,
        random_state=0,
        verbose=0,
        progress_bar=0,
    ).fit(codes)
    seconds, theirs = time.perf_counter() - middle, peer.score(codes) * len(frame)
    yield (
        f"{CLASSES} latent classes, OSHA's worded columns",
        f"StepMix, {starts} starts: {seconds:.1f} s, log-likelihood {theirs:,.1f}",
        f"{middle - start:.1f} s for 1 to {CLASSES}, log-likelihood {ours.log_likelihood:,.1f}",
    )


def measure(osha: Path, rows: int, peer_rows: int, starts: int) -> Iterator[Line]:
    yield "`rules`, OSHA", "under 10 s", f"{command('rules', osha)[0]:.1f} s"
    seconds, _ = command("incidents", osha, "--target", "Degree of Injury")
    yield "`incidents` with a registered model, OSHA", "under 120 s", f"{seconds:.1f} s"

    frame = pd.read_csv(osha, dtype="category", na_values=" ").iloc[:, 2:]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "big.csv")
        enlarged(frame, rows).to_csv(path, index=False)
        seconds, memory = command("rules", path)
    job = f"`rules`, {rows:,} rows of {frame.shape[1]} columns"
    yield job, "a million in under 60 s and 2 GB", f"{seconds:.1f} s, {memory:.2f} GB"
    yield from against_mlxtend(enlarged(frame, peer_rows))
    yield from against_stepmix(frame[[name for name in frame if " " in name]], starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--peer-rows", type=int, default=250_000)
    parser.add_argument("--starts", type=int, default=5, help="StepMix's starts")
    chosen = parser.parse_args()
    if not (folder := os.environ.get("TOEBOARD_REAL_DATA")):
        sys.exit("Set TOEBOARD_REAL_DATA to the folder of public data sets.")
    warnings.simplefilter("ignore")
    print("| Job | Target or peer | Measured |\n|---|---|---|")
    osha = Path(folder, "raw", "osha-accidents.csv")
    for line in measure(osha, chosen.rows, chosen.peer_rows, chosen.starts):
        print(f"| {' | '.join(line)} |", flush=True)


if __name__ == "__main__":
    main()
