"""Times rules and incidents: `python -m benchmarks.logs [--rows N] [--peer-rows N]`.

With `--level` it counts false and true rules in simulated logs from a few sites instead, and
with `--findings` the simulated logs of noise whose first screen shows any finding.

Timing needs the OSHA file under TOEBOARD_REAL_DATA. Commands run whole, each in an empty home.
The big log is that file's rows drawn again, with a tenth of the cells swapped so that few repeat
exactly. Most are near-copies, which is the worst case for the gate's search for duplicates.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from mlxtend.frequent_patterns import apriori, association_rules
from stepmix import StepMix

from tests.analysis.logs import fields_of, noise, site_log, table_of, unnamed_sites
from toeboard_analysis.logs.incidents.latent import fit_latent_models
from toeboard_analysis.logs.incidents.log import log_of
from toeboard_analysis.logs.incidents.severity import contrasts
from toeboard_analysis.logs.rules.analysis import analyse
from toeboard_analysis.logs.rules.blocks import Blocks
from toeboard_analysis.logs.rules.cases import cases_of
from toeboard_analysis.logs.rules.items import Items, occurrences
from toeboard_analysis.logs.rules.mining import Thresholds, mine
from toeboard_stats.design import SamplingDesign
from toeboard_validation.dataset import Dataset

Line = tuple[str, str, str]
CLASSES = 5
SIMULATED_LOGS, NOISE_LOGS = 500, 200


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


def against_mlxtend(frame: pd.DataFrame) -> Iterator[Line]:
    start = time.perf_counter()
    found = occurrences(fields_of(frame), 0.05 * len(frame))
    design = SamplingDesign.independent(len(frame))
    ours = mine(Items.pack(found, Blocks.of(design, 0)), Thresholds())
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


def outcomes(sites: int, records_each: int, seed: int) -> list[bool]:
    """A false rule, and if cases were independent; a planted rule found; each interval right."""
    null, planted = (
        cases_of(unnamed_sites(site_log(sites, seed, records_each=records_each, effect=effect)))
        for effect in (0, 1.5)
    )
    naive = replace(null, design=replace(null.design, clusters=np.arange(len(null.design))))
    chance, fooled, real = (
        {(*map(str, r.given), *map(str, r.then)): r for r in analyse(cases, limits).rules}
        for cases, limits in (
            (null, Thresholds(confidence=0, lift=0)),
            (naive, Thresholds(confidence=0)),
            (planted, Thresholds(confidence=0)),
        )
    )
    found, idle = real.get(("night=yes", "hurt=yes")), chance.get(("wet=yes", "night=yes"))
    return [
        any(rule.significant for rule in chance.values()),
        any(rule.significant for rule in fooled.values()),
        bool(found and found.significant),
        bool(idle and idle.confidence_interval[0] < 0.5 < idle.confidence_interval[1]),
        bool(idle and idle.lift_interval[0] < 1 < idle.lift_interval[1]),
    ]


def level() -> None:
    print(
        "| Sites | Cases a person | Any false rule (5% at most) | Taken as independent | "
        "Planted rule found | Confidence covered (95%) | Lift covered (95%) |\n" + "|---" * 7 + "|"
    )
    for sites, each in ((2, 1), (5, 1), (5, 8), (12, 1), (19, 1), (30, 1), (100, 8)):
        shares = np.mean([outcomes(sites, each, seed) for seed in range(SIMULATED_LOGS)], axis=0)
        print(f"| {sites} | {each} | {' | '.join(f'{s:.1%}' for s in shares)} |", flush=True)


def false_findings() -> None:
    print("| Simulated log, with no real pattern | `rules` | `incidents` |\n|---|---|---|")
    designs: dict[str, Callable[[int], Dataset]] = {
        "800 records, five columns of 12 levels": lambda seed: table_of(
            noise(800, 5, seed, "abcdefghijkl").assign(y=noise(800, 1, seed + 999, "nnnny")), "y"
        ),
        "800 records from 5 unlike sites": lambda seed: unnamed_sites(site_log(5, seed)),
        "800 records from 30 unlike sites": lambda seed: unnamed_sites(site_log(30, seed)),
    }
    for name, simulated in designs.items():
        found = [
            (
                bool(analyse(cases_of(log), Thresholds(), may_lower=True).findings),
                bool(contrasts(log_of(log))),
            )
            for log in map(simulated, range(NOISE_LOGS))
        ]
        print(f"| {name} | {' | '.join(f'{s:.1%}' for s in np.mean(found, axis=0))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--peer-rows", type=int, default=250_000)
    parser.add_argument("--starts", type=int, default=5, help="StepMix's starts")
    parser.add_argument("--level", action="store_true")
    parser.add_argument("--findings", action="store_true")
    chosen = parser.parse_args()
    if chosen.findings:
        false_findings()
        return
    if chosen.level:
        level()
        return
    if not (folder := os.environ.get("TOEBOARD_REAL_DATA")):
        sys.exit("Set TOEBOARD_REAL_DATA to the folder of public data sets.")
    warnings.simplefilter("ignore")
    print("| Job | Target or peer | Measured |\n|---|---|---|")
    osha = Path(folder, "raw", "osha-accidents.csv")
    for line in measure(osha, chosen.rows, chosen.peer_rows, chosen.starts):
        print(f"| {' | '.join(line)} |", flush=True)


if __name__ == "__main__":
    main()
