"""What leaves the tree page on paper: the solution, a question sheet with its key, and marked practice."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QFormLayout, QInputDialog, QSpinBox, QWidget

from engine.errors import UserError
from engine.evaluate.model import Model
from engine.explain.context import NO_TABLE, ContextCache
from engine.explain.document import Document, markdown
from engine.explain.marks import stopped_nodes
from engine.explain.practice import hand_in, next_question
from engine.explain.questions import answer_key, check_table, exercises, question_sheet
from engine.explain.solution import check_size, solution, title_of
from engine.files import write_text
from engine.learn.settings import MOST_SEED
from engine.table.table import Table
from engine.work import Progress
from gui.preferences import preferences
from gui.training.tree.paper import save_pdf
from gui.training.tree.typeset import maths_family
from gui.widgets.buttons import button, primary_button
from gui.widgets.file_dialogs import Filters, ask_save_path
from gui.widgets.labels import wrapping
from gui.widgets.layouts import STRETCH, column, row
from gui.workspace import Workspace

PDF: Filters = {"PDF document": ["pdf"]}
KINDS: Filters = {**PDF, "LaTeX": ["tex"], "Markdown": ["md"]}
MOST_VARIANTS = 999
NAME_PREFERENCE = "practice/name"


class Handouts(QObject):
    refused = Signal(str)

    def __init__(
        self, workspace: Workspace, contexts: ContextCache, hides_answers: Callable[[], bool], page: QWidget
    ) -> None:
        super().__init__(page)
        self._workspace, self._contexts = workspace, contexts
        self._hides_answers, self._page = hides_answers, page

    def save_solution(self) -> None:
        if (model := self._solvable()) and model.evaluation:
            self._save(self._page, model.evaluation.table, "solution", partial(self._solution, model))

    def copy_solution(self) -> None:
        def done(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._workspace.status_message.emit("Copied the solution as Markdown")

        if model := self._solvable():
            self._workspace.jobs.run(
                "copy the solution",
                "Writing the solution",
                lambda progress: markdown(self._solution(model, progress)),
                done,
            )

    def set_questions(self) -> None:
        table, settings = self._workspace.table, self._workspace.settings
        try:
            self.check_answers_may_show()
            if table is None:
                raise UserError("Open a table first: the questions are on its rows.")
            check_table(table)
        except UserError as error:
            self.refused.emit(str(error))
            return
        dialog = QuestionDialog(self._page)

        def save(is_key: bool) -> None:
            count, seed = dialog.count.value(), dialog.seed.value()
            pages = answer_key if is_key else question_sheet
            self._save(
                dialog,
                table,
                "key" if is_key else "questions",
                lambda progress: pages(exercises(table, settings, count, seed, progress)),
            )

        dialog.save_requested.connect(save)
        dialog.open()
        dialog.count.selectAll()  # so that a typed number replaces the words

    def hand_in(self) -> None:
        model, marks = self._workspace.model, self._workspace.marks
        if model is None or model.evaluation is None or not model.attempt:
            self.refused.emit("Practise first: your tree and your answers are what is handed in.")
            return
        table = model.evaluation.table

        def marked(name: str, progress: Progress) -> Document:
            context = self._contexts.of(model, progress)
            is_complete = next_question(context, stopped_nodes(marks, model.attempt), progress) is None
            return hand_in(context, marks, name, is_complete)

        def save(name: str) -> None:
            preferences().setValue(NAME_PREFERENCE, name)
            self._save(self._page, table, f"practice {name}", partial(marked, name), PDF)

        dialog = QInputDialog(self._page)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Hand in")
        dialog.setLabelText("Your name, for the top of the PDF")
        dialog.setTextValue(str(preferences().value(NAME_PREFERENCE, "")))
        # Later, or the system's file dialog would delete this one under its own signal.
        dialog.textValueSelected.connect(lambda name: QTimer.singleShot(0, self, partial(save, name)))
        dialog.open()

    def check_answers_may_show(self) -> None:
        if self._hides_answers():
            raise UserError("That would give the answers away. Finish the tree, or leave Practise.")

    def _solution(self, model: Model, progress: Progress) -> Document:
        return solution(self._contexts.of(model, progress.quiet()), progress)

    def _solvable(self) -> Model | None:
        """The model on show, or None after saying why its solution cannot be given."""
        model = self._workspace.model
        try:
            if model is None or model.tree is None:
                raise UserError("Train a tree first: the solution is its working.")
            if model.evaluation is None:
                raise UserError(NO_TABLE)
            self.check_answers_may_show()
            check_size(model.tree)
        except UserError as error:
            self.refused.emit(str(error))
            return None
        return model

    def _save(
        self,
        parent: QWidget,
        table: Table,
        what: str,
        write: Callable[[Progress], Document],
        kinds: Filters = KINDS,
    ) -> None:
        path = ask_save_path(parent, f"Save the {what}", f"{title_of(table)} {what}", kinds)
        if path is None:
            return
        font, suffix = self._page.font(), path.suffix.lower()
        maths_family()  # fonts are loaded on the UI thread

        def work(progress: Progress) -> None:
            from engine.export.latex import document_latex

            document = write(progress.part(0, 0.7))
            if suffix == ".pdf":
                save_pdf(document, path, font, progress.part(0.7, 1))
            else:
                write_text(path, document_latex(document) if suffix == ".tex" else markdown(document))

        self._workspace.writer.write(path, work)


class QuestionDialog(QDialog):
    """It stays open after a save, since the sheet and its key are two files."""

    save_requested = Signal(bool)  # whether it is the key

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Question sheet")
        self.count = QSpinBox(maximum=MOST_VARIANTS)
        self.count.setSpecialValueText("None: the table as it is")
        self.seed = QSpinBox(maximum=MOST_SEED, value=1)
        self.seed.setEnabled(False)
        self.sheet = primary_button("Save the questions…", lambda: self.save_requested.emit(False), "save")
        self.key = button("Save the key…", lambda: self.save_requested.emit(True), "save")
        form = QFormLayout()
        for label, box in (("Variants", self.count), ("Seed", self.seed)):
            box.setAccessibleName(label)
            form.addRow(label, box)
        about = wrapping(
            "muted",
            "The questions follow the chosen learner, without pruning. To give each student a different "
            "page, ask for variants: each has the table's values shuffled among its rows, with no ties. "
            "The same seed gives the same variants.",
        )
        self.setLayout(
            column(
                form,
                about,
                row(button("Close", self.reject), STRETCH, self.key, self.sheet),
                gap=16,
                margin=16,
            )
        )
        self.sheet.setDefault(True)
        self.count.valueChanged.connect(lambda count: self.seed.setEnabled(count > 0))
