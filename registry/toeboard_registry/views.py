"""A saved view of the latest run's trials, so that MLflow's UI is useful as it opens."""

import json
from collections.abc import Iterable, Mapping

from toeboard_registry.connection import Connection
from toeboard_registry.keys import legal_key

PARENT_TAG = "mlflow.parentRunId"
_VIEW = "trials"
VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
_MOST_PARAMS, _MOST_METRICS = 5, 6
_WIDEST_VALUE = 16


def trials_view(parent_id: str, trial: Mapping[str, object], results: Iterable[str]) -> str:
    """The value for `VIEW_TAG`, from one trial's parameters and metrics, in logged order."""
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
        "columnOrder": ["attributes.`Run Name`", *columns[:1], *switches, *columns[1:]],
        "runsHiddenMode": "SHOW_ALL",
        "compareRunSections": [
            {"uuid": "trials", "name": "Trials", "display": True, "columns": 1, "cardHeight": 480}
        ],
        "compareRunCharts": [chart],
    }
    return json.dumps(view)


def opening_view(store: Connection) -> str:
    """The address, from its `#`, of the experiment that was last trained."""
    with store.client() as client:
        experiments = client.search_experiments(filter_string=f"tags.`{VIEW_TAG}` LIKE '%'")
        latest = experiments and client.search_runs(
            [experiment.experiment_id for experiment in experiments], max_results=1
        )
    if not latest:
        return "#/experiments?workflowType=machine_learning"
    return (
        f"#/experiments/{latest[0].info.experiment_id}/runs"
        f"?workflowType=machine_learning&viewStateShareKey={_VIEW}"
    )
