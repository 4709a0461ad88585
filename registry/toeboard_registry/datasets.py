"""A run's data as MLflow lists it: a name, a digest, the columns and counts, and no answer."""

import json

from mlflow.entities import Dataset as DatasetEntity
from mlflow.entities import DatasetInput
from mlflow.types.schema import ColSpec, Schema

from toeboard_registry.runs import Run
from toeboard_validation.dataset import Dataset

_LONGEST_NAME, _DIGEST_LENGTH = 200, 8


def log_dataset(run: Run, dataset: Dataset) -> None:
    codebook, report = dataset.codebook, dataset.report
    columns = [
        ColSpec("string" if variable.is_categorical else "double", name, required=False)
        for name, variable in codebook.variables.items()
    ]
    columns += [ColSpec("string", name, required=False) for name in codebook.text_features]
    counts = {"num_rows": len(dataset), "num_elements": len(dataset) * len(columns)}
    needs_label = codebook.simulated and "simulated" not in report.source
    entity = DatasetEntity(
        name="Simulated: " * needs_label + report.source[:_LONGEST_NAME],
        digest=dataset.digest[:_DIGEST_LENGTH],
        # MLflow's source for data that it cannot fetch again.
        source_type="code",
        source=json.dumps({"tags": {}}),
        schema=json.dumps({"mlflow_colspec": Schema([*columns]).to_dict()}) if columns else None,
        profile=json.dumps(counts | {"set_aside": report.quarantined}),
    )
    with run.store.client() as client:
        client.log_inputs(run.id, [DatasetInput(entity)])
