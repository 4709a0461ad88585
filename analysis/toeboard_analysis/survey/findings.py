"""Everything that the survey report says, as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from toeboard_analysis.survey.bands import Bands, band
from toeboard_analysis.survey.drivers import Driver, find_drivers
from toeboard_analysis.survey.groups import Breakdown, Grouping, break_down
from toeboard_analysis.survey.priorities import Priority, choose_priorities
from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.spelling import spelling_key
from toeboard_validation.quality import Quality, assess
from toeboard_validation.report import GateReport
from toeboard_validation.table import Table

if TYPE_CHECKING:
    from toeboard_analysis.survey.model_card import ModelCard


@dataclass(frozen=True, eq=False)
class Findings:
    codebook: Codebook
    gate: GateReport
    quality: Quality
    bands: Mapping[str, Bands]
    grouping: Grouping | None
    breakdowns: Sequence[Breakdown]
    is_clustered: bool
    drivers: Sequence[Driver]
    priorities: Sequence[Priority]
    card: "ModelCard | None" = None

    def to_json(self) -> dict[str, Any]:
        """For whoever holds the data: unlike the page, it includes what is marked `withheld`."""
        return {
            "name": self.codebook.name,
            "simulated": self.codebook.simulated,
            "rows": self.gate.to_json()["rows"],
            "priorities": [priority.to_json() for priority in self.priorities],
            "quality": self.quality.to_json(),
            "drivers": [driver.to_json() for driver in self.drivers],
        }


def analyse(table: Table, gate: GateReport, by: str | None = None) -> Findings:
    """`by` names a column to break scores down by, in place of the codebook's group."""
    codebook = table.codebook
    values = {name: table.values[name].to_numpy() for name in codebook.variables}
    bands = {name: band(variable, values[name]) for name, variable in codebook.variables.items()}
    grouping = _grouping(table, bands, by)
    measured = [target for target in codebook.targets if target.kind != "nominal"]
    measured += [v for v in codebook.variables.values() if v.is_scale and v.role != "target"]
    breakdowns = [
        break_down(bands[v.name], values[v.name], table.units, grouping) for v in measured
    ]
    drivers = find_drivers(table, bands, grouping)
    return Findings(
        codebook=codebook,
        gate=gate,
        quality=assess(table),
        bands=bands,
        grouping=grouping,
        breakdowns=[breakdown for breakdown in breakdowns if breakdown],
        is_clustered=not pd.Index(table.units).is_unique,
        drivers=drivers,
        priorities=choose_priorities(drivers, bands, codebook),
    )


def site_grouping(table: Table) -> Grouping | None:
    name = table.codebook.column_with_role("group")
    if name is None or table.groups is None:
        return None
    return Grouping.of(table.codebook.columns[name].wording or name, table.groups)


def _grouping(table: Table, bands: Mapping[str, Bands], by: str | None) -> Grouping | None:
    site = table.codebook.column_with_role("group")
    if by is None or (site and spelling_key(by) == spelling_key(site)):
        return site_grouping(table)
    for name, each in bands.items():
        if spelling_key(by) == spelling_key(name):
            return Grouping.of_bands(each)
    choices = [name for name, each in bands.items() if each.variable.is_categorical]
    raise DataError(
        f'There is no column "{by}" in the codebook to group by; '
        f"choose one such as {', '.join([*filter(None, [site]), *choices][:8])}."
    )
