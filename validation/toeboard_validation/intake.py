"""From a user's file to a checked table."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.errors import DataError
from toeboard_core.parsing import TableParser
from toeboard_validation.reading import read_chunks
from toeboard_validation.report import GateReport, Problem, Refused
from toeboard_validation.table import Table


@dataclass(frozen=True, eq=False)
class Checked:
    table: Table
    report: GateReport
    artifacts: dict[str, str]
    _frame: pd.DataFrame

    @property
    def notes(self) -> list[str]:
        return list(self.report.notes)

    def under(self, codebook: Codebook) -> Table | None:
        parser = TableParser(codebook, codebook.variables)
        if not set(parser.columns) <= set(self._frame):
            return None
        parsed = parser.parse_frame(self._frame).values
        values = pd.DataFrame(parsed, columns=list(codebook.variables))
        return Table(codebook, values, self.table.units)


def check(
    source: Path | Sequence[Path] | pd.DataFrame,
    codebook: Codebook | None = None,
    *,
    targets: Sequence[str] = (),
    sheet: str | None = None,
    name: str | None = None,
    for_training: bool = True,
    max_bad_share: float = 0.05,
) -> Checked:
    import great_expectations as gx

    if codebook is None:
        raise DataError("Give a codebook.")
    parser = TableParser(codebook, codebook.variables)
    sources = [source] if isinstance(source, Path | pd.DataFrame) else source
    frame = pd.concat(
        part for one in sources for part in read_chunks(one, codebook, parser.columns)
    )
    parsed = parser.parse_frame(frame)
    values = pd.DataFrame(parsed.values, columns=list(codebook.variables))
    for bad in parsed.bad_answers:
        values.loc[bad.position, bad.column] = float("inf")
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(column=column, max_value=1e30)
        for column in values
    ]
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    asset = context.data_sources.add_pandas("file").add_dataframe_asset("rows")
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": values})
    suite = gx.ExpectationSuite(codebook.name, expectations)
    results = batch.validate(suite, result_format="COMPLETE").results
    rows = sorted({row for one in results for row in one.result["unexpected_index_list"]})
    problems = [
        Problem(f"the answer {b.error.cause}", b.error.remedy, b.column, b.position + 2)
        for b in parsed.bad_answers
    ]
    refused = not len(frame) or len(rows) > max_bad_share * len(frame)
    report = GateReport("data", len(frame), len(rows), problems, refused=refused)
    if refused:
        raise Refused(report)
    frame = frame.reset_index(drop=True).drop(index=rows)
    artifacts = {"gate/suite.json": json.dumps(suite.to_json_dict())}
    return Checked(Table.from_frame(frame, codebook), report, artifacts, frame)
