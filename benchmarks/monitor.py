"""The monitor's false reports and power, on SIMULATED logs: `python -m benchmarks.monitor`.

Each log goes through the whole review at its default settings, less the gate and the page.
With `--rows N` it times the whole command on one simulated log instead.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace

import numpy as np

from tests.analysis.monitored import Scenario, reviewed
from toeboard_analysis.logs.monitor.review import Review

PLAIN = Scenario()
NO_CHANGE = {
    "Poisson": PLAIN,
    "Few records (3 a month)": replace(PLAIN, per_month=3, sites=4),
    "Many records (500 a month)": replace(PLAIN, per_month=500, month_cv=0.1),
    "One year": replace(PLAIN, months=12),
    "Overdispersed months": replace(PLAIN, month_cv=0.3),
    "Records in batches": replace(PLAIN, batch=2),
    "Seasonal, 18 months": replace(PLAIN, months=18, season=0.3),
    "Seasonal and overdispersed": replace(PLAIN, season=0.3, month_cv=0.2),
    "December shutdown": replace(PLAIN, shutdown=0.5, per_month=100),
    "Autocorrelated (0.5)": replace(PLAIN, month_cv=0.2, autocorrelation=0.5),
    "20 sites that vary (CV 0.25)": replace(PLAIN, sites=20, site_cv=0.25),
    "8 sites that vary (CV 0.25)": replace(PLAIN, sites=8, site_cv=0.25),
    "Sites start and end": replace(PLAIN, is_staggered=True),
    "Sites start and end, no hours": replace(PLAIN, is_staggered=True, has_hours=False),
    "Last month half entered": replace(PLAIN, entered=0.5, per_month=100),
    "Ten days into a month": replace(PLAIN, days_unreached=21),
    "No hours, seasonal, overdispersed": replace(PLAIN, has_hours=False, season=0.3, month_cv=0.2),
}
WORST = Scenario(months=24, worst=3)
ONE_BAD_SITE = {
    "5 sites": replace(WORST, sites=5),
    "10 sites": WORST,
    "30 sites": replace(WORST, sites=30),
    "10 sites, seasonal and overdispersed": replace(WORST, season=0.3, month_cv=0.3),
    "10 sites, records in batches": replace(WORST, batch=1.5),
    "20 sites that vary (CV 0.25)": replace(WORST, sites=20, site_cv=0.25),
    "Two such sites of 8, both found": replace(WORST, sites=8, bad_sites=2),
}
CHANGES = {
    "Rising 20% a year": replace(PLAIN, ratio=1.2),
    "Last month doubles": replace(PLAIN, entered=2),
    "Minor reports rise 40% a year": replace(PLAIN, minor_ratio=1.4),
    "Doubles for the last 8 months": replace(PLAIN, step=2, stepped=(28, 36)),
    "The same, overdispersed": replace(PLAIN, step=2, stepped=(28, 36), month_cv=0.2),
    "Trebles for 6 months, then back": replace(PLAIN, step=3, stepped=(24, 30)),
    "Minor reports 2.5 times for the last 12": replace(PLAIN, minor_step=2.5, stepped=(24, 36)),
    "A site goes from 3 a month to 18, for 2": replace(PLAIN, site_step=6, stepped=(34, 36)),
    "A site goes from 8 a month to 0, for 6": replace(
        PLAIN, per_month=80, site_step=0, stepped=(30, 36)
    ),
    "Ten days at 3.5 times the rate": replace(PLAIN, entered=3.5, days_unreached=21),
}


def reports(review: Review, bad_sites: int) -> dict[str, bool]:
    course = review.now.course
    trend = course.trend and course.trend.ratio
    high = {g.name for each in review.now.comparisons for g in each.outliers if g.outlier == "high"}
    said = {
        "trend": bool((course.direction and not course.explained_by) or course.serious_direction),
        "signal": bool(
            course.signals.any() or review.surges or review.early_surge or review.changes
        ),
        "outlier": any(each.outliers for each in review.now.comparisons),
    }
    excludes = bool(trend and not trend.low <= 1 <= trend.high)
    return said | {
        "any": any(said.values()),
        "interval excludes 1": excludes,
        "and is not put down to sites": excludes and course.explained_by != "sites",
        "reporting": course.explained_by == "reporting",
        "step": bool(course.steps),
        "possible step": course.possible_rise is not None and not course.direction,
        "found": all(f"Site {at}" in high for at in range(bad_sites)),
    }


def table(title: str, scenarios: dict[str, Scenario], keys: list[str], logs: int) -> None:
    print(f"\n| {title} | {' | '.join(keys)} |\n|{'---|' * (len(keys) + 1)}")
    for name, scenario in scenarios.items():
        rng, seen = np.random.default_rng(list(name.encode())), Counter[str]()
        for _ in range(logs):
            seen.update(
                key
                for key, said in reports(reviewed(scenario, rng), scenario.bad_sites).items()
                if said
            )
        print(f"| {name} | {' | '.join(f'{seen[key] / logs:.1%}' for key in keys)} |", flush=True)


def timed(rows: int) -> None:
    scenario = Scenario(months=60, sites=50, per_month=rows / 60)
    log, hours = scenario.files(np.random.default_rng(0))
    with tempfile.TemporaryDirectory() as folder:
        log.to_csv(f"{folder}/log.csv", index=False)
        hours.to_csv(f"{folder}/hours.csv", index=False)
        command = [sys.executable, "-m", "toeboard", "monitor", "log.csv", "--hours", "hours.csv"]
        for home in ("a new home", "a used home"):
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            environment = os.environ | {"TOEBOARD_HOME": folder, "MLFLOW_TRACKING_URI": ""}
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds = used.ru_utime + used.ru_stime - before.ru_utime - before.ru_stime
            print(f"{len(log):,} rows, {home}: {seconds:.1f} CPU s, {used.ru_maxrss / 1e6:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=500, help="for each scenario")
    parser.add_argument("--rows", type=int)
    options = parser.parse_args()
    if options.rows:
        timed(options.rows)
        return
    print(f"SIMULATED data: {options.logs} logs for each row.")
    false = ["any", "trend", "signal", "outlier", "possible step", "interval excludes 1"]
    false.append("and is not put down to sites")
    table("No real change", NO_CHANGE, false, options.logs)
    table("A site at three times its 20 expected", ONE_BAD_SITE, ["found"], options.logs)
    table(
        "A real change",
        CHANGES,
        ["any", "trend", "signal", "step", "possible step", "reporting"],
        options.logs // 2,
    )


if __name__ == "__main__":
    main()
