"""Making, changing and deleting projects and their files."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from toeboard.workbench import checks, codebook_file, drafts, limits, models, projects, traces
from toeboard.workbench.codebook_file import Revision
from toeboard.workbench.examples import write_demo
from toeboard.workbench.jobs import Jobs
from toeboard.workbench.processes import call
from toeboard.workbench.projects import Project, Projects, Settings, Source, Upload
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import DataError, ToeboardError
from toeboard_core.reading.workbook import EVERY_SHEET
from toeboard_serving.messages import Refusal
from toeboard_validation.drafting import Kind


class Workspace:
    def __init__(self, root: Path) -> None:
        self.projects, self.jobs = Projects(root), Jobs()
        self._locks: dict[str, threading.RLock] = defaultdict(threading.RLock)
        self._naming = threading.Lock()

    @contextmanager
    def changing(self, project: Project) -> Iterator[Settings]:
        """Changes to one project are serialised."""
        with self._locks[project.id]:
            yield project.settings()

    def create(self, staged: Project, upload: Upload, sheet: str | None) -> Project:
        settings = Settings(title=PurePath(upload.name).stem, sheet=sheet, files=[upload])
        first = call(drafts.first_draft, staged.source(upload, settings))
        settings.kind = first.kind
        projects.save(staged.draft_file, first.draft)
        return self._publish(staged, settings, first.text, first.check)

    def create_demo(self, kind: Kind) -> Project:
        with self.projects.staging() as staged:
            settings, codebook = call(write_demo, staged, kind)
            return self._publish(staged, settings, codebook.to_toml())

    def delete(self, project: Project) -> None:
        with self.changing(project) as settings:
            self.jobs.cancel_all(project)
            traces.remove_gate_folders(n for job in self.jobs.of(project) for n in job.gate_folders)
            traces.remove_pages(settings.name)
            self.projects.discard(project.folder)

    def delete_result(self, project: Project, identifier: str) -> None:
        """A file to predict goes with the last result that was made from it."""
        with self.changing(project) as settings:
            folder = projects.child(project.results, identifier, "result")
            self.jobs.cancel(folder, "cancelled")
            job = self.jobs.open(project, identifier)
            traces.remove_gate_folders(job.gate_folders)
            self.projects.discard(folder)
            unused = set(job.files).difference(*(other.files for other in self.jobs.of(project)))
            for upload in settings.files:
                if upload.use == "predict" and upload.id in unused:
                    self.remove_file(project, upload.id)

    def add_file(
        self,
        project: Project,
        staged: Project,
        upload: Upload,
        replaces: str | None,
        sheet: str | None,
    ) -> Upload:
        """A file that cannot be used is refused, and the project stays as it was."""
        with self.changing(project) as settings:
            old = settings.file(replaces) if replaces else None
            upload.use = old.use if old else upload.use
            for twin in settings.files:
                if (twin.sha256, twin.use) == (upload.sha256, upload.use):
                    if upload.use == "predict":
                        return twin
                    raise Refusal(409, f"The project already has this file, as {twin.name}.")
            if old:
                self._require_unused(project, old)
            elif len(settings.files) >= limits.MAX_FILES:
                raise Refusal(409, f"A project holds {limits.MAX_FILES} files. Remove one first.")
            # Files that were read with no sheet named are read the same with every like sheet.
            if sheet == EVERY_SHEET:
                settings.sheet = settings.sheet or sheet
            check = _admitted(project, staged.source(upload, settings), upload)
            staged.path(upload).parent.rename(project.path(upload).parent)
            settings.files.insert(settings.files.index(old) if old else len(settings.files), upload)
            if old:
                settings.files.remove(old)
            project.save(settings)
            if check:
                projects.save(project.check_file(upload), check)
            if old:
                _erase(project, old)
            return upload

    def remove_file(self, project: Project, identifier: str) -> None:
        with self.changing(project) as settings:
            upload = settings.file(identifier)
            if settings.data == [upload]:
                raise Refusal(409, "A project needs one data file. Replace it, or delete it all.")
            self._require_unused(project, upload)
            settings.files.remove(upload)
            project.save(settings)
            _erase(project, upload)

    def replace_codebook(self, project: Project, text: str, version: str) -> None:
        """It keeps the project's own name, and its label if it is simulated."""
        given = Revision("", text, parse_codebook(text, "That codebook"))
        with self.changing(project) as settings:
            codebook_file.require_version(project.codebook_file, version)
            is_simulated = settings.simulated or given.codebook.simulated
            own = given.codebook.model_copy(
                update={"name": settings.name, "simulated": is_simulated}
            )
            codebook_file.write(project.codebook_file, codebook_file.rewritten(given, own))

    def _require_unused(self, project: Project, upload: Upload) -> None:
        if any(upload.id in job.files for job in self.jobs.unfinished(project)):
            raise Refusal(409, f"A job is using {upload.name}. Wait for it, or cancel it.")

    def _publish(
        self, staged: Project, settings: Settings, text: str, check: checks.Check | None = None
    ) -> Project:
        drafted = Revision("", text, parse_codebook(text))
        with self._naming:
            others = list(self._readable())
            taken = {*call(models.registered_names), *(each.name for each in others)}
            settings.name = traces.unused_name(drafted.codebook.name, taken)
            settings.title = _unused_title(settings.title, {each.title for each in others})
            if settings.name != drafted.codebook.name:
                named = drafted.codebook.model_copy(update={"name": settings.name})
                text = codebook_file.rewritten(drafted, named)
            codebook_file.write(staged.codebook_file, text)
            if check:
                check.version = codebook_file.version_of(staged.codebook_file)
                projects.save(staged.check_file(settings.data[0]), check)
            staged.save(settings)
            return self.projects.publish(staged)

    def _readable(self) -> Iterator[Settings]:
        for project in self.projects:
            with suppress(ToeboardError, Refusal):
                yield project.settings()


def _unused_title(wanted: str, taken: set[str]) -> str:
    titles = [wanted, *(f"{wanted} ({number})" for number in range(2, len(taken) + 2))]
    return next(title for title in titles if title not in taken)


def _admitted(project: Project, source: Source, upload: Upload) -> checks.Check | None:
    if upload.use == "hours":
        call(checks.check_hours, source.path)
    if upload.use != "data":
        return None
    revision = codebook_file.read(project.codebook_file)
    check = call(checks.check, source, revision.codebook)
    if check.profiles.keys().isdisjoint(revision.codebook.columns):
        raise DataError(
            f"{upload.name} has none of this project's columns. To analyse it, start a new project."
        )
    check.version = revision.version
    return check


def _erase(project: Project, upload: Upload) -> None:
    project.check_file(upload).unlink(missing_ok=True)
    shutil.rmtree(project.path(upload).parent, ignore_errors=True)
