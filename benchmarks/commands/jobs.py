"""What is timed: each command's arguments, and its Python twin."""

import shlex
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Job:
    name: str
    command: str
    """`{real}` stands for the folder of public data sets."""
    python: str | None = None
    sizes: Literal["none", "small", "every", "wide"] = "every"
    """With "small", larger files are timed only if the job is asked for by name."""
    home: Literal["new", "used"] = "used"
    """A used home has two versions of a model, `survey`."""
    before: str = ""
    """Python that is run first, untimed."""
    is_default: bool = True

    def words(self, real: str) -> list[str]:
        return [word.format(real=real) for word in shlex.split(self.command)]


def _incidents(name: str, file: str, options: str = "", is_default: bool = False) -> Job:
    command = f"incidents {{real}}/{file} {options} --no-model"
    return Job(f"incidents {name}", command, sizes="none", is_default=is_default)


_GATED, _DATA = "survey.csv --codebook survey.toml", "'survey.csv', 'survey.toml'"
_TARGETS = "--target hurt 'near miss'"
_FIRST, _SECOND = "toeboard.promote('survey/1')", "toeboard.promote('survey/2')"

JOBS = (
    Job("help", "--help", sizes="none"),
    Job(
        "init",
        f"init survey.csv {_TARGETS} -o drafted.toml",
        "init('survey.csv', 'drafted.toml', target=['hurt', 'near miss'])",
        before="Path('drafted.toml').unlink(missing_ok=True)",
    ),
    Job("validate", f"validate {_GATED}", f"validate({_DATA})"),
    Job("train demo, new home", "train", sizes="none", home="new"),
    Job("train", f"train {_GATED} --name timed", f"train({_DATA}, name='timed')", sizes="small"),
    Job(
        "predict",
        "predict later.csv --model survey/1 -o out.csv",
        "predict('later.csv', 'out.csv', 'survey/1')",
    ),
    Job("models list", "models list", "list_models()", sizes="none"),
    Job("models show", "models show survey/1", "show_model('survey/1')", sizes="none"),
    Job("models promote", "models promote survey/2", "promote('survey/2')", "none", before=_FIRST),
    Job(
        "models rollback",
        "models rollback survey",
        "rollback('survey')",
        sizes="none",
        before=f"{_FIRST}; {_SECOND}",
    ),
    Job("package", "package --model survey", sizes="none", before=_FIRST),
    Job("report", f"report {_GATED}", f"report({_DATA})"),
    Job("report wide", f"report {_GATED}", sizes="wide"),
    Job("report wide, drafted", f"report survey.csv {_TARGETS}", sizes="wide"),
    Job("report GSS", "report {real}/surveys/gss-2014.dta", sizes="none", is_default=False),
    Job(
        "compare",
        "compare survey.csv later.csv --codebook survey.toml",
        "compare('survey.csv', 'later.csv', 'survey.toml')",
    ),
    Job("rules", "rules log.csv", "rules('log.csv')"),
    Job("monitor", "monitor log.csv", "monitor('log.csv')"),
    Job(
        "incidents",
        "incidents log.csv --target Severity --no-model",
        "incidents('log.csv', target='Severity', model=False)",
    ),
    _incidents("OSHA", "raw/osha-accidents.csv", "--target 'Degree of Injury'", is_default=True),
    _incidents("New York", "logs/nyc-incidents.csv"),
    _incidents("observations", "logs/site-observations.csv"),
    _incidents("mines", "logs/mine-injuries.csv"),
    Job("study personality", f"study personality {_GATED}", f"study_personality({_DATA})", "small"),
    Job(
        "study behaviours",
        f"study behaviours {_GATED} --splits 0",
        f"study_behaviours({_DATA}, splits=0)",
        sizes="small",
    ),
    Job("ui", "ui --port 0", sizes="none"),
    Job("workbench", "workbench --port 0 --no-browser", sizes="none"),
    Job("serve", "serve --port 0", before=_FIRST),
)
SERVERS = ("ui", "workbench", "serve")
