"""What a prediction needs. Importing this package switches off the libraries' telemetry."""

import os

# Assigned, not defaulted: a value inherited from the shell must not turn reporting back on.
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_DISABLE_AGENT_HINT="1",
    MLFLOW_LOG_UV_FILES="false",
    BENTOML_DO_NOT_TRACK="True",
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    GX_ANALYTICS_ENABLED="false",
)
