"""Runs the `toeboard` commands that the manual shows, on simulated files of those names."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.registry.commands import needs_fork, toeboard
from tests.samples import CODEBOOK_TEXT, survey

pytestmark = needs_fork

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Added to each command, to keep the suite short. Servers never return, and have tests of their own.
SHORTENED = {
    "train": ["--trials", 1],
    "study behaviours": ["--splits", 0, "--folds", 2],
    "study personality": ["--folds", 2],
    "serve": ["--help"],
    "ui": ["--help"],
}


def commands_on(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = [
        shlex.split(line, comments=True)
        for block in blocks
        for line in block.replace("\\\n", "").splitlines()
    ]
    return [words[1:] for words in lines if words[:1] == ["toeboard"]]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    for seed, name in enumerate(("survey", "spring", "autumn", "wave2")):
        wave = survey(120, seed)
        wave["I wear my PPE"] = np.where(wave.trust + rng.normal(size=120) > 2.5, "Yes", "No")
        wave.to_csv(folder / f"{name}.csv", index=False)
        wave.to_excel(folder / f"{name}.xlsx", index=False)
    for name in ("survey.toml", "site.toml"):
        (folder / name).write_text(CODEBOOK_TEXT, encoding="utf-8")
    survey(120)[["trust", "trade", "hurt"]].rename(columns={"hurt": "Severity"}).to_csv(
        folder / "log.csv", index=False
    )
    counts = pd.DataFrame(rng.poisson(3, (30, 2)), columns=["UB1", "UB7"])
    counts.to_csv(folder / "counts.csv", index=False)
    (folder / "lookup.csv").write_text("behaviour,accident\nUB1,fall\nUB7,cut\n", encoding="utf-8")
    training = ("train", folder / "survey.csv", "--codebook", folder / "site.toml", "--trials", 1)
    assert toeboard(folder / "home", *training).status == 0
    return folder


@pytest.mark.parametrize("page", list(filter(commands_on, PAGES)), ids=lambda page: page.name)
def test_the_commands_on_a_page_work_in_their_order(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    for words in commands_on(page):
        if words[0] == "init":
            Path(words[words.index("-o") + 1]).unlink(missing_ok=True)
        extra = SHORTENED.get(words[0]) or SHORTENED.get(" ".join(words[:2]), [])
        done = toeboard(Path.cwd() / "home", *words, *extra, env={"BENTOML_HOME": str(tmp_path)})
        assert done.status == 0, (words, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ], link
