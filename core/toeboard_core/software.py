"""The versions of the software behind a result."""

import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version

FITTING_LIBRARIES = ("scikit-learn", "catboost", "imbalanced-learn", "optuna")


def installed_versions(libraries: Iterable[str]) -> dict[str, str]:
    """Of these distributions, after those that every result depends on."""
    ours = {"toeboard": version("toeboard"), "Python": platform.python_version()}
    return ours | {name: version(name) for name in ("numpy", "scipy", "pandas", *libraries)}


def describe_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in versions.items())
