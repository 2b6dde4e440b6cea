"""The list of columns: which are used, what kind each is, and how much it tells about the target."""

from collections.abc import Mapping
from heapq import nlargest
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPoint,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QFrame,
    QLineEdit,
    QListView,
    QStyledItemDelegate,
)

from engine.table.table import Role, Table
from engine.words import clipped
from gui import theme
from gui.dataset.column_menu import KIND_ICONS, ColumnMenu, change_kind, icon_name, use
from gui.dataset.editor import TableEditor
from gui.theme import GAP
from gui.widgets.buttons import button, menu_tool_button
from gui.widgets.import_choices import KIND_NAMES
from gui.widgets.items import RIGHT, TOP, Index, ItemOption, ItemRole, selected_blocks
from gui.widgets.labels import ElidedLabel, plain_tip, wrapping
from gui.widgets.layouts import STRETCH, column, divider, row

_SHOWN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_BAR_WIDTH = 44
_BESIDE_NAME = _BAR_WIDTH + 8 * GAP  # the tick, the icon and the bar
_MEASURED_NAMES = 5
_LONGEST_MEANING = 120  # characters of a formula or a question
_MOST_WITHOUT_SEARCH = 16
_MOST_IN_FULL_HEADING = 100  # columns; longer figures leave no room for the word


def role_text(table: Table, name: str) -> str:
    column = table.column(name)
    meaning = f"= {column.field.formula}" if column.field.formula else column.field.description
    lead = f"{clipped(meaning, _LONGEST_MEANING)}\n" if meaning and meaning not in name else ""
    if name == table.target:
        return f"{lead}The column to predict."
    if name == table.weight:
        return f"{lead}Each row's {'count' if table.has_counts else 'weight'}."
    if name in table.why_ignored:
        return lead + (f"Ignored: {table.why_ignored[name]}." if table.why_ignored[name] else "Ignored.")
    if column.codes is not None:
        return f"{lead}These look like codes, so ID3 and the gains take them as categories."
    return lead or "Used for training."


class _ColumnModel(QAbstractListModel):
    def __init__(self, editor: TableEditor, parent: QObject) -> None:
        super().__init__(parent)
        self._editor = editor
        self.table = editor.table
        self.names: list[str] = []
        self.shares: Mapping[str, float] = {}  # of the highest gain

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.names)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _SHOWN | Qt.ItemFlag.ItemIsUserCheckable

    def data(self, index: Index, role: int = ItemRole.DisplayRole) -> Any:
        name, table = self.names[index.row()], self.table
        if role == ItemRole.DisplayRole:
            return name[:200]
        if role == ItemRole.CheckStateRole:
            return Qt.CheckState.Unchecked if name in table.why_ignored else Qt.CheckState.Checked
        if role == ItemRole.DecorationRole:
            return theme.icon(icon_name(table.column(name).field), "muted")
        if role == ItemRole.ForegroundRole and name in table.why_ignored:
            return QColor(theme.colours().muted)
        if role in (ItemRole.ToolTipRole, ItemRole.AccessibleDescriptionRole):
            about = f"{KIND_NAMES[table.column(name).field.kind]}. {role_text(table, name)}"
            return plain_tip(f"{name}\n{about}") if role == ItemRole.ToolTipRole else about
        return None

    def setData(self, index: Index, value: Any, role: int = ItemRole.EditRole) -> bool:
        name = self.names[index.row()]
        if name == self.table.target:
            self._editor.workspace.status_message.emit(
                f"“{name}” is the column to predict, so it cannot be ignored"
            )
        else:
            use(self._editor, [name], name in self.table.why_ignored)
        return True


class _ColumnDelegate(QStyledItemDelegate):
    def __init__(self, model: _ColumnModel) -> None:
        super().__init__(model)
        self._model = model

    def initStyleOption(self, option: ItemOption, index: Index) -> None:
        super().initStyleOption(option, index)
        room = option.rect.width() - _BESIDE_NAME
        option.text = option.fontMetrics.elidedText(option.text, Qt.TextElideMode.ElideMiddle, room)

    def sizeHint(self, option: ItemOption, index: Index) -> QSize:
        return QSize(0, option.fontMetrics.height() + GAP + 2)

    def paint(self, painter: QPainter, option: ItemOption, index: Index) -> None:
        super().paint(painter, option, index)
        colours, name = theme.colours(), self._model.names[index.row()]
        box, role = option.rect.adjusted(0, 0, -GAP, 0), self._model.table.role(name)
        if role is not Role.FEATURE:
            painter.setPen(QColor(colours.accent if role is Role.TARGET else colours.muted))
            painter.drawText(box, RIGHT, role.value)
        elif name in self._model.shares:
            bar = QRect(box.right() - _BAR_WIDTH + 1, box.center().y() - 2, _BAR_WIDTH, 6)
            painter.fillRect(bar, QColor(colours.border))
            bar.setWidth(round(_BAR_WIDTH * self._model.shares[name]))
            painter.fillRect(bar, QColor(colours.accent))


class ColumnList(QFrame):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._model = _ColumnModel(editor, self)
        self.list = QListView(uniformItemSizes=True)
        self.list.setIconSize(QSize(16, 16))
        self.list.setAccessibleName("Columns. Space uses or ignores one")
        self.list.setModel(self._model)
        self.list.setItemDelegate(_ColumnDelegate(self._model))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self.menu = ColumnMenu(editor, self._selected_names, self)
        self.use_all = button(
            "All", lambda: use(editor, self._model.names, True), tip="Use every listed column", role="link"
        )
        self.use_none = button(
            "None",
            lambda: use(editor, [name for name in self._model.names if name != editor.table.weight], False),
            tip="Ignore every listed column",
            role="link",
        )
        self._heading, self._name = ElidedLabel(role="heading"), ElidedLabel(role="heading")
        self.about = wrapping("muted")
        self.kind = QComboBox()
        self.kind.setAccessibleName("Kind of the chosen column")
        for kind, caption in KIND_NAMES.items():
            self.kind.addItem(theme.icon(KIND_ICONS[kind], "muted"), caption)
        more = menu_tool_button("more", "Change the chosen column", self.menu)
        self.compute = button(
            "Computed column",
            lambda: editor.formula_requested.emit(""),
            "add",
            "A formula, bands, high or low, parts of dates, or whether a text is there",
            "link",
        )
        chosen = column(self._name, self.about, gap=0)
        top = row(self._heading, STRETCH, self.use_all, self.use_none, gap=0)
        self.setLayout(
            column(
                top,
                self.search,
                (self.list, 1),
                row(self.compute, STRETCH),
                divider(),
                chosen,
                row((self.kind, 1), more),
                margin=GAP,
                gap=6,
            )
        )
        self.setMinimumWidth(200)
        theme.set_role(self, "side")

        self.search.textChanged.connect(self._show_columns)
        self.kind.activated.connect(self._change_kind)
        self.list.selectionModel().currentChanged.connect(self._choose)
        self.list.clicked.connect(self._choose)
        self.list.customContextMenuRequested.connect(self._open_menu)
        editor.workspace.opened.connect(self.search.clear)
        editor.changed.connect(self._show_columns)
        editor.chosen_changed.connect(self._show_chosen)
        editor.refused.connect(self._show_chosen)
        self._show_columns()

    def width_for_names(self) -> int:
        """The width at which no column's name is cut short."""
        longest = nlargest(_MEASURED_NAMES, self._editor.table.positions, key=len)
        widest = max((self.list.fontMetrics().horizontalAdvance(name[:200]) for name in longest), default=0)
        return widest + _BESIDE_NAME + 4 * GAP  # with the margins and the scroll bar

    def show_gains(self, gains: Mapping[str, float]) -> None:
        highest = max(gains.values(), default=0) or 1
        self._model.shares = {name: max(gain, 0) / highest for name, gain in gains.items()}
        self.list.viewport().update()

    def _show_columns(self) -> None:
        table, wanted = self._editor.table, self.search.text().strip().casefold()
        names = [name for name in table.positions if wanted in name.casefold()]
        if names == self._model.names:
            self._model.table = table
            self.list.viewport().update()
        else:
            self._model.beginResetModel()
            self._model.table, self._model.names = table, names
            self._model.endResetModel()
        candidates = len(table.columns) - bool(table.target) - bool(table.weight)
        used = f"{len(table.features):,} of {candidates:,} used"
        self._heading.setText(f"Columns: {used}" if candidates < _MOST_IN_FULL_HEADING else used)
        self.search.setVisible(bool(wanted) or len(table.columns) > _MOST_WITHOUT_SEARCH)
        self._show_chosen()

    def _show_chosen(self) -> None:
        if (chosen := self._editor.column) is None:
            return
        self._name.setText(chosen.name)
        self.about.setText(role_text(self._editor.table, chosen.name).strip())
        self.kind.setEnabled(not chosen.field.formula)
        self.kind.setCurrentIndex(list(KIND_NAMES).index(chosen.field.kind))
        if chosen.name in self._model.names:
            index = self._model.index(self._model.names.index(chosen.name))
            if index != self.list.currentIndex():
                self.list.setAutoScroll(self._editor.user_has_chosen)
                self.list.selectionModel().setCurrentIndex(
                    index, QItemSelectionModel.SelectionFlag.ClearAndSelect
                )
                self.list.setAutoScroll(True)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and (name := self._model.names[index.row()]) != self._editor.chosen:
            self._editor.choose(name)

    def _change_kind(self, place: int) -> None:
        chosen, kind = self._editor.column, list(KIND_NAMES)[place]
        if chosen and chosen.field.kind is not kind:
            change_kind(self._editor, [chosen.name], kind)

    def _selected_names(self) -> list[str]:
        return [name for rows, _ in selected_blocks(self.list) for name in self._model.names[rows]]

    def _open_menu(self, point: QPoint) -> None:
        self.menu.popup(self.list.viewport().mapToGlobal(point))
