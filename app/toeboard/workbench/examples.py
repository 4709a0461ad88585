"""The simulated demos, as the files of a project."""

import hashlib

import pandas as pd

from toeboard.demos import behaviours, monitor
from toeboard.workbench.projects import Project, Settings, Upload, Use, new_id
from toeboard_core.codebook import Codebook
from toeboard_validation.drafting import Kind
from toeboard_validation.writing import write_csv


def write_demo(staged: Project, kind: Kind) -> tuple[Settings, Codebook]:
    def written(name: str, frame: pd.DataFrame, use: Use = "data") -> Upload:
        upload = Upload(id=new_id(), name=name, use=use, size=0, sha256="")
        write_csv(staged.path(upload), frame, for_excel=True)
        content = staged.path(upload).read_bytes()
        upload.size, upload.sha256 = len(content), hashlib.sha256(content).hexdigest()
        return upload

    frame, codebook = (monitor if kind == "log" else behaviours).demo()
    files = [written(f"simulated-{kind}.csv", frame)]
    if kind == "log":
        files.append(written("simulated-hours.csv", monitor.hours(), "hours"))
    return Settings(title=f"Demo {kind}", kind=kind, simulated=True, files=files), codebook
