"""Projects and their files."""

from typing import Annotated, Any, get_args

from pydantic import BaseModel, StringConstraints, TypeAdapter

from toeboard.workbench import codebook_file, limits, projects
from toeboard.workbench.projects import Project, Upload, Use
from toeboard.workbench.routes.requests import Asking, route, upload_route
from toeboard_core.errors import ToeboardError
from toeboard_core.reading.file import ENCODINGS
from toeboard_core.reading.formats import ENDINGS
from toeboard_serving.messages import Refusal
from toeboard_validation.drafting import Kind


class _Demo(BaseModel):
    kind: Kind


class _Title(BaseModel):
    title: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=150)]


class _Verdict(BaseModel):
    """The little of a `Check` that a list of files needs."""

    version: str
    rows: int
    set_aside: int
    refused: bool
    sheets: list[str]
    sheets_read: list[str] = []


def _list(asking: Asking) -> dict[str, Any]:
    listed, problems = [], []
    for project in asking.workspace.projects:
        try:
            settings = project.settings()
        except ToeboardError as error:
            problems.append(str(error))
            continue
        except Refusal:  # Deleted a moment ago.
            continue
        jobs = asking.workspace.jobs.of(project)
        times = [*(job.created for job in jobs), *(each.added for each in settings.files)]
        listed.append(
            settings.model_dump(include={"title", "kind", "simulated"})
            | {"id": project.id, "files": len(settings.data), "changed": max(times)}
            | {"results": sum(job.state == "done" for job in jobs)}
            | {"working": len(asking.workspace.jobs.unfinished(project))}
        )
    return {
        "projects": sorted(listed, key=lambda each: each["changed"], reverse=True),
        "problems": problems,
        "max_file_bytes": limits.MAX_FILE_BYTES,
        "max_files": limits.MAX_FILES,
        "endings": ENDINGS,
        "encodings": ENCODINGS,
    }


def _create(asking: Asking, staged: Project, upload: Upload) -> dict[str, str]:
    return {"id": asking.workspace.create(staged, upload, asking.query("sheet")).id}


def _create_demo(asking: Asking) -> dict[str, str]:
    return {"id": asking.workspace.create_demo(asking.body(_Demo).kind).id}


def _show(asking: Asking) -> dict[str, Any]:
    project = asking.project
    settings = project.settings()

    def described(upload: Upload) -> dict[str, Any]:
        verdict = projects.load(project.check_file(upload), _Verdict)
        return upload.model_dump() | {"check": verdict and verdict.model_dump()}

    return settings.model_dump(exclude={"confirmed"}) | {
        "id": project.id,
        "files": list(map(described, settings.files)),
        "codebook": str(project.codebook_file),
        "version": codebook_file.version_of(project.codebook_file),
        "jobs": [job.model_dump() for job in asking.workspace.jobs.of(project)],
    }


def _rename(asking: Asking) -> None:
    with asking.workspace.changing(asking.project) as settings:
        settings.title = asking.body(_Title).title
        asking.project.save(settings)


def _delete(asking: Asking) -> None:
    asking.workspace.delete(asking.project)


def _add_file(asking: Asking, staged: Project, upload: Upload) -> dict[str, str]:
    if (use := asking.query("use") or "data") not in get_args(Use):
        raise Refusal(422, f"A file's use is one of {', '.join(get_args(Use))}.")
    upload.use = TypeAdapter(Use).validate_python(use)
    added = asking.workspace.add_file(
        asking.project, staged, upload, asking.query("replaces"), asking.query("sheet")
    )
    return {"id": added.id}


def _remove_file(asking: Asking) -> None:
    asking.workspace.remove_file(asking.project, asking.path("file"))


ROUTES = [
    route("GET", "/projects", _list),
    upload_route("/projects", _create),
    route("POST", "/demos", _create_demo),
    route("GET", "/projects/{project}", _show),
    route("PATCH", "/projects/{project}", _rename),
    route("DELETE", "/projects/{project}", _delete),
    upload_route("/projects/{project}/files", _add_file),
    route("DELETE", "/projects/{project}/files/{file}", _remove_file),
]
