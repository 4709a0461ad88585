"""Several exports of one log, as one log."""

from dataclasses import replace

from toeboard_analysis.logs.columns import Columns
from toeboard_analysis.logs.monitor.choices import Choices
from toeboard_analysis.logs.monitor.workflow import changing_columns
from toeboard_analysis.logs.overlap import superseded
from toeboard_validation.kind import is_log
from toeboard_validation.loading import Accepted


def each_record_once(accepted: Accepted, choices: Choices | None = None) -> Accepted:
    """In its latest form. A survey is left as it is."""
    if len(accepted.pool.sheets) < 2:
        return accepted
    dataset, choices = accepted.for_analysis(), choices or Choices()
    if accepted.kind != "log" and not is_log(dataset):
        return accepted
    columns = Columns(dataset, choices.ignore)
    is_old = superseded(
        columns, columns.event_dates(choices.date), changing_columns(columns, choices)
    )
    counts = replace(accepted.counts, repeated=accepted.counts.repeated + int(is_old.sum()))
    return replace(accepted, outcome=accepted.outcome.without(is_old), counts=counts)
