"""Puts the pack together."""

from collections.abc import Sequence
from dataclasses import replace

from toeboard_analysis.pack.participants import Analysed, participant_flow
from toeboard_analysis.pack.references import references
from toeboard_analysis.page import Block, Bullets, Heading, Prose, Report, Section
from toeboard_analysis.page.text import counted
from toeboard_core.software import describe_versions, installed_versions
from toeboard_validation.dataset import Dataset

_DIGEST_LENGTH = 16
_SOFTWARE_PAPERS = {
    "numpy": "Harris et al., 2020",
    "scipy": "Virtanen et al., 2020",
    "statsmodels": "Seabold and Perktold, 2010",
    "scikit-learn": "Pedregosa et al., 2011",
    "optuna": "Akiba et al., 2019",
}


def publication_pack(
    page: Report,
    dataset: Dataset,
    methods: Sequence[Block],
    libraries: Sequence[str],
    analysed: Analysed | None = None,
) -> Report:
    """`methods` describe the analysis, and `libraries` name the distributions that did it."""
    described: list[Block] = [Heading("Data"), Prose(_data(dataset)), *methods]
    described += [Heading("Software"), Prose(_software(libraries))]
    lines = [block.text for block in described if isinstance(block, Prose)]
    lines += [line for block in described if isinstance(block, Bullets) for line in block.lines]
    summary, *results = page.sections
    sections = [
        summary,
        Section("Methods", described),
        Section("Participants", participant_flow(dataset, analysed or {})),
        *results,
        Section("References", [Prose(work) for work in references(" ".join(lines))]),
    ]
    return replace(page, sections=sections)


def _software(libraries: Sequence[str]) -> str:
    versions = installed_versions(libraries)
    papers = "; ".join(paper for name, paper in _SOFTWARE_PAPERS.items() if name in versions)
    return f"The analysis used {describe_versions(versions)} ({papers})."


def _data(dataset: Dataset) -> str:
    codebook, gate, groups = dataset.codebook, dataset.report, dataset.design.groups
    origin = "SIMULATED " * codebook.simulated
    site = codebook.column_with_role("group")
    sentences = [
        f"The data are {gate.read - gate.repeated:,} {origin}responses to “{codebook.name}”.",
        "Each was checked against a codebook of permitted answers"
        + ", which was drafted from the data" * (gate.draft is not None)
        + f", and {gate.accepted:,} were kept.",
    ]
    if site and groups is not None:
        count = counted(len(set(groups.dropna())), "group")
        sentences.append(f"They come from {count} of “{codebook.columns[site].wording or site}”.")
    if codebook.scales:
        sentences.append(
            "A scale's score is the mean of its answered items, after any are reversed, for those "
            "who answered " + _shares_needed(dataset) + " of them."
        )
    sentences.append(f"The SHA-256 of the parsed answers begins {dataset.digest[:_DIGEST_LENGTH]}.")
    return " ".join(sentences)


def _shares_needed(dataset: Dataset) -> str:
    shares = sorted({scale.min_answered for scale in dataset.codebook.scales.values()})
    by_scale = f" to {shares[-1]:.0%}, by scale," * (len(shares) > 1)
    return f"at least {shares[0]:.0%}{by_scale}"
