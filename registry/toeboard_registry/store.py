"""Where runs and versions live: MLflow on SQLite under the home folder, or a team's store."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from toeboard_registry.connection import Connection

if TYPE_CHECKING:
    from toeboard_registry.runs import Run


class Store(Connection):
    """What other packages hold. The modules that `run` needs take the plain `Connection`."""

    def run(
        self,
        experiment: str,
        name: str,
        params: Mapping[str, object] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> AbstractContextManager["Run"]:
        """A run that ends as FINISHED, FAILED or KILLED with the block."""
        from toeboard_registry.runs import open_run

        return open_run(self, experiment, name, params or {}, tags or {})
