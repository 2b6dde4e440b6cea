"""Choosing a form in which to hand a model over, with a preview."""

import re
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication, QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStackedWidget,
    QWidget,
)

from engine.evaluate.model import Model
from engine.export.formats import DIALECTS, EXPORTS, Export, ExportOptions, export_text
from engine.export.privacy import old_spellings_of
from engine.export.segments import save_segments
from engine.files import write_text
from engine.words import clipped
from engine.work import Progress
from gui import theme
from gui.theme import GAP
from gui.widgets.buttons import button, primary_button
from gui.widgets.file_dialogs import ask_save_path
from gui.widgets.labels import ElidedLabel, Label, code_view
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.notice_bar import NoticeBar
from gui.widgets.pages import EmptyState
from gui.workspace import Workspace

MODEL_FILE = Export(
    "model", "Model file", "json", "For someone who has Treewright: it opens to the picture and the form."
)
PICTURE = Export(
    "picture", "Picture", "png", "PNG, SVG or PDF, sized for a slide or a page. Save… leads to every choice."
)
REPORT = Export("report", "Report", "pdf", "A PDF or a Word file for a manager, with the finding first.")
SEGMENTS = Export(
    "segments",
    "Segments",
    "xlsx",
    "A workbook or CSV of every leaf, ranked by its rate or mean. It has more figures than are shown here.",
)
FORMS = (EXPORTS[0], PICTURE, REPORT, SEGMENTS, *EXPORTS[1:], MODEL_FILE)
_MADE_ON_SAVING = (PICTURE, REPORT, SEGMENTS)
_READING_VALUES = ("page", "python", "sql", "model")  # the forms that could hold old spellings
PREVIEWED_LINES, PREVIEWED_WIDTH = 300, 300
_PREVIEWED_PIECES = 4
MOST_COPIED = 5_000_000  # characters; the clipboard takes more only by holding up the window
_ICONS = {
    "page": "link",
    "picture": "image",
    "segments": "target",
    "model": "export",
    "rules": "rules",
    "python": "code",
    "sql": "table",
    "dictionary": "book",
    "dot": "tree",
}
_JOB = "export"


class _Prepared(NamedTuple):
    pieces: list[str]  # the whole text; empty for a form that is made on saving
    preview: str | QImage


class ExportDialog(QDialog):
    model_file_wanted = Signal(bool)  # with old spellings
    picture_wanted = Signal()

    def __init__(self, parent: QWidget, workspace: Workspace, stem: str) -> None:
        super().__init__(parent)
        assert workspace.model is not None
        self._workspace, self._stem, self._model = workspace, stem, workspace.model
        self._pieces: list[str] = []
        self.setWindowTitle("Export the model")
        self.resize(960, 600)

        self.forms = QListWidget()
        self.forms.setAccessibleName("Form of export")
        self.forms.setFixedWidth(200)
        for form in FORMS:
            item = QListWidgetItem(theme.icon(_ICONS.get(form.key, "file")), form.title, self.forms)
            item.setSizeHint(QSize(0, 36))
        self._title, self._about = Label(role="title"), Label(role="muted", wrap=True)
        self.preview = code_view("Preview")
        self._summary = EmptyState("export", "", " ")
        self._middle = QStackedWidget()
        self.sheet, self._sheet_area = QLabel(), QScrollArea()
        self._sheet_area.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        self._sheet_area.setAccessibleName("Preview")
        self._sheet_area.setWidget(self.sheet)
        for widget in (self.preview, self._sheet_area, self._summary):
            self._middle.addWidget(widget)
        self.notices = NoticeBar()
        self.copy_button = button("Copy", self._copy, "copy")
        self.save_button = primary_button("Save…", self._save, "save")
        self.save_button.setDefault(True)

        self.dialect, self.table = QComboBox(), QLineEdit(placeholderText="None: only the expression")
        for key, title in DIALECTS.items():
            self.dialect.addItem(title, key)
        self.dialect.setAccessibleName("Database")
        self.table.setAccessibleName("Table to query")
        self._sql_choices = panel(row(Label("Database"), self.dialect, Label("Table"), (self.table, 1)))
        self._has_old_spellings = bool(old_spellings_of(self._model))
        self.old_spellings = QCheckBox("Also read values as they were before you renamed or blanked them")
        self.old_spellings.setToolTip("Whoever gets the file can then see those values.")
        for changed in (self.dialect.currentIndexChanged, self.table.textChanged, self.old_spellings.toggled):
            changed.connect(self._prepare)

        right = column(
            self._title, self._about, self._sql_choices, (self._middle, 1), self.old_spellings, self.notices
        )
        self.origin = ElidedLabel(f"Model: {self._model.name}", "muted")
        if self._workspace.is_outdated(self._model):
            self.origin = ElidedLabel(f"Trained before the table changed: {self._model.name}", "warning")
        buttons = row(
            self.origin,
            STRETCH,
            button("Close", self.reject),
            self.copy_button,
            self.save_button,
        )
        self.setLayout(
            column((row(self.forms, (right, 1), gap=2 * GAP), 1), buttons, gap=2 * GAP, margin=2 * GAP)
        )
        self.forms.currentRowChanged.connect(self._prepare)
        self.forms.setCurrentRow(0 if self._model.tree else FORMS.index(MODEL_FILE))
        self.forms.setFocus(Qt.FocusReason.OtherFocusReason)

    @property
    def form(self) -> Export:
        return FORMS[self.forms.currentRow()]

    def done(self, result: int) -> None:
        self._workspace.jobs.cancel(_JOB)
        super().done(result)
        if self._workspace.writer.is_busy:
            self._workspace.writer.afterwards(self.deleteLater)
        else:
            self.deleteLater()

    def _prepare(self) -> None:
        form, model = self.form, self._model
        self._pieces = []
        self._title.setText(form.title)
        self._about.setText(form.about)
        self.notices.clear()
        self.copy_button.setEnabled(False)
        self.save_button.setEnabled(form is MODEL_FILE or (form in _MADE_ON_SAVING and bool(model.tree)))
        self._sql_choices.setVisible(form.key == "sql")
        self.old_spellings.setVisible(self._has_old_spellings and form.key in _READING_VALUES)
        self._workspace.jobs.cancel(_JOB)
        if form is MODEL_FILE:
            from engine.storage.saved_files import rows_inside

            self._say(
                "The model, its settings and its score", rows_inside(model) or "It holds no training rows."
            )
            return
        options = ExportOptions(self.dialect.currentData(), self.table.text(), self.old_spellings.isChecked())
        if not self.table.hasFocus():  # the preview must not flicker with each key
            self._say("Preparing…")
        density = self.devicePixelRatioF()
        self._workspace.jobs.run(
            _JOB,
            "Preparing the export",
            lambda progress: _prepared(model, form, options, density, progress),
            self._show,
            lambda cause: self._say("This form cannot hold the model", cause),
            lambda: self._say("Cancelled"),
        )

    def _say(self, title: str, text: str = "") -> None:
        self._summary.set_text(title, text)
        self._middle.setCurrentWidget(self._summary)

    def _show(self, prepared: _Prepared) -> None:
        self._pieces, preview = prepared
        self.save_button.setEnabled(True)
        if isinstance(preview, QImage):
            self.sheet.setPixmap(QPixmap.fromImage(preview))
            self.sheet.resize(preview.deviceIndependentSize().toSize())
            self._sheet_area.verticalScrollBar().setValue(0)
            self._middle.setCurrentWidget(self._sheet_area)
        else:
            self.copy_button.setEnabled(sum(map(len, self._pieces)) <= MOST_COPIED)
            self.preview.setPlainText(preview)
            self._middle.setCurrentWidget(self.preview)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText("".join(self._pieces))
        self.notices.say("Copied to the clipboard.")

    def _save(self) -> None:
        form, pieces = self.form, self._pieces
        if form is MODEL_FILE:
            self.accept()
            self.model_file_wanted.emit(self.old_spellings.isChecked())
            return
        if form in (PICTURE, REPORT):
            self.accept()
            (self.picture_wanted if form is PICTURE else self._workspace.report_requested).emit()
            return
        name = self._stem + f" {form.key}" * (form.suffix == "txt" or form is SEGMENTS)
        if form.key == "python":  # a name that can be imported
            name = re.sub(r"^(?=\d)", "tree_", "_".join(re.findall(r"\w+", f"{name} model")))
        kinds = (
            {"Excel workbook": ["xlsx"], "CSV": ["csv"]} if form is SEGMENTS else {form.title: [form.suffix]}
        )
        if (path := ask_save_path(self, f"Save as {form.title}", name, kinds)) is None:
            return

        def write(progress: Progress) -> None:
            if form is SEGMENTS:
                save_segments(self._model, path, progress)
            else:
                write_text(path, *pieces)

        self._workspace.writer.write(path, write, lambda: self._saved(path), self._failed)

    def _saved(self, path: Path) -> None:
        action = "Open in the browser" if path.suffix.lower() == ".html" else ""
        self.notices.say(
            f"Saved {path}", "info", action, lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path))
        )

    def _failed(self, cause: str) -> None:
        if self.isVisible():
            self.notices.say(cause, "error")
        else:
            self._workspace.jobs.failed.emit(cause)


def _prepared(
    model: Model, form: Export, options: ExportOptions, density: float, progress: Progress
) -> _Prepared:
    """`density` is the screen's pixels to each of a picture's."""
    from gui.documents.report import preview_image
    from gui.viewer.image_files import svg_text

    if form in _MADE_ON_SAVING:
        return _Prepared([], preview_image(model, form.key, density, progress))
    pieces = export_text(
        model, form.key, lambda tree, figure: svg_text(tree, figure, progress.quiet()), progress, options
    )
    if form.key == "page":
        return _Prepared(pieces, preview_image(model, form.key, density, progress.quiet()))
    *lines, rest = "".join(pieces[:_PREVIEWED_PIECES]).split("\n", PREVIEWED_LINES)
    lines = [clipped(line, PREVIEWED_WIDTH) for line in lines]
    has_more = rest or any(pieces[_PREVIEWED_PIECES:])
    return _Prepared(pieces, "\n".join([*lines, "… and more, in the saved file"] if has_more else lines))
