import shutil
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QDialog

from data.examples import load_example
from engine.evaluate.training import rescore, train_model
from engine.storage import saved_files
from engine.storage.saved_files import load_model, load_project
from engine.table.edits import delete_rows, with_columns
from engine.table.entry import fill_cells
from engine.table.recoding import merge_levels
from engine.tree.shaping import cut
from gui import recent
from gui.dataset import table_page
from gui.documents.recovery import abandoned

SAVED = Path(__file__).parents[2] / "engine" / "storage" / "saved"


@pytest.fixture
def trained(window, workspace):
    workspace.open(*load_example("loan"))
    workspace.add_model(train_model(workspace.table, workspace.settings, workspace.validation))
    return window


@pytest.fixture
def edited(trained, workspace):
    workspace.change_table(fill_cells(workspace.table, np.array([0]), ["age"], "ancient"), "Type")
    return trained


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copy(SAVED / "project-1.treewright", tmp_path / "work.treewright"))


def test_the_document_asked_for_last_is_the_one_that_opens(
    window, workspace, project, qtbot, settle, monkeypatch
):
    gate, load = threading.Event(), saved_files.load_project
    monkeypatch.setattr(saved_files, "load_project", lambda *given: gate.wait(10) and load(*given))
    window.dataset.open_example("iris")
    window.documents.open(project)
    qtbot.waitUntil(lambda: len(workspace.jobs.running) <= 1)
    gate.set()
    settle()
    assert window.documents.path == project


def test_training_on_an_example_is_not_nagged_about(trained, answer_box):
    assert not trained.isWindowModified()
    assert trained.close()


def test_models_and_columns_chosen_on_ones_own_table_are_asked_about(window, workspace, answer_box, settle):
    table = replace(load_example("loan").table, name="mine.csv")
    workspace.open(table)
    assert not window.isWindowModified()
    workspace.change_table(replace(table, ignored=(("age", ""),)), "Ignore")
    window.commands["train"].trigger()
    settle()
    assert window.documents.unsaved_work == ["choice of columns", "trained models"]
    answer_box("Cancel")
    window.dataset.open_example("lenses")
    settle()
    assert len(workspace.models) == 1


def test_edits_hand_built_trees_and_kept_cases_are_unsaved_work(trained, workspace):
    model = workspace.model
    workspace.change_table(delete_rows(workspace.table, np.array([0])), "Delete")
    workspace.change_model(model, rescore(model, cut(model.tree, model.tree.node_depth == 1)), "Prune")
    workspace.keep_cases([{"age": "old"}])
    assert trained.documents.unsaved_work == ["edits to the table", "trees built by hand", "kept cases"]
    assert trained.isWindowModified()
    workspace.history.setIndex(0)
    workspace.keep_cases([])
    assert not trained.isWindowModified()


def test_closing_asks_and_cancel_or_discard_do_as_they_say(edited, answer_box, answer_dialog):
    answer_box("Cancel")
    assert not edited.close()
    answer_box("Save")
    answer_dialog(None)
    assert not edited.close()
    answer_box("Discard")
    assert edited.close()


def test_saving_on_close_closes_once_the_file_is_whole(edited, answer_box, answer_dialog, settle, tmp_path):
    answer_box("Save")
    answer_dialog(tmp_path / "mine.treewright")
    assert not edited.close()
    settle()
    assert not edited.isVisible()
    assert "ancient" in load_project(tmp_path / "mine.treewright").table.column("age").field.levels


def test_a_failed_save_keeps_the_window_and_the_work(edited, answer_box, answer_dialog, settle, tmp_path):
    answer_box("Save")
    answer_dialog(tmp_path / "gone" / "mine.treewright")
    edited.close()
    settle()
    assert edited.isVisible() and edited.isWindowModified()
    assert edited.notices.texts == ["Cannot save mine.treewright: No such file or directory."]


def test_another_table_replaces_edits_only_when_allowed(edited, workspace, answer_box, settle):
    for choice, rows in (("Cancel", 15), ("Discard", 24)):
        answer_box(choice)
        edited.dataset.open_example("lenses")
        settle()
        assert workspace.table.row_count == rows


def test_a_project_opens_changes_and_saves_in_place(window, workspace, project, settle):
    window.documents.open(project)
    settle()
    assert (window.tab_name, len(workspace.models)) == ("training", 9)
    assert window.windowTitle().startswith("work.treewright") and not window.isWindowModified()
    assert not workspace.is_outdated(workspace.model)
    workspace.remove_model(workspace.models[0])
    assert window.isWindowModified()
    window.commands["save"].trigger()
    settle()
    assert not window.isWindowModified()
    assert len(load_project(project).models) == 8
    assert recent.recent_files() == [project]


def test_closing_waits_for_a_save_and_asks_about_changes_made_meanwhile(
    window, workspace, project, settle, answer_box, monkeypatch
):
    window.documents.open(project)
    settle()
    gate, save = threading.Event(), saved_files.save_project
    monkeypatch.setattr(saved_files, "save_project", lambda *given: gate.wait(10) and save(*given))
    workspace.keep_cases([{"size": "S"}])
    window.documents.save()
    workspace.keep_cases([{"size": "L"}])
    assert not window.close()
    answer_box("Cancel")
    gate.set()
    settle()
    assert window.isVisible() and window.isWindowModified()
    assert load_project(project).kept_cases == ({"size": "S"},)


@pytest.mark.parametrize("closing", [True, False])
def test_putting_the_document_away_waits_for_a_table_being_saved(
    trained, workspace, answer_dialog, settle, qtbot, monkeypatch, tmp_path, closing
):
    gate, write = threading.Event(), table_page.write_table
    monkeypatch.setattr(table_page, "write_table", lambda *given: gate.wait(10) and write(*given))
    answer_dialog(tmp_path / "rows.csv")
    trained.commands["save_table"].trigger()
    if closing:
        assert not trained.close()
    else:
        trained.dataset.open_example("lenses")
        qtbot.waitUntil(lambda: not workspace.jobs.is_running("open"))
    gate.set()
    settle()
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 16
    assert (trained.isVisible(), workspace.table.row_count) == ((False, 15) if closing else (True, 24))


def test_a_model_file_alone_opens_on_the_form(trained, workspace, answer_dialog, settle, tmp_path):
    answer_dialog(tmp_path / "loan.json")
    trained.commands["save_model"].trigger()
    settle()
    answer_dialog(tmp_path / "loan.json")
    trained.commands["open"].trigger()
    settle()
    assert (workspace.table, len(workspace.model.tree), trained.tab_name) == (None, 5, "prediction")
    assert trained.prediction.view.tree is workspace.model.tree


def test_saving_an_rbf_svm_first_says_that_it_holds_rows(
    window, workspace, project, answer_box, answer_dialog, settle, tmp_path
):
    workspace.open(None, models=(models := load_project(project).models), model=models[6])
    answer_box("Cancel")
    window.documents.save_model()
    answer_box("Save")
    answer_dialog(tmp_path / "svm.json")
    window.documents.save_model()
    settle()
    assert load_model(tmp_path / "svm.json").settings.kernel == "rbf"


def test_a_damaged_or_lost_file_leaves_what_was_open(edited, workspace, project, settle):
    project.write_bytes(project.read_bytes()[:500])
    recent.remember(project)
    edited.documents.open(project)
    settle()
    assert "work.treewright is damaged" in edited.notices.texts[0]
    project.unlink()
    edited.documents.open(project)
    settle()
    assert (workspace.table.row_count, recent.recent_files()) == (15, [])


def crash(window, settle):
    """Leave a spare copy behind, as a program that has died does."""
    window.documents.autosave_now()
    settle()
    autosave = window.documents._autosave
    autosave._spare.release()
    autosave._spare = None
    window.workspace.open(None)


def test_unsaved_work_is_copied_by_itself_and_left_alone_while_its_owner_lives(edited, own_folders, qtbot):
    qtbot.waitUntil(lambda: any(own_folders.glob("recovery/*/work.treewright")), timeout=20_000)
    assert not list(abandoned())
    edited.workspace.history.undo()
    assert not list(own_folders.glob("recovery/*"))


def test_work_is_recovered_after_a_crash_and_kept_until_saved(
    edited, workspace, own_folders, answer_box, answer_dialog, settle, tmp_path
):
    name = workspace.table.name
    crash(edited, settle)
    answer_box("Later")
    edited.documents.offer_recovery()
    assert workspace.table is None
    answer_box("Recover")
    edited.documents.offer_recovery()
    settle()
    assert (workspace.table.row_count, len(workspace.models), edited.documents.name) == (15, 1, name)
    assert edited.isWindowModified() and any(own_folders.glob("recovery/*/work.treewright"))
    answer_dialog(tmp_path / "safe.treewright")
    edited.documents.save()
    settle()
    assert not list(own_folders.glob("recovery/*"))


def test_a_discarded_spare_copy_is_not_offered_again(edited, answer_box, settle):
    crash(edited, settle)
    answer_box("Discard")
    edited.documents.offer_recovery()
    assert not list(abandoned())


def test_recent_files_are_newest_first_without_repeats(qapp, tmp_path):
    paths = [tmp_path / f"a, {number}.csv" for number in range(12)]
    recent.remember(paths[5])
    assert recent.recent_files() == [paths[5]]
    for path in (*paths, paths[5]):
        recent.remember(path)
    assert recent.recent_files() == [paths[n] for n in (5, 11, 10, 9, 8, 7, 6, 4, 3, 2)]
    recent.clear()
    assert recent.recent_files() == []


def choose(dialog, title, settle):
    dialog.forms.setCurrentRow(
        [dialog.forms.item(row).text() for row in range(dialog.forms.count())].index(title)
    )
    settle()


def test_the_export_dialog_previews_copies_and_saves(trained, answer_dialog, settle, tmp_path):
    dialog = trained.documents.export()
    settle()
    answer_dialog(tmp_path / "loan.html")
    dialog.save_button.click()
    settle()
    assert "Predicting loan" in (tmp_path / "loan.html").read_text(encoding="utf-8")
    choose(dialog, "Nested dictionary", settle)
    assert dialog.preview.toPlainText().startswith("{'owns house': {'no': {")
    dialog.copy_button.click()
    assert QApplication.clipboard().text().strip() == dialog.preview.toPlainText()
    choose(dialog, "Model file", settle)
    answer_dialog(tmp_path / "loan.json")
    dialog.save_button.click()
    settle()
    assert len(load_model(tmp_path / "loan.json").tree) == 5


def test_the_export_dialog_shows_what_has_no_text_as_a_sheet(trained, settle):
    dialog, sheets = trained.documents.export(), []
    for title in ("Web page", "Picture", "Report", "Segments"):
        choose(dialog, title, settle)
        assert (
            dialog.sheet.isVisible() and dialog.save_button.isEnabled() and not dialog.copy_button.isEnabled()
        )
        assert dialog.sheet.width() < dialog.width() - dialog.forms.width()
        sheet = dialog.sheet.pixmap().toImage()
        assert sheet not in sheets and not sheet.allGray() and dialog.sheet.size() == sheet.size()
        sheets.append(sheet)


def test_a_form_that_cannot_hold_the_model_cannot_be_saved(window, workspace, project, settle):
    svm = replace(load_project(project).models[5], evaluation=None)
    workspace.open(None, models=[svm], model=svm)
    dialog = window.documents.export()
    assert dialog.form.key == "model" and dialog.save_button.isEnabled()
    choose(dialog, "SQL expression", settle)
    assert not dialog.save_button.isEnabled() and not dialog.copy_button.isEnabled()


def test_the_export_dialog_leads_to_the_picture(trained, settle):
    dialog = trained.documents.export()
    choose(dialog, "Picture", settle)
    dialog.save_button.click()
    settle()
    assert [shown.windowTitle() for shown in trained.findChildren(QDialog) if shown.isVisible()] == [
        "Save image"
    ]


@pytest.mark.parametrize(("name", "models"), [("project-1.treewright", 9), ("model-1.json", 1)])
def test_our_files_open_under_any_name(window, workspace, settle, tmp_path, name, models):
    window.documents.open(Path(shutil.copy(SAVED / name, tmp_path / "study v1.2")))
    settle()
    assert len(workspace.models) == models


def test_exporting_a_model_of_an_earlier_table_says_so(edited):
    dialog = edited.documents.export()
    assert dialog.origin.text() == "Trained before the table changed: ID3"
    dialog.reject()


@pytest.mark.parametrize(("choice", "models"), [("Remove the model", 0), ("Keep the deleted data", 1)])
def test_saving_asks_once_whether_a_model_or_a_deletion_gives_way(
    trained, workspace, answer_box, answer_dialog, settle, tmp_path, choice, models
):
    workspace.change_table(delete_rows(workspace.table, np.array([0])), "Delete")
    path = tmp_path / "mine.treewright"
    for reply in ("Cancel", choice):
        assert not path.exists()
        answer_dialog(path)
        answer_box(reply)
        trained.documents.save()
        settle()
    trained.documents.save()
    settle()
    assert len(load_project(path).models) == len(workspace.models) == models


@pytest.mark.parametrize(("choice", "cases"), [("Cancel", 0), ("Save as…", 0), ("Replace it", 1)])
def test_a_save_from_another_window_is_not_wiped_unasked(
    window, workspace, project, answer_box, answer_dialog, settle, tmp_path, choice, cases
):
    window.documents.open(project)
    settle()
    saved_files.save_project(replace(load_project(project), kept_cases=()), project)
    workspace.keep_cases([{"size": "S"}])
    answer_box(choice)
    answer_dialog(tmp_path / "other.treewright")
    window.documents.save()
    settle()
    assert len(load_project(project).kept_cases) == cases
    assert (tmp_path / "other.treewright").exists() == (choice == "Save as…")


def test_no_export_replaces_the_open_table(window, workspace, answer_dialog, settle, tmp_path):
    (source := tmp_path / "rows.txt").write_text(text := "x,y\n1,a\n2,a\n8,b\n9,b\n")
    window.documents.open(source)
    settle()
    workspace.add_model(train_model(workspace.table, workspace.settings, workspace.validation))
    dialog = window.documents.export()
    choose(dialog, "Rules", settle)
    answer_dialog(source)
    dialog.save_button.click()
    settle()
    assert source.read_text() == text and "rows.txt" in dialog.notices.texts[0]


def test_the_export_dialog_writes_for_the_chosen_database_and_saves_segments(
    trained, qtbot, answer_dialog, settle, tmp_path
):
    dialog = trained.documents.export()
    choose(dialog, "SQL expression", settle)
    assert dialog.preview.toPlainText().startswith("CASE") and not dialog.old_spellings.isVisible()
    dialog.dialect.setCurrentText("MySQL or MariaDB")
    qtbot.keyClicks(dialog.table, "loans")
    settle()
    assert "FROM `loans`" in dialog.preview.toPlainText()
    choose(dialog, "Segments", settle)
    answer_dialog(tmp_path / "segments.csv")
    dialog.save_button.click()
    settle()
    assert "owns house is yes" in (tmp_path / "segments.csv").read_text(encoding="utf-8")


def test_old_spellings_leave_only_when_asked_for(
    window, workspace, answer_box, answer_dialog, settle, tmp_path
):
    table, settings, validation = load_example("loan")
    workspace.open(with_columns(table, [merge_levels(table.column("owns house"), ["yes"], "owner")]))
    workspace.add_model(train_model(workspace.table, settings, validation))
    for choice, aliases in (("Leave them out", {}), ("Include them", {"yes": "owner"})):
        answer_box(choice)
        answer_dialog(tmp_path / "m.json")
        window.documents.save_model()
        settle()
        tree = load_model(tmp_path / "m.json").tree
        assert tree.schema.features[tree.column[0]].aliases == aliases
    dialog = window.documents.export()
    choose(dialog, "Python function", settle)
    assert "'yes': 'owner'" not in dialog.preview.toPlainText()
    dialog.old_spellings.click()
    settle()
    assert "'yes': 'owner'" in dialog.preview.toPlainText()
