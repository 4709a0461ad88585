"""The first step of every workflow that takes data: from what the user gave to a `Dataset`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack

import pandas as pd
from pandas.api.types import is_list_like

from toeboard import settings
from toeboard_core.codebook import Codebook, load_codebook
from toeboard_core.errors import ToeboardError
from toeboard_core.reading.sheet import Sheet
from toeboard_core.reading.sources import FRAME_NAME
from toeboard_validation.dataset import Dataset
from toeboard_validation.drafting import Kind
from toeboard_validation.gate.report import GateReport, Refused
from toeboard_validation.loading import MAX_BAD_SHARE, Accepted, read_files, run_gate
from toeboard_validation.page import save_report
from toeboard_validation.quality import Quality
from toeboard_validation.selection import Selection

PathLike = str | os.PathLike[str]
Data: TypeAlias = PathLike | Sequence[PathLike] | pd.DataFrame
Given = TypeVar("Given")

_FOR_X_AND_Y = (
    'Give one table and name its outcome with target="...", or fit X and y with '
    "toeboard.ToeboardClassifier or ToeboardRegressor."
)


class Options(TypedDict, total=False):
    """What every workflow that takes data also takes."""

    sheet: str | None
    """The sheet of a workbook, by name or number. "*" pools those with the same columns."""
    encoding: str | None
    """Of a text file, such as "gbk". Left out, it is detected."""
    features: str | Sequence[str]
    """Use only these columns, by name or by a pattern such as "safe*"."""
    ignore: str | Sequence[str]
    """Leave these columns out."""
    max_bad_share: float
    """The share of rows that the gate may set aside."""


def gate(
    data: Data,
    codebook: PathLike | Codebook | None = None,
    *,
    target: str | Sequence[str] = (),
    name: str | None = None,
    kind: Kind = "survey",
    keeps_records: bool = False,
    **options: Unpack[Options],
) -> Accepted:
    settings.home()  # The gate's page goes there, so a read-only one is reported first.
    book = opened(codebook)
    return run_gate(
        read(data, book, options, listed(target)),
        book,
        targets=listed(target),
        name=name,
        kind=kind,
        selection=selection(options),
        max_bad_share=options.get("max_bad_share", MAX_BAD_SHARE),
        keeps_records=keeps_records,
    )


def selection(options: Options) -> Selection:
    return Selection(listed(options.get("features", ())), listed(options.get("ignore", ())))


def read(
    data: Data, codebook: Codebook | None, options: Options, targets: Sequence[str] = ()
) -> list[Sheet]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(data, pd.DataFrame):
        return read_files(data, codebook)
    paths: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ToeboardError(
            f"The data must be a DataFrame, a path or a list of paths, not {type(data).__name__}. "
            f"{_FOR_X_AND_Y}"
        )
    files = [Path(path) for path in paths]
    return read_files(files, codebook, options.get("sheet"), options.get("encoding"), targets)


def opened(codebook: PathLike | Codebook | None) -> Codebook | None:
    if isinstance(codebook, str | os.PathLike):
        return load_codebook(Path(codebook))
    if not isinstance(codebook, Codebook | None):
        raise ToeboardError(
            f"The codebook must be a path or a Codebook, not {type(codebook).__name__}. "
            f"{_FOR_X_AND_Y}"
        )
    return codebook


@contextmanager
def page_on_refusal() -> Iterator[None]:
    """Saves the gate's page for data that is refused, so that the error can point to it."""
    try:
        yield
    except Refused as refusal:
        raise Refused(saved(refusal.report)) from None


def without_weights(dataset: Dataset) -> Dataset:
    """For a paper's method, which has no place for them. The notes say so."""
    if dataset.design.weights is None:
        return dataset
    note = (
        f'The weights in "{dataset.codebook.column_with_role("weight")}" are not used here, as '
        "the paper's method has none. These results describe the sample, not its population."
    )
    report = replace(dataset.report, notes=[*dataset.notes, note])
    return replace(dataset, design=replace(dataset.design, weights=None), report=report)


def with_page(dataset: Dataset) -> Dataset:
    return replace(dataset, report=saved(dataset.report))


def saved(report: GateReport, quality: Quality | None = None) -> GateReport:
    return save_report(report, settings.home() / "reports" / "gate", quality)


def or_demo(
    data: Given | None,
    codebook: PathLike | Codebook | None,
    demo: Callable[[], tuple[pd.DataFrame, Codebook]],
) -> tuple[Given | pd.DataFrame, PathLike | Codebook | None]:
    if data is not None:
        return data, codebook
    frame, demo_codebook = demo()
    frame.attrs[FRAME_NAME] = "the simulated demo"
    return frame, codebook or demo_codebook


def listed(names: str | Sequence[str]) -> Sequence[str]:
    if isinstance(names, pd.Series | pd.DataFrame):
        raise ToeboardError(f"Name the columns, rather than give their values. {_FOR_X_AND_Y}")
    return [str(name) for name in (names if is_list_like(names) else [names])]
