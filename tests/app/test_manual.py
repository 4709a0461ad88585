"""Runs the manual's examples on simulated files, and checks its links and what it covers."""

import os
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import get_args

import click
import numpy as np
import pandas as pd
import pytest

from tests.analysis.monitored import Scenario
from tests.registry.commands import needs_fork, toeboard
from tests.samples import CODEBOOK_TEXT, survey
from tests.serving.hosting import TOKEN
from tests.serving.processes import TOEBOARD, running
from toeboard import __all__ as EXPORTED
from toeboard import commands
from toeboard_core.codebook import Codebook, Column, Scale

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
# Added to each command, to keep the suite short.
SHORTENED = {
    "train": ["--trials", 1],
    "study behaviours": ["--splits", 0, "--folds", 2],
    "study personality": ["--folds", 2],
}
PROGRAMS = ("toeboard", "curl", "export")


def read(page):
    return page.read_text(encoding="utf-8")


def commands_on(page):
    """Python blocks with no command between them share a session, as they would for a reader."""
    steps = []
    for language, block in re.findall(r"```(sh|python|toml)\n(.*?)```", read(page), re.DOTALL):
        if language == "python" and steps and steps[-1][0] == "python":
            steps[-1][-1] += block
        elif language == "python":
            steps.append(["python", "-c", block])
        elif language == "toml" and block.startswith("[scales."):
            steps.append(["replace-scales", block])
        elif language == "sh":
            lines = block.replace("\\\n", "").splitlines()
            shown = (shlex.split(line, comments=True) for line in lines)
            steps += [words for words in shown if words and words[0] in PROGRAMS]
    return steps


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


@needs_fork
@pytest.mark.parametrize("page", list(filter(commands_on, PAGES)), ids=lambda page: page.name)
def test_the_commands_on_a_page_work_in_their_order(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work"))
    home, address = Path.cwd() / ".toeboard", "127.0.0.1:3000"
    env = {"TOEBOARD_HOME": str(home), "BENTOML_HOME": str(tmp_path), "no_proxy": "127.0.0.1"}
    draft = None
    with ExitStack() as servers:
        for program, *words in commands_on(page):
            if program == "export":
                env |= {"TOEBOARD_TOKEN": TOKEN} if words[0].startswith("TOEBOARD_TOKEN") else {}
            elif program == "replace-scales":
                columns = read(draft).partition("\n[scales.")[0]
                draft.write_text(f"{columns}\n{words[0]}", encoding="utf-8")
            elif program != "toeboard":
                run_beside_toeboard(program, words, address, env)
            elif words[0] == "workbench":
                command = (*TOEBOARD, *words, "--no-browser", "--port", 0)
                servers.enter_context(running(*command, env=env))
            elif words[0] in ("serve", "ui"):
                # The later options win, so a test listens on loopback whatever the page shows.
                command = (*TOEBOARD, *words, "--host", "127.0.0.1", "--port", 0)
                url = servers.enter_context(running(*command, env=env)).url
                address = url.removeprefix("http://")
            else:
                if words[0] == "init":
                    draft = Path(words[words.index("-o") + 1])
                    draft.unlink(missing_ok=True)
                extra = SHORTENED.get(words[0]) or SHORTENED.get(" ".join(words[:2]), [])
                done = toeboard(home, *words, *extra, env=env)
                assert done.status == 0, (words, done.stderr)


def run_beside_toeboard(program, words, address, env):
    start = [sys.executable] if program == "python" else [program, "--fail-with-body"]
    words = [w.replace("127.0.0.1:3000", address).replace("$TOEBOARD_TOKEN", TOKEN) for w in words]
    done = subprocess.run([*start, *words], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stdout, done.stderr)


def links_in(text):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", text)


def is_named(name, text):
    """Whether it stands as a whole word in some inline code."""
    code = " ".join(re.findall(r"`([^`\n]+)`", text))
    return re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)


def every_command():
    for module in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
        if isinstance(command, click.Group):
            yield from ((f"{command.name} {name}", one) for name, one in command.commands.items())
        else:
            yield command.name, command


COMMANDS = dict(every_command())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for link in links_in(read(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ], link


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links_in(read(ROOT / "README.md"))}
    assert set(DOCS.glob("*.md")) <= linked


@pytest.mark.parametrize("name", COMMANDS)
def test_each_option_is_in_its_commands_row_or_shared_sets_or_page(name):
    lines = read(DOCS / "commands.md").splitlines()
    (row,) = (line for line in lines if line.startswith("| [") and f"`{name}" in line)
    sets = tuple(f"| {one} |" for one in ["all but servers", *re.findall(r"\*\w+\*", row)])
    own_page = read(DOCS / links_in(row)[0].partition("#")[0])
    text = "\n".join([row, own_page, *(line for line in lines if line.startswith(sets))])
    options = [one for one in COMMANDS[name].params if isinstance(one, click.Option)]
    assert [one.opts for one in options if not is_documented(one, text)] == []


def is_documented(option, text):
    return any(is_named(flag, text) for flag in [*option.opts, *option.secondary_opts])


def test_the_manual_names_no_option_that_is_gone():
    others = {"--help", "--version", "--api-workers", "--timeout", "--app-name", "--ssl-"}
    params = [one for command in COMMANDS.values() for one in command.params]
    flags = {flag for one in params for flag in [*one.opts, *one.secondary_opts]}
    for page in PAGES:
        assert set(re.findall(r"`(--[a-z-]+)", read(page))) <= flags | others, page.name


def test_every_codebook_key_role_and_type_is_documented():
    keys = [key for model in (Codebook, Column, Scale) for key in model.model_fields]
    roles = get_args(Column.model_fields["role"].annotation)
    types = get_args(get_args(Column.model_fields["type"].annotation)[0])
    assert "feature" in roles
    assert "ordinal" in types
    text = read(DOCS / "codebook.md")
    assert [name for name in (*keys, *roles, *types) if not is_named(name, text)] == []


def test_every_exported_name_is_documented():
    text = "\n".join(read(DOCS / f"{page}.md") for page in ("commands", "estimators", "sampler"))
    assert [name for name in EXPORTED if not is_named(name, text)] == []
