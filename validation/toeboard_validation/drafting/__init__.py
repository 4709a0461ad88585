"""Drafts a codebook from the answers themselves."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal, Self

import numpy as np
import pandas as pd

from toeboard_core.codebook import Codebook
from toeboard_core.codebook.answers import UNREADABLE, AnswerParser
from toeboard_core.codebook.column import MAX_OPTIONS
from toeboard_core.codebook.spelling import answer_key, spelling_key
from toeboard_core.errors import DataError
from toeboard_core.reading.layout import UNNAMED
from toeboard_core.reading.sheet import Sheet, pooled_answers
from toeboard_validation.drafting import batteries, private, prose, roles, text
from toeboard_validation.drafting.categories import made_private
from toeboard_validation.drafting.code_columns import find_code_columns
from toeboard_validation.drafting.doubts import Explained, explain
from toeboard_validation.drafting.growth import left_to_grow
from toeboard_validation.drafting.guess import Guess, Reason, guess, set_aside
from toeboard_validation.drafting.questions import guess_question
from toeboard_validation.drafting.tally import RARE_BELOW, Tally
from toeboard_validation.selection import EVERY_COLUMN, Selection
from toeboard_validation.targets import find_target

Kind = Literal["survey", "log"]

CODE = Reason("code_of_a_label", "the code of a column that is also there in words")
_AS_FLAGS = Reason("split_multi_select", "also there as one column per option")
_NOT_IN_EVERY_FILE = Reason("not_in_every_file", "not in every file")
_IN_ITS_QUESTION = Reason("split_multi_select", "already counted in its multi-select question")
_AS_ASKED = Reason("ignored", "as you asked")


@dataclass(frozen=True)
class Draft:
    codebook: Codebook
    reasons: Mapping[str, Reason]
    kind: Kind = "survey"
    codes: Sequence[str] = ()
    """The columns that only restate another. A log keeps them, but a model needs none."""
    few_sites: str | None = None
    """A column of two to four sites: too few for folds, but enough to mislead a test."""
    descriptions: Sequence[str] = ()
    """The columns of prose. They are set aside, except for training."""
    comments: Sequence[str] = ()
    """A survey's optional prose, which training leaves aside too."""

    @property
    def text(self) -> str:
        codebook = left_to_grow(self.codebook) if self.kind == "log" else self.codebook
        return text.codebook_text(codebook, self.reasons)

    @property
    def notes(self) -> list[str]:
        return list(text.assumptions(self.codebook, self.reasons))

    @property
    def guesses(self) -> list[Explained]:
        return explain(self.codebook, self.reasons)

    def with_few_sites_as_groups(self) -> Self:
        if self.few_sites is None:
            return self
        return self.with_group(self.few_sites, roles.GROUP)

    def with_group(self, name: str, reason: Reason, **keys: object) -> Self:
        codebook = self.codebook.with_columns({name: {"role": "group", **keys}})
        return replace(self, codebook=codebook, reasons={**self.reasons, name: reason})


def draft_codebook(
    sheets: Sequence[Sheet],
    targets: Sequence[str] = (),
    *,
    name: str | None = None,
    kind: Kind = "survey",
    selection: Selection = EVERY_COLUMN,
) -> Draft:
    """In a log every answer is kept as it stands, since a rule may be about any of them."""
    first, is_log = sheets[0], kind == "log"
    wordings = {header: first.about(header).wording for header in first.headers}
    chosen = {find_target(target, wordings, first.name) for target in targets}
    ignored = selection.ignored(wordings, first.name) - chosen
    wanted = selection.chosen(wordings, first.name) | chosen
    answers = _pooled_answers(sheets)
    tallies = {header: Tally.of(cells, first.conventions) for header, cells in answers.items()}
    guesses = {}
    for header in first.headers:
        about, tally = first.about(header), tallies.get(header)
        if tally is None or header in ignored:
            guesses[header] = set_aside(_AS_ASKED if tally else _NOT_IN_EVERY_FILE)
        elif about.is_metadata and header not in chosen:
            guesses[header] = set_aside(roles.FROM_TOOL)
        elif tally.counts or header in chosen or not header.startswith(UNNAMED):
            guesses[header] = guess_question(
                header, tally, about, is_target=header in chosen, is_log=is_log
            )
    for header in chosen:
        if guesses[header].column.role != "target" or guesses[header].column.private:
            raise DataError(
                f'{first.name}, "{header}" cannot be the target: {_unfit(guesses[header])}. '
                "Choose another column, or declare this one in a codebook."
            )
    tallies = {header: tally for header, tally in tallies.items() if header not in ignored}
    guesses |= _split_multi_selects(guesses, tallies)
    guesses |= roles.special_roles(guesses, tallies, is_log)
    few_sites = roles.few_sites(guesses, tallies, is_log)
    guesses = {
        header: one if header in wanted or not one.column.holds_answers else set_aside(_AS_ASKED)
        for header, one in guesses.items()
        if _is_listed(header, one, header in wanted or header in (few_sites, *ignored))
    }
    asked = {header: answers[header] for header, one in guesses.items() if one.column.holds_answers}
    codes = [code for code in find_code_columns(asked, tallies) if code not in chosen]
    if not is_log:
        guesses |= dict.fromkeys(codes, set_aside(CODE))
        guesses |= batteries.rated_like_their_stem(guesses, tallies)
        guesses |= batteries.without_slips(guesses, tallies)
        guesses |= batteries.completed_scales(guesses)
        guesses |= batteries.shared_missing_codes(guesses)
    written = prose.prose_columns(guesses, tallies)
    comments = [one for one in written if prose.is_comments_box(one, guesses, tallies[one])]
    if descriptions := [one for one in written if one not in comments]:
        guesses |= prose.with_rare_classes(guesses, tallies)
    columns = {header: one.column for header, one in guesses.items()}
    codebook = Codebook.from_document({"name": name or _model_name(first.name), "columns": columns})
    reasons = {header: one.reason for header, one in guesses.items()}
    return Draft(codebook, reasons, kind, codes, few_sites, descriptions, comments)


def _is_listed(header: str, found: Guess, is_wanted: bool) -> bool:
    """The design stays whatever was chosen. A tick box for a person is headed by a name."""
    if found.reason == private.NAME and private.could_identify(
        re.split(r"[\[/:]", header)[-1].strip("] ")
    ):
        return False
    return is_wanted or found.column.role in ("id", "group", "time", "weight")


def _unfit(found: Guess) -> str:
    plain = {
        "empty": "the column is empty",
        "constant": "it has only one value, so there is nothing to predict",
        _NOT_IN_EVERY_FILE.code: "it is missing from one of the files",
    }
    return plain.get(found.reason.code, f"it holds {found.reason.text}")


def _model_name(file_name: str) -> str:
    words = re.findall(r"[a-z0-9]+", spelling_key(PurePath(file_name).stem.removeprefix("the ")))
    return "-".join(words)[:60].strip("-").replace("dataframe", "survey") or "survey"


def _pooled_answers(sheets: Sequence[Sheet]) -> dict[str, pd.Categorical]:
    """The columns that every file has, without the rows whose cells have slipped."""
    whole = [sheet.keep(~np.isin(sheet.rows, list(sheet.overflow))) for sheet in sheets]
    headers = [{spelling_key(header): header for header in sheet.headers} for sheet in sheets]
    return {
        header: pooled_answers(zip(whole, (own[key] for own in headers), strict=True))
        for key, header in headers[0].items()
        if all(key in own for own in headers)
    }


def _split_multi_selects(
    guesses: Mapping[str, Guess], tallies: Mapping[str, Tally]
) -> dict[str, Guess]:
    """KoboToolbox writes each multi-select twice: joined, and as "question/option" flags."""
    flags: dict[str, dict[str, str]] = {}
    for header, tally in tallies.items():
        if set(map(answer_key, tally.counts)) <= {0, 1}:
            stems = (header[: slash.start()] for slash in re.finditer("/", header))
            if question := next((stem for stem in stems if stem in tallies), None):
                flags.setdefault(question, {})[header] = header[len(question) + 1 :]
    changed = {}
    for question, options in flags.items():
        if not 1 < len(options) <= MAX_OPTIONS or not tallies[question].counts:
            continue
        role = guesses[question].column.role
        if any(guesses[flag].column.role == "target" for flag in options):
            changed[question] = set_aside(_AS_FLAGS)
            continue
        levels = tuple(options.values())
        reason = Reason("multi_select", "several choices to an answer")
        joined = guess(
            reason, role="feature" if role == "ignore" else role, type="multi", levels=levels
        )
        parser = AnswerParser(joined.column)
        if any(parser.read(answer) == UNREADABLE for answer in tallies[question].counts):
            changed[question] = set_aside(_AS_FLAGS)
            continue
        changed[question] = made_private(
            question, joined, dict.fromkeys(levels, RARE_BELOW), vouched=True
        )
        changed |= dict.fromkeys(options, set_aside(_IN_ITS_QUESTION))
    return changed
