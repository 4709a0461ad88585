"""Compare the slime-mould sampler with Optuna's samplers: `quality`, `tuning` or `timing`."""

import argparse
import sys
import warnings
from pathlib import Path

import optuna

import toeboard_core  # noqa: F401  (turns telemetry off)

from . import fronts, functions, models, tables
from .plot import plot
from .studies import Curves, measure
from .timing import timing
from .tuning import against_tpe


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sampler", description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=["timing", "quality", "tuning"], default="timing"
    )
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--development", action="store_true", help="use the problems tuned on")
    parser.add_argument("--keep", type=Path, help="a folder for results; those in it are reused")
    parser.add_argument("--plot", type=Path, help="where to write the convergence plot")
    arguments = parser.parse_args()
    # Optuna's samplers warn on every trial that has a parameter they can only draw at random.
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    warnings.filterwarnings("ignore", "Constraints have been set, but CmaEsSampler")
    if arguments.keep:
        arguments.keep.mkdir(parents=True, exist_ok=True)
    if arguments.part == "tuning":
        jobs = models.DEVELOPMENT if arguments.development else models.REPORTED
        print(against_tpe(jobs, arguments.seeds, arguments.keep))
    else:
        print(timing() if arguments.part == "timing" else quality(arguments))


def quality(arguments: argparse.Namespace) -> str:
    if arguments.development:
        problems = functions.DEVELOPMENT + fronts.DEVELOPMENT
    else:
        problems = functions.REPORTED + fronts.REPORTED

    one: dict[str, Curves] = {}
    several: dict[str, Curves] = {}
    for problem in problems:
        print(problem.title, file=sys.stderr)
        results = several if problem.reference else one
        results[problem.title] = measure(problem, arguments.seeds, arguments.keep)
    if arguments.plot:
        plot(one, list(several.values()), arguments.plot)
    return "\n\n".join(
        [
            tables.targets(list(one.values()), list(several.values())),
            tables.overview(list(one.values()), list(several.values())),
            tables.by_problem(one, several=False),
            tables.by_problem(several, several=True),
        ]
    )


if __name__ == "__main__":
    main()
