"""What it takes to beat the baseline, which is more than a 95% interval above it."""

FAMILY_WISE_LEVEL = 0.01


def why_not_shown(metric: str, low: float, skill: float) -> str | None:
    """For a score that failed. None where its interval, as printed, already shows why."""
    if round(low, 2) < (0.5 if metric == "auc" else 0):
        return None
    if metric == "auc" and skill <= 0:
        return "It ranks people, but its probabilities are no closer than the class shares."
    return (
        "The verdict is stricter than the 95% interval: it takes a one-sided test at "
        f"{FAMILY_WISE_LEVEL:.0%}, corrected for the number of targets."
    )
