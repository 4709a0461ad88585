"""Projects that earlier releases stored. Their data is simulated, and they are never rewritten."""

import shutil
from pathlib import Path

import pytest

from toeboard.workbench.drafts import Draft
from toeboard.workbench.projects import PROJECT_FORMAT, load


@pytest.mark.parametrize("number", range(1, PROJECT_FORMAT + 1))
def test_a_stored_project_opens_whole_and_runs(bench, number):
    (stored,) = (Path(__file__).with_name("formats") / str(number)).iterdir()
    shutil.copytree(stored, bench.home / "workbench" / "projects" / stored.name)
    project = f"/projects/{stored.name}"
    state = bench.ask("GET", project)
    assert [(one["name"], one["check"]["rows"]) for one in state["files"]] == [
        ("simulated-spring.csv", 60),
        ("simulated-autumn.csv", 60),
    ]
    columns = bench.columns(project)
    assert (columns["hurt"]["role"], columns["hours"]["wording"]) == ("target", "Hours a week")
    assert sum(one["count"] for one in columns["trust"]["answers"]) == 60
    (job,) = state["jobs"]
    assert "Simulated data" in bench.client.get(f"{project}/jobs/{job['id']}/page").text
    assert bench.edit(project, "strain", keys={"role": "target"})["version"] != state["version"]
    assert load(stored / "draft.json", Draft)
    assert "report.html" in bench.run(project, **job["asked"])["downloads"]
