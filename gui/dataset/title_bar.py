"""The strip above an open table: its name and size, the column to predict, and Train."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu

from engine.table.roles import with_outcome
from engine.table.schema import Kind
from engine.table.table import Table
from engine.table.targets import likely_targets
from engine.words import clipped, counted, percent
from gui import theme
from gui.dataset.column_menu import predict
from gui.dataset.editor import TableEditor
from gui.theme import GAP
from gui.widgets.buttons import Segmented, list_box, menu_button, primary_button, show_caption, tool_button
from gui.widgets.labels import ElidedLabel, Label, plain_caption, plain_tip
from gui.widgets.layouts import STRETCH, panel, row
from gui.widgets.pages import LazyPage

_FEWEST_LETTERS, _MOST_LETTERS = 7, 22  # that the target's box holds
_LIST_WIDTH = 280  # pixels
_MOST_LIKELY = 5
_MOST_OUTCOMES = 100


class TitleBar(LazyPage):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._choices: list[str] = []
        self.name, self.shape = ElidedLabel(role="headline"), ElidedLabel(role="muted")
        self.name.setMaximumWidth(320)
        self.target = list_box("The column to predict")
        self.target.setPlaceholderText("Choose a column")
        self.target.view().setMinimumWidth(_LIST_WIDTH)
        self.likely = QMenu(self)
        self.guess = menu_button("A guess", self.likely)
        self.guess.setIcon(theme.icon("warning", "warning"))
        self.guess.setToolTip(
            plain_tip("Nothing in the table says what to predict. Choose from the likely columns.")
        )
        self.outcome = list_box("The outcome that matters", 9)
        self._outcome_part = panel(row(Label("Outcome"), self.outcome))
        self._outcome_part.setToolTip(
            plain_tip("The class that you want to find. The tree, the scores and predictions give its rate.")
        )
        self.treatment = Segmented(("Classes", "Number"), "Predict it as")
        self.treatment.setToolTip(
            plain_tip("Each whole number is a class of its own, or the tree predicts an amount")
        )
        self.import_options = tool_button("import", "Import options…")
        self.save = tool_button("save", "Save table…")
        self.train = primary_button("Train", editor.workspace.train_requested.emit, "arrow-right")
        target = row(
            Label("Predict"),
            self.target,
            self.guess,
            self.treatment,
            self._outcome_part,
            margin=(GAP, 0, 0, 0),
        )
        tools = row(self.import_options, self.save, gap=0)
        self._line = row(
            self.name, self.shape, target, STRETCH, tools, self.train, margin=(12, GAP, GAP, GAP)
        )
        self.setLayout(self._line)
        self.treatment.hide()
        self._outcome_part.hide()
        theme.set_role(self, "bar")

        self.target.activated.connect(self._choose_target)
        self.outcome.activated.connect(self._choose_outcome)
        self.treatment.chosen.connect(self._choose_treatment)
        self.follow(editor.changed, editor.refused)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._make_room()

    def _make_room(self) -> None:
        """In a narrow window the buttons' captions give way, and then the table's size."""
        for has_captions, has_shape in ((True, True), (False, True), (False, False)):
            for tool in (self.import_options, self.save):
                show_caption(tool, has_captions)
            self.shape.setVisible(has_shape)
            self._line.activate()
            if self._line.sizeHint().width() <= self.width():
                break

    def refresh(self) -> None:
        table = self._editor.table
        self.name.setText(table.name)
        self.shape.setText(f"{counted(table.row_count, 'row')} · {counted(len(table.columns), 'column')}")
        choices = [column.name for column in table.columns if column.field.kind is not Kind.DATE]
        if choices != self._choices:
            self._choices = choices
            self.target.clear()
            self.target.addItems([name[:200] for name in choices])
        self.target.setCurrentIndex(choices.index(table.target) if table.target in choices else -1)
        letters = len(table.target or self.target.placeholderText())
        self.target.setMinimumContentsLength(min(max(letters, _FEWEST_LETTERS), _MOST_LETTERS))
        self.target.setToolTip(plain_tip(table.target or ""))
        self.guess.setVisible(table.target_is_guess and not table.is_typed_in)
        self.train.setEnabled(table.target is not None and table.row_count > 0 and bool(table.features))
        self.treatment.choose(table.target_as_number)
        self._make_room()
        jobs = self._editor.workspace.jobs
        jobs.run(
            "target-treatment", "", lambda _: (_could_be_either(table), _outcomes(table)), self._show_choices
        )
        if table.target_is_guess:
            jobs.run("likely-targets", "", lambda _: likely_targets(table), self._list_likely)

    def _show_choices(self, found: tuple[bool, tuple[list[tuple[str, str]], int]]) -> None:
        could_be_either, (outcomes, chosen) = found
        self.treatment.setVisible(could_be_either)
        self._outcome_part.setVisible(bool(outcomes))
        self._make_room()
        self.outcome.clear()
        for caption, level in outcomes:
            self.outcome.addItem(caption, level)
        self.outcome.setCurrentIndex(chosen)
        self.outcome.view().setMinimumWidth(self.outcome.view().sizeHintForColumn(0) + 2 * GAP)

    def _list_likely(self, names: list[str]) -> None:
        self.likely.clear()
        for name in names[:_MOST_LIKELY]:
            self.likely.addAction(
                plain_caption(f"Predict {clipped(name, 60)}"), partial(predict, self._editor, name)
            )

    def _choose_outcome(self, place: int) -> None:
        level = self.outcome.itemData(place)
        if level != self._editor.table.chosen_outcome:
            self._editor.edit("Choose the outcome", lambda table, progress: with_outcome(table, level), 0)

    def _choose_target(self, place: int) -> None:
        table = self._editor.table
        if self._choices[place] != table.target or table.target_is_guess:
            predict(self._editor, self._choices[place])

    def _choose_treatment(self, place: int) -> None:
        if (as_number := bool(place)) != self._editor.table.target_as_number:
            action = "Predict a number" if as_number else "Predict classes"
            self._editor.edit(action, lambda table, progress: replace(table, target_as_number=as_number), 0)


def _outcomes(table: Table) -> tuple[list[tuple[str, str]], int]:
    """Each choice of outcome as a caption and a level, and the present one's place. Homework has none."""
    if table.target is None or table.is_regression or (table.is_homework and table.outcome_code is None):
        return [], -1
    field, sizes = table.outcome.field, table.class_sizes
    if len(field.levels) > _MOST_OUTCOMES or not sizes.any():
        return [], -1
    shares = zip(field.words, field.levels, sizes / sizes.sum(), strict=True)
    classes = [(f"{clipped(word, 60)} ({percent(share)})", level) for word, level, share in shares]
    return [("All alike", ""), *classes], 0 if table.outcome_code is None else table.outcome_code + 1


def _could_be_either(table: Table) -> bool:
    """Whether the target is a few whole numbers, which may be classes or amounts."""
    if table.target is None or table.column(table.target).field.has_levels:
        return False
    return (
        replace(table, target_as_number=False) if table.target_as_number else table
    ).outcome.field.has_levels
