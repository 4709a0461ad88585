"""The column screen, and everything else that changes the codebook."""

from typing import Any

from pydantic import BaseModel, Field
from starlette.responses import Response

from toeboard.workbench import checks, codebook_file, drafts, edits, projects
from toeboard.workbench.codebook_file import Revision
from toeboard.workbench.columns import ColumnTable
from toeboard.workbench.processes import call
from toeboard.workbench.projects import Project, Settings, Source, Upload
from toeboard.workbench.routes.downloads import download
from toeboard.workbench.routes.requests import Asking, route
from toeboard_core.codebook import Codebook, Scale
from toeboard_core.errors import CodebookError
from toeboard_validation.drafting import Kind


class _Edit(BaseModel):
    version: str
    changes: list[edits.Change] = Field(default_factory=list)
    scales: list[tuple[str, Scale | None]] = Field(default_factory=list)
    confirm: list[str] = Field(default_factory=list)


class _Preview(BaseModel):
    column: str
    changes: list[edits.Change] = Field(default_factory=list)
    reveal: bool = False


class _Reading(BaseModel):
    version: str
    kind: Kind
    sheet: str | None
    encoding: str | None
    afresh: bool = False
    """Discards the user's edits, as when the codebook can no longer be read."""


def _shown_file(asking: Asking, settings: Settings) -> Upload:
    wanted = asking.query("file")
    return next((each for each in settings.data if each.id == wanted), settings.data[-1])


def _table(asking: Asking, codebook: Codebook) -> ColumnTable:
    project, settings = asking.project, asking.project.settings()
    return ColumnTable(
        codebook,
        projects.load(project.check_file(_shown_file(asking, settings)), checks.Check),
        projects.load(project.draft_file, drafts.Draft),
        frozenset(settings.confirmed),
    )


def _show(asking: Asking) -> dict[str, Any]:
    revision = codebook_file.read(asking.project.codebook_file)
    table = _table(asking, revision.codebook)
    return {
        "version": revision.version,
        "file": _shown_file(asking, asking.project.settings()).id,
        "check": table.check and table.check.model_dump(exclude={"profiles"}),
        "unread_sheets": table.unread_sheets(),
        "columns": [table.row(name, table.column(name)) for name in table.names],
        "scales": [
            scale.model_dump() | {"name": name, "doubt": table.doubt(name)}
            for name, scale in revision.codebook.scales.items()
        ],
    }


def _check(asking: Asking) -> None:
    project, settings = asking.project, asking.project.settings()
    upload, revision = _shown_file(asking, settings), codebook_file.read(project.codebook_file)
    source = project.source(upload, settings)
    check = call(checks.check, source, revision.codebook)
    check.version = revision.version
    with asking.workspace.changing(project) as latest:
        if upload in latest.files and project.source(upload, latest) == source:
            projects.save(project.check_file(upload), check)


def _preview(asking: Asking) -> dict[str, Any]:
    """A column as it would be after these changes, which are not saved."""
    asked = asking.body(_Preview)
    table = _table(asking, codebook_file.read(asking.project.codebook_file).codebook)
    if asked.column not in table.names:
        raise CodebookError(f'There is no column "{asked.column}".')
    column, answers = table.column(asked.column), table.answers(asked.column)
    for change in asked.changes:
        column = edits.changed(asked.column, column, change, answers)
    return table.row(asked.column, column, asked.reveal)


def _edit(asking: Asking) -> dict[str, Any]:
    asked, project = asking.body(_Edit), asking.project
    with asking.workspace.changing(project) as settings:
        codebook_file.require_version(project.codebook_file, asked.version)
        before = codebook_file.read(project.codebook_file)
        table = _table(asking, before.codebook)
        answers = {name: table.answers(name) for name in table.names}
        after = edits.edited(before.codebook, asked.changes, asked.scales, answers)
        draft, chosen = None, after
        if table.draft and _targets(after) != _targets(before.codebook):
            source = project.source(settings.data[0], settings)
            draft, after = call(drafts.redraft, source, settings.kind, table.draft, after)
        _save(project, before, after, draft)
        if asked.confirm:
            settings.confirmed = sorted({*settings.confirmed, *asked.confirm})
            project.save(settings)
    return _show(asking) | {"redrafted": _new_roles(chosen, after, draft)}


def _read_differently(asking: Asking) -> None:
    asked, project = asking.body(_Reading), asking.project
    with asking.workspace.changing(project) as settings:
        codebook_file.require_version(project.codebook_file, asked.version)
        # With no sheet named, the codebook's columns choose it.
        is_another_sheet = asked.sheet not in (None, settings.sheet)
        settings.kind, settings.sheet, settings.encoding = asked.kind, asked.sheet, asked.encoding
        source = project.source(settings.data[0], settings)
        if asked.afresh or (is_another_sheet and not _has_the_columns(project, source)):
            first = call(drafts.first_draft, source, asked.kind if asked.afresh else None)
            asking.workspace.replace_codebook(project, first.text, asked.version)
            projects.save(project.draft_file, first.draft)
            settings.kind, settings.confirmed = first.kind, []
        elif base := projects.load(project.draft_file, drafts.Draft):
            before = codebook_file.read(project.codebook_file)
            draft, after = call(drafts.redraft, source, asked.kind, base, before.codebook)
            _save(project, before, after, draft)
        for upload in settings.data:
            project.check_file(upload).unlink(missing_ok=True)
        project.save(settings)


def _has_the_columns(project: Project, source: Source) -> bool:
    return call(checks.has_columns, source, codebook_file.read(project.codebook_file).codebook)


def _save(project: Project, before: Revision, after: Codebook, draft: drafts.Draft | None) -> None:
    text = codebook_file.rewritten(before, after) if after != before.codebook else None
    # Drafting takes seconds, in which the file may have been edited by other means.
    codebook_file.require_version(project.codebook_file, before.version)
    if text is not None:
        codebook_file.write(project.codebook_file, text)
    if draft:
        projects.save(project.draft_file, draft)


def _targets(codebook: Codebook) -> set[str]:
    return {name for name, column in codebook.columns.items() if column.role == "target"}


def _new_roles(chosen: Codebook, saved: Codebook, draft: drafts.Draft | None) -> list[list[str]]:
    """What the new draft changed besides the user's own choice, with its reasons."""
    return [
        [name, column.role, draft.reasons[name].text]
        for name, column in saved.columns.items()
        if draft and name in chosen.columns and chosen.columns[name].role != column.role
    ]


def _download(asking: Asking) -> Response:
    return download(asking.project.codebook_file, f"{asking.project.settings().name}.toml")


def _replace(asking: Asking) -> None:
    try:
        text = asking.content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CodebookError("That is not a codebook, which is a UTF-8 text file.") from None
    asking.workspace.replace_codebook(asking.project, text, asking.query("version") or "")


ROUTES = [
    route("GET", "/projects/{project}/columns", _show),
    route("PATCH", "/projects/{project}/columns", _edit),
    route("POST", "/projects/{project}/preview", _preview),
    route("POST", "/projects/{project}/check", _check),
    route("PUT", "/projects/{project}/reading", _read_differently),
    route("GET", "/projects/{project}/codebook", _download),
    route("PUT", "/projects/{project}/codebook", _replace),
]
