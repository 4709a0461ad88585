"""Runs, versions and promotion, kept in MLflow."""

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)
