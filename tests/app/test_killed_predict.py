"""A real `toeboard predict`, killed while it writes."""

import signal
import sys
from functools import partial

import pytest

from tests.registry.builders import enter
from tests.registry.commands import needs_fork, plant, toeboard
from tests.samples import CODEBOOK, survey
from toeboard_core import atomic
from toeboard_registry.store import Store
from toeboard_validation import writing

pytestmark = needs_fork

# Steps at which the output is begun, and not yet in its place.
LAST_STEPS = {"out.csv": "pyarrow.csv.write_csv", "out.xlsx": "xlsxwriter:Workbook.close"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("home"))
    enter(store, survey(100), codebook=CODEBOOK)
    survey(500).to_csv(store.home / "rows.csv", index=False)
    return store.home


def strike(step, ending, named):
    """Before the command's work: sends the signal as `step` is entered."""
    if named:
        atomic._open_unnamed, writing._CELLS_IN_MEMORY = lambda parent: None, 0
    plant(partial(signal.raise_signal, ending), step, 1)


@pytest.mark.parametrize("named", [False, True], ids=["unnamed", "named"])
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGTERM"])
@pytest.mark.parametrize("name", LAST_STEPS)
def test_the_old_file_stays_and_no_prediction_is_left_behind(home, tmp_path, name, ending, named):
    output, number = tmp_path / name, getattr(signal, ending)
    output.write_bytes(b"old")
    predict = partial(toeboard, home, "predict", home / "rows.csv", env={"TMPDIR": str(tmp_path)})
    fault = partial(strike, LAST_STEPS[name], number, named)
    killed = predict("-o", output, fault=fault, at="toeboard.workflows.prediction.predict")
    assert (killed.status, killed.stderr, output.read_bytes()) == (-number, "", b"old")
    if ending == "SIGTERM" or (sys.platform == "linux" and not named):
        assert list(tmp_path.iterdir()) == [output]
    else:
        assert list(tmp_path.iterdir()) != [output]

    assert predict("-o", tmp_path / "other.csv").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.csv", name]
