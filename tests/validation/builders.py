"""Small files and tables, all made up."""

import numpy as np
import pandas as pd

from toeboard_core.codebook import parse_codebook
from toeboard_core.codebook.parsing import TableParser
from toeboard_core.reading.chunks import read_chunks
from toeboard_core.reading.sources import read_sheet
from toeboard_validation.drafting import draft_codebook

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def codebook(text):
    return parse_codebook('name = "test"\n' + text)


def write(folder, content, name="survey.csv", encoding="utf-8"):
    path = folder / name
    path.write_bytes(content.encode(encoding))
    return path


def as_prediction_reads(source, book, **options):
    """The parsed values and bad answers, by the path that `toeboard predict` takes."""
    parser = TableParser(book, book.variables)
    frame = pd.concat(one.answers for one in read_chunks(source, book, parser.columns, **options))
    parsed = parser.parse_frame(frame)
    return pd.DataFrame(parsed.values, frame.index, list(book.variables)), parsed.bad_answers


def drafted(source, *targets, **options):
    return draft_codebook([read_sheet(source)], targets, **options)


def drafted_column(answers, header="Question", **options):
    return drafted(pd.DataFrame({header: answers}), **options).codebook.columns[header]


def picks(options, rows=120, seed=0):
    chosen = np.random.default_rng(seed).integers(len(options), size=rows)
    return [options[at] for at in chosen]


def likert(rows=200, items=6, seed=0, loading=1.0):
    rng = np.random.default_rng(seed)
    latent = loading * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, items))
    answers = np.clip(np.rint(latent + 3), 1, 5).astype(int)
    return pd.DataFrame(answers, columns=[f"q{n}" for n in range(items)])


def likert_codebook(items=6, more=""):
    item = '[columns.q{}]\ntype = "ordinal"\nlevels = [1, 2, 3, 4, 5]\n'
    return codebook("".join(item.format(n) for n in range(items)) + more)
