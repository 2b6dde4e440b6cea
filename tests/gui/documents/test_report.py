import re
import shutil
import subprocess
from dataclasses import replace
from datetime import date

import docx
import numpy as np
import pytest

from data.examples import load_example
from engine.errors import UserError
from engine.evaluate.budget import with_budget
from engine.evaluate.model import Method, Validation
from engine.evaluate.training import refit, train_model, without_rows
from engine.export.report import decision_report
from engine.export.report_blocks import Passage, ReportTable, TreeBlock
from engine.learn.settings import Learner, Settings
from engine.storage.saved_files import load_model, save_model
from engine.tree.goal import Goal
from gui.documents.report import save_report
from gui.viewer.marks import new_ruler
from tests.engine.evaluate.test_segments import churn_columns, churn_table
from tests.tables import make_table

THREE_LEAVES = Settings(prune=False, max_leaves=3)
A4 = (8.27, 11.69)


def word_text(path):
    """Each paragraph, in tables too."""
    body = docx.Document(str(path)).element.body
    return "\n".join(paragraph.text for paragraph in body.xpath("//w:p"))


def pdf_pages(path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs Poppler")
    text = subprocess.run(["pdftotext", "-raw", path, "-"], capture_output=True, check=True).stdout.decode()
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def report_of(model):
    return decision_report(model, A4, new_ruler())


def passages(model):
    return [block.text for block in report_of(model).blocks if isinstance(block, Passage)]


@pytest.fixture(scope="module")
def churn_model():
    settings = replace(THREE_LEAVES, goal=Goal(miss_cost=5))
    return with_budget(train_model(churn_table(), settings, Validation()), 0.15)


def test_the_finding_is_what_the_held_out_rows_show(qapp, churn_model):
    columns, rows = churn_columns(), churn_model.evaluation.test_rows
    is_top = ((columns["contract"] == "monthly") & (columns["tenure"] <= 12))[rows]
    left = columns["churn"][rows] == "yes"
    title, source, lead, *_ = passages(churn_model)
    assert title == "When is churn “yes”?"
    assert source == f"Source: churn.csv, 1,500 rows · report of {date.today()}"
    assert lead == (
        f"The top segment holds {is_top.mean():.0%} of the unseen rows and {is_top[left].mean():.0%} of the "
        f"cases. There, the rate of “yes” is {left[is_top].mean():.1%}, against {left.mean():.1%} overall."
    )


def test_both_files_hold_all_that_the_report_says(qapp, churn_model, tmp_path):
    for name in ("report.docx", "report.pdf"):
        save_report(churn_model, tmp_path / name)
    said = passages(churn_model)
    for block in report_of(churn_model).blocks:
        if isinstance(block, ReportTable):
            said += [text for row in block.rows for cell in row for text in cell[:2]]
    said = [" ".join(text.split()) for text in said]
    assert "Missing “no” costs 1 and missing “yes” costs 5." in said and "customer" in said
    in_word, pages = " ".join(word_text(tmp_path / "report.docx").split()), pdf_pages(tmp_path / "report.pdf")
    assert [text for text in said if text not in in_word] == []
    in_pdf = "".join(pages).replace(" ", "")
    assert [text for text in said if text.replace(" ", "") not in in_pdf] == []
    assert said[2] in pages[0] and "The budget is 15%" in pages[0]
    assert len(docx.Document(str(tmp_path / "report.docx")).inline_shapes) == 2


@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_a_saved_model_gives_the_same_finding_segments_and_cautions(qapp, tmp_path, method):
    model = train_model(churn_table(), Settings(prune=False, max_leaves=40), Validation(method))
    save_model(without_rows(model), tmp_path / "model.json")
    saved = load_model(tmp_path / "model.json")
    assert saved.evaluation is None
    own, kept = passages(model), passages(saved)
    assert "Cautions" in own and kept[1].startswith("Source: churn.csv")
    assert kept[2 : kept.index("The segments")] == own[2 : own.index("The segments")]
    first, second = (
        next(block for block in report_of(each).blocks if isinstance(block, ReportTable))
        for each in (model, saved)
    )
    assert first == second and len(first.rows) == 40


def test_a_tree_too_large_for_a_page_is_drawn_whole_in_readable_parts(qapp):
    model = train_model(churn_table(), Settings(prune=False, max_leaves=50), Validation())
    papers = [block.paper for block in report_of(model).blocks if isinstance(block, TreeBlock)]
    drawn = np.concatenate([paper.diagram.nodes for paper in papers])
    assert len(papers) > 1 and min(paper.text_points for paper in papers) >= 5.5
    assert sorted(drawn[model.tree.is_leaf[drawn]]) == sorted(model.tree.rule_leaves)


def test_a_long_table_repeats_its_header_and_says_what_it_leaves_out(qapp, tmp_path):
    save_report(train_model(churn_table(), Settings(prune=False), Validation()), tmp_path / "report.pdf")
    pages = pdf_pages(tmp_path / "report.pdf")
    assert sum("Rule If Rows Rate" in page for page in pages) >= 2
    assert re.search(r"Only the first 60 of \d+ segments", " ".join(pages))
    assert "It is drawn to depth" in " ".join(pages)


def test_the_users_text_stays_text(qapp, tmp_path):
    levels = ["<b>x</b> & co", "色泽\x01\nb", "$5 to $9"]
    table = make_table({"<i>kind": levels * 30, "R&D": ["<u>yes", "no", "no"] * 30})
    model = train_model(table, THREE_LEAVES, Validation())
    for name in ("report.docx", "report.pdf"):
        save_report(model, tmp_path / name)
    for text in (word_text(tmp_path / "report.docx"), " ".join(pdf_pages(tmp_path / "report.pdf"))):
        assert "When is R&D “<u>yes”?" in text and "<i>kind is <b>x</b> & co" in text


def models_at_the_edges():
    random = np.random.default_rng(0)
    x = random.normal(size=200)

    def trained(y, settings=THREE_LEAVES, method=Method.AUTOMATIC):
        return train_model(make_table({"x": x[: len(y)], "y": y}), settings, Validation(method))

    rare = np.where(x > 1, "yes", "no")
    yield trained(rare, Settings(max_depth=0)), "The tree found no segments"
    yield trained(x + 0.1 * random.normal(size=200)), "There, the mean of y is"
    yield trained(np.exp(x)), "of the total"
    yield trained(rare, method=Method.NONE), "flatters it"
    yield refit(trained(rare)), "the tree from before the refit"
    yield trained(["only"]), "The tree has no split"
    yield trained(x[:12]), "is typically off by"
    yield trained(["yes"] * 2 + ["no"] * 198, method=Method.FOLDS), "by rank"
    yield train_model(*load_example("lenses")), "The rules"
    dear = Goal(matrix=(("virginica", "versicolor", 9.0),))
    yield (
        train_model(load_example("iris").table, replace(THREE_LEAVES, goal=dear), Validation()),
        "less than always",
    )
    either = make_table({"a": list("ppqq") * 3, "b": list("pqpq") * 3, "y": list("nyyn") * 3})
    yield train_model(either, Settings(Learner.ID3), Validation()), "asks only about b and a"


def test_every_kind_of_tree_has_a_report_without_a_nan(qapp, tmp_path):
    for model, expected in models_at_the_edges():
        save_report(model, tmp_path / "report.pdf")
        save_report(model, tmp_path / "report.docx")
        text = word_text(tmp_path / "report.docx")
        assert expected in text and not re.search(r"\bnan\b|\binf\b|None", text)


def test_a_model_without_a_tree_is_refused_and_nothing_is_written(qapp, tmp_path):
    model = train_model(load_example("iris").table, Settings(Learner.SVM), Validation())
    with pytest.raises(UserError, match="no tree"):
        save_report(model, tmp_path / "report.pdf")
    assert not list(tmp_path.iterdir())
