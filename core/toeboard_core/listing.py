"""Long lists in messages."""

from collections.abc import Sequence


def shortened(items: Sequence[str], most: int, separator: str = ", ", unlisted: int = 0) -> str:
    """The first few, and a count of the rest and of any `unlisted`."""
    more = len(items[most:]) + unlisted
    gap = separator + "... " if "\n" in separator else " "
    return separator.join(items[:most]) + (f"{gap}and {more:,} more" if more else "")
