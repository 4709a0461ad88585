"""From a user's file to a checked table."""

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)
