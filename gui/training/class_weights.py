"""How much each class counts in training."""

import math
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from engine.diagram.palette import class_colour
from engine.errors import UserError
from engine.learn.learners import check_settings
from engine.learn.settings import Settings
from engine.table.schema import Field
from gui import theme
from gui.training.controls import ChoiceBox, number_text, read_number
from gui.widgets.items import RIGHT, style_table
from gui.widgets.labels import Label, plain_tip
from gui.widgets.layouts import column, row

EQUAL, BALANCED, CUSTOM = "Equal", "Balanced", "Custom"
ROWS_IN_VIEW = 5


class ClassWeights(QWidget):
    changed = Signal(object)  # the Settings, with other weights

    def __init__(self) -> None:
        super().__init__()
        self._settings = Settings()
        self._target: Field | None = None
        self.kind = ChoiceBox({kind: kind for kind in (EQUAL, BALANCED, CUSTOM)})
        self.kind.setAccessibleName("Class weights")
        self.setToolTip(
            plain_tip(
                "Make mistakes on some classes cost more. Balanced gives every class the same total weight, "
                "which helps rare ones. (scikit-learn's class_weight)"
            )
        )
        self.weights = QTableWidget(0, 2)
        self.weights.setAccessibleName("The weight of each class")
        style_table(self.weights)
        self.weights.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.weights.verticalHeader().hide()
        header = self.weights.horizontalHeader()
        header.hide()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, 64)
        self.complaint = Label(role="danger", wrap=True)
        self.complaint.hide()
        self.setLayout(column(row((Label("Class weights"), 1), self.kind), self.weights, self.complaint))
        self.kind.edited.connect(self._choose_kind)
        self.weights.itemChanged.connect(self._weigh)

    def show_values(self, settings: Settings, target: Field) -> None:
        unchanged = target is self._target and settings.class_weights == self._settings.class_weights
        self._settings, self._target = settings, target
        kind = BALANCED if settings.balance_classes else CUSTOM if settings.class_weights else EQUAL
        self.kind.set_value(kind)
        self.weights.setVisible(kind == CUSTOM)
        if kind == CUSTOM and not unchanged:
            self._list_classes(target)

    def _list_classes(self, target: Field) -> None:
        weights = dict(self._settings.class_weights)
        with QSignalBlocker(self.weights):
            self.weights.setRowCount(len(target.levels))
            for code, (level, word) in enumerate(zip(target.levels, target.words, strict=True)):
                name = QTableWidgetItem(theme.swatch(class_colour(code)), word)
                name.setFlags(Qt.ItemFlag.ItemIsEnabled)
                weight = QTableWidgetItem(number_text(weights.get(level, 1)))
                weight.setTextAlignment(RIGHT)
                self.weights.setItem(code, 0, name)
                self.weights.setItem(code, 1, weight)
        self.weights.setFixedHeight(min(len(target.levels), ROWS_IN_VIEW) * self.weights.rowHeight(0) + 4)

    def _choose_kind(self) -> None:
        kind = self.kind.value()
        even = tuple((level, 1.0) for level in self._target.levels) if self._target else ()
        weights = (self._settings.class_weights or even) if kind == CUSTOM else ()
        self.complaint.hide()
        self.changed.emit(replace(self._settings, balance_classes=kind == BALANCED, class_weights=weights))

    def _weigh(self, item: QTableWidgetItem) -> None:
        assert self._target is not None
        level, weights = self._target.levels[item.row()], dict(self._settings.class_weights)
        try:
            typed = read_number(f"The weight of “{level}”", item.text())
            weight = 1.0 if math.isnan(typed) else typed
            settings = replace(self._settings, class_weights=tuple((weights | {level: weight}).items()))
            check_settings(settings)
        except UserError as error:
            weight, settings = weights.get(level, 1.0), self._settings
            self.complaint.setText(f"{error} It is still {number_text(weight)}.")
        self.complaint.setVisible(settings is self._settings)
        with QSignalBlocker(self.weights):
            item.setText(number_text(weight))
        self._settings = settings
        self.changed.emit(settings)
