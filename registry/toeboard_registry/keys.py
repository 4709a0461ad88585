"""Metric and parameter names that MLflow accepts on every system."""

import hashlib
import re

_LONGEST = 200


def legal_key(name: str) -> str:
    """A legal name as it is; any other tidied, and kept distinct by a digest of the original."""
    tidy = " ".join(re.sub(r"[^\w.\- ]", " ", name).split()).lstrip(".")[:_LONGEST]
    if name and tidy == name:
        return name
    return f"{tidy.strip()}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
