"""Times the survey report: `python -m benchmarks.report [--rows N]`.

The peer is the loop that an analyst would write with pandas and SciPy. It gives chi-square alone,
where ours also gives odds ratios and their intervals.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from toeboard_analysis.page import render
from toeboard_analysis.survey.bands import band
from toeboard_analysis.survey.drivers import find_drivers
from toeboard_analysis.survey.findings import analyse
from toeboard_analysis.survey.sections import compose
from toeboard_core.codebook import Codebook, Column
from toeboard_stats.design import SamplingDesign
from toeboard_validation.dataset import Dataset
from toeboard_validation.gate.report import GateReport


def survey(rows: int, questions: int, targets: int) -> Dataset:
    rng = np.random.default_rng(0)
    columns = {f"q{n}": Column(type="ordinal", levels=(1, 2, 3, 4, 5)) for n in range(questions)}
    values = {name: rng.integers(0, 5, rows).astype(np.float64) for name in columns}
    for n in range(targets):
        columns[f"t{n}"] = Column(role="target", type="binary", levels=("no", "yes"))
        values[f"t{n}"] = (rng.random(rows) < 0.1 + 0.1 * values[f"q{n}"]).astype(np.float64)
    codebook = Codebook(name="benchmark", simulated=True, columns=columns)
    return Dataset(codebook, pd.DataFrame(values), SamplingDesign.independent(rows))


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def demo_command() -> None:
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "toeboard", "report"]
        subprocess.run(
            command, env=os.environ | {"TOEBOARD_HOME": home}, check=True, capture_output=True
        )


def page(dataset: Dataset) -> None:
    render(compose(analyse(dataset, GateReport("benchmark", len(dataset)))))


def drivers(dataset: Dataset) -> None:
    variables = dataset.codebook.variables
    bands = {name: band(v, dataset.values[name].to_numpy()) for name, v in variables.items()}
    find_drivers(bands)


def plain_loop(dataset: Dataset) -> None:
    for target in dataset.codebook.targets:
        for feature in dataset.codebook.features:
            counts = pd.crosstab(dataset.values[feature.name], dataset.values[target.name])
            chi2_contingency(counts, correction=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the long survey")
    rows = parser.parse_args().rows
    print("| Job | Target | toeboard | pandas and SciPy |\n|---|---|---|---|")
    print(f"| `toeboard report` on the demo | under 10 s | {seconds(demo_command):.1f} s | |")
    for shape in ((min(rows, 5000), 150, 10), (rows, 30, 3)):
        dataset, size = survey(*shape), "{:,} rows, {} questions, {} targets".format(*shape)
        print(f"| Checked table to page, {size} | under 10 s | {seconds(page, dataset):.1f} s | |")
        ours, theirs = seconds(drivers, dataset), seconds(plain_loop, dataset)
        print(f"| Its drivers alone | faster than the loop | {ours:.2f} s | {theirs:.2f} s |")


if __name__ == "__main__":
    main()
