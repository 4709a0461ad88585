"""Projects on disk.

workbench/projects/ID/project.json     the title, the kind and the list of files
                      codebook.toml    an ordinary codebook
                      draft.json       the last draft, and its reasons
                      files/ID/NAME    an upload, never changed
                      checks/ID.json   what the gate last made of that file
                      results/ID/      a job, its copy of the codebook and what it wrote
"""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from toeboard_core.errors import ToeboardError
from toeboard_serving.messages import Refusal
from toeboard_validation.drafting import Kind
from toeboard_validation.writing import replacing

PROJECT_FORMAT = 1

Use = Literal["data", "hours", "predict"]
Stored = TypeVar("Stored", bound=BaseModel)

_ID = re.compile("[0-9a-f]{12}")


def new_id() -> str:
    return secrets.token_hex(6)


def now() -> datetime:
    return datetime.now(UTC)


def child(folder: Path, identifier: str, what: str) -> Path:
    """The only way from something that a request names to a folder."""
    if not (_ID.fullmatch(identifier) and (folder / identifier).is_dir()):
        raise Refusal(404, f"There is no such {what}. It may have been deleted.")
    return folder / identifier


def children(folder: Path) -> list[Path]:
    return [each for each in folder.glob("*") if _ID.fullmatch(each.name)]


def save(path: Path, record: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(record.model_dump_json(), encoding="utf-8")


def load(path: Path, shape: type[Stored]) -> Stored | None:
    """None if it is absent or damaged."""
    try:
        return shape.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


class Upload(BaseModel):
    id: str
    name: str
    use: Use = "data"
    size: int
    sha256: str
    added: datetime = Field(default_factory=now)


class Settings(BaseModel):
    format: int = PROJECT_FORMAT
    title: str
    name: str = ""
    """Of its model and its pages. Nothing else in the home folder had it when it was chosen."""
    kind: Kind = "survey"
    simulated: bool = False
    sheet: str | None = None
    encoding: str | None = None
    created: datetime = Field(default_factory=now)
    files: list[Upload] = Field(default_factory=list)
    """Oldest first."""
    confirmed: list[str] = Field(default_factory=list)
    """The columns and scales whose doubt the user has settled."""

    @property
    def data(self) -> list[Upload]:
        return [each for each in self.files if each.use == "data"]

    def file(self, identifier: str) -> Upload:
        for each in self.files:
            if each.id == identifier:
                return each
        raise Refusal(404, "There is no such file. It may have been removed.")


@dataclass(frozen=True)
class Source:
    """A file, and how to read it."""

    path: Path
    sheet: str | None
    encoding: str | None


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def codebook_file(self) -> Path:
        return self.folder / "codebook.toml"

    @property
    def draft_file(self) -> Path:
        return self.folder / "draft.json"

    @property
    def results(self) -> Path:
        return self.folder / "results"

    def path(self, upload: Upload) -> Path:
        return self.folder / "files" / upload.id / upload.name

    def check_file(self, upload: Upload) -> Path:
        return self.folder / "checks" / f"{upload.id}.json"

    def source(self, upload: Upload, settings: Settings) -> Source:
        return Source(self.path(upload), settings.sheet, settings.encoding)

    def settings(self) -> Settings:
        """Whatever writes to a project calls this first, so that a deleted one stays deleted."""
        child(self.folder.parent, self.id, "project")
        settings = load(self.folder / "project.json", Settings)
        if settings is None or settings.format > PROJECT_FORMAT:
            raise ToeboardError(
                f"{self.folder / 'project.json'} is damaged, or was written by a newer toeboard. "
                "Upgrade toeboard, or restore the file from a backup."
            )
        return settings

    def save(self, settings: Settings) -> None:
        save(self.folder / "project.json", settings)


class Projects:
    """A folder enters and leaves by renaming, so a crash leaves it whole or in the scratch."""

    def __init__(self, root: Path) -> None:
        self._folder, self.scratch = root / "projects", root / "scratch"
        shutil.rmtree(self.scratch, ignore_errors=True)
        root.mkdir(parents=True, exist_ok=True)
        for folder in (self._folder, self.scratch):
            folder.mkdir(mode=0o700, exist_ok=True)

    def __iter__(self) -> Iterator[Project]:
        return map(Project, children(self._folder))

    def open(self, identifier: str) -> Project:
        return Project(child(self._folder, identifier, "project"))

    @contextmanager
    def staging(self) -> Iterator[Project]:
        """A project that nobody sees. It is gone after the block, unless it was published."""
        folder = self.scratch / new_id()
        folder.mkdir()
        try:
            yield Project(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def publish(self, staged: Project) -> Project:
        return Project(staged.folder.rename(self._folder / staged.id))

    def discard(self, folder: Path) -> None:
        shutil.rmtree(folder.rename(self.scratch / new_id()))
