"""From a checked table to a fitted, scored and exported model."""

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)
