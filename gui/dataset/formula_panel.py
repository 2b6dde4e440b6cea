"""Making or changing a computed column, with a preview. It stands in the charts' place, under the rows."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QMenu

from engine.table.computed import formula_column
from engine.table.edits import set_formula
from engine.table.formula import LONGEST_FORMULA, column_reference
from engine.table.formula_recipes import DATE_PARTS, RECIPES, Recipe
from engine.table.formula_types import FUNCTIONS
from engine.table.roles import with_target
from engine.table.schema import Kind
from engine.table.summary import summarise, value_counts
from engine.table.table import Column, Table
from engine.words import clipped, counted, listed
from engine.work import Progress
from gui import theme
from gui.dataset.cell_model import short_text
from gui.dataset.editor import TableEditor
from gui.theme import GAP
from gui.widgets.buttons import button, list_box, menu_button, primary_button
from gui.widgets.grid import Grid
from gui.widgets.labels import Label, plain_caption, wrapping
from gui.widgets.layouts import STRETCH, column, panel, row

_JOB = "preview a formula"
_UNNAMED = "new column"
_MOST_IN_MENU = 200
_ADVICE = (
    "Type a formula, or pick a kind that writes it for you: bands, high or low, dates or text.",
    "The result for each row will show here.",
)


def _text_box(name: str, example: str = "") -> QLineEdit:
    box = QLineEdit(placeholderText=example, maxLength=LONGEST_FORMULA)
    box.setAccessibleName(name)
    return box


def _in_brief(result: Column) -> str:
    field, summary = result.field, summarise(result)
    if summary.spread is None:
        values, counts = value_counts(result)
        parts = [f"{field.show(value)} ({count:,})" for value, count in zip(values[:7], counts, strict=False)]
        held = listed(parts[:6] + ["more"] * (len(parts) > 6), "and")
    else:
        ends = (summary.spread.minimum, summary.spread.maximum)
        low, high = (field.show_rounded(end) if end % 1 else field.show(end) for end in ends)
        held = f"From {low} to {high}" if low != high else f"Always {low}"
    return " · ".join(filter(None, (held, counted(summary.blanks, "blank") * bool(summary.blanks))))


class FormulaPanel(QFrame):
    closed = Signal()

    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._changing: str | None = None  # the computed column whose formula this is
        self.title = Label(role="heading")
        self.recipe = QComboBox()
        self.recipe.setAccessibleName("Kind of computed column")
        self.recipe.addItems(["Formula", *(recipe.title for recipe in RECIPES)])
        self.source, self.choice = list_box("Column to compute from"), list_box("Part, or other date")
        self.text, self._prompt = _text_box("Cuts, or text to look for"), Label()
        self._blanks = panel(row((self.source, 1), self._prompt, (self.choice, 1), (self.text, 1)))
        self.column_menu, self.function_menu = QMenu(self), QMenu(self)
        for name, function in FUNCTIONS.items():
            self.function_menu.addAction(
                f"{function.example}\t{function.meaning}", partial(self._insert, f"{name}()", 1)
            )
        inserts = (
            menu_button("Insert a column", self.column_menu),
            menu_button("Insert a function", self.function_menu),
        )
        self._inserts = panel(row(*inserts, STRETCH))
        self.formula = _text_box("Formula")
        self.name = _text_box("Name of the computed column", _UNNAMED)
        self.problem, self.brief = wrapping("danger"), wrapping("muted")
        self.predict = QCheckBox("Predict it")
        self.save = primary_button("", self._save)
        self.preview = Grid("Preview of the computed column")
        self.preview.horizontalHeader().setStretchLastSection(True)
        form = column(
            row(self.title, STRETCH, Label("Kind"), self.recipe),
            self._blanks,
            self._inserts,
            row(Label("="), (self.formula, 1)),
            self.problem,
            STRETCH,
            row(Label("Name"), (self.name, 1), self.predict),
            row(STRETCH, button("Cancel", self.closed.emit), self.save),
            gap=6,
        )
        self.setLayout(
            row((form, 6), (column((self.preview, 1), self.brief, gap=4), 5), gap=2 * GAP, margin=12)
        )
        theme.set_role(self, "bar")

        self.recipe.activated.connect(self._start_recipe)
        self.source.activated.connect(self._follow_source)
        self.choice.activated.connect(self._write_formula)
        self.text.textEdited.connect(self._write_formula)
        self.formula.textChanged.connect(self._try)
        self.column_menu.aboutToShow.connect(self._list_columns)
        for box in (self.text, self.formula, self.name):
            box.returnPressed.connect(self.save.click)
        editor.changed.connect(self._follow_table)

    def start(self, name: str) -> None:
        """Change this column's formula, or start one from it if it has none. `name` may be empty."""
        table = self._editor.table
        formula = table.column(name).field.formula if name else ""
        self._changing = name if formula else None
        self.title.setText("Change the formula" if formula else "New computed column")
        self.save.setText("Apply" if formula else "Add the column")
        self.name.setText(self._changing or "")
        self.name.setModified(bool(formula))  # so that a recipe keeps the name
        self.predict.setChecked(False)
        self.predict.setVisible(not formula)
        self._enable_recipes()
        self.recipe.setCurrentIndex(0)
        self.formula.setText(formula or (name and f"{column_reference(name)} "))
        self._start_recipe()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        else:
            super().keyPressEvent(event)

    @property
    def _recipe(self) -> Recipe | None:
        return RECIPES[self.recipe.currentIndex() - 1] if self.recipe.currentIndex() else None

    def _sources(self, recipe: Recipe) -> list[str]:
        return [name for name in recipe.sources(self._editor.table) if name != self._changing]

    def _enable_recipes(self) -> None:
        items = self.recipe.model()
        assert isinstance(items, QStandardItemModel)
        for place, recipe in enumerate(RECIPES, 1):
            items.item(place).setEnabled(bool(self._sources(recipe)))

    def _follow_table(self) -> None:
        if self.isHidden():
            return
        if self._changing is not None and self._changing not in self._editor.table.positions:
            self.closed.emit()
            return
        self._enable_recipes()
        if self._recipe and self.source.currentText() not in self._sources(self._recipe):
            self._show_recipe()
        else:
            self._try()

    def _start_recipe(self) -> None:
        self._show_recipe()
        boxes = (self.text, self.choice) if self._blanks.isVisibleTo(self) else ()
        next((box for box in boxes if not box.isHidden()), self.formula).setFocus()

    def _show_recipe(self) -> None:
        recipe = self._recipe
        names = self._sources(recipe) if recipe else []
        self._blanks.setVisible(bool(names))
        self._inserts.setVisible(recipe is None)
        self.formula.setPlaceholderText("" if recipe else "[weight] / [height] ^ 2")
        if recipe is None:
            self._try()
            return
        self.source.clear()
        self.source.addItems(names)
        if not names:
            self.formula.clear()
            self.problem.say("No column of the table suits this kind.")
            return
        chosen = self._editor.chosen if self._editor.user_has_chosen else ""
        if chosen not in names or self._editor.table.column(chosen).field.formula:
            chosen = recipe.likeliest_source(self._editor.table, names)
        self.source.setCurrentText(chosen)
        self._prompt.setText(recipe.prompt)
        self.choice.clear()
        self.choice.addItems(list(DATE_PARTS) if recipe.choice == "date part" else names)
        if recipe.choice == "date column":
            self.choice.setCurrentIndex((self.source.currentIndex() + 1) % len(names))
        self.choice.setVisible(recipe.choice != "text")
        self.text.setVisible(recipe.choice == "text")
        self._follow_source()

    def _follow_source(self) -> None:
        table, name = self._editor.table, self.source.currentText()
        if self._recipe and name in table.positions:
            self.text.setText(self._recipe.suggestion(table.column(name)))
            self.text.selectAll()
            self.predict.setChecked(name == table.target and self._changing is None)
            self._write_formula()
            self._try()

    def _write_formula(self) -> None:
        if recipe := self._recipe:
            choice = self.text.text() if recipe.choice == "text" else self.choice.currentText()
            name, formula = recipe.write(self.source.currentText(), choice)
            if not self.name.isModified():
                self.name.setText(name.strip())
            self.formula.setText(formula if choice.strip() else "")

    def _list_columns(self) -> None:
        self.column_menu.clear()
        for name in list(self._editor.table.positions)[:_MOST_IN_MENU]:
            self.column_menu.addAction(
                plain_caption(clipped(name, 60)), partial(self._insert, column_reference(name))
            )

    def _insert(self, text: str, back: int = 0) -> None:
        """Type this in the formula, and leave the cursor so many letters before its end."""
        self.formula.insert(text)
        self.formula.cursorBackward(False, back)
        self.formula.setFocus(Qt.FocusReason.PopupFocusReason)  # which selects nothing

    def _try(self) -> None:
        table, formula, jobs = self._editor.table, self.formula.text(), self._editor.workspace.jobs

        def work(progress: Progress) -> tuple[Column, str]:
            result = formula_column(table, self._changing or "", formula)
            return result, _in_brief(result)

        self.save.setEnabled(bool(formula.strip()))
        if formula.strip():
            jobs.run(_JOB, "", work, lambda found: self._show_preview(table, *found), self._show_problem)
        else:
            jobs.cancel(_JOB)
            self._show_problem("")

    def _show_problem(self, text: str) -> None:
        self.problem.say(text)
        self.preview.clear_cells()
        self.brief.setText("" if text else _ADVICE[self._recipe is not None])
        theme.set_role(self.formula, "invalid" * bool(text))

    def _show_preview(self, table: Table, result: Column, brief: str) -> None:
        self._show_problem("")
        self.brief.setText(brief)
        shown = [*(table.column(source.name) for source in result.field.sources), result]
        self.preview.show_cells(
            [each.name or "result" for each in shown],
            table.row_count,
            lambda place, part: short_text(shown[part], place),
            [part for part, each in enumerate(shown) if each.field.kind is Kind.NUMERIC],
            bold=lambda place, part: shown[part] is result,
        )

    def _save(self) -> None:
        name = " ".join(self.name.text().split()) or _UNNAMED
        changing, formula, is_target = self._changing, self.formula.text(), self.predict.isChecked()

        def change(table: Table, progress: Progress) -> Table:
            table = set_formula(table, changing, name, formula)
            return with_target(table, name) if is_target else table

        def finish() -> None:
            self.closed.emit()
            self._editor.choose(name)

        self._editor.edit(f"Compute {name}", change, then=finish, refused=self.problem.say)
