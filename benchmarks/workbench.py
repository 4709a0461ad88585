"""Times the workbench over HTTP: `python -m benchmarks.workbench [--repeats N] [--no-wide]`.

Each clock starts at the drop, in a workbench that is already running. The report's includes
choosing the target. The peer is the command that gives the same page from the same raw file.
TOEBOARD_REAL_DATA names the folder of public data sets.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

TOEBOARD = (sys.executable, "-m", "toeboard")
WIDE = "surveys/gss-2014.dta"
# A log has no target, and gets the monitor.
TARGETS = {
    "exports/google-forms-workers.csv": (
        "How many injuries have you had over the past 6 months related to your job?"
    ),
    "exports/surveymonkey-risk.csv": "Do you ever drive above the speed limit?",
    "logs/nyc-incidents.csv": None,
    "logs/site-observations.csv": None,
    WIDE: "hurtatwk",
}


@contextmanager
def workbench() -> Iterator[httpx.Client]:
    started = time.perf_counter()
    command = [*TOEBOARD, "workbench", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            origin, _, token = server.stderr.readline().split()[1].partition("/?token=")
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(base_url=origin, headers=headers, timeout=900, trust_env=False) as to:
                to.get("/readyz").raise_for_status()
                print(f"Ready {time.perf_counter() - started:.1f} s after launch.\n")
                yield to
        finally:
            server.terminate()


def in_the_workbench(client: httpx.Client, file: Path, target: str | None) -> tuple[float, float]:
    """Seconds to the column screen, and to the page."""

    def ask(method: str, path: str, **options: Any) -> Any:
        return client.request(method, f"/api/projects{path}", **options).raise_for_status().json()

    started = time.perf_counter()
    project = "/" + ask("POST", "", params={"name": file.name}, content=file.read_bytes())["id"]
    table = ask("GET", f"{project}/columns")
    to_columns = time.perf_counter() - started
    if target:
        change = {"columns": [target], "keys": {"role": "target"}}
        ask("PATCH", f"{project}/columns", json={"version": table["version"], "changes": [change]})
    asked = {"analysis": "report" if target else "monitor", "files": [table["file"]]}
    ask("POST", f"{project}/jobs", json=asked)
    if target:
        ask("POST", f"{project}/check")  # The page has the gate run after every edit.
    while not (job := ask("GET", project)["jobs"][0])["finished"]:
        time.sleep(0.2)
    assert job["state"] == "done", job["error"]
    client.get(f"/api/projects{project}/jobs/{job['id']}/page").raise_for_status()
    return to_columns, time.perf_counter() - started


def on_the_command_line(file: Path, target: str | None) -> float:
    words = ["report", file, "--target", target] if target else ["monitor", file]
    started = time.perf_counter()
    subprocess.run([*TOEBOARD, *words], check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="The wide file is timed once.")
    parser.add_argument("--no-wide", action="store_true")
    options = parser.parse_args()
    if not (data := os.environ.get("TOEBOARD_REAL_DATA")):
        print("Set TOEBOARD_REAL_DATA to the folder of public data sets.")
        return
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOEBOARD_HOME"] = home
        with workbench() as client:
            print("| File | To columns (s) | To the page (s) | Command (s) | Page / command |")
            print("|---|---|---|---|---|")
            for name, target in TARGETS.items():
                file = Path(data, name)
                runs = [
                    (*in_the_workbench(client, file, target), on_the_command_line(file, target))
                    for _ in range(not options.no_wide if name == WIDE else options.repeats)
                ]
                if runs:
                    columns, page, peer = map(statistics.median, zip(*runs, strict=True))
                    cells = f"{columns:.1f} | {page:.1f} | {peer:.1f} | {page / peer:.2f}"
                    print(f"| {file.name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
