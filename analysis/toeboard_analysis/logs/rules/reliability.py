"""Whether two halves of the data give the same rules (paper 002, equations 4 to 10)."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

import numpy as np

from toeboard_analysis.logs.rules.items import Items
from toeboard_analysis.logs.rules.mining import Itemset, Thresholds, TooManyRules, mine

# The paper prints no weights; these reproduce its Table 5.
ACCURACY_WEIGHTS = 0.3, 0.3, 0.4


def accuracy(support: float, confidence: float, lift: float) -> float:
    """The paper's name for a weighted geometric mean. It is not a share, and can pass 1."""
    first, second, third = ACCURACY_WEIGHTS
    return float(support**first * confidence**second * lift**third)


@dataclass(frozen=True)
class Reliability:
    study_rules: int
    """The rules of the half that gave fewer."""
    verification_rules: int
    common_rules: int
    accuracy: float
    """The mean over the study half's rules."""
    data_consistency: float

    @property
    def completeness(self) -> float:
        """As printed. It is 0.5 for any two sets of equal size, so read `jaccard` beside it."""
        return self.study_rules / (self.study_rules + self.verification_rules)

    @property
    def jaccard(self) -> float:
        return self.common_rules / (self.study_rules + self.verification_rules - self.common_rules)

    @property
    def result_consistency(self) -> float:
        return self.common_rules / self.study_rules

    @property
    def consistency(self) -> float:
        return (self.result_consistency + self.data_consistency) / 2

    def to_json(self) -> dict[str, float]:
        derived = "completeness", "jaccard", "result_consistency", "consistency"
        return asdict(self) | {name: getattr(self, name) for name in derived}


@dataclass(frozen=True)
class _HalfRule:
    support: float
    accuracy: float


def split_half(
    items: Items, thresholds: Thresholds, outcomes: Collection[int] | None
) -> Reliability | None:
    """None when the data cannot be halved, or a half gives no rule or too many."""
    if len(items.block_sizes) < 2:
        return None
    try:
        halves = [_rules_of(half, thresholds, outcomes) for half in items.halves()]
    except TooManyRules:
        return None
    study, verification = sorted(halves, key=len)
    if not study:
        return None
    common = sorted(study.keys() & verification.keys())
    # The whole data's support lies between the halves', so equation 7's two gaps add up to this.
    gaps = np.array([abs(study[rule].support - verification[rule].support) for rule in common])
    consistency = 1 - (gaps.mean() - gaps.min()) / (np.ptp(gaps) or 1) if common else 0.0
    mean_accuracy = np.mean([rule.accuracy for rule in study.values()])
    return Reliability(
        len(study), len(verification), len(common), float(mean_accuracy), float(consistency)
    )


def _rules_of(
    half: Items, thresholds: Thresholds, outcomes: Collection[int] | None
) -> dict[tuple[Itemset, Itemset], _HalfRule]:
    mined = mine(half, thresholds, outcomes)
    supports = (mined.counts / half.cases).tolist()
    rules = {}
    for given, then, both in mined.rules.tolist():
        confidence = supports[both] / supports[given]
        score = accuracy(supports[both], confidence, confidence / supports[then])
        rules[mined.itemsets[given], mined.itemsets[then]] = _HalfRule(supports[both], score)
    return rules
