"""Logging a run and its children."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from toeboard_core.errors import ModelError
from toeboard_registry import experiments, liveness
from toeboard_registry.connection import Connection
from toeboard_registry.keys import legal_key
from toeboard_registry.views import DESCRIPTION_TAG, PARENT_TAG, TRIALS_VIEW_TAG, trials_view


@dataclass(frozen=True)
class ChildRun:
    name: str
    params: Mapping[str, object]
    metrics: Mapping[str, float]
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """Any text will do as a key: `legal_key` is applied to it."""

    store: Connection
    id: str
    experiment_id: str
    owner: str

    def log_params(self, params: Mapping[str, object]) -> None:
        self._log(self.id, params, {})

    def log_metrics(self, metrics: Mapping[str, float]) -> None:
        self._log(self.id, {}, metrics)

    def set_tags(self, tags: Mapping[str, str]) -> None:
        with self.store.client() as client:
            client.log_batch(self.id, tags=[RunTag(*tag) for tag in tags.items()], synchronous=True)

    def describe(self, paragraph: str) -> None:
        """Adds Markdown to the end of the run's description."""
        with self.store.client() as client:
            before = client.get_run(self.id).data.tags.get(DESCRIPTION_TAG, "")
        self.set_tags({DESCRIPTION_TAG: f"{before}\n\n{paragraph}".strip()})

    def log_texts(self, texts: Mapping[str, str]) -> None:
        with self.store.client() as client:
            for name, text in texts.items():
                client.log_text(self.id, text, name)

    def log_file(self, path: Path) -> None:
        self.store.add_file(self.id, path)

    def log_children(self, children: Sequence[ChildRun]) -> None:
        tags = {PARENT_TAG: self.id, liveness.OWNER_TAG: self.owner}
        with self.store.client() as client:
            # The UI lists the newest first.
            for child in reversed(children):
                own = {**child.tags, **tags}
                created = client.create_run(self.experiment_id, tags=own, run_name=child.name)
                self._log(created.info.run_id, child.params, child.metrics)
                client.set_terminated(created.info.run_id)
            if children:
                view = trials_view(self.id, children[0].params, children[0].metrics)
                # MLflow fails the later of two trainings that add it at once; either view will do.
                with suppress(MlflowException):
                    client.set_experiment_tag(self.experiment_id, TRIALS_VIEW_TAG, view)

    def _log(self, run_id: str, params: Mapping[str, object], metrics: Mapping[str, float]) -> None:
        now = int(time.time() * 1000)
        finite = {key: float(value) for key, value in metrics.items() if math.isfinite(value)}
        with self.store.client() as client:
            client.log_batch(
                run_id,
                [Metric(legal_key(key), value, now, 0) for key, value in finite.items()],
                [Param(legal_key(key), str(value)) for key, value in params.items()],
                synchronous=True,
            )


@contextmanager
def open_run(
    store: Connection,
    experiment: str,
    name: str,
    params: Mapping[str, object],
    tags: Mapping[str, str],
) -> Iterator[Run]:
    experiment_id = experiments.experiment_id(store, experiment)
    liveness.close_dead_runs(store, None if store.is_embedded else [experiment_id])
    with liveness.ownership(store) as owner:
        tags = {legal_key(key): text for key, text in tags.items()} | {liveness.OWNER_TAG: owner}
        with store.client() as client:
            created = client.create_run(experiment_id, tags=tags, run_name=name)
        run = Run(store, created.info.run_id, experiment_id, owner)
        try:
            with liveness.heartbeat(store, run.id):
                run.log_params(params)
                yield run
        except BaseException as error:
            # If the store itself has failed, the next command finds this run dead and closes it.
            with suppress(ModelError):
                _end(run, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        _end(run, "FINISHED")


def _end(run: Run, status: str) -> None:
    with run.store.client() as client:
        client.set_terminated(run.id, status)
