"""A strategy: one way to go from training rows to predictions of every target."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from toeboard_training.families import FAMILIES

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Strategy:
    family: str
    settings: Settings = field(default_factory=dict)
    """The family's own parameters; any left out take the family's defaults."""
    selection: bool = False
    smote: bool = False
    one_hot: bool = True
    scaling: bool = True
    pooled: bool = False
    """Fit all targets as one, so that related ones lend each other strength. Not with SMOTE."""
    linear_start: Literal["none", "input", "offset"] = "none"
    """Give the model a ridge regression's prediction as an input, or have it fit the rest."""
    constructed: bool = False
    """Add constructed features, such as ratios. Not with a linear start, which they include."""

    @property
    def code(self) -> str:
        """Four switches and the family's letter, like `1010C`."""
        switches = (self.selection, self.smote, self.one_hot, self.scaling)
        return "".join(str(int(switch)) for switch in switches) + FAMILIES[self.family].letter

    @property
    def full_settings(self) -> dict[str, Any]:
        return {**FAMILIES[self.family].defaults, **self.settings}
