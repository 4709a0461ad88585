"""Stored models behind HTTP, and the Bento that carries them."""

import toeboard_core  # noqa: F401  (turns telemetry off before any library loads)
