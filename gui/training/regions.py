"""The decision regions of the tree in a viewer. They follow its selection, its depth and its steps."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox

from engine.diagram.chart import PIXELS_AN_INCH, shorten
from engine.diagram.regions_chart import regions_chart
from engine.evaluate.regions import (
    MOST_LEVELS,
    MOST_POINTS,
    TARGET,
    Regions,
    default_axes,
    find_regions,
    has_regions,
    plottable_columns,
)
from engine.table.edits import use_columns
from engine.tree.conditions import MOST_NAMED, Paths
from engine.tree.tree import Tree
from engine.words import clipped, counted, listed
from gui.theme import GAP
from gui.viewer.view import TreeView
from gui.widgets.buttons import button, tool_button
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import Label, plain_tip, wrapping
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace


class RegionsPanel(LazyPage):
    """Shown while its `toggle` is down. The page that holds it gives that button a place."""

    def __init__(self, workspace: Workspace, view: TreeView) -> None:
        super().__init__()
        self._workspace, self._view = workspace, view
        self._job = f"regions {id(self)}"
        self._chosen: list[str] = []  # the names of the axes, once the user has picked one
        self._names: list[str] = []  # of the axes on show
        self.regions: Regions | None = None
        self.toggle = tool_button("regions", "Regions", show_text=True, checkable=True)
        self.toggle.setToolTip(plain_tip("Plot the rows by two columns, cut by the tree's splits"))
        self.across, self.up = self._axis_box("Column across"), self._axis_box("Column up")
        self.chart = ChartView(workspace, "Decision regions")
        self.note = wrapping("muted")
        self.train_button = button(
            "",
            self._train_on_axes,
            tip="Ignore the other columns, and train. Undo uses them again.",
            role="link",
        )
        axes = row(Label("Across"), (self.across, 1), Label("Up"), (self.up, 1), margin=(GAP, 4, GAP, 4))
        foot = column(self.note, row(self.train_button, STRETCH), gap=0, margin=(GAP, 0, GAP, GAP // 2))
        self.setLayout(column(panel(column(panel(axes, "bar"), (self.chart, 1), foot, gap=0), "side")))
        self.setMinimumWidth(280)

        self.follow(view.shown_changed, view.node_selected, workspace.case_changed, workspace.table_changed)
        self.toggle.toggled.connect(self.setVisible)
        self.chart.clicked.connect(self._select_at)
        workspace.model_changed.connect(self._offer)
        workspace.opened.connect(self._chosen.clear)
        self.hide()
        self.toggle.hide()
        QTimer.singleShot(0, self, self._offer)  # once the button has a parent

    @property
    def _columns(self) -> tuple[int, int]:
        return self.across.currentData(), self.up.currentData()

    def refresh(self) -> None:
        workspace, view = self._workspace, self._view
        model, tree = workspace.model, view.tree
        if not (has_regions(model) and model and model.evaluation and tree and tree.schema == model.schema):
            workspace.jobs.drop(self._job)
            self._show(None)
        elif (opened := view.opened_splits()) is not None:
            self._fill_axes(tree)
            shown = opened, view.as_shown().top, view.selected, workspace.case
            work = partial(find_regions, tree, model.evaluation, self._columns, *shown)
            workspace.jobs.run(self._job, "", work, self._show)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._draw()

    def _axis_box(self, name: str) -> QComboBox:
        box = QComboBox(minimumContentsLength=6)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setAccessibleName(name)
        box.currentIndexChanged.connect(self._choose)
        return box

    def _offer(self) -> None:
        is_possible = has_regions(self._workspace.model)
        self.toggle.setVisible(is_possible)
        self.toggle.setChecked(self.toggle.isChecked() and is_possible)

    def _fill_axes(self, tree: Tree) -> None:
        schema = tree.schema
        names = {schema.features[place].name: place for place in plottable_columns(schema)}
        upright = names | ({schema.target.name: TARGET} if len(schema.target.levels) <= MOST_LEVELS else {})
        columns = default_axes(tree)
        if self._chosen and self._chosen[0] in names and self._chosen[1] in upright:
            columns = names[self._chosen[0]], upright[self._chosen[1]]
        upright |= {schema.target.name: TARGET} if columns[1] == TARGET else {}
        for box, choices, chosen in zip((self.across, self.up), (names, upright), columns, strict=True):
            with QSignalBlocker(box):
                box.clear()
                for name, place in choices.items():
                    box.addItem(name, place)
                box.setCurrentIndex(box.findData(chosen))
        self._names = [self.across.currentText(), self.up.currentText()]

    def _choose(self) -> None:
        """Picking the other axis's column swaps the two."""
        chosen = [self.across.currentText(), self.up.currentText()]
        if chosen[0] == chosen[1]:
            chosen = self._names[::-1]
        self._chosen[:] = chosen
        self.invalidate()

    def _show(self, regions: Regions | None) -> None:
        self.regions = regions
        self._draw()
        self.note.say(_note(regions) if regions else "")
        self.chart.setAccessibleDescription(self.note.text())
        names = self._plotted_features
        self.train_button.setText("Train on these two" if len(names) == 2 else "Train on this column")
        self.train_button.setVisible(bool(names and regions and (regions.other_columns or regions.top)))

    def _draw(self) -> None:
        if regions := self.regions:
            on_screen = partial(regions_chart, regions, width=self.width() / PIXELS_AN_INCH)
            self.chart.set_chart(on_screen, partial(regions_chart, regions))
        else:
            self.chart.set_chart(None)

    @property
    def _plotted_features(self) -> list[str]:
        """Empty unless the table still has them all."""
        table, axes = self._workspace.table, self.regions.axes if self.regions else ()
        names = [axis.field.name for axis in axes if axis.column != TARGET]
        return names if table and all(name in table.positions for name in names) else []

    def _select_at(self, x: float, y: float) -> None:
        if self.regions and self.regions.tree is self._view.tree:
            node = self.regions.node_at(x, y)
            self._view.select(-1 if node == self._view.selected else node)

    def _train_on_axes(self) -> None:
        workspace, names = self._workspace, self._plotted_features
        if table := workspace.table:
            self._chosen[:] = self._names
            others = [feature.name for feature in table.features if feature.name not in names]
            only_these = use_columns(use_columns(table, others, False), names, True)
            workspace.change_table(only_these, f"Use only {listed([shorten(name) for name in names], 'and')}")
            workspace.train_requested.emit()


def _note(regions: Regions) -> str:
    lines = []
    if regions.top:
        lines.append(
            f"Only the rows where {clipped(Paths(regions.tree).rule_text(regions.top, MOST_NAMED), 160)}."
        )
    if others := [shorten(name) for name in regions.other_columns]:
        lines.append(f"Where hatched, {listed(others, 'and', 4)} also decide{'s' * (len(others) == 1)}.")
    if regions.rows > MOST_POINTS:
        lines.append(f"A random {MOST_POINTS:,} of {counted(regions.rows, 'training row')} are drawn.")
    if regions.unplotted:
        lines.append(f"Left out as blank or far off: {counted(regions.unplotted, 'row')}.")
    return " ".join(lines)
