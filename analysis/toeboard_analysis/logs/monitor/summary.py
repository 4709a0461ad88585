"""A review as JSON, and as the metrics of a run."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from toeboard_analysis.logs.course import SIDES, Course, Step
from toeboard_analysis.logs.monitor.backlog import Backlog
from toeboard_analysis.logs.monitor.findings import cautions, findings
from toeboard_analysis.logs.monitor.groups import Comparison
from toeboard_analysis.logs.monitor.news import news
from toeboard_analysis.logs.monitor.report import assumptions, columns_taken
from toeboard_analysis.logs.monitor.review import Review
from toeboard_analysis.logs.overview_page import periods_frame
from toeboard_analysis.logs.spellings import Respelling
from toeboard_stats.trend import Trend

_PERIOD_KEYS = {
    "rate": "Rate",
    "hours": "Hours",
    "expected": "Expected",
    "low": "Lower limit",
    "high": "Upper limit",
}


def as_json(review: Review, respellings: Sequence[Respelling]) -> dict[str, Any]:
    overview, course, severity = review.overview, review.now.course, review.overview.severity
    comparisons = [_comparison(each, review.choices.per) for each in review.now.comparisons]
    trend = _trend(course.trend) | {
        "direction": course.direction,
        "explained_by": course.explained_by,
        "recent": _trend(course.recent_trend),
    }
    serious = severity and {
        "definition": severity.words,
        "count": severity.count,
        "of": severity.total,
        "trend": _trend(course.serious_trend)
        | {"direction": course.serious_direction, "recent": _trend(course.recent_serious_trend)},
    }
    return {
        "simulated": review.log.columns.dataset.codebook.simulated,
        "records": overview.records,
        "as_of": str(review.backlog.as_of if review.backlog else course.calendar.last_day),
        "findings": [" ".join([card.headline, *card.lines]) for card in findings(review)],
        "new": list(map(str, news(review))),
        "cautions": cautions(review, respellings),
        "kinds": [{"name": each.name, "count": each.count} for each in overview.kinds],
        "serious": serious,
        "period": course.calendar.unit,
        "per_hours": course.exposure and course.exposure.per,
        "periods": _periods(course),
        "trend": trend,
        "steps": [_step(course, each) for each in course.steps],
        "groups": comparisons[0]["groups"] if comparisons else [],
        "comparisons": comparisons,
        "backlog": _backlog(review.backlog),
        "columns": columns_taken(review),
        "respellings": [
            {"column": each.column, "spelling": each.spelling, "standard": each.standard}
            for each in respellings
            if each.is_listed
        ],
        "notes": list(assumptions(review)),
    }


def as_metrics(document: dict[str, Any]) -> dict[str, float]:
    complete = [each for each in document["periods"] if each["complete"]]
    parts = {
        "trend": document["trend"],
        "backlog": document["backlog"],
        "latest": (complete or [{}])[-1],
    }
    return {
        "records": document["records"],
        "signals": sum(bool(each["signal"]) for each in document["periods"]),
        "outliers": sum(bool(each["outlier"]) for each in document["groups"]),
    } | {
        f"{part}.{key}": value
        for part, values in parts.items()
        for key, value in values.items()
        if isinstance(value, int | float) and not isinstance(value, bool)
    }


def _trend(trend: Trend | None) -> dict[str, object]:
    values = (*asdict(trend.ratio).values(), trend.p, trend.dispersion) if trend else (None,) * 5
    return dict(zip(("ratio_per_year", "low", "high", "p", "dispersion"), values, strict=True))


def _step(course: Course, step: Step) -> dict[str, object]:
    shift, edges = step.total, course.calendar.edges
    end = None if shift.is_lasting else str(edges[np.flatnonzero(shift.periods)[-1] + 1] - 1)
    return {
        "start": str(edges[shift.start]),
        "end": end,
        "ratio": float(np.exp(shift.log_ratio)),
        "explained_by": "reporting" if step.is_reporting else None,
    }


def _periods(course: Course) -> list[dict[str, object]]:
    rows = periods_frame(course).to_dict("records")
    return [
        {"start": str(row["Start"]), "count": row["Records"]}
        | {
            key: None if np.isnan(row.get(name, np.nan)) else row[name]
            for key, name in _PERIOD_KEYS.items()
        }
        | {"complete": row["Complete"], "signal": SIDES[side]}
        for row, side in zip(rows, course.signals.tolist(), strict=True)
    ]


def _comparison(comparison: Comparison, per: int) -> dict[str, object]:
    size = "records" if comparison.counted else "hours"
    groups = [
        {size if key == "size" else key: value for key, value in asdict(each).items()}
        | ({} if comparison.counted else {"rate": each.rate(per)})
        for each in comparison.groups
    ]
    return {"column": comparison.column, "share_of": comparison.counted, "groups": groups}


def _backlog(backlog: Backlog | None) -> dict[str, object]:
    if backlog is None:
        return dict.fromkeys(("open", "open_over_30_days", "median_days_to_close"))
    total, owner = asdict(backlog.total), backlog.workflow.owner
    del total["name"]
    return total | {"owners": [asdict(each) for each in backlog.by(owner)] if owner else []}
