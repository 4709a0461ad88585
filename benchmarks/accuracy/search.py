"""What each stage of the search adds, and what a longer search would."""

import pandas as pd

from benchmarks.accuracy.protocol import SIZES, TASKS, Split, print_table, run_toeboard
from toeboard_training.options import Options

_LONG_SEARCH = 16
_UNLIKE_SURVEYS = [task for task in SIZES[3000] if task not in TASKS]
_GROUPS = {
    "Surveys and logs, 300 rows": [Split(task, 0) for task in TASKS],
    "Other tasks, 300 rows": [Split(task, 0) for task in _UNLIKE_SURVEYS],
    "Surveys and logs, 3,000 rows": [Split(task, 0, 3000) for task in SIZES[3000] if task in TASKS],
    "Other tasks, 3,000 rows": [Split(task, 0, 3000) for task in _UNLIKE_SURVEYS],
    "Other tasks, 30,000 rows": [Split(task, 0, 30_000) for task in SIZES[30_000]],
}


def stages(split: Split) -> pd.DataFrame:
    """A search with fewer trials is the start of the default one."""
    default = run_toeboard(split, Options())
    counts = {
        "Portfolio": int(default.unconditional.iloc[0]),
        "With deep boosting": int(default.from_portfolio.iloc[0]),
    }
    if split.rows < 30_000:
        counts[f"{_LONG_SEARCH} trials"] = _LONG_SEARCH
    runs = {count: run_toeboard(split, Options(trials=count)) for count in set(counts.values())}
    named = {name: runs[count] for name, count in counts.items()} | {"Default": default}
    return pd.concat(run.assign(stage=name) for name, run in named.items())


def report() -> None:
    order = ["Portfolio", "With deep boosting", "Default", f"{_LONG_SEARCH} trials"]

    def row(name: str, splits: list[Split]) -> list[str]:
        means = pd.concat(map(stages, splits)).groupby("stage")[["skill", "cpu_s", "trials"]].mean()
        cells = {stage: f"{m.skill:.4f} ({m.cpu_s:.1f})" for stage, m in means.iterrows()}
        return [name, *(cells.get(stage, "") for stage in order), f"{means.trials.Default:.1f}"]

    print_table(
        ("Skill (CPU s per target), seed 0", *order, "Default's trials"),
        (row(name, splits) for name, splits in _GROUPS.items()),
    )
