"""An MLflow run that is opened once the workers have fits to get on with.

Loading MLflow and the pages' libraries, and opening the store, take as long as a small search.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from toeboard.workflows.models import open_store
from toeboard_core.progress import Progress
from toeboard_validation.dataset import Dataset

if TYPE_CHECKING:
    from toeboard_registry.runs import Run


@dataclass(frozen=True)
class DeferredRun:
    opened: Callable[[], "Run"]

    def opening(self, progress: Progress) -> Progress:
        """Opens the run at the first news of progress, which comes when fits are under way."""

        def hear(stage: str, share: float) -> None:
            self.opened()
            progress(stage, share)

        return hear


@contextmanager
def deferred_run(
    name: str,
    params: Mapping[str, object],
    dataset: Dataset,
    needed_later: Sequence[str],
) -> Iterator[DeferredRun]:
    """`needed_later` names modules to load at the same time."""
    with ExitStack() as stack:

        @cache
        def opened() -> "Run":
            from toeboard.workflows.tracking import logged_run

            run = stack.enter_context(logged_run(dataset.codebook.name, name, params, dataset))
            for module in needed_later:
                import_module(module)
            return run

        if not open_store().is_embedded:
            opened()  # An unreachable server is reported before any work is done.
        yield DeferredRun(opened)
