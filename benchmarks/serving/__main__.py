"""The service beside a do-nothing BentoML API and `mlflow models serve`, and batch prediction.

python -m benchmarks.serving            about two minutes
python -m benchmarks.serving --soak     five minutes of 32 clients, watching memory
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.serving.load import Measured, Traffic, measure
from tests.serving.processes import TOEBOARD, Running, free_port, running
from toeboard.demos.behaviours import demo
from toeboard.workflows.models import load

Line = tuple[str, str, str, bool | None]
"""What is measured, its target, the measurement, and whether it meets the target."""

CLIENTS, BATCH_ROWS, SOAK_STEPS = 32, 1000, 10
MEGABYTE = 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="of each measurement")
    parser.add_argument("--rows", type=int, default=1_000_000, help="for `toeboard predict`")
    parser.add_argument("--soak", type=float, nargs="?", const=300, metavar="SECONDS")
    parser.add_argument("--home", type=Path, help="where the demo is already trained")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        os.environ.pop("TOEBOARD_TOKEN", None)
        os.environ["TOEBOARD_HOME"] = str(options.home or folder / "home")
        os.environ["BENTOML_HOME"] = str(folder / "bentoml")
        # MLflow starts its server through PATH.
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        if not options.home:
            subprocess.run([*TOEBOARD, "train"], check=True, capture_output=True)
        bench = Bench(folder, options.seconds)
        lines = (
            [*bench.soak(options.soak)]
            if options.soak
            else [*bench.over_http(), *bench.from_a_file(options.rows)]
        )
    print("| Measure (simulated demo) | Target | Measured | Met |\n|---|---|---|---|")
    for *cells, met in lines:
        print(f"| {' | '.join(cells)} | {'' if met is None else 'yes' if met else 'NO'} |")


class Bench:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        survey, codebook = demo()
        self.survey, self.name = survey.astype(object), codebook.name
        self.predictor = load(self.name)
        self.columns = self.predictor.parser.columns
        self.singles = [[row] for row in self.sample(200).to_dict("records")]
        self.batch = self.sample(BATCH_ROWS).to_dict("records")

    def sample(self, rows: int) -> pd.DataFrame:
        """Each column is drawn on its own, so that no row repeats."""
        return pd.DataFrame(
            {
                name: self.survey[name].sample(rows, replace=True, random_state=seed).to_numpy()
                for seed, name in enumerate(self.columns)
            }
        )

    def ours(self, server: Running, batches: list) -> Traffic:
        bodies = [{"model": self.name, "rows": rows} for rows in batches]
        return Traffic(server.port, "/predict", bodies)

    def run(self, *traffic: Traffic) -> Measured:
        """The first traffic's figures, after a warm-up."""
        measure(self.seconds / 8, *traffic)
        measured = measure(self.seconds, *traffic)
        if any(each.errors for each in measured):
            raise SystemExit(f"Requests to {traffic[0].path} on port {traffic[0].port} failed.")
        return measured[0]

    def start_peers(self, stack: ExitStack) -> tuple[int, int]:
        from benchmarks.serving.pipelines import save_pipelines

        model = self.folder / "pipelines"
        save_pipelines(self.predictor.model, self.survey, self.columns, model)
        nothing, mlflow = free_port(), free_port()
        address = ("--host", "127.0.0.1", "--port")
        command = ("bentoml", "serve", "benchmarks.serving.nothing:Nothing", *address, nothing)
        stack.enter_context(running(*command, ready="initialized"))
        command = ("mlflow", "models", "serve", "-m", model, "--env-manager", "local")
        found = {"PYTHONPATH": str(Path(__file__).parents[2])}
        stack.enter_context(
            running(*command, *address, mlflow, ready="Uvicorn running", env=found, cwd=self.folder)
        )
        return nothing, mlflow

    def over_http(self) -> Iterator[Line]:
        with ExitStack() as stack:
            nothing, mlflow = self.start_peers(stack)
            server = stack.enter_context(running(*TOEBOARD, "serve", "--port", 0))
            one, many = self.ours(server, self.singles), self.ours(server, [self.batch])
            single, batch = self.run(one), self.run(many)
            crowd = self.run(replace(one, clients=CLIENTS))

            for clients, ours in ((1, single), (CLIENTS, crowd)):
                theirs = self.run(Traffic(nothing, "/predict", [{}], clients))
                yield _faster(f"{clients} client(s), against do-nothing BentoML", ours, theirs, 0.5)
            for heaviest, peer in ((False, "equivalent pipelines"), (True, "one family a target")):
                for label, batches, ours, times in (
                    ("Single rows", self.singles, single, 30),
                    (f"{BATCH_ROWS:,} rows", [self.batch], batch, 3),
                ):
                    params = {"heaviest": heaviest}
                    bodies = [{"dataframe_records": rows, "params": params} for rows in batches]
                    theirs = self.run(Traffic(mlflow, "/invocations", bodies))
                    against = f"{label}, against `mlflow models serve`, {peer}"
                    yield _faster(against, ours, theirs, None if heaviest else times)
            yield _tail(crowd)
            beside = self.run(one, many)
            yield (
                f"Single rows while another client sends {BATCH_ROWS:,}",
                "p99 under the time of one such request",
                f"median {beside.milliseconds():.1f} ms, p99 {beside.milliseconds(99):.1f} ms, "
                f"against {batch.milliseconds():.0f} ms",
                beside.milliseconds(99) < batch.milliseconds(),
            )

    def soak(self, seconds: float) -> Iterator[Line]:
        with running(*TOEBOARD, "serve", "--port", 0) as server:
            crowd = replace(self.ours(server, self.singles), clients=CLIENTS)
            self.run(crowd)
            memory, latencies, errors = [server.process.memory_info().rss / MEGABYTE], [], 0
            for _ in range(SOAK_STEPS):
                (step,) = measure(seconds / SOAK_STEPS, crowd)
                latencies += step.latencies
                errors += step.errors
                memory.append(server.process.memory_info().rss / MEGABYTE)
        yield _tail(Measured(seconds, latencies, errors))
        yield (
            f"Memory over {seconds:.0f} s and {len(latencies):,} requests",
            "flat (within 2%)",
            f"{memory[0]:.0f} MB at the start, {max(memory):.0f} MB at most",
            max(memory) <= 1.02 * memory[0],
        )

    def from_a_file(self, rows: int) -> Iterator[Line]:
        seconds, _ = self.predict(300)
        yield "`toeboard predict`, 300 rows", "under 2 s", f"{seconds:.2f} s", seconds < 2
        seconds, peak = self.predict(rows)
        measured = f"{peak:.0f} MB, {seconds:.1f} s"
        yield f"`toeboard predict`, {rows:,} rows", "under 1 GB", measured, peak < 1000

    def predict(self, rows: int) -> tuple[float, float]:
        """Seconds, and the most megabytes seen."""
        source, output = self.folder / "answers.csv", self.folder / "predictions.csv"
        self.sample(rows).to_csv(source, index=False)
        command = [*TOEBOARD, "predict", source, "--model", self.name, "-o", output]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds = time.perf_counter() - started
        if process.returncode or pd.read_csv(output, usecols=[1]).count().item() != rows:
            raise SystemExit("`toeboard predict` did not score every row.")
        return seconds, peak / MEGABYTE


def _faster(label: str, ours: Measured, theirs: Measured, times: float | None) -> Line:
    ratio = ours.rate / theirs.rate
    measured = f"{ratio:.1f}×: {ours.rate:,.1f} against {theirs.rate:,.1f} requests/s"
    return (
        (label, "", measured, None)
        if times is None
        else (label, f"{times}×", measured, ratio >= times)
    )


def _tail(crowd: Measured) -> Line:
    median, tail = crowd.milliseconds(), crowd.milliseconds(99)
    return (
        f"{CLIENTS} clients",
        "no errors, p99 within 3× the median",
        f"{crowd.errors} errors, median {median:.1f} ms, p99 {tail:.1f} ms ({tail / median:.1f}×)",
        not crowd.errors and tail <= 3 * median,
    )


if __name__ == "__main__":
    main()
