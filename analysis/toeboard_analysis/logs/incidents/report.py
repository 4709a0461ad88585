"""The incident report: findings first, then the latent classes, then what goes with severity."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from toeboard_analysis.logs.factors import spoken
from toeboard_analysis.logs.incidents.analysis import IncidentAnalysis
from toeboard_analysis.logs.incidents.latent import LatentModel, choose
from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.logs.incidents.selection import SEPARATING_V, separation
from toeboard_analysis.logs.incidents.severity import drift, highest_excess
from toeboard_analysis.logs.incidents.study import Study
from toeboard_analysis.logs.incidents.study_sections import study_sections
from toeboard_analysis.logs.spellings import Respelling
from toeboard_analysis.page import (
    Block,
    Bullets,
    Card,
    Cards,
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
from toeboard_analysis.page.text import counted, percent
from toeboard_analysis.suppression import SMALLEST_GROUP
from toeboard_core.inference.stored_model import TargetCard
from toeboard_stats.factor import Factor

LEADING_FIELDS = 3
NOT_A_FORECAST = (
    "Most of a log's columns are known only after an accident. They explain how severe it was; "
    "they do not forecast accidents, and an association is not a cause."
)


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
        Section("Findings", list(_findings(analysis))),
        Section("Kinds of incident", list(_classes(analysis))),
        *(study_sections(log, analysis.study) if analysis.study else ()),
    ]
    if model:
        sections.append(Section("The registered model", list(_model(model))))
    sections.append(Section("The data", list(_data(log, respellings, notes))))
    subtitle = f"{counted(len(log), 'record')}, {counted(len(log.fields), 'variable')}"
    return Report(f"Incidents in {log.codebook.name}", subtitle, log.codebook.simulated, sections)


def _findings(analysis: IncidentAnalysis) -> Iterator[Block]:
    log = analysis.log
    if log.severity and (periods := drift(log)):
        shares = ", ".join(f"{percent(each.share.value)} {each.label}" for each in periods)
        yield Prose(
            f"The share that is “{log.severity.labels[log.serious_level]}” changes sharply over "
            f"time: {shares}. Check whether what gets recorded has changed. If so, the shares "
            "below describe this log, and not the risk.",
            "caution",
        )
    if log.severity and analysis.study:
        yield Heading(f"What goes with {log.severity.name}")
        cards = list(islice(_severity_cards(log, log.severity, analysis.study), LEADING_FIELDS))
        yield Cards(cards) if cards else Prose("No variable goes with it more than chance allows.")
    yield Heading("Kinds of incident")
    if analysis.chosen.k == 1:
        yield Prose("The records do not fall into distinct kinds.")
    else:
        yield Cards(
            [
                Card(
                    f"Class {profile.number}: {percent(profile.share)}, {profile.cases:,} records",
                    " · ".join(spoken(m.column, m.label) for m in profile.marks[:3])
                    or profile.words,
                    [
                        f"{m.column} “{m.label}”: {percent(m.probability)}"
                        for m in profile.marks[:3]
                    ],
                )
                for profile in analysis.profiles
            ]
        )
    yield Prose(NOT_A_FORECAST, "quiet")


def _severity_cards(log: Log, severity: Factor, study: Study) -> Iterator[Card]:
    by_name = {each.name: each for each in log.fields}
    serious = spoken(severity.name, severity.labels[log.serious_level])
    columns = [by_name[each.column] for each in study.candidates]
    for column in filter(None, [*columns[:1], log.site, *columns[1:]]):
        if found := highest_excess(log, column, severity):
            level, usual = found
            label = spoken(column.name, level.label)
            yield Card(
                column.name,
                f"{label}: {percent(level.share.value)} are “{serious}”",
                [
                    f"Against {percent(usual)} of all records that give this variable.",
                    f"{counted(level.cases, 'record')}; 95% interval {percent(level.share.low)} to "
                    f"{percent(level.share.high)}.",
                ],
            )


def _classes(analysis: IncidentAnalysis) -> Iterator[Block]:
    models, chosen = analysis.models, analysis.chosen
    why = "has the lowest BIC of the sound ones" if chosen is choose(models) else "was asked for"
    edge = " That is the most that were tried, so try more." * (1 < chosen.k == len(models))
    yield Prose(
        "A latent class is a group of records within which the variables are unrelated. "
        f"The model with {counted(chosen.k, 'class', 'classes')} {why}.{edge} The classes are "
        f"defined by {', '.join(each.name for each in analysis.defining)}."
    )
    if chosen.k > 1:
        yield from _profiles(analysis)
    yield Heading("Choosing the number of classes")
    yield from _fits(models, chosen, "Latent class models")
    if analysis.first_models is not models:
        why_refitted = Prose(
            "Variables that go with no other, and rare levels, cost parameters and define nothing. "
            f"The models above drop the first and pool the second. With them, BIC chooses "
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
            note="Nothing was changed. The command prints the aliases to add to the codebook.",
        )
