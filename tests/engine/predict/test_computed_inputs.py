import numpy as np
import pytest

from engine.errors import UserError
from engine.predict.answer import answer
from engine.predict.batch import predict_file
from engine.predict.case import needed_inputs, read_case
from engine.predict.changes import nearest_changes
from engine.predict.second_file import read_second_file
from engine.storage.saved_files import load_model, save_model
from engine.table.computed import derive
from engine.table.edits import use_columns
from engine.table.roles import with_target
from tests.predicting import trained
from tests.tables import make_table

RANDOM = np.random.default_rng(0)
HEIGHT, WEIGHT = RANDOM.uniform(1.5, 2, 300).round(2), RANDOM.uniform(50, 120, 300).round(1)
NOTES = [f"{'Late' if row % 3 else 'fine'} on visit {row}" for row in range(300)]
IS_ILL = (WEIGHT / HEIGHT**2 > 30) & (np.arange(300) % 3 > 0)


@pytest.fixture(scope="module")
def table():
    table = make_table(
        {"height": HEIGHT, "weight": WEIGHT, "notes": NOTES, "ill": np.where(IS_ILL, "yes", "no")}
    )
    table = derive(derive(table, "BMI = weight / height ^ 2"), 'late = contains(notes, "late")')
    return use_columns(table, ["height", "weight", "notes"], False)


def written(tmp_path, text):
    (tmp_path / "new.csv").write_text(text, encoding="utf-8")
    return tmp_path / "new.csv"


def test_a_saved_model_computes_its_columns_from_a_file(table, tmp_path):
    save_model(trained(table), tmp_path / "model.json")
    assert "visit" not in (tmp_path / "model.json").read_text(encoding="utf-8")
    model = load_model(tmp_path / "model.json")
    assert {field.name for field in needed_inputs(model.predictor)} == {"height", "weight", "notes"}
    rows = "1.6,90,very LATE\n1.9,90,late\n1.6,90,\ntall,90,late\n"
    for header in ("height,weight,notes\n", ""):
        batch = predict_file(model, written(tmp_path, header + rows))
        assert batch.answers[:3].tolist() == [1, 0, 0]
        notes = batch.added["notes"][:].tolist()
        assert notes[:3] == [""] * 3 and "“height” needs a number" in notes[3]


def test_what_if_changes_the_original_columns(table):
    model, texts = trained(table), {"height": "1.6", "weight": "90", "notes": "late"}
    found = nearest_changes(model.paths, read_case(model.predictor, texts)).nearest
    changes = {field.name: text for change in found for field, text in change.texts}
    assert changes.keys() == texts.keys() and float(changes["weight"]) / 1.6**2 == pytest.approx(30, abs=0.5)
    for name, text in changes.items():
        assert answer(model, read_case(model.predictor, texts | {name: text})).text == "no"


def test_a_computed_target_is_scored_from_its_source(table, tmp_path):
    table = with_target(derive(table, 'size = if(height > 1.75, "high", "low")'), "size")
    path = written(tmp_path, "notes,ill,weight,height\nlate,no,60,1.9\nfine,no,70,1.6\n")
    assert predict_file(trained(table), path).truth.values.tolist() == [0, 1]
    second = read_second_file(path, table)
    assert second.outcome.values.tolist() == [0, 1] and second.column("late").values.tolist() == [1, 0]


def test_a_question_is_matched_by_its_code(tmp_path):
    model = trained({"Q1: Rate the canteen": [1.5, 4.5], "back": ["no", "yes"]})
    assert predict_file(model, written(tmp_path, "Q2,Q1\n1,5\n5,1\n")).answers.tolist() == [1, 0]
    with pytest.raises(UserError, match="lacks"):
        predict_file(model, written(tmp_path, "Q1: Your age,back\n1,no\n"))
    assert with_target(model.evaluation.table, "Q1").target == "Q1: Rate the canteen"
