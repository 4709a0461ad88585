import subprocess
import sys

import pandas as pd

from tests.registry.builders import enter, model_for
from tests.samples import CODEBOOK, CODEBOOK_TEXT, survey
from toeboard.workflows.models import load
from toeboard_core.codebook import parse_codebook
from toeboard_registry import versions
from toeboard_registry.pyfunc import save_pyfunc

MLFLOW_USER = """
import sys, mlflow, pandas
mlflow.set_tracking_uri(sys.argv[1])
model = mlflow.pyfunc.load_model("models:/site-survey@champion")
assert "toeboard_registry" not in sys.modules and "code" in sys.modules["toeboard_core"].__file__
assert model.predict(model.input_example).problem.tolist() == [""]
model.predict(pandas.read_csv(sys.argv[2])).to_csv(sys.argv[3], index=False)
"""
PANDAS_USER = """
import sys, mlflow, pandas, pytest
model, frame = mlflow.pyfunc.load_model(sys.argv[1]), pandas.read_csv(sys.argv[2])
first, second = model.predict(frame).problem
assert "keep_default_na" in first and not second
assert not model.predict(pandas.read_csv(sys.argv[2], keep_default_na=False)).problem.any()
with pytest.raises(Exception, match='"trade" is missing') as refusal:
    model.predict(frame.drop(columns="trade"))
assert "41.5" not in str(refusal.value)
"""


def test_mlflow_users_get_the_same_predictions_from_a_plain_csv(store, tmp_path):
    worded = CODEBOOK.with_columns({"hours": {"wording": "Hours a week?"}})
    enter(store, survey(), codebook=worded)
    frame = survey(8, seed=5).astype({"trust": object}).assign(comment="text", number=range(8))
    frame.loc[0, "trust"], frame.loc[1, "trust"] = None, "Strongly agree"
    frame.loc[2, "trade"], frame.loc[3, "hours"], frame.loc[4, "trade"] = None, None, "pilot"
    source, result = tmp_path / "in.csv", tmp_path / "out.csv"
    frame.rename(columns={"hours": "Hours a week?"}).to_csv(source, index=False)
    command = [sys.executable, "-c", MLFLOW_USER, store.uri, source, result]
    subprocess.run(command, check=True, cwd=tmp_path)
    theirs, ours = pd.read_csv(result), load("site-survey").predict(pd.read_csv(source))
    numbers = ["hurt:no", "hurt:yes", "strain"]
    pd.testing.assert_frame_equal(theirs[numbers], ours[numbers])
    assert theirs.problem.notna().tolist() == [row == 4 for row in range(8)]


def test_what_pandas_makes_of_a_file_is_matched_or_explained(tmp_path):
    text = CODEBOOK_TEXT.replace("columns.hours", 'columns."trust (2)"').replace("roofer", "None")
    save_pyfunc(model_for(parse_codebook(text)), tmp_path / "model", "run")
    source = tmp_path / "in.csv"
    source.write_text("trust,trade,trust\n2,None,41.5\n3,mason,38\n", encoding="utf-8")
    script = PANDAS_USER, tmp_path / "model", source
    subprocess.run([sys.executable, "-c", *script], check=True, cwd=tmp_path)


def test_the_mlflow_model_holds_no_pickle_row_or_local_path(store):
    enter(store, survey().assign(hours=lambda frame: frame.hours + 0.0123), codebook=CODEBOOK)
    folder = store.run_folder(versions.resolve(store, "site-survey").run_id)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not {path.suffix for path in files} & {".pkl", ".pyc"}
    for path in files:
        content = path.read_bytes()
        assert f"{survey().hours[0] + 0.0123:.4f}".encode() not in content
        assert str(store.home).encode() not in content
    requirements = (folder / "model/requirements.txt").read_text(encoding="utf-8").split()
    assert all("==" in line and "toeboard" not in line for line in requirements)
