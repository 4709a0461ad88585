"""A project's model."""

from typing import Any

from toeboard.workbench import codebook_file, limits, models
from toeboard.workbench.processes import call
from toeboard.workbench.routes.requests import Asking, route

_MLFLOW, _FORMS = models.Sites(1), models.Sites(limits.MAX_FORMS)


def _name(asking: Asking) -> str:
    return codebook_file.read(asking.project.codebook_file).codebook.name


def _version(asking: Asking) -> tuple[str, int]:
    return _name(asking), int(asking.path("number"))


def _list(asking: Asking) -> dict[str, Any]:
    return {"name": _name(asking), "versions": call(models.listed, _name(asking))}


def _promote(asking: Asking) -> None:
    call(models.promote, *_version(asking))


def _roll_back(asking: Asking) -> None:
    call(models.roll_back, *_version(asking))


def _run(asking: Asking) -> dict[str, str]:
    server, place = call(models.run_address, *_version(asking))
    return {"url": (server or _MLFLOW.address(models.serve_mlflow)) + place}


def _form(asking: Asking) -> dict[str, str]:
    scratch = asking.workspace.projects.scratch
    return {"url": _FORMS.address(models.serve_form, *_version(asking), scratch)}


_VERSION = "/projects/{project}/versions/{number:int}"
ROUTES = [
    route("GET", "/projects/{project}/versions", _list),
    route("POST", f"{_VERSION}/promote", _promote),
    route("POST", f"{_VERSION}/rollback", _roll_back),
    route("POST", f"{_VERSION}/run", _run),
    route("POST", f"{_VERSION}/form", _form),
]
