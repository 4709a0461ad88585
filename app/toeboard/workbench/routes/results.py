"""Starting jobs, and what they leave."""

from typing import Any

from pydantic import RootModel
from starlette.responses import Response

from toeboard.workbench import analyses, codebook_file, projects
from toeboard.workbench.analyses import Analysis, Asked
from toeboard.workbench.jobs import Job
from toeboard.workbench.routes.downloads import download, report_page
from toeboard.workbench.routes.requests import Asking, route
from toeboard_serving.messages import Refusal


def _start(asking: Asking) -> dict[str, str]:
    asked = asking.body(RootModel[Asked]).root
    project, jobs = asking.project, asking.workspace.jobs
    options: dict[str, Any] = asked.model_dump(
        mode="json", exclude={"analysis", "files"}, exclude_none=True
    )
    with asking.workspace.changing(project) as settings:
        uploads = [settings.file(identifier) for identifier in asked.files]
        paths, revision = (
            list(map(project.path, uploads)),
            codebook_file.read(project.codebook_file),
        )
        if asked.analysis == "train" and not revision.codebook.targets:
            raise Refusal(422, "A model needs something to predict. Choose a target under Columns.")
        request = asked.model_dump(mode="json", exclude_none=True)
        for job in jobs.unfinished(project):
            if (job.asked, job.codebook) == (request, revision.version):
                return {"id": job.id}
        jobs.require_room()
        if "hours" in options:
            uploads.append(settings.file(options["hours"]))
            options["hours"] = project.path(uploads[-1])
        folder, number = project.results / projects.new_id(), options.pop("version", None)
        if asked.analysis == "predict":
            options = {"model": f"{revision.codebook.name}/{number}", "output": "predictions.xlsx"}
            if asked.readable:
                options |= {"output": "predictions.csv", "readable": True}
        else:
            # A copy, so that later edits change neither this job nor what its command does.
            options = {"codebook": folder / "codebook.toml"} | options
            codebook_file.write(options["codebook"], revision.text)
        if uploads[0].use == "data":
            options |= settings.model_dump(include={"sheet", "encoding"}, exclude_none=True)
        analysis = Analysis(asked.analysis, paths, options)
        job = Job(
            id=folder.name,
            analysis=asked.analysis,
            files={each.id: each.name for each in uploads},
            codebook=revision.version,
            command=analysis.command,
            asked=request,
        )
        jobs.submit(job, folder, analysis)
    return {"id": job.id}


def _cancel(asking: Asking) -> None:
    folder = projects.child(asking.project.results, asking.path("job"), "result")
    asking.workspace.jobs.cancel(folder, "cancelled")


def _delete(asking: Asking) -> None:
    asking.workspace.delete_result(asking.project, asking.path("job"))


def _page(asking: Asking) -> Response:
    job = asking.workspace.jobs.open(asking.project, asking.path("job"))
    return report_page(asking.project.results / job.id / analyses.PAGE)


def _download(asking: Asking) -> Response:
    project = asking.project
    job = asking.workspace.jobs.open(project, asking.path("job"))
    for name in job.downloads:
        if name == asking.path("name"):
            saved_as = f"{project.settings().name}-{job.created.astimezone():%Y-%m-%d}-{name}"
            return download(project.results / job.id / name, saved_as)
    raise Refusal(404, "This result has no such file.")


ROUTES = [
    route("POST", "/projects/{project}/jobs", _start),
    route("POST", "/projects/{project}/jobs/{job}/cancel", _cancel),
    route("DELETE", "/projects/{project}/jobs/{job}", _delete),
    route("GET", "/projects/{project}/jobs/{job}/page", _page),
    route("GET", "/projects/{project}/jobs/{job}/files/{name}", _download),
]
