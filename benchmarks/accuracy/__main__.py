"""Skill, honesty and what the search adds. All parts take about an hour on two cores."""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.accuracy import honesty, ideas, peers, search


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--keep", type=Path, help="a folder for AutoGluon's results, to reuse them")
    arguments = parser.parse_args()
    parts = {
        "seeds": honesty.ten_seeds,
        "shuffled": honesty.shuffled,
        "messy": honesty.messy,
        "leave-one-out": honesty.leave_one_out,
        "nested": honesty.nested,
        "ideas": ideas.report,
        "search": search.report,
        "autogluon": partial(peers.compare, 300, arguments.keep),
        "large": partial(peers.compare, 3000, arguments.keep),
        "larger": partial(peers.compare, 30_000, arguments.keep),
    }
    if not set(arguments.parts) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    for part in arguments.parts or parts:
        parts[part]()


if __name__ == "__main__":
    main()
