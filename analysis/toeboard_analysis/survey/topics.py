"""What a variable is part of in the questionnaire."""

from dataclasses import dataclass

from toeboard_core.codebook import Codebook, Variable


@dataclass(frozen=True)
class Topic:
    """A scale with its items, a multi-select question with its options, or a lone question."""

    wording: str
    sources: frozenset[str]


def topic_of(variable: Variable, codebook: Codebook) -> Topic:
    if not variable.is_scale:
        (source,) = variable.sources
        for name, scale in codebook.scales.items():
            if source in scale.items:
                return topic_of(codebook.variables[name], codebook)
        return Topic(codebook.columns[source].wording or source, frozenset([source]))
    return Topic(variable.wording, frozenset(variable.sources))


def is_fact(variable: Variable, codebook: Codebook) -> bool:
    """Whether others may well know who gave which answer, as with a trade and not an opinion."""
    is_alone = topic_of(variable, codebook).wording == variable.wording
    return variable.is_background or (variable.kind in ("nominal", "binary") and is_alone)
