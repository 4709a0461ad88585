"""The workbench over HTTP."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.serving.processes import client_for, connect, wait_until
from tests.workbench.hosting import as_csv, export
from toeboard.workbench import limits


@pytest.fixture(scope="module")
def project(bench):
    made = bench.project(as_csv(export()), "-it's $HOME.csv")
    bench.edit(made, "hurt", keys={"role": "target"})
    return made


def test_data_needs_the_token_or_both_things_that_it_is_traded_for(bench):
    with client_for(bench.origin) as client:
        assert client.get("/readyz").status_code == 200
        for path in ("/", "/?token=wrong", "/api/projects"):
            assert client.get(path).status_code == 401
        welcome = client.get(f"/?token={bench.token}")
        assert "httponly" in welcome.headers["set-cookie"].lower()
        assert bench.token not in str(welcome.headers)
        key = {"x-key": welcome.headers["location"].partition("=")[2]}
        assert client.get("/api/projects").status_code == 401
        assert client.get("/api/projects", headers=key).status_code == 200
        client.cookies.clear()
        assert client.get("/api/projects", headers=key).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [{"host": "other.test"}, {"origin": "http://127.0.0.1:1"}, {"sec-fetch-site": "same-site"}],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(bench, headers):
    assert bench.client.post("/demos", json={"kind": "log"}, headers=headers).status_code == 403


def test_a_file_that_is_refused_leaves_nothing(bench):
    assert "really a PDF" in bench.upload(b"%PDF-1.7 leftover", "a.csv").json()["error"]
    assert not bench.holding("leftover")
    head = f"POST /api/projects?token={bench.token} HTTP/1.1\r\nHost: localhost\r\n"
    with connect(bench.port, f"{head}Content-Length: 200000001\r\n\r\n".encode()) as connection:
        assert b" 413 " in connection.recv(1000)
    unannounced = (b"0" * 10**6 for _ in range(limits.MAX_FILE_BYTES // 10**6 + 1))
    assert bench.upload(unannounced).status_code == 413
    assert not list((bench.home / "workbench" / "scratch").iterdir())
    assert bench.client.get("/projects/%2E%2E").status_code == 404


def test_private_answers_are_sent_only_when_asked_for(bench, project):
    assert "example.com" not in bench.client.get(f"{project}/columns").text
    asked = {"column": "Email", "reveal": True}
    assert "example.com" in bench.ask("POST", f"{project}/preview", asked)["answers"][0]["label"]
    counts = {one["label"]: one["count"] for one in bench.columns(project)["trust"]["answers"]}
    assert counts == export().trust.value_counts().to_dict()


def test_an_edit_by_hand_shows_and_a_stale_tab_cannot_undo_it(bench, project):
    before = bench.ask("GET", project)
    file = Path(before["codebook"])
    text = file.read_text(encoding="utf-8")
    text = text.replace("[columns.hours]", '[columns.hours]\nwording = "Hours a week"')
    file.write_text(text, encoding="utf-8")
    stale = {"version": before["version"], "changes": [{"columns": ["hours"], "answer": 0}]}
    assert bench.client.patch(f"{project}/columns", json=stale).status_code == 409
    assert file.read_text(encoding="utf-8") == text
    assert bench.columns(project)["hours"]["wording"] == "Hours a week"


@pytest.mark.skipif(sys.platform == "win32", reason="it is pasted into a POSIX shell")
def test_a_results_command_repeats_it_after_the_columns_have_changed(bench, project, tmp_path):
    job = bench.run(project, "report", by="trade")
    bench.edit(project, "hours", keys={"role": "ignore"})
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    pasted = subprocess.run(
        f"{job['command']} --json",
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
    )
    assert pasted.returncode == 0, pasted.stderr
    kept = bench.ask("GET", f"{project}/jobs/{job['id']}/files/result.json")
    assert kept["effects"]
    assert kept | {"report": ""} == json.loads(pasted.stdout) | {"report": ""}
    page = bench.client.get(f"{project}/jobs/{job['id']}/page")
    assert "sandbox" in page.headers["content-security-policy"]
    assert bench.client.get(f"{project}/jobs/{job['id']}/files/job.json").status_code == 404


def test_cancel_ends_the_workers_and_jobs_wait_their_turn(bench, project):
    before = set(bench.server.process.children(recursive=True))
    first, again = (bench.start_job(project, "train", trials=1000) for _ in range(2))
    assert first == again

    def started():
        return set(bench.server.process.children(recursive=True)) - before

    wait_until(lambda: len(started()) > 2)
    family = started()
    second, third = (bench.start_job(project, "report", by=by) for by in (None, "trade"))
    assert bench.job(project, third)["state"] == "queued"
    for job in (third, second, first):
        bench.ask("POST", f"{project}/jobs/{job}/cancel")
        assert bench.job(project, job)["state"] == "cancelled"
    wait_until(lambda: not any(map(is_working, family)), 10)


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_deleting_a_project_leaves_none_of_its_answers_and_spares_its_namesake(bench, project):
    frame = export(1)
    frame.loc[3, "trust"] = "Unrepeatable"
    other = bench.project(as_csv(frame), "-it's $HOME.csv")
    assert bench.ask("GET", other)["name"] == f"{bench.ask('GET', project)['name']}-2"
    assert "1 set aside" in bench.run(other, "report")["summary"]["cautions"][0]
    assert "set-aside.csv" in [file.name for file in bench.holding("Unrepeatable")]
    bench.ask("DELETE", other)
    assert not bench.holding("Unrepeatable")
    assert bench.columns(project)


def test_a_log_counts_once_what_the_next_export_repeats(bench):
    days = pd.date_range("2024-01-01", periods=200).strftime("%Y-%m-%d")
    log = pd.DataFrame({"Report ID": range(1000, 1200), "Incident date": days})
    log["Incident type"] = ["Fall", "Cut", "Burn", "Slip"] * 50
    made = bench.project(as_csv(log[:170]), "log.csv")
    assert bench.ask("GET", made)["kind"] == "log"
    assert bench.upload(as_csv(log), "log.csv", f"{made}/files").status_code == 200
    assert bench.upload(as_csv(log), "again.csv", f"{made}/files").status_code == 409
    assert "none of" in bench.upload(as_csv(export()), path=f"{made}/files").json()["error"]
    job = bench.run(made, "monitor", files=[one["id"] for one in bench.ask("GET", made)["files"]])
    result = bench.ask("GET", f"{made}/jobs/{job['id']}/files/result.json")
    assert sum(kind["count"] for kind in result["kinds"]) == 200
    job = bench.run(made, "rules", files=list(job["files"]))
    assert "170 already in another file" in job["summary"]["cautions"][0]


def test_another_sheet_can_be_chosen(bench):
    with pd.ExcelWriter(content := io.BytesIO()) as workbook:
        export().to_excel(workbook, sheet_name="Workers", index=False)
        export()[["trust"]].add_prefix("our ").to_excel(workbook, sheet_name="Us", index=False)
    made = bench.project(content.getvalue(), "both.xlsx")
    state = bench.ask("GET", made)
    assert state["files"][0]["check"]["sheets"] == ["Workers", "Us"]
    reading = {"version": state["version"], "kind": "survey", "sheet": "Us", "encoding": None}
    bench.ask("PUT", f"{made}/reading", reading)
    assert list(bench.columns(made)) == ["our trust"]
