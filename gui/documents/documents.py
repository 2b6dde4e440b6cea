"""The open document and its file: open, save, the title, and never losing work unasked."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from engine.io.options import TABLE_SUFFIXES
from engine.storage.kinds import MODEL_SUFFIX, PROJECT_SUFFIX, FileKind, kind_of
from engine.storage.project import Project
from engine.work import Progress
from gui import recent, theme
from gui.documents.recovery import Autosave, Spare, abandoned
from gui.documents.unsaved import project_of, unsaved
from gui.widgets.file_dialogs import ask_open_path, ask_save_path
from gui.workspace import OPENING, Workspace

if TYPE_CHECKING:
    from engine.evaluate.model import Model
    from engine.storage.deleted import DeletedData
    from gui.documents.export_dialog import ExportDialog

_PROJECTS = {"Treewright project": [PROJECT_SUFFIX[1:]]}
_MODELS = {"Treewright model": [MODEL_SUFFIX[1:]]}
_OPENABLE = {
    "Tables, models and projects": [*TABLE_SUFFIXES, MODEL_SUFFIX[1:], PROJECT_SUFFIX[1:]],
    **_PROJECTS,
    "All files": ["*"],
}


class Reply(Enum):
    ACCEPT = auto()
    DISCARD = auto()
    CANCEL = auto()


def ask(
    parent: QWidget, question: str, detail: str, accept: str, discard: str = "", cancel: str = "Cancel"
) -> Reply:
    """Ask with a button for each label given. `detail` must hold no user's text: Qt may read it as markup."""
    box = QMessageBox(parent)
    box.setWindowTitle("Treewright")
    box.setIconPixmap(theme.icon("warning", "warning").pixmap(32))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    box.setInformativeText(detail)
    accepting = box.addButton(accept, QMessageBox.ButtonRole.AcceptRole)
    discarding = box.addButton(discard, QMessageBox.ButtonRole.DestructiveRole) if discard else None
    box.setEscapeButton(box.addButton(cancel, QMessageBox.ButtonRole.RejectRole))
    box.setDefaultButton(accepting)
    theme.set_role(accepting, "primary")
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    if clicked is accepting:
        return Reply.ACCEPT
    return Reply.DISCARD if discard and clicked is discarding else Reply.CANCEL


def _stamp_of(path: Path) -> tuple[int, int] | None:
    """What changes whenever a file is written; None if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class Documents(QObject):
    table_chosen = Signal(object)  # the Path of a table, which the Dataset tab reads

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._writer = workspace.writer
        self._autosave = Autosave(workspace, lambda: (project_of(workspace), self.name), self)
        self.path: Path | None = None  # of the project file
        self._name = ""  # of the file, or of the recovered work
        self._is_recovered = False
        self._stamp: tuple[int, int] | None = None  # of the project file, as last read or written here
        self._kept_whole: dict[Model, DeletedData] = {}  # the deleted data that the user chose to keep
        self._saved = project_of(workspace)
        self._note_changes()
        workspace.confirm_replace = self._confirm
        workspace.open_requested.connect(self.open)
        workspace.opened.connect(self._start_afresh)
        workspace.edited.connect(self._note_changes)

    @property
    def name(self) -> str:
        shown = self._workspace.table or self._workspace.model
        return self._name or (shown.name if shown else "")

    @property
    def unsaved_work(self) -> list[str]:
        if self._is_recovered:
            return ["recovered work"]
        return unsaved(project_of(self._workspace), self._saved, has_file=self.path is not None)

    def open(self, path: Path | None = None) -> None:
        """Open a table, a model or a project. What is open stays until the file has been read."""
        path = path or ask_open_path(self._window, "Open", _OPENABLE)
        if path is None:
            return
        if kind_of(path) is FileKind.TABLE:
            self.table_chosen.emit(path)
        else:
            stamp = _stamp_of(path)
            self._load(path, f"Opening {path.name}", lambda project: self._opened(project, path, stamp))

    def save(self) -> None:
        self._save(self.path)

    def save_as(self) -> None:
        self._save(None)

    def save_model(self) -> None:
        """Ask about old spellings, if the model has any, and then for a file."""
        from engine.export.privacy import old_spellings_of
        from engine.io.cells import quoted
        from engine.words import listed

        choice = Reply.ACCEPT
        if self._workspace.model and (old := old_spellings_of(self._workspace.model)):
            examples = listed([*map(quoted, old)], "and", most=4)
            question = f"The model remembers values that you renamed or blanked: {examples}."
            detail = "Without them, a file to predict must use the values as you see them now."
            choice = ask(self._window, question, detail, "Leave them out", "Include them")
        if choice is not Reply.CANCEL:
            self._save_model(choice is Reply.DISCARD)

    def _save_model(self, old_spellings: bool) -> None:
        from engine.storage.saved_files import rows_inside, save_model

        model = self._workspace.model
        if model is None:
            return
        if warning := rows_inside(model):
            detail = "Anyone who gets the file can read them. A tree holds none."
            if ask(self._window, warning, detail, "Save") is not Reply.ACCEPT:
                return
        path = ask_save_path(self._window, "Save the model", f"{Path(self.name).stem} model", _MODELS)
        if path is None:
            return

        def saved() -> None:
            recent.remember(path)
            if self.path is None:  # a tree built by hand is safe now
                self._saved = replace(self._saved, models=(*self._saved.models, model))
                self._note_changes()

        self._writer.write(path, lambda progress: save_model(model, path, progress, old_spellings), saved)

    def export(self) -> ExportDialog | None:
        from gui.documents.export_dialog import ExportDialog

        if self._workspace.model is None:
            return None
        dialog = ExportDialog(self._window, self._workspace, Path(self.name).stem)
        dialog.model_file_wanted.connect(self._save_model)
        dialog.picture_wanted.connect(self._workspace.save_image_requested)
        dialog.open()
        return dialog

    def may_close(self) -> bool:
        """False while something must happen first; the window is closed again once it has."""
        if not self._may_go(self._window.close):
            return False
        self._autosave.clear()
        return True

    def autosave_now(self) -> None:
        if self.unsaved_work:
            self._autosave.now()

    def offer_recovery(self) -> None:
        for spare in abandoned():
            when = time.strftime("%d %B at %H:%M", time.localtime(spare.file.stat().st_mtime)).lstrip("0")
            question = f"Treewright stopped before your work on “{spare.name}” was saved."
            detail = f"A spare copy was kept on {when}."
            choice = ask(self._window, question, detail, "Recover", "Discard", "Later")
            if choice is Reply.ACCEPT:
                self._recover(spare)
                return
            (spare.discard if choice is Reply.DISCARD else spare.release)()

    def _start_afresh(self) -> None:
        self.path, self._name, self._is_recovered = None, "", False
        self._kept_whole = {}
        self._saved = project_of(self._workspace)
        self._note_changes()

    def _note_changes(self) -> None:
        is_modified = bool(self.unsaved_work)
        name = self.name.replace("[*]", "[*][*]")  # Qt's own mark for where the asterisk goes
        self._window.setWindowTitle(f"{name}[*] – Treewright" if name else "Treewright[*]")
        self._window.setWindowModified(is_modified)
        if is_modified:
            self._autosave.soon()
        else:
            self._autosave.clear()

    def _confirm(self, proceed: Callable[[], object]) -> None:
        if self._may_go(lambda: self._confirm(proceed)):
            proceed()

    def _may_go(self, try_again: Callable[[], object]) -> bool:
        """Whether the document may be put away now. After a save, `try_again` is called."""
        if self._writer.is_busy:
            self._writer.afterwards(try_again)
            return False
        if not (work := self.unsaved_work):
            return True
        from engine.words import listed

        question = f"Save your work on “{self.name}” as a project?"
        if self.path:
            question = f"Save the changes to “{self.name}”?"
        choice = ask(
            self._window, question, f"Your {listed(work, 'and')} will be lost otherwise.", "Save", "Discard"
        )
        if choice is Reply.ACCEPT and self._save(self.path):
            self._writer.afterwards(try_again)
        return choice is Reply.DISCARD

    def _save(self, path: Path | None) -> bool:
        """False if the user thought better of it."""
        if path and _stamp_of(path) not in (None, self._stamp) and not self._writer.is_writing(path):
            question = f"“{path.name}” has changed since you opened it, perhaps in another window."
            choice = ask(
                self._window, question, "Replacing it loses those changes.", "Save as…", "Replace it"
            )
            if choice is Reply.CANCEL:
                return False
            path = path if choice is Reply.DISCARD else None
        path = path or ask_save_path(
            self._window, "Save the project", Path(self.name).stem, _PROJECTS, "tables"
        )
        if path is None or not self._settle_deleted_data():
            return False
        project = project_of(self._workspace)

        def write(progress: Progress) -> None:
            from engine.storage.saved_files import save_project

            save_project(project, path, progress)

        def saved() -> None:
            self.path, self._name, self._saved, self._is_recovered = path, path.name, project, False
            self._stamp = _stamp_of(path)
            recent.remember(path)
            self._note_changes()

        self._writer.write(path, write, saved)
        return True

    def _settle_deleted_data(self) -> bool:
        """Where earlier models need what the user has deleted, ask which to give up. False for Cancel."""
        from engine.io.cells import quoted
        from engine.storage.deleted import deleted_data
        from engine.words import counted, listed

        held = deleted_data(project_of(self._workspace))
        if all(self._kept_whole.get(model) == data for model, data in held.items()):
            return True
        columns = dict.fromkeys(quoted(name) for data in held.values() for name in data.columns)
        deleted = listed([*["rows"] * any(data.rows for data in held.values()), *columns], "and", most=5)
        models = "the model" + "s" * (len(held) > 1)
        choice = ask(
            self._window,
            f"{counted(len(held), 'earlier model')} learnt from {deleted}, which you have deleted.",
            f"To keep {models}, the project must hold that data, and anyone who gets the file can read it.",
            f"Remove {models}",
            "Keep the deleted data",
        )
        if choice is Reply.ACCEPT:
            for model in held:
                self._workspace.discard_model(model)
        elif choice is Reply.DISCARD:
            self._kept_whole = held
        return choice is not Reply.CANCEL

    def _load(self, path: Path, label: str, show: Callable[[Project], None]) -> None:
        def read(progress: Progress) -> Project:
            from engine.storage.saved_files import load_model, load_project

            if kind_of(path) is FileKind.PROJECT:
                return load_project(path, progress)
            model = load_model(path, progress)
            return Project(None, model.settings, model.validation, (model,), model)

        def failed(cause: str) -> None:
            if not path.exists():
                recent.forget(path)
            self._workspace.jobs.failed.emit(cause)

        def take(project: Project) -> None:
            tab = "dataset" if project.table else "prediction"
            self._workspace.tab_needed.emit(tab, lambda: self._confirm(lambda: show(project)))

        self._workspace.jobs.run(OPENING, label, read, take, failed)

    def _show(self, project: Project) -> None:
        self._workspace.open(
            project.table,
            project.settings,
            project.validation,
            project.models,
            project.model,
            project.kept_cases,
            project.marks,
        )
        if not project.model:
            self._workspace.tab_requested.emit("dataset")
        else:
            self._workspace.tab_requested.emit("training" if project.table else "prediction")

    def _opened(self, project: Project, path: Path, stamp: tuple[int, int] | None) -> None:
        self._show(project)
        self._stamp = stamp
        self.path = path if kind_of(path) is FileKind.PROJECT else None
        self._name = path.name
        recent.remember(path)
        self._note_changes()

    def _recover(self, spare: Spare) -> None:
        def recovered(project: Project) -> None:
            self._show(project)
            self._name, self._is_recovered = spare.name, True
            self._autosave.adopt(spare)
            self._note_changes()

        self._load(spare.file, "Recovering your work", recovered)
