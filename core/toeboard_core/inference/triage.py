"""Triage: the likeliest classes, and whether a person must review the prediction."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from toeboard_core.arrays import Floats, Mask, Rows
from toeboard_core.inference.accuracy import Accuracy

SHORTLIST = 3
NEEDS_REVIEW = "_needs_review"


class Triage(Accuracy):
    """Nothing is automatic unless the accuracy beats guessing."""

    top_three_accuracy: float | None
    """None with three classes or fewer."""
    guess_top_three_accuracy: float | None
    precision: float
    """The share that must be right among the predictions that need no review."""
    threshold: float | None
    """The confidence from which they need none. None if no threshold reaches `precision`."""
    automatic_share: float
    automatic_accuracy: float | None

    def scores(self, target: str) -> str:
        said = (
            f'"{target}": accuracy {self.accuracy:.0%} ({self.low:.0%} to {self.high:.0%}), '
            f"where guessing gets {self.guess_accuracy:.0%}."
        )
        if self.label_accuracy is not None:
            said += (
                " That is for the likelier answer. The label goes by whether an answer is likelier "
                f"than usual, and is right {self.label_accuracy:.0%} of the time."
            )
        if self.top_three_accuracy is None:
            return said
        return (
            f"{said} Top-three accuracy {self.top_three_accuracy:.0%}, where guessing gets "
            f"{self.guess_top_three_accuracy:.0%}."
        )

    def advice(self) -> str:
        wanted = f"{100 * self.precision:g}%"
        if not self.beats_guessing:
            return "Its accuracy is not shown to beat guessing, so every prediction needs review."
        if self.threshold is None:
            return (
                f"No level of confidence is shown to be right {wanted} of the time, so every "
                "prediction needs review. More coded rows, or a lower precision, may change that."
            )
        share = f"{self.automatic_share:.0%}"
        return (
            f"{share} of records can be coded automatically with at least "
            f"{wanted} right: those with a confidence of {self.threshold:.2f} or more."
            + " The rest need review."
            * (share != "100%")
        )


def triage_columns(
    name: str, triage: Triage, levels: NDArray[Any], scores: Floats, named: Rows, doubtful: Mask
) -> dict[str, NDArray[Any]]:
    """`named` is each row's predicted level. The names have no colon, as a level's column has."""
    confidence = scores[np.arange(len(scores)), named]
    threshold = np.inf if triage.threshold is None else triage.threshold
    is_unsure = (confidence < threshold) | (confidence < scores.max(axis=1))
    columns: dict[str, NDArray[Any]] = {}
    if len(levels) > SHORTLIST:
        ranked = np.argsort(-scores, axis=1, kind="stable")
        columns = {f"{name}_second": levels[ranked[:, 1]], f"{name}_third": levels[ranked[:, 2]]}
    return columns | {
        f"{name}_confidence": confidence,
        f"{name}{NEEDS_REVIEW}": doubtful | is_unsure,
    }
