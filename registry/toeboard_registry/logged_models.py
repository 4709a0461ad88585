"""A version's entry in its experiment's Models view, which lists only MLflow's logged models."""

import json
import re
from pathlib import Path

from mlflow.entities import LoggedModelOutput, Metric

from toeboard_registry.runs import Run

_PARAMS = ("seed", "rows", "trials")
# The view has a column for each metric, so it gets the means over the targets.
_METRICS = ("auc.mean", "r2.mean", "skill.mean")


def log_model_entry(run: Run, name: str, number: int, pyfunc: Path) -> None:
    """MLflow chooses where a logged model's files lie, so it gets a copy of the run's."""
    with run.store.client() as client:
        logged = client.get_run(run.id)
        title = logged.info.run_name
        model_id = client.create_logged_model(
            run.experiment_id,
            re.sub(r"""[/:.%"']""", "_", title),
            run.id,
            tags={"mlflow.modelVersions": json.dumps([{"name": name, "version": number}])},
            params={key: value for key, value in logged.data.params.items() if key in _PARAMS},
        ).model_id
        client.log_outputs(run.id, [LoggedModelOutput(model_id, 0)])
        inputs = logged.inputs.dataset_inputs if logged.inputs else []
        data = inputs[0].dataset if inputs else None
        about = {"dataset_name": data.name, "dataset_digest": data.digest} if data else {}
        scores = [
            Metric(key, score.value, score.timestamp, 0, model_id, **about)
            for key in _METRICS
            for score in client.get_metric_history(run.id, key)
        ]
        client.log_batch(run.id, scores, synchronous=True)
        try:
            client.log_model_artifacts(model_id, str(pyfunc))
        except OSError:
            # The version is whole, and may be the champion already. Only this copy is lacking.
            client.finalize_logged_model(model_id, "FAILED")
        else:
            client.finalize_logged_model(model_id, "READY")
