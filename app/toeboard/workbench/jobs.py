"""Jobs: queued, run in processes of their own, and recorded in their project's folder."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from toeboard.workbench import analyses, limits, projects
from toeboard.workbench.analyses import Analysis
from toeboard.workbench.processes import Task
from toeboard.workbench.projects import Project
from toeboard_core.errors import DataError, ToeboardError
from toeboard_serving.messages import Refusal

_RECORD = "job.json"
_UNFINISHED = ("queued", "running")


class Job(BaseModel):
    id: str
    analysis: str
    files: dict[str, str]
    """From the id of each file that it read to its name."""
    codebook: str
    """The version that it ran with."""
    command: str
    asked: dict[str, Any]
    """The request, for running it again."""
    state: Literal["queued", "running", "done", "failed", "cancelled", "interrupted"] = "queued"
    stage: str = ""
    share: float | None = None
    created: datetime = Field(default_factory=projects.now)
    finished: datetime | None = None
    error: str | None = None
    refused: bool = False
    """The error is in the data, so the same job would fail again."""
    summary: dict[str, Any] = Field(default_factory=dict)
    downloads: list[str] = Field(default_factory=list)
    gate_folders: list[str] = Field(default_factory=list)
    """Under the home folder's reports/gate. They may hold rows, so they go when this does."""


@dataclass
class _Live:
    job: Job
    folder: Path
    analysis: Analysis
    task: Task[dict[str, Any]] | None = None
    future: Future[None] | None = None
    ending: Literal["cancelled", "interrupted"] | None = None


class Jobs:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(limits.MAX_RUNNING_JOBS)
        self._live: dict[Path, _Live] = {}
        self._lock = threading.Lock()

    def of(self, project: Project) -> list[Job]:
        """The newest first."""
        found = filter(None, map(self._read, projects.children(project.results)))
        return sorted(found, key=lambda job: job.created, reverse=True)

    def open(self, project: Project, identifier: str) -> Job:
        if job := self._read(projects.child(project.results, identifier, "result")):
            return job
        raise Refusal(404, "There is no such result. It may have been deleted.")

    def unfinished(self, project: Project) -> list[Job]:
        return [one.job for one in self._live_in(project)]

    def require_room(self) -> None:
        if len(self._live) >= limits.MAX_UNFINISHED_JOBS:
            message = f"{len(self._live)} jobs are under way or waiting, which is the limit."
            raise Refusal(429, f"{message} Wait for one, or cancel it.")

    def submit(self, job: Job, folder: Path, analysis: Analysis) -> None:
        live = _Live(job, folder, analysis)
        with self._lock:
            projects.save(folder / _RECORD, job)
            self._live[folder] = live
            live.future = self._threads.submit(self._run, live)

    def cancel(self, folder: Path, ending: Literal["cancelled", "interrupted"]) -> None:
        """Returns once its processes are gone and its record is written."""
        with self._lock:
            live = self._live.get(folder)
            if live is None or live.future is None:
                return
            is_first, live.ending = live.ending is None, live.ending or ending
        if live.future.cancel():
            if is_first:
                self._finish(live)
            return
        if live.task and is_first:
            live.task.stop()
        live.future.result()

    def cancel_all(self, project: Project) -> None:
        for live in reversed(self._live_in(project)):
            self.cancel(live.folder, "cancelled")

    def close(self) -> None:
        for folder in reversed(list(self._live)):
            self.cancel(folder, "interrupted")
        self._threads.shutdown()

    def _live_in(self, project: Project) -> list[_Live]:
        return [one for one in list(self._live.values()) if one.folder.parent == project.results]

    def _read(self, folder: Path) -> Job | None:
        with self._lock:
            if live := self._live.get(folder):
                return live.job
            job = projects.load(folder / _RECORD, Job)
        if job and job.state in _UNFINISHED:
            job.state = "interrupted"
        return job

    def _run(self, live: _Live) -> None:
        job = live.job

        def hear(news: dict[str, Any]) -> None:
            job.stage, job.share = news.get("stage", job.stage), news.get("share", job.share)
            if news.get("gate"):
                job.gate_folders.append(news["gate"])
                projects.save(live.folder / _RECORD, job)

        job.state, job.stage = "running", "Starting"
        try:
            live.task = Task(analyses.run, live.analysis, live.folder)
            if live.ending:  # It was cancelled while it had no process to stop.
                live.task.stop()
            job.summary = live.task.result(hear)
            live.ending = None
        except (ToeboardError, OSError) as error:
            job.error, job.refused = str(error), isinstance(error, DataError)
        finally:
            self._finish(live)

    def _finish(self, live: _Live) -> None:
        job = live.job
        state = live.ending or ("done" if job.summary else "failed")
        if state == "done":
            written = (each.name for each in live.folder.iterdir() if each.is_file())
            job.downloads = sorted(n for n in written if n != _RECORD and not n.startswith("."))
        job.error, job.finished = None if live.ending else job.error, projects.now()
        with self._lock:
            job.state = state
            del self._live[live.folder]
            with suppress(ToeboardError):  # With a full disk, it will read as interrupted.
                projects.save(live.folder / _RECORD, job)
