"""`python -m benchmarks.accuracy [PART...]`; all parts take about an hour on two cores."""

import sys
from functools import partial

from benchmarks.accuracy import honesty, ideas, peers

PARTS = {
    "seeds": honesty.ten_seeds,
    "shuffled": honesty.shuffled,
    "messy": honesty.messy,
    "leave-one-out": honesty.leave_one_out,
    "nested": honesty.nested,
    "ideas": ideas.report,
    "autogluon": partial(peers.compare, 300, "best_quality"),
    "large": partial(peers.compare, 3000, "defaults"),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
