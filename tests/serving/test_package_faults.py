"""`toeboard package` struck by a full disk, Ctrl-C or a kill."""

import stat
import tarfile

import pytest
from bentoml._internal.bento import BentoStore

from tests.registry.builders import enter, wide_survey
from tests.registry.commands import ctrl_c, full_disk, kill_9, needs_fork, toeboard

pytestmark = needs_fork

EARLIER = b"an earlier export"


@pytest.fixture
def output(tmp_path):
    path = tmp_path / "out" / "service [1].bento"
    path.parent.mkdir()
    path.write_bytes(EARLIER)
    return path


@pytest.fixture
def package(store, tmp_path):
    enter(store, wide_survey())
    (tmp_path / "temp").mkdir()
    env = {"BENTOML_HOME": str(tmp_path / "bentoml"), "TMPDIR": str(tmp_path / "temp")}
    return lambda path, **fault: toeboard(store.home, "package", "-o", path, env=env, **fault)


def leftovers(tmp_path, output):
    folders = (output.parent, tmp_path / "temp", tmp_path / "bentoml" / "tmp")
    found = {path for folder in folders for path in folder.rglob("*") if path.is_file()}
    return {path for path in found - {output} if path.suffix != ".lock"}


def is_complete(path):
    with tarfile.open(path) as archive:
        return "./src/model-1/graph.onnx" in archive.getnames()


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ("toeboard_serving.bento._stage", "Cannot build the Bento in"),
        ("bentoml._internal.bento.Bento.save", "Cannot build the Bento in"),
        ("toeboard_serving.bento._move_to_store", "Cannot build the Bento in"),
        ("tarfile.open", "Any earlier file of that name is unchanged"),
    ],
)
def test_a_full_disk_is_named_and_spoils_nothing(package, output, tmp_path, at, message):
    assert package(output).status == 0
    earlier = output.read_bytes()
    struck = package(output, fault=full_disk, at=at)
    (error,) = struck.stderr.splitlines()
    assert struck.status == 1
    assert message in error
    assert "File too large. " in error
    assert output.read_bytes() == earlier
    assert not leftovers(tmp_path, output)
    assert BentoStore(tmp_path / "bentoml" / "bentos").get("toeboard:latest")


@pytest.mark.parametrize(
    ("fault", "at", "call"),
    [
        (kill_9, "toeboard_serving.bento._move_to_store", 1),
        # The first is for the store's `latest`.
        (kill_9, "os.fsync", 2),
        (ctrl_c, "os.fsync", 2),
    ],
)
def test_the_earlier_file_survives_and_the_next_run_clears_up(
    package, output, tmp_path, fault, at, call
):
    assert package(output, fault=fault, at=at, call=call).status != 0
    assert output.read_bytes() == EARLIER
    assert bool(leftovers(tmp_path, output)) == (fault is kill_9)

    tag = package(output).stdout.strip()
    assert is_complete(output)
    assert not leftovers(tmp_path, output)
    bentos = BentoStore(tmp_path / "bentoml" / "bentos")
    assert bentos.get("toeboard:latest").tag in [bento.tag for bento in bentos.list()]
    assert str(bentos.get("toeboard:latest").tag) == tag


def test_a_link_and_the_files_permissions_are_kept(package, output):
    output.chmod(0o600)
    link = output.with_name("current.bento")
    link.symlink_to(output)
    assert package(link).status == 0
    assert link.is_symlink()
    assert is_complete(output)
    assert stat.S_IMODE(output.stat().st_mode) == 0o600
