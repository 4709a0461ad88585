"""Reading and gating against pandas and Great Expectations, on simulated rows.

python -m benchmarks.reading [--rows 1000000]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from toeboard_core.codebook import Codebook, Column
from toeboard_core.codebook.parsing import TableParser
from toeboard_validation.loading import load
from toeboard_validation.writing import write_csv

AGREEMENT = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
TRADES = ("carpenter", "electrician", "labourer", "mason", "plumber", "roofer", "welder")
CODES = Column(type="ordinal", levels=(1, 2, 3, 4, 5))
CODEBOOK = Codebook(
    name="benchmark",
    simulated=True,
    columns={
        "id": Column(role="id"),
        **{f"code{n}": CODES for n in range(10)},
        **{f"label{n}": Column(type="ordinal", levels=AGREEMENT) for n in range(4)},
        **{f"trade{n}": Column(type="nominal", levels=TRADES) for n in range(2)},
        **{f"hours{n}": Column(type="numeric") for n in range(2)},
        "hurt": Column(role="target", type="binary", levels=("no", "yes")),
    },
)


def write_survey(path: Path, rows: int) -> Path:
    """Twenty columns, with 2% of answers missing and a bad one in every thousandth row."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": np.arange(rows)})
    for name, column in CODEBOOK.columns.items():
        if column.levels:
            frame[name] = pd.Index(column.levels)[rng.integers(len(column.levels), size=rows)]
        elif column.holds_answers:
            frame[name] = rng.normal(42, 6, rows).round(2)
        if column.holds_answers:
            frame[name] = frame[name].convert_dtypes().mask(rng.random(rows) < 0.02)
    frame.loc[::1000, "code0"] = 7
    write_csv(path, frame)
    return path


def best_seconds(job: Callable[[], object], repeats: int, loops: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        for _ in range(loops):
            job()
        times.append((time.perf_counter() - start) / loops)
    return min(times)


def read_and_gate(path: Path, codebook: Codebook | None = None, **choices: object) -> None:
    load(path, codebook, **choices).for_training()


def import_great_expectations() -> None:
    import toeboard_validation.gate.verdict  # noqa: F401


def suite_on_one_row(frame: pd.DataFrame) -> None:
    """The library's fixed cost: the same suite, with none of our reading, stacking or reporting."""
    from toeboard_validation.gate import expectations, verdict

    names = [name for name in CODEBOOK.columns if name != "id"]
    entries = expectations.answer_suite(CODEBOOK, names).entries
    each = [one.copy(update={"column": name}) if name else one for name, one in entries]
    with verdict.validator() as run:
        run(each, frame[names])


def wide_survey_seconds(folder: str) -> float:
    codebook = Codebook(name="wide", columns={f"q{n}": CODES for n in range(300)})
    answers = np.random.default_rng(0).integers(1, 6, (3000, 300))
    write_csv(path := Path(folder, "wide.csv"), pd.DataFrame(answers, columns=[*codebook.columns]))
    return best_seconds(partial(load, path, codebook), 3)


def parser_lines() -> list[tuple[str, str, str]]:
    codebook = Codebook(name="wide", columns={f"q{n}": CODES for n in range(50)})
    parser = TableParser(codebook, codebook.variables)
    answers = pd.DataFrame(
        np.random.default_rng(0).integers(1, 6, (1000, 50)), columns=parser.columns
    )
    rows = orjson.loads(answers.to_json(orient="records"))
    one = best_seconds(partial(parser.parse_rows, rows[:1]), 5, 2000)
    many = best_seconds(partial(parser.parse_rows, rows), 5, 10)
    return [
        ("Parse one JSON row of 50 answers", "15 µs", f"{one * 1e6:.1f} µs"),
        ("Parse 1,000 such rows", "3 ms", f"{many * 1e3:.1f} ms"),
    ]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--rows", type=int, default=1_000_000)
    rows = options.parse_args().rows
    loading = best_seconds(import_great_expectations, 1)
    with tempfile.TemporaryDirectory() as folder:
        whole = write_survey(Path(folder, "whole.csv"), rows)
        quarter = write_survey(Path(folder, "quarter.csv"), rows // 4)
        row = pd.read_csv(whole, nrows=50).convert_dtypes().dropna().tail(1)
        jobs = (
            partial(pd.read_csv, whole),
            partial(suite_on_one_row, row),
            partial(read_and_gate, whole, CODEBOOK),
        )
        # In turn, so that a slow spell of the machine falls on both sides.
        pandas, fixed, ours = np.min(
            [[best_seconds(job, 1) for job in jobs] for _ in range(7)], axis=0
        )
        smaller = best_seconds(partial(read_and_gate, quarter, CODEBOOK), 7)
        drafted = best_seconds(partial(read_and_gate, whole, targets=["hurt"]), 1)
        wide = wide_survey_seconds(folder)
    peer = pandas + fixed
    lines = [
        (f"`pandas.read_csv`, {rows:,} rows of 20 columns", "", f"{pandas:.2f} s"),
        (
            "Great Expectations: the suite on one row; its import",
            "",
            f"{fixed:.2f} s; {loading:.2f} s",
        ),
        ("Read and gate", "", f"{ours:.2f} s"),
        ("Against the two, import left out of both", "3× at most", f"{ours / peer:.2f}×"),
        (
            "Against the two, import counted in both",
            "3× at most",
            f"{(ours + loading) / (peer + loading):.2f}×",
        ),
        ("Against a quarter of the rows", "4× at most", f"{ours / smaller:.2f}×"),
        ("Read, draft a codebook and gate", "", f"{drafted:.2f} s"),
        ("Read and gate 3,000 rows of 300 columns", "", f"{wide:.2f} s"),
        *parser_lines(),
    ]
    print("| Measure | Target | Measured |\n|---|---|---|")
    for line in lines:
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()
