import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from tests.samples import survey
from tests.serving.processes import TOEBOARD
from toeboard_core.errors import DataError
from toeboard_validation.writing import write_csv


def test_redirected_output_keeps_letters_that_the_code_page_lacks(tmp_path):
    survey().rename(columns={"hurt": "受傷"}).to_csv(tmp_path / "budowa ł.csv", index=False)
    done = subprocess.run(
        [*TOEBOARD, "init", "budowa ł.csv", "--target", "受傷"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert "budowa ł.toml" in done.stdout
    assert "受傷" in done.stderr


def test_an_output_that_is_held_open_is_named_and_kept(tmp_path, monkeypatch):
    def held_open(*_):
        raise PermissionError(13, "Access is denied")

    (tmp_path / "out.csv").write_text("before", encoding="utf-8")
    monkeypatch.setattr(Path, "replace", held_open)  # As Windows does.
    with pytest.raises(DataError, match=r"out\.csv cannot be written\. Close it"):
        write_csv(tmp_path / "out.csv", pd.DataFrame({"a": [1]}))
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == ["before"]
