"""How often a categorical target is labelled right, beside always guessing its commonest class."""

from pydantic import BaseModel, ConfigDict


class Accuracy(BaseModel):
    """From held-out predictions of the likeliest class, weighted if the rows are."""

    model_config = ConfigDict(frozen=True)

    rows: int
    accuracy: float
    low: float
    high: float
    """With `low`, the accuracy's 95% interval."""
    guess_accuracy: float
    """Of always naming the commonest class."""
    beats_guessing: bool = True
    """The model beats its baseline, and the 95% interval of its lead over guessing is above 0."""
    label_accuracy: float | None = None
    """Of a binary label, if its own threshold makes it differ from the likeliest class."""
