"""A real workbench, and the requests that its page makes."""

import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.samples import survey
from tests.serving.processes import TOEBOARD, client_for, running, wait_until

MARKUP = "<img src=x onerror=alert(1)>"
AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]


def export(seed=0, rows=150):
    """A simulated survey as a form would write it, with an address on every row."""
    frame = survey(rows, seed)
    frame["trust"] = np.array(AGREEMENT)[frame.trust - 1]
    frame["Email"] = [f"worker{number}@example.com" for number in range(rows)]
    return frame.rename(columns={"strain": MARKUP})


def as_csv(frame):
    return frame.to_csv(index=False).encode()


class Workbench:
    def __init__(self, home: Path):
        self.home, self.port, self._stack = home, 0, ExitStack()

    def start(self):
        command = (*TOEBOARD, "workbench", "--no-browser", "--port", self.port)
        # With two, a training has worker processes for Cancel to end.
        env = {"TOEBOARD_HOME": str(self.home), "LOKY_MAX_CPU_COUNT": "2"}
        self.server = self._stack.enter_context(running(*command, ready=r"http\S+(?=\s)", env=env))
        self.origin, _, self.token = self.server.url.partition("/?token=")
        self.port = int(self.origin.rpartition(":")[2])
        headers = {"authorization": f"Bearer {self.token}"}
        self.client = self._stack.enter_context(client_for(f"{self.origin}/api", headers=headers))

    def stop(self):
        self._stack.close()

    def ask(self, method, path, json=None, **options):
        reply = self.client.request(method, path, json=json, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def upload(self, content, name="survey.csv", path="/projects", **query):
        return self.client.post(path, params={"name": name, **query}, content=content)

    def project(self, content, name="survey.csv"):
        """The path of a new one."""
        return f"/projects/{self.upload(content, name).raise_for_status().json()['id']}"

    def columns(self, project):
        return {one["name"]: one for one in self.ask("GET", f"{project}/columns")["columns"]}

    def edit(self, project, *columns, **change):
        asked = {"version": self.ask("GET", project)["version"]}
        asked["changes"] = [{"columns": columns, **change}]
        return self.ask("PATCH", f"{project}/columns", asked)

    def start_job(self, project, analysis, **options):
        files = [one["id"] for one in self.ask("GET", project)["files"] if one["use"] == "data"]
        asked = {"analysis": analysis, "files": files[-1:], **options}
        return self.ask("POST", f"{project}/jobs", asked)["id"]

    def job(self, project, identifier):
        return next(one for one in self.ask("GET", project)["jobs"] if one["id"] == identifier)

    def run(self, project, analysis, **options):
        identifier = self.start_job(project, analysis, **options)
        wait_until(lambda: self.job(project, identifier)["finished"])
        job = self.job(project, identifier)
        assert job["state"] == "done", (job["error"], self.server.log)
        return job

    def holding(self, text):
        """The files under the home folder that have this text in them."""
        files = (Path(at, name) for at, _, names in os.walk(self.home) for name in names)
        return [file for file in files if text.encode() in file.read_bytes()]
