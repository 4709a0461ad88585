"""What to tell someone whose file lacks a model's columns. They cannot edit its codebook."""

from collections.abc import Iterable

from toeboard_core.codebook.schema import suggestion
from toeboard_core.listing import shortened
from toeboard_core.reading.alignment import find_columns
from toeboard_core.reading.sheet import Sheet
from toeboard_serving.champions import Champion
from toeboard_serving.messages import Refusal, WrongFile

_COLUMNS_LISTED = 10


def refuse_wrong_file(sheet: Sheet, chosen: Champion, served: Iterable[Champion]) -> Refusal:
    missing, needed = _missing(sheet, chosen), len(chosen.predictor.parser.columns)
    fits = [champion.listed.name for champion in served if not _missing(sheet, champion)]
    questions = f"the {needed} questions that {chosen.listed.name} reads"
    if fits:
        advice = f"It fits the model {' and the model '.join(fits)}."
    elif 2 * len(missing) > needed:
        advice = (
            "It seems to hold other data, and fits no model that is served here. Export the "
            "answers to this model's questions, with each column headed by its question or name."
        )
    else:
        advice = (
            f"No column is headed {_listed(sheet, chosen, missing)}. Correct the header, or add "
            "the column and leave it empty if the question was not asked."
        )
    found = needed - len(missing) or "none"
    refusal = Refusal(422, f"{sheet.name} has {found} of {questions}. {advice}")
    refusal.error = WrongFile(**dict(refusal.error), fits=fits)
    return refusal


def _missing(sheet: Sheet, champion: Champion) -> list[str]:
    matched = find_columns(sheet, champion.predictor.model.codebook)
    return [name for name in champion.predictor.parser.columns if name not in matched]


def _listed(sheet: Sheet, champion: Champion, missing: list[str]) -> str:
    """By their wording if that is how the file heads its other columns."""
    codebook = champion.predictor.model.codebook
    matched = find_columns(sheet, codebook)
    is_worded = 2 * sum(name != header for name, header in matched.items()) > len(matched)
    spare = [header for header in sheet.headers if header not in matched.values()]
    wanted = [(is_worded and codebook.columns[name].wording) or name for name in missing]
    shown = [f'"{header}"{suggestion(header, spare)}' for header in wanted[:_COLUMNS_LISTED]]
    return shortened(shown, _COLUMNS_LISTED, unlisted=len(wanted) - len(shown))
