"""The models trained so far."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QColor, QPainter
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QWidget,
)

from engine.evaluate.headline import headline, size_text, text_by
from engine.evaluate.model import Model
from engine.evaluate.validation import method_for
from engine.words import percent
from gui import theme
from gui.training.scoring import validation_words
from gui.widgets.buttons import tool_button
from gui.widgets.items import REMOVE_KEYS, Index, ItemOption
from gui.widgets.labels import Label, plain_tip
from gui.widgets.layouts import STRETCH, column, row
from gui.workspace import Workspace

LEAST_IN_VIEW = 2


class _TwoLines(QStyledItemDelegate):
    """The name, and under it the score in a quieter colour."""

    def sizeHint(self, option: ItemOption, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + theme.GAP)

    def paint(self, painter: QPainter, option: ItemOption, index: Index) -> None:
        colours, metrics = theme.colours(), option.fontMetrics
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        line = option.rect.adjusted(theme.GAP, theme.GAP // 2, -theme.GAP, 0)
        for text, ink in zip(index.data().split("\n", 1), (colours.text, colours.muted), strict=True):
            painter.setPen(QColor(ink))
            painter.drawText(line, 0, metrics.elidedText(text, Qt.TextElideMode.ElideRight, line.width()))
            line.translate(0, metrics.height())


class ModelList(QWidget):
    chosen = Signal(object)  # a Model

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._models: tuple[Model, ...] = ()
        self.list = QListWidget()
        self.list.setAccessibleName("Earlier models")
        self.list.setItemDelegate(_TwoLines(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.remove = tool_button("delete", "Remove this model from the list", self._remove)
        removal = QAction("Remove", self.list)
        removal.setShortcuts(REMOVE_KEYS)
        removal.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        removal.triggered.connect(self._remove)
        self.list.addAction(removal)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setLayout(
            column(row(Label("Models", "heading"), STRETCH, self.remove), (self.list, 100), STRETCH, gap=4)
        )
        self.list.currentRowChanged.connect(lambda position: self.chosen.emit(self._models[position]))

    def show_state(self) -> None:
        workspace = self._workspace
        self._models = workspace.models[::-1]
        self.setVisible(bool(self._models))
        with QSignalBlocker(self.list):
            if self.list.count() != len(self._models):
                self.list.clear()
                for _ in self._models:
                    self.list.addItem(QListWidgetItem())
            for position, model in enumerate(self._models):
                item = self.list.item(position)
                budget = model.settings.goal.budget
                name = f"{model.name}, top {percent(budget)}" if budget else model.name
                item.setText(f"{name}\n{self._summary(model)}")
                item.setToolTip(
                    plain_tip(f"{model.name}. Predicts {model.schema.target.name}: {headline(model)}")
                )
            self.list.setCurrentRow(
                self._models.index(workspace.model) if workspace.model in self._models else -1
            )
        row_height, frame = max(self.list.sizeHintForRow(0), 0), 2 * self.list.frameWidth()
        self.list.setMinimumHeight(min(len(self._models), LEAST_IN_VIEW) * row_height + frame)
        self.list.setMaximumHeight(len(self._models) * row_height + frame)

    def _summary(self, model: Model) -> str:
        score = text_by(model.measure, model.figures.score) if model.figures else "not scored"
        return " · ".join(filter(None, [score, size_text(model.predictor), self._difference(model)]))

    def _difference(self, model: Model) -> str:
        """Why this score cannot be set beside one that Train would give now."""
        workspace, evaluation, validation = self._workspace, model.evaluation, model.validation
        if workspace.is_outdated(model):
            return "earlier table"
        if evaluation and model.estimate and validation != workspace.validation:
            return validation_words(method_for(evaluation.table, validation), validation)
        return ""

    def _remove(self) -> None:
        workspace = self._workspace
        if workspace.model is not None:
            workspace.discard_model(workspace.model)
            if workspace.model is not None:
                self.chosen.emit(workspace.model)
