"""From a checked table to findings and reports."""

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)
