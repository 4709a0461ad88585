import ast
import inspect
import io
import re
from dataclasses import replace
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread

from tests import samples
from toeboard.commands.report import report as command
from toeboard.workflows import intake
from toeboard.workflows.report import report
from toeboard_analysis.pack import assembly
from toeboard_analysis.pack.references import references
from toeboard_analysis.page import DataTable, Details, Report, Section
from toeboard_analysis.page.word import as_docx
from toeboard_analysis.studies import methods
from toeboard_analysis.survey import publication
from toeboard_analysis.survey.findings import analyse
from toeboard_analysis.survey.model_card import Member, ModelCard
from toeboard_analysis.survey.publication import survey_pack
from toeboard_analysis.survey.sections import compose, method
from toeboard_core.codebook import parse_codebook
from toeboard_core.errors import DataError
from toeboard_core.inference.stored_model import StoredModel
from toeboard_training.families import FAMILIES
from toeboard_training.fitting import fit_model
from toeboard_training.options import Options

CODEBOOK = f"""{samples.CODEBOOK_TEXT}
[columns.worker]
role = "id"
[columns.care]
type = "ordinal"
levels = [1, 2, 3, 4]
[scales.climate]
items = ["trust", "care"]
reverse = ["care"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A survey with one bad row, and the command's outputs."""
    folder, frame = tmp_path_factory.mktemp("pack"), samples.survey(120)
    frame["care"] = np.random.default_rng(1).integers(1, 5, 120)
    frame["worker"] = [f"=W{number}" for number in range(120)]
    frame.loc[1, "trust"] = 9
    frame.loc[10:19, "hurt"] = None
    frame.to_csv(folder / "survey.csv", index=False)
    (folder / "book.toml").write_text(CODEBOOK, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOEBOARD_HOME", str(folder / "home"))
        patch.chdir(folder)
        words = "survey.csv --codebook book.toml --word pack.docx --scores scores.csv"
        ran = CliRunner().invoke(command, words.split())
        assert ran.exit_code == 0, ran.output
        yield folder


def texts(document, style=None):
    paragraphs = [p for p in document.paragraphs if style in (None, p.style.name)]
    return ["".join(paragraph._p.xpath(".//w:t/text()")) for paragraph in paragraphs]


def cells(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_the_pack_has_a_papers_parts_and_numbers_its_captions(folder):
    document = docx.Document(folder / "pack.docx")
    assert {"Methods", "Participants", "References"} < set(texts(document, "Heading 1"))
    assert "SIMULATED" in document.sections[0].header.paragraphs[0].text
    captions = "\n".join(texts(document, "Caption"))
    for kind, count in (("Table", len(document.tables)), ("Figure", len(document.inline_shapes))):
        main, extra = (re.findall(rf"^{kind} {s}(\d+)\.", captions, re.M) for s in ("", "S"))
        assert main == [str(number + 1) for number in range(len(main))]
        assert len(main) + len(extra) == count > 0
    flow = next(rows for rows in map(cells, document.tables) if "Not answered" in rows[0])
    assert flow[1][:3] == ["hurt", "109", "10"]
    text = " ".join(texts(document))
    assert "120 SIMULATED responses" in text
    assert f"numpy {np.__version__}" in text
    assert "=W" not in document.element.xml


def test_figures_are_drawn(folder):
    for image in docx.Document(folder / "pack.docx").part.package.image_parts:
        assert 0.005 < (imread(io.BytesIO(image.blob))[..., :3] < 0.5).mean() < 0.9


def test_scores_are_exported_with_the_files_row_and_id(folder):
    scores, source = pd.read_csv(folder / "scores.csv"), pd.read_csv(folder / "survey.csv").drop(1)
    assert scores["source_row"].tolist() == (source.index + 2).tolist()
    assert scores["worker"].tolist() == ("'" + source["worker"]).tolist()
    assert scores["climate"].tolist() == ((source["trust"] + 5 - source["care"]) / 2).tolist()
    assert set(scores["Data"]) == {"simulated"}


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        ({"scores": "survey.csv"}, "also an input"),
        ({"scores": "t.xlsx", "workbook": "t.xlsx"}, "cannot both"),
        ({"word": "pack.doc"}, "ends in .docx"),
    ],
)
def test_a_mistaken_output_is_refused(folder, outputs, message):
    with pytest.raises(DataError, match=message):
        report("survey.csv", "book.toml", **outputs)


def test_scores_need_a_scale(folder):
    with pytest.raises(DataError, match="no scales to score"):
        report(samples.survey(), samples.CODEBOOK, scores="none.csv")


def test_users_text_stays_text_and_tables_read_as_on_the_page():
    odd = '<w:fldSimple w:instr="DDE"/> & 安全'
    frame = pd.DataFrame({"Group": "A", odd: [odd, None], "Share": [0.125, np.nan]})
    table = DataTable(odd + "\x00", frame, {"Share": ".1%"}, grouped=True)
    blocks = [Details("More", [table]), DataTable("Workbook only", frame, page_rows=0)]
    content = as_docx(Report(odd * 20, "", False, [Section("Results", blocks)]), "")
    document = docx.Document(io.BytesIO(content))
    (rows,) = map(cells, document.tables)
    assert rows == [[odd, "Share"], ["A", "A"], [odd, "12.5%"], ["–", "–"]]
    assert "More: see Table S1." in texts(document)
    assert texts(document, "Caption") == [f"Table S1. {odd} "]
    assert len(document.element.xpath("//w:fldSimple")) == 1


def test_only_the_works_cited_are_listed():
    text = "Holm's (1979) test (Bell and McCaffrey, 2002; Little, 1980), in Firth Road; 1993."
    assert [work.split(",")[0] for work in references(text)] == ["Bell", "Holm"]


@pytest.mark.parametrize("module", [assembly, method, methods, publication])
def test_every_work_that_the_methods_can_cite_has_a_reference(module):
    nodes = ast.walk(ast.parse(inspect.getsource(module)))
    for text in (str(node.value) for node in nodes if isinstance(node, ast.Constant)):
        for year in re.finditer(r"(?<=, )(19|20)\d\d\b", text.replace(" (", ", ")):
            before = text[max(year.start() - 40, 0) : year.end()]
            assert any(f"({year[0]})" in work for work in references(before)), before


def methods_with(model, dataset):
    findings = analyse(dataset, dataset.report)
    page = compose(findings)
    card = ModelCard("site-survey/1", model, True, [], pd.DataFrame())
    pack = survey_pack(page, replace(findings, card=card), dataset)
    return str(next(section for section in pack.sections if section.title == "Methods").blocks)


def test_the_methods_say_how_the_model_was_made(folder):
    dataset = intake.gate("survey.csv", parse_codebook(CODEBOOK)).for_training()
    model = fit_model(dataset, Options(seed=7, trials=1, families=["linear"])).model
    said = methods_with(model, dataset)
    for fact in ("seed 7", "8-fold", "ridge or logistic regression", "trained with toeboard"):
        assert fact in said
    assert "CatBoost" not in said

    old = StoredModel.open(Path(__file__).parents[1] / "registry" / "formats" / "1" / "model")
    assert "does not record the software" in methods_with(old, dataset)


def test_every_family_that_can_be_stored_has_a_name():
    letters = [family.letter for family in FAMILIES.values() if not family.keeps_rows]
    assert len({Member("", f"1011{letter}", 1).family for letter in letters}) == len(letters)
    assert Member("", "1010C", 1).steps == ["feature selection", "one-hot encoding"]
