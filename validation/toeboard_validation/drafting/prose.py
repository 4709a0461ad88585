"""Which columns of free text are prose, that a model can read."""

from collections import Counter
from collections.abc import Mapping

from toeboard_core.languages import mentions
from toeboard_core.text.words import WORD
from toeboard_validation.drafting import categories, private
from toeboard_validation.drafting.guess import Guess, Guesses, Reason
from toeboard_validation.drafting.name_screen import NameScreen
from toeboard_validation.drafting.tally import Tally

DESCRIPTION = Reason("description", "a written description, which the model reads and never shows")
COMMENTS = Reason(
    "free_text",
    'optional comments; for the model to read them, write role = "feature" and type = "text" in '
    "the codebook",
)

_MANY_QUESTIONS, _NEARLY_ALWAYS = 4, 0.8
_FEWEST_DESCRIPTIONS, _LEAST_ANSWERED = 20, 0.25
_SAMPLED = 200
_FEWEST_WORDS, _LEAST_ORDINARY = 3, 0.6
_MOST_CLASSES, _MOST_ROWS_ALONE = 500, 0.1


def prose_columns(guesses: Guesses, tallies: Mapping[str, Tally]) -> list[str]:
    """Not those about the aftermath, as a record that is still to be coded has none."""
    return [
        header
        for header, one in guesses.items()
        if one.reason == private.FREE_TEXT
        and not mentions(header, "headers.aftermath")
        and _is_prose(tallies[header])
    ]


def is_comments_box(header: str, guesses: Guesses, tally: Tally) -> bool:
    """Mostly blank beside other questions, or headed as a remark beside many.

    A log's "Notes" or "Narrative" is nearly always filled, and stands beside no battery.
    """
    asked = [one.column for one in guesses.values() if one.column.holds_answers]
    questions = [column for column in asked if column.role != "target"]
    if questions and 2 * tally.answered < tally.rows:
        return True
    if len(questions) < _MANY_QUESTIONS or mentions(header, "headers.description"):
        return False
    ratings = Counter(column.levels for column in questions if column.type == "ordinal")
    has_battery = max(ratings.values(), default=0) >= _MANY_QUESTIONS
    # The commonest answer, if it is most people's, is their way of leaving the box empty.
    if 2 * max(tally.counts.values()) > tally.rows:
        return True
    is_optional = has_battery or tally.answered < _NEARLY_ALWAYS * tally.rows
    return mentions(header, "headers.prompt") or (
        is_optional and mentions(header, "headers.comment")
    )


def _is_prose(tally: Tally) -> bool:
    """Lists of names, addresses and references are mostly words that the screen removes."""
    if tally.answered < max(_FEWEST_DESCRIPTIONS, _LEAST_ANSWERED * tally.rows):
        return False
    sample = list(tally.counts)[:: -(-len(tally.counts) // _SAMPLED)]
    screen = NameScreen(sample)
    written = sum(len(WORD.findall(text)) for text in sample)
    ordinary = sum(len(WORD.findall(screen.masked(text))) for text in sample)
    return ordinary >= max(_FEWEST_WORDS * len(sample), _LEAST_ORDINARY * written)


def with_rare_classes(guesses: Guesses, tallies: Mapping[str, Tally]) -> dict[str, Guess]:
    """Lists a target's rare codes too: from its name, a description can find a class of one row."""
    changed = {}
    for header, one in guesses.items():
        if not (one.column.role == "target" and one.column.open and one.column.type == "nominal"):
            continue
        spelt = [*one.column.missing, *(a for each in one.column.aliases.values() for a in each)]
        tally = tallies[header].without(list(map(str, spelt)))
        # Left off a closed list, they have their rows named by the gate.
        remarks = categories.remarks(tally)
        if not categories.are_few(remarks, tally):
            continue
        tally = tally.without(remarks)
        # Answers that were typed into an "Other" box are mostly given once, and run longer.
        longest = max(len(str(level).split()) for level in one.column.levels)
        if (
            categories.LONGEST_CLOSED_LIST < tally.distinct <= _MOST_CLASSES
            and tally.unique_share <= _MOST_ROWS_ALONE
            and all(len(answer.split()) <= 2 * longest for answer in tally.counts)
            and all(map(categories.can_be_listed, tally.counts))
        ):
            levels = tuple(map(tally.level, categories.sorted_levels(list(tally.counts))))
            whole = one.changed(levels=levels, open=False)
            if categories.made_private(header, whole, tally.counts, vouched=True) is whole:
                changed[header] = whole
    return changed
