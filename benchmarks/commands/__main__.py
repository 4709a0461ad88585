"""Times every command from the shell, in Python and over HTTP, in turn with a baseline commit.

python -m benchmarks.commands --baseline 8fdbd42
python -m benchmarks.commands --baseline 8fdbd42 --jobs 'train*' --rows 300 3000 --repeats 3

The files are simulated, but for the jobs that name a public data set under TOEBOARD_REAL_DATA.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from statistics import median

from benchmarks.commands.checkout import ROOT, Checkout, Timing
from benchmarks.commands.inputs import write_inputs
from benchmarks.commands.jobs import JOBS, SERVERS, Job

_SMALL, _ITEMS = 300, 40
_USE_HOME = (
    "[toeboard.train('survey.csv', 'survey.toml', trials=n) for n in (9, 1)]; "
    "toeboard.promote('survey/1')"
)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Jobs: {'; '.join(job.name for job in JOBS)}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--baseline", metavar="COMMIT")
    parser.add_argument("--jobs", nargs="+", metavar="PATTERN")
    parser.add_argument("--rows", nargs="+", type=int, default=[_SMALL, 30_000])
    parser.add_argument("--columns", nargs="+", type=int, default=[1_500], help="Of a wide survey.")
    parser.add_argument("--repeats", type=int, default=1, help="The median is shown.")
    parser.add_argument("--no-python", action="store_true")
    return parser.parse_args()


def _cases(options: argparse.Namespace) -> Iterator[tuple[Job, int, int]]:
    """With the rows and items of each one's files."""
    for job in JOBS:
        is_named = any(fnmatch(job.name, pattern) for pattern in options.jobs or ())
        lacks_data = "{real}" in job.command and not os.environ.get("TOEBOARD_REAL_DATA")
        if lacks_data or not (is_named if options.jobs else job.is_default):
            continue
        if job.sizes == "wide":
            yield from ((job, _SMALL, items) for items in options.columns)
        elif job.sizes == "none":
            yield job, _SMALL, _ITEMS
        else:
            sizes = options.rows if is_named or job.sizes == "every" else [min(options.rows)]
            yield from ((job, rows, _ITEMS) for rows in sizes)


def _time(job: Job, checkout: Checkout, folder: Path, in_python: bool) -> dict[str, Timing]:
    """By interface. Nothing, if this commit lacks the command."""
    words = job.words(str(Path(os.environ.get("TOEBOARD_REAL_DATA", "")).resolve()))
    if not checkout.has(words[0]):
        return {}
    checkout.python(job.before, folder)
    if in_python:
        return {"Python": checkout.python(f"toeboard.{job.python}", folder)}
    if words[0] in SERVERS:
        return checkout.server(words, folder)
    return {"shell": checkout.shell(words, folder, new_home=job.home == "new")}


def _cells(now: Sequence[Timing], then: Sequence[Timing]) -> list[str]:
    def seconds(timings: Sequence[Timing]) -> list[float]:
        return [median(each.wall for each in timings), median(each.cpu for each in timings)]

    memory = max(each.memory for each in now)
    cells = [*(f"{each:.2f}" for each in seconds(now)), f"{memory / 1e6:,.0f}" if memory else ""]
    if not then:
        return [*cells, *[""] * 4]
    pairs = zip(seconds(then), seconds(now), strict=True)
    ratios = [f"{old / new:.2f}" if min(old, new) > 0.001 else "" for old, new in pairs]
    return [*cells, *(f"{each:.2f}" for each in seconds(then)), *ratios]


def _print(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(options: argparse.Namespace, scratch: Path, stack: ExitStack) -> None:
    def inputs(rows: int, items: int) -> Path:
        if not (folder := scratch / f"{rows}-{items}").exists():
            write_inputs(folder, rows, items)
        return folder

    checkouts = [Checkout(ROOT, scratch / "now")]
    if options.baseline:
        checkouts.append(Checkout.of_commit(options.baseline, scratch / "then"))
    for checkout in checkouts:
        stack.callback(checkout.close)
        checkout.python(_USE_HOME, inputs(_SMALL, _ITEMS))

    headers = ["Job", "Size", "Through", "Wall s", "CPU s", "MB", "Baseline wall s"]
    headers += ["Baseline CPU s", "Times faster", "Times less CPU"]
    _print(headers)
    _print(["---"] * len(headers))
    for job, rows, items in _cases(options):
        size = {"none": "", "wide": f"{items:,} columns"}.get(job.sizes, f"{rows:,} rows")
        for in_python in (False, True) if job.python and not options.no_python else (False,):
            timings: dict[str, list[list[Timing]]] = defaultdict(lambda: [[], []])
            for repeat in range(options.repeats):
                for at, checkout in list(enumerate(checkouts))[:: -1 if repeat % 2 else 1]:
                    for way, timing in _time(job, checkout, inputs(rows, items), in_python).items():
                        timings[way][at].append(timing)
            for way, (now, then) in timings.items():
                _print([job.name, size, way, *_cells(now, then)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as sessions:
        main(_options(), Path(folder), sessions)
