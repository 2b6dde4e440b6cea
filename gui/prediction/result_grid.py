"""Predicted rows on screen, with the answers first, and the dialog that saves them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.arrays import Array, Ints
from engine.diagram.palette import class_colour, mix, tint
from engine.evaluate.headline import score_figure
from engine.io.writing import cell_text
from engine.predict.answer import answer_text
from engine.predict.batch import Batch
from engine.predict.case import InputColumn
from engine.words import counted
from gui import theme
from gui.widgets.file_dialogs import TABLES_TO_SAVE, ask_save_path
from gui.widgets.grid import Grid
from gui.workspace import Workspace

_NOTES, _NOTES_WIDTH = "notes", 120
_DEEPEST_SHADE = 0.55  # of the outcome's colour, at a probability of 1


class Sorting(NamedTuple):
    column: int  # in the grid
    is_descending: bool
    order: Ints  # of all the rows


class _ShownColumn(NamedTuple):
    name: str
    text: Callable[[int], str]  # for a row of the batch
    keys: Callable[[], Array]  # (rows,) numbers to sort by, with NaN last
    is_number: bool = False
    highest_first: bool = False  # on the first click


def _answer_columns(batch: Batch) -> Iterator[_ShownColumn]:
    """The outcome's probability leads, where there is one. Otherwise the answer does, with its own."""
    outputs, rules, schema, answers = (
        batch.predictions.outputs,
        batch.predictions.rules,
        batch.schema,
        batch.answers,
    )
    if batch.outcome is not None:
        rates, name = outputs[:, batch.outcome], f"probability of {schema.classes[batch.outcome]}"
        yield _ShownColumn(name, lambda row: score_figure(rates[row]), lambda: rates, True, True)
    is_amount = schema.is_regression
    yield _ShownColumn(
        "prediction", lambda row: answer_text(schema, answers[row]), lambda: answers, is_amount, is_amount
    )
    if batch.outcome is None and not is_amount:
        yield _ShownColumn(
            "probability of prediction",
            lambda row: score_figure(outputs[row, answers[row]]),
            lambda: outputs[np.arange(len(answers)), answers],
            True,
            True,
        )
    if rules is not None:
        yield _ShownColumn(
            "rule", lambda row: "blend" if np.isnan(rules[row]) else f"{rules[row]:,.0f}", lambda: rules, True
        )
    if (is_wrong := batch.is_wrong) is not None and (truth := batch.truth) is not None:
        yield _ShownColumn("check", lambda row: _check(truth, row, bool(is_wrong[row])), lambda: ~is_wrong)
    if batch.predictions.notes:
        yield _ShownColumn(_NOTES, lambda row: cell_text(batch.added["notes"], row), lambda: ~batch.has_notes)


class ResultGrid(Grid):
    _columns: Sequence[_ShownColumn] = ()

    def sorter(self, column: int, earlier: Sorting | None) -> Callable[[], Sorting]:
        """The work of sorting by a column, for a job. A second click turns the order round."""
        shown = self._columns[column]
        is_descending = (
            not earlier.is_descending if earlier and earlier.column == column else shown.highest_first
        )

        def sort() -> Sorting:
            keys = shown.keys().astype(np.float64)
            return Sorting(column, is_descending, np.argsort(-keys if is_descending else keys, kind="stable"))

        return sort

    def show_batch(self, batch: Batch, rows: Ints | None = None, sorting: Sorting | None = None) -> None:
        """`rows` are the ones to show, in order; all by default."""
        shown, schema = range(batch.row_count) if rows is None else rows, batch.schema
        answers, numbers = list(_answer_columns(batch)), set(batch.number_columns)
        columns = self._columns = answers + [
            _ShownColumn(name, cells.text, partial(batch.sort_keys, place), place in numbers)
            for place, (name, cells) in enumerate(zip(batch.names, batch.inputs, strict=True))
        ]
        names = [column.name for column in columns]
        if sorting:
            names[sorting.column] = ("↓ " if sorting.is_descending else "↑ ") + names[sorting.column]

        def fill(place: int, column: int) -> str | None:
            if column or schema.is_regression:
                return None
            colours = theme.colours()
            if batch.outcome is None:
                return tint(class_colour(int(batch.answers[shown[place]])), colours)
            rate = float(batch.predictions.outputs[shown[place], batch.outcome])
            return mix(colours.surface, class_colour(batch.outcome), _DEEPEST_SHADE * rate)

        self.show_cells(
            names,
            len(shown),
            lambda place, column: columns[column].text(int(shown[place])),
            [place for place, column in enumerate(columns) if column.is_number],
            lambda place: f"{shown[place] + 1:,}",
            fill,
            bold=lambda place, column: column == 0,
        )
        if answers[-1].name == _NOTES:
            self.setColumnWidth(len(answers) - 1, max(self.columnWidth(len(answers) - 1), _NOTES_WIDTH))


def _check(truth: InputColumn, row: int, is_wrong: bool) -> str:
    if is_wrong:
        return f"✗ actual: {truth.field.show(truth.values[row]) or truth.text(row)}"
    return "" if truth.is_blank[row] else "✓"


def save_batch(
    parent: QWidget, workspace: Workspace, batch: Batch, name: str, order: Ints | None = None
) -> None:
    if path := ask_save_path(parent, "Save predictions", name, TABLES_TO_SAVE):
        saved = f"Saved {counted(batch.row_count, 'row')} to {path.name}"
        workspace.writer.write(
            path,
            lambda progress: (batch if order is None else batch.in_order(order)).save(path, progress),
            lambda: workspace.status_message.emit(saved),
        )
