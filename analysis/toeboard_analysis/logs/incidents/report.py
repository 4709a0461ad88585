"""The incident report: findings first, then the latent classes, then what goes with severity."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toeboard_analysis.logs.incidents.analysis import IncidentAnalysis
from toeboard_analysis.logs.incidents.findings_section import NOT_A_FORECAST, findings
from toeboard_analysis.logs.incidents.latent import LatentModel, choose
from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.logs.incidents.selection import SEPARATING_V, separation
from toeboard_analysis.logs.incidents.study_sections import study_sections
from toeboard_analysis.logs.overview_page import overview_sections
from toeboard_analysis.logs.spellings import Respelling
from toeboard_analysis.page import (
    Block,
    Bullets,
    DataTable,
    Details,
    Figure,
    Figures,
    Heading,
    Prose,
    Report,
    Section,
    charts,
)
from toeboard_analysis.page.drawing import WIDE
from toeboard_analysis.page.text import counted
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.inference.stored_model import TargetCard


@dataclass(frozen=True)
class RegisteredModel:
    reference: str
    """As `NAME/3`."""
    verdict: str
    targets: Mapping[str, TargetCard]


def build(
    analysis: IncidentAnalysis,
    model: RegisteredModel | None,
    respellings: Sequence[Respelling],
    notes: Sequence[str],
) -> Report:
    log = analysis.log
    sections = [
        Section("Findings", list(findings(analysis))),
        *overview_sections(log.overview),
        Section("Latent classes", list(_classes(analysis))),
        *(study_sections(log, analysis.study) if analysis.study else ()),
    ]
    if model:
        sections.append(Section("The registered model", list(_model(model))))
    sections.append(Section("The data", list(_data(log, respellings, notes))))
    subtitle = f"{counted(len(log), 'record')}, {counted(len(log.fields), 'variable')}"
    return Report(f"Incidents in {log.codebook.name}", subtitle, log.codebook.simulated, sections)


def _classes(analysis: IncidentAnalysis) -> Iterator[Block]:
    models, chosen = analysis.models, analysis.chosen
    why = "has the lowest BIC of the sound ones" if chosen is choose(models) else "was asked for"
    edge = " That is the most that were tried, so try more." * (1 < chosen.k == len(models))
    yield Prose(
        "A latent class is a group of records within which the variables are unrelated. "
        f"The model with {counted(chosen.k, 'class', 'classes')} {why}.{edge} The classes are "
        f"defined by {', '.join(each.name for each in analysis.defining)}."
    )
    if not analysis.classes_tell_more:
        yield Prose(
            "Classes need three or more related columns that say what happened. With fewer they "
            "only repeat the counts above, so they are no finding.",
            "caution",
        )
    if chosen.k > 1:
        yield from _profiles(analysis)
    yield Heading("Choosing the number of classes")
    yield from _fits(models, chosen, "Latent class models")
    if analysis.first_models is not models:
        why_refitted = Prose(
            "The models above leave out places, firms, codes and variables that go with no other, "
            "and pool rare levels. With all of those, BIC chooses "
            f"{choose(analysis.first_models).k}."
        )
        first = _fits(analysis.first_models, None, "Models of every variable")
        yield Details("With every variable and level", [why_refitted, *first])


def _fits(models: Sequence[LatentModel], chosen: LatentModel | None, title: str) -> Iterator[Block]:
    ks = [model.k for model in models]
    criteria = {
        name: [getattr(model, name.lower()) for model in models] for name in ("AIC", "BIC", "CAIC")
    }
    entropy = pd.Series([model.entropy for model in models], dtype=float)
    if len(models) > 1:
        cases = models[0].cases
        lines = [charts.Line(n, ks, np.divide(v, cases), "both") for n, v in criteria.items()]
        fit = charts.curves(lines, "Classes", "Per record; lower is better")
        certainty = charts.curves([charts.Line("", ks, entropy, "both")], "Classes", "1 is certain")
        yield Figures([Figure("Information criteria", fit), Figure("Entropy R²", certainty)])
    fits = {
        "Classes": ks,
        "Log-likelihood": [model.log_likelihood for model in models],
        "Parameters": [model.free_parameters for model in models],
        **criteria,
        "Entropy R²": entropy,
        "Note": [
            "chosen" if m is chosen else m.flaw or ("" if m.converged else "still rising")
            for m in models
        ],
    }
    formats = dict.fromkeys(criteria, ",.1f") | {"Log-likelihood": ",.2f"}
    yield DataTable(title, pd.DataFrame(fits), formats)


def _profiles(analysis: IncidentAnalysis) -> Iterator[Block]:
    profiles = analysis.profiles
    yield DataTable(
        "The classes in words",
        pd.DataFrame(
            [(each.number, each.words, each.cases, each.share) for each in profiles],
            columns=["Class", "What sets it apart", "Records", "Share"],
        ),
        {"Share": "bar"},
    )
    shares = ["Share of the class", "Share of the level"]
    marks = DataTable(
        "What marks each class",
        pd.DataFrame(
            [
                (each.number, m.column, m.label, m.in_class, m.in_log, m.probability, m.captured)
                for each in profiles
                for m in each.marks
            ],
            columns=["Class", "Variable", "Level", "In the class", "In the log", *shares],
        ),
        dict.fromkeys(shares, ".1%"),
        "The share of the class counts only its records that give the variable.",
    )
    yield Details("Level by level", [marks])
    strengths = [(separation(each, analysis.classes), each.name) for each in analysis.log.fields]
    rows = [
        charts.Row(name, strength, text=f"{strength:.2f}", firm=strength >= SEPARATING_V)
        for strength, name in sorted(strengths, reverse=True)[:20]
    ]
    yield Figure(
        "Variables that separate the classes",
        charts.bars(rows, "Cramér's V with the class", width=WIDE),
        f"Grey bars are under {SEPARATING_V}, and count as not separating them.",
    )


def _model(model: RegisteredModel) -> Iterator[Block]:
    yield Prose(f"Registered as {model.reference}. {model.verdict}")
    yield DataTable(
        "The model's scores",
        pd.DataFrame(
            [
                (name, card.metric.upper(), card.estimate, card.low, card.high, card.beats_baseline)
                for name, card in model.targets.items()
            ],
            columns=["Target", "Score", "Estimate", "95% from", "to", "Beats the baseline"],
        ),
    )
    yield Prose(NOT_A_FORECAST, "caution")


def _data(log: Log, respellings: Sequence[Respelling], notes: Sequence[str]) -> Iterator[Block]:
    hidden = f"Levels, classes and combinations with under {SMALLEST_GROUP} records are not shown."
    yield Bullets([*notes, hidden])
    yield DataTable(
        "Variables",
        pd.DataFrame(
            [(each.name, len(each.levels), (each.codes >= 0).mean()) for each in log.fields],
            columns=["Variable", "Levels", "Answered"],
        ),
        {"Answered": "bar"},
    )
    if respellings:
        # A rare spelling is one person's typing, so the page names the standard term alone.
        terms = pd.DataFrame(
            [(each.column, each.standard) for each in respellings], columns=["Variable", "Term"]
        )
        yield DataTable(
            "Terms that may be spelt in several ways",
            terms.value_counts().reset_index(name="Other spellings"),
            note="Nothing was changed. An alias in the codebook merges them.",
        )
