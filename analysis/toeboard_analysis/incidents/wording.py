"""Shares as a finding states them."""


def percent(share: float) -> str:
    """Never rounded to all or none, since the exception may be a death."""
    rounded = f"{share:.0%}"
    return rounded if share in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(rounded, rounded)
