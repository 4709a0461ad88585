"""Saved views of an experiment's runs, so that MLflow's UI is useful as it opens."""

import json
import time
from collections.abc import Iterable, Mapping

from toeboard_registry.connection import Connection
from toeboard_registry.keys import legal_key

PARENT_TAG, DESCRIPTION_TAG = "mlflow.parentRunId", "mlflow.note.content"
CHAMPION_TAG, SCORE_TAG, FAMILIES_TAG = "champion", "score", "families"
_VIEW_TAG = "mlflow.sharedViewState.{}"
RUNS_VIEW_TAG, TRIALS_VIEW_TAG = _VIEW_TAG.format("trainings"), _VIEW_TAG.format("trials")
_MOST_PARAMS, _MOST_METRICS = 5, 6
_WIDEST_VALUE = 16
_NAME, _DATASET = "attributes.`Run Name`", "attributes.`Dataset`"
# With their widths. MLflow leaves out any column that no run of the experiment has.
_COLUMNS = {
    f"tags.`{CHAMPION_TAG}`": 90,
    f"tags.`{SCORE_TAG}`": 222,
    f"tags.`{FAMILIES_TAG}`": 170,
    "params.`seed`": 60,
    _DATASET: 190,
    "params.`rows`": 70,
    "metrics.`auc.mean`": 100,
    "metrics.`r2.mean`": 100,
    "params.`as_of`": 110,
    "metrics.`signals`": 90,
    "metrics.`outliers`": 90,
    "metrics.`classes`": 90,
    "metrics.`rules`": 90,
    "metrics.`standing`": 90,
}
# The UI nests runs under their parent only while they are in order of time.
RUNS_VIEW = json.dumps(
    {
        "searchFilter": "",
        "orderByKey": "attributes.start_time",
        "orderByAsc": False,
        "selectedColumns": list(_COLUMNS),
        "columnOrder": [_NAME, *_COLUMNS],
        "columnWidths": {_NAME: 250, **_COLUMNS},
    }
)


def saved_view(name: str, state: str) -> str:
    """A view's tag, in the form that the UI lists under Views."""
    return json.dumps({"name": name, "createdAt": int(time.time() * 1000), "state": state})


def trials_view(parent_id: str, trial: Mapping[str, object], results: Iterable[str]) -> str:
    """The value for `TRIALS_VIEW_TAG`, from one trial's parameters and metrics, in logged order."""
    params = [legal_key(key) for key, value in trial.items() if len(str(value)) <= _WIDEST_VALUE]
    params, metrics = params[:_MOST_PARAMS], [legal_key(key) for key in results]
    means = [key for key in metrics if key.endswith(".mean")]
    lead = next(iter(means or metrics), "")
    kind = lead.partition(".")[0]
    scores = list(dict.fromkeys([*means, *(key for key in metrics if key.startswith(f"{kind}."))]))
    scores = scores[:_MOST_METRICS]
    columns = [f"metrics.`{key}`" for key in scores]
    switches = [f"params.`{key}`" for key in params]
    chart = {
        "uuid": "switches",
        "type": "PARALLEL",
        "metricSectionId": "trials",
        "selectedParams": params,
        "selectedMetrics": scores[:1],
        "showAllRuns": True,
    }
    view = {
        "searchFilter": f"tags.{PARENT_TAG} = '{parent_id}'",
        "orderByKey": columns[0] if scores else "attributes.start_time",
        "orderByAsc": kind not in ("auc", "r2", "skill", "accuracy"),
        "selectedColumns": columns + switches,
        "columnOrder": [_NAME, *columns[:1], *switches, *columns[1:]],
        "columnWidths": {_NAME: 300},
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [
            {"uuid": "trials", "name": "Trials", "display": True, "columns": 1, "cardHeight": 480}
        ],
        "compareRunCharts": [chart],
    }
    return saved_view("Latest trials, best first", json.dumps(view))


def opening_view(store: Connection) -> str:
    """The address, from its `#`, of the experiment that was last worked in."""
    with store.client() as client:
        experiments = client.search_experiments(filter_string=f"tags.`{RUNS_VIEW_TAG}` LIKE '%'")
        latest = experiments and client.search_runs(
            [experiment.experiment_id for experiment in experiments], max_results=1
        )
    if not latest:
        return "#/experiments?workflowType=machine_learning"
    return (
        f"#/experiments/{latest[0].info.experiment_id}/runs"
        "?workflowType=machine_learning&viewStateShareKey=trainings"
    )
