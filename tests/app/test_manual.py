"""Runs the commands and the Python that the manual shows, on simulated files of those names."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.analysis.monitored import Scenario
from tests.registry.commands import needs_fork, toeboard
from tests.samples import CODEBOOK_TEXT, survey
from tests.serving.hosting import TOKEN
from tests.serving.processes import TOEBOARD, running

pytestmark = needs_fork

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Added to each command, to keep the suite short.
SHORTENED = {
    "train": ["--trials", 1],
    "study behaviours": ["--splits", 0, "--folds", 2],
    "study personality": ["--folds", 2],
}
PROGRAMS = ("toeboard", "curl", "export")


def commands_on(page):
    text, commands = page.read_text(encoding="utf-8"), []
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            commands.append(["python", "-c", block])
        else:
            lines = block.replace("\\\n", "").splitlines()
            shown = (shlex.split(line, comments=True) for line in lines)
            commands += [words for words in shown if words and words[0] in PROGRAMS]
    return commands


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("files"), np.random.default_rng(0)
    for seed, name in enumerate(("survey", "spring", "autumn", "wave2")):
        wave = survey(120, seed)
        wave["I wear my PPE"] = np.where(wave.trust + rng.normal(size=120) > 2.5, "Yes", "No")
        wave["near miss"] = np.where(wave.hours + rng.normal(0, 6, 120) > 42, "Yes", "No")
        wave.to_csv(folder / f"{name}.csv", index=False)
        wave.to_excel(folder / f"{name}.xlsx", index=False)
    for name in ("survey.toml", "site.toml"):
        (folder / name).write_text(CODEBOOK_TEXT, encoding="utf-8")
    survey(120)[["trust", "trade", "hurt"]].rename(columns={"hurt": "Severity"}).to_csv(
        folder / "log.csv", index=False
    )
    for name, frame in zip(("incidents", "hours"), Scenario(months=12).files(rng), strict=True):
        frame.to_csv(folder / f"{name}.csv", index=False)
    counts = pd.DataFrame(rng.poisson(3, (30, 2)), columns=["UB1", "UB7"])
    counts.to_csv(folder / "counts.csv", index=False)
    (folder / "lookup.csv").write_text("behaviour,accident\nUB1,fall\nUB7,cut\n", encoding="utf-8")
    training = ("train", folder / "survey.csv", "--codebook", folder / "site.toml", "--trials", 1)
    assert toeboard(folder / ".toeboard", *training).status == 0
    return folder


@pytest.mark.parametrize("page", list(filter(commands_on, PAGES)), ids=lambda page: page.name)
def test_the_commands_on_a_page_work_in_their_order(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    home, address = Path.cwd() / ".toeboard", "127.0.0.1:3000"
    env = {"TOEBOARD_HOME": str(home), "BENTOML_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
    with ExitStack() as servers:
        for program, *words in commands_on(page):
            if program == "export":
                env |= {"TOEBOARD_TOKEN": TOKEN} if words[0].startswith("TOEBOARD_TOKEN") else {}
            elif program != "toeboard":
                run_beside_toeboard(program, words, address, env)
            elif words[0] in ("serve", "ui"):
                # The later options win, so a test listens on loopback whatever the page shows.
                command = (*TOEBOARD, *words, "--host", "127.0.0.1", "--port", 0)
                url = servers.enter_context(running(*command, env=env)).url
                address = url.removeprefix("http://")
            else:
                if words[0] == "init":
                    Path(words[words.index("-o") + 1]).unlink(missing_ok=True)
                extra = SHORTENED.get(words[0]) or SHORTENED.get(" ".join(words[:2]), [])
                done = toeboard(home, *words, *extra, env=env)
                assert done.status == 0, (words, done.stderr)


def run_beside_toeboard(program, words, address, env):
    start = [sys.executable] if program == "python" else [program, "--fail-with-body"]
    words = [w.replace("127.0.0.1:3000", address).replace("$TOEBOARD_TOKEN", TOKEN) for w in words]
    done = subprocess.run([*start, *words], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stdout, done.stderr)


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
