"""What the user hid, deleted or never used is in nothing that is handed over or saved."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

from engine.evaluate.model import Method, Validation
from engine.evaluate.training import train_model
from engine.export.formats import EXPORTS, ExportOptions, export_text
from engine.export.privacy import old_spellings_of
from engine.export.segments import save_segments
from engine.learn.settings import Learner, Settings
from engine.predict.batch import predict_file
from engine.storage.deleted import DeletedData, deleted_data
from engine.storage.project import Project
from engine.storage.saved_files import load_model, load_project, save_model, save_project
from engine.table.computed import derive
from engine.table.edits import (
    delete_columns,
    delete_rows,
    insert_rows,
    keep_rows,
    rename_column,
    with_columns,
)
from engine.table.entry import fill_cells
from engine.table.recoding import blank_levels, merge_levels
from gui.documents.report import save_report
from gui.viewer.image_files import svg_text
from tests.tables import make_table

OLD, UNUSED = ("Quill", "Okoro"), ("Ravenna", "70707", "31337")


def clinic():
    doctors = ["Dr Quill", "Dr Marsh", "Dr Okoro"] * 20
    table = make_table(
        {
            "town": ["Ravenna", "Turku"] * 30,
            "pay": [70707.0, 90000.5] * 30,
            "doctor": doctors,
            "y": ["ill" if doctor == "Dr Quill" else "well" for doctor in doctors],
        }
    )
    doctor = blank_levels(merge_levels(table.column("doctor"), ["Dr Quill"], "Doctor A"), ["Dr Okoro"])
    return derive(with_columns(table, [doctor]), "rich = [pay] > 31337")


def trained(table, validation=None):
    return train_model(table, Settings(Learner.CART, prune=False), validation or Validation(Method.HOLD_OUT))


def content(path):
    if not zipfile.is_zipfile(path):
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode("latin-1")


def test_nothing_handed_over_holds_old_spellings_or_an_unused_column_s_values(qapp, tmp_path):
    model = trained(clinic())
    texts = {form.key: "".join(export_text(model, form.key, svg_text)) for form in EXPORTS}
    for name, save in {"m.json": save_model, "s.xlsx": save_segments, "r.docx": save_report}.items():
        save(model, tmp_path / name)
        texts[name] = content(tmp_path / name)
    for name, text in texts.items():
        assert "Doctor A" in text, name
        assert [word for word in OLD + UNUSED if word in text] == [], name


def test_old_spellings_leave_when_they_are_asked_for(qapp, tmp_path):
    model = trained(clinic())
    assert old_spellings_of(model) == ["Dr Quill", "Dr Okoro"]
    save_model(model, tmp_path / "m.json", old_spellings=True)
    options = ExportOptions(old_spellings=True)
    texts = ["".join(export_text(model, key, svg_text, options=options)) for key in ("page", "python", "sql")]
    for text in [*texts, content(tmp_path / "m.json")]:
        assert [word for word in OLD + UNUSED if word in text] == [*OLD]


def test_a_saved_model_still_matches_a_file_without_a_header(tmp_path):
    save_model(trained(clinic()), tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("Turku,5,Doctor A\nOslo,7,Dr Marsh\n")
    assert predict_file(load_model(tmp_path / "m.json"), tmp_path / "new.csv").answers.tolist() == [0, 1]


def test_a_deleted_column_that_no_model_needs_is_gone_from_the_project(tmp_path):
    table = clinic()
    second = Validation(Method.SECOND_FILE, test_table=keep_rows(table, np.arange(9)))
    models = (trained(table), trained(table, second))
    cases = ({"town": "Ravenna", "doctor": "Doctor A"},)
    project = Project(delete_columns(table, ["town", "pay", "rich"]), None, second, models, models[1], cases)
    assert not deleted_data(project)
    save_project(project, tmp_path / "p.treewright")
    assert [word for word in (*UNUSED, "town") if word in content(tmp_path / "p.treewright")] == []
    loaded = load_project(tmp_path / "p.treewright")
    assert loaded.kept_cases == ({"doctor": "Doctor A"},)
    for before, after in zip(models, loaded.models, strict=True):
        assert after.paths.rule_text(1) == before.paths.rule_text(1)
        assert after.evaluation.answers.tolist() == before.evaluation.answers.tolist()


@pytest.mark.parametrize(
    ("edit", "holding"),
    [
        (lambda table: delete_columns(table, ["doctor"]), DeletedData(["doctor"], False)),
        (lambda table: delete_rows(table, np.array([3])), DeletedData([], True)),
        (lambda table: insert_rows(delete_rows(table, np.array([3])), 0, 2), DeletedData([], True)),
        (lambda table: insert_rows(table, 0, 2), None),
        (lambda table: keep_rows(table, np.arange(60)[::-1]), None),
        (lambda table: rename_column(table, "doctor", "GP"), None),
        (lambda table: fill_cells(table, np.array([1]), ["pay"], "7"), None),
    ],
)
def test_only_a_model_that_needs_deleted_data_is_asked_about(edit, holding):
    table = clinic()
    table = with_columns(table, [replace(table.column("pay"), values=np.arange(60.0))])
    model = trained(table)
    assert deleted_data(Project(edit(table), models=(model,))).get(model) == holding
