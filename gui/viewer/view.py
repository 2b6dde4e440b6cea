"""The tree viewer that the tabs embed, and what keeps it laid out as its tree is folded, lit and grown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QMetaMethod, QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from engine.diagram.camera import room_in
from engine.diagram.cards import Cards
from engine.diagram.figure import FigureOptions, with_legend
from engine.diagram.layout import Diagram, lay_out
from engine.diagram.view_state import MOST_LIT_OPEN, Folding, ViewState, nearest_counterpart
from engine.tree.shaping import counterparts
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress
from gui import theme
from gui.jobs import Jobs
from gui.viewer.canvas import Anchor, Canvas
from gui.viewer.controls import Breadcrumb, DepthBox, LegendStrip, Minimap, SearchBar
from gui.viewer.gestures import ZOOM_STEP, InteractiveCanvas
from gui.viewer.marks import new_ruler
from gui.viewer.painter import Scene
from gui.widgets.buttons import show_caption, tool_button
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.workspace import Workspace

NARROWEST_VIEW = 240  # pixels
RESIZE_PAUSE_MILLISECONDS = 120


class Arranger(QObject):
    """Lays out a canvas's tree for each `ViewState`. Large layouts run as jobs."""

    arranged = Signal()

    def __init__(self, canvas: Canvas, jobs: Jobs) -> None:
        super().__init__(canvas)
        self.state: ViewState | None = None  # the latest that was asked for
        self._canvas, self._jobs = canvas, jobs
        self._key = f"tree layout {id(self)}"
        self._shown: ViewState | None = None
        self._anchor: Anchor | None = None
        self._bring: Sequence[int] = ()
        self.is_waiting = False  # `state` is not on show yet

    def follow(
        self, state: ViewState | None, pinned: tuple[int, int] | None = None, bring: Sequence[int] = ()
    ) -> None:
        """Show a state, now or when the canvas is next seen, and bring some nodes into view.

        `pinned` is a node of the last state, and the node of this one that takes its place on the screen.
        Without one the picture is fitted.
        """
        if pinned is None or (self.is_waiting and self._anchor is None):
            self._anchor = None
        elif self._canvas.diagram is not None:
            self._anchor = self._canvas.anchor_for(*pinned)
        elif self._anchor and self._anchor.node == pinned[0]:
            self._anchor = self._anchor._replace(node=pinned[1])
        else:
            self._anchor = None
        self.state, self._bring, self.is_waiting = state, bring, True
        self.catch_up()

    def catch_up(self) -> None:
        """Lay out the latest state if it is not on show yet: at once if that is quick, or else as a job."""
        state, shown, canvas = self.state, self._shown, self._canvas
        if not self.is_waiting:
            return
        self._jobs.drop(self._key)
        room, diagram = room_in((canvas.width(), canvas.height())), canvas.diagram

        def arrange(state: ViewState, progress: Progress) -> tuple[ViewState, Diagram]:
            state = state.settled(room)
            if diagram is not None and state.has_layout_of(shown):
                return state, diagram
            return state, lay_out(
                state.cards, state.nodes, bool(state.sideways), state.splits is not None, progress
            )

        is_wanted = state is not None and canvas.isVisible()
        if state and is_wanted and (state.is_quick or (not state.finds_depth and state.has_layout_of(shown))):
            self._show(arrange(state, NO_PROGRESS))
            return
        if shown and (state is None or state.cards is not shown.cards):  # never another tree's picture
            self._shown = None
            canvas.show_scene(None)
        elif (
            shown and state and diagram is not None and state.lit is not shown.lit
        ):  # nor another case's path
            self._shown = replace(shown, lit=state.lit)
            canvas.show_scene(Scene(diagram, state.lit, shown.splits))
        if state and is_wanted:
            label = "Laying out the tree" if self._shown else ""  # Cancel needs a picture to go back to
            self._jobs.run(self._key, label, partial(arrange, state), self._show, cancelled=self._go_back)
        self.arranged.emit()

    def _show(self, result: tuple[ViewState, Diagram]) -> None:
        state, diagram = result
        is_arriving = self.state is not None and self.state.finds_depth
        self.state = self._shown = state
        self.is_waiting = False
        is_same = diagram is self._canvas.diagram
        self._canvas.show_scene(Scene(diagram, state.lit, state.splits), self._anchor)
        if is_same and self._anchor is None:
            self._canvas.fit()
        if is_arriving and self._anchor is None:
            self._canvas.make_readable()
        self._canvas.bring(self._bring)
        self.arranged.emit()

    def _go_back(self) -> None:
        if self._shown:
            self.state, self.is_waiting = self._shown, False
            self.arranged.emit()


class TreeView(QWidget):
    node_selected = Signal(int)  # -1 for none
    node_menu_requested = Signal(int, QPoint)
    shown_changed = Signal()  # the tree, or what `as_shown` gives

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._ruler = new_ruler()
        self._chosen_sideways: bool | None = None
        self._as_it_arrived = True  # so that its depth may still follow the size of the view

        self.canvas = InteractiveCanvas()
        self.minimap = Minimap(self.canvas)
        self.legend = LegendStrip()
        self.search = SearchBar(workspace.jobs)
        self.breadcrumb = Breadcrumb()
        self.depth_box = DepthBox(self.show_depth)
        self.sideways_button = tool_button("across", "Left to right", self._turn, checkable=True)
        self.save_button = tool_button("image", "Save image", self.save_image, show_text=True)
        self.save_button.setToolTip("Save, copy or print the picture")
        search = tool_button("search", "Find in the tree", self.find)
        zoom_out = tool_button("zoom-out", "Zoom out", self.zoom_out)
        zoom_in = tool_button("zoom-in", "Zoom in", self.zoom_in)
        fit = tool_button("fit", "Fit the tree to the view", self.fit)
        self._captioned = [self.save_button]
        self._spare_tools = [zoom_out, zoom_in, search, fit, self.sideways_button]  # in the order they go
        tools = row(
            self.depth_box,
            self.sideways_button,
            search,
            STRETCH,
            zoom_out,
            zoom_in,
            fit,
            self.save_button,
            gap=2,
        )
        self._own_tools = panel(tools)
        self._own_tools.setEnabled(False)
        self._tools = row((self._own_tools, 1), gap=2, margin=(theme.GAP, 4, 4, 4))
        bar = panel(column(self._tools, self.search, self.breadcrumb, gap=0), "bar")
        bar.setMinimumWidth(NARROWEST_VIEW)
        self.setLayout(column(bar, (self.canvas, 1), self.legend, gap=0))

        self._arranger = Arranger(self.canvas, workspace.jobs)
        self._arranger.arranged.connect(self._show_controls)
        self._arranger.arranged.connect(self.shown_changed)
        self._resize_pause = QTimer(self, singleShot=True, interval=RESIZE_PAUSE_MILLISECONDS)
        self._resize_pause.timeout.connect(self._suit_size)
        self.canvas.resized.connect(self._resize_pause.start)
        self.canvas.chosen.connect(self.select)
        self.canvas.toggled.connect(self.toggle)
        self.canvas.menu_wanted.connect(self._offer_menu)
        self.breadcrumb.chosen.connect(self.focus_on)
        self.search.found.connect(self._mark)
        self.search.visited.connect(self.select)
        self.search.closed.connect(self.canvas.setFocus)

    @property
    def tree(self) -> Tree | None:
        return self._state.cards.tree if self._state else None

    @property
    def selected(self) -> int:
        return self.canvas.selected

    @property
    def _state(self) -> ViewState | None:
        return self._arranger.state

    def add_tool(self, tool: QWidget) -> None:
        """Append a control to the row above the picture. It stays enabled while there is no tree."""
        self._tools.addWidget(tool)
        if isinstance(tool, QToolButton) and tool.toolButtonStyle() != Qt.ToolButtonStyle.ToolButtonIconOnly:
            self._captioned.append(tool)

    def set_tree(self, tree: Tree | None, keep_view: bool = False) -> None:
        """With `keep_view`, the zoom, folds and selection pass to the matching nodes of the new tree."""
        old, selected = self._state, self.selected
        if tree is self.tree:
            return
        state = (
            None if tree is None else ViewState(Cards(tree, self._ruler), Folding(), self._chosen_sideways)
        )
        pinned, self.canvas.selected, self.canvas.hovered = None, -1, -1
        if (
            keep_view
            and old
            and state
            and not (self._as_it_arrived and self.canvas.is_fitted and selected < 0)
        ):
            place_of, held = counterparts(old.cards.tree, state.cards.tree), max(selected, old.folding.top)
            state = old.carried_to(state.cards, place_of)
            pinned = held, nearest_counterpart(old.cards.tree, held, place_of)
            if selected >= 0:
                self.canvas.selected = nearest_counterpart(old.cards.tree, selected, place_of)
        self._as_it_arrived = pinned is None
        self.legend.show_for(state.cards if state else None)
        self.search.search_in(state.cards.tree_text if state else None)
        self._activate_layout()
        self._arranger.follow(state, pinned)
        self._describe()

    def select(self, node: int) -> None:
        node = int(node) if self._state else -1
        is_new, self.canvas.selected = node != self.selected, node
        self.canvas.update()
        if node >= 0:
            self.reveal(node)
        if is_new:
            self._describe()
            self.node_selected.emit(node)

    def reveal(self, node: int) -> None:
        if state := self._state:
            self._refold(state, state.folding.showing(state.cards.tree, node), node, [node])

    def light(self, weights: Mapping[int, float] | None) -> None:
        """Fade all but these nodes, and keep them in view."""
        if (state := self._state) and (weights or None) != state.lit:
            state = state.lighting(dict(weights) if weights else None)
            top = state.folding.top
            self._arranger.follow(state, (top, top) if weights else None, state.lit_in_view)

    def show_splits(self, nodes: Sequence[int] | None, focus: int = 0) -> None:
        """Draw only these nodes' splits, on a layout that stays put, and bring `focus` into view."""
        if (state := self._state) is None:
            return
        tree = state.cards.tree
        state = replace(state, splits=None if nodes is None else frozenset(map(int, nodes)))
        family = [*tree.path_to(focus)[-2:-1], *tree.children(focus)[:MOST_LIT_OPEN], focus]
        self._refold(state, state.folding.showing(tree, focus).opening([focus]), focus, family)

    def toggle(self, node: int) -> None:
        """Fold a split that is open, or unfold one that is folded."""
        state, diagram = self._state, self.canvas.diagram
        if state is None or diagram is None or diagram.tree.is_leaf[node]:
            return
        if diagram.slot_of(diagram.tree.children(node)[0]) < 0:
            children = diagram.tree.children(node)[:MOST_LIT_OPEN]
            self._refold(state, state.folding.opening([node]), node, [*children, node])
            return
        hides_selection = self.selected > node and node in diagram.tree.path_to(self.selected)
        self._refold(replace(state, lit_open=state.lit_open - {node}), state.folding.closing(node), node)
        if hides_selection:
            self.select(node)

    def unfold_below(self, node: int) -> None:
        if state := self._state:
            below = Folding(node).shown(state.cards.tree).tolist()
            self._refold(state, state.folding.opening(below), node, [node])

    def show_depth(self, depth: int) -> None:
        if state := self._state:
            folding = Folding(state.folding.top, depth)
            self._refit(replace(state, folding=folding, lit_open=frozenset(), finds_depth=False))

    def focus_on(self, node: int) -> None:
        """Show only the subtree below a node; the root brings the whole tree back."""
        if state := self._state:
            self._refit(replace(state, folding=Folding(node), finds_depth=True))

    def fit(self) -> None:
        self.canvas.fit()

    def zoom_in(self) -> None:
        self.canvas.zoom_by(ZOOM_STEP)

    def zoom_out(self) -> None:
        self.canvas.zoom_by(1 / ZOOM_STEP)

    def actual_size(self) -> None:
        self.canvas.zoom_by(1 / self.canvas.camera.zoom)

    def find(self) -> None:  # type: ignore[override]
        if self.tree:
            self.search.begin()

    def as_shown(self) -> FigureOptions:
        """The options for a picture of what is unfolded now."""
        if self.canvas.scene_painter is None:
            return FigureOptions()
        scene = self.canvas.scene_painter.scene
        diagram = scene.diagram
        folded = frozenset(diagram.nodes[diagram.folded].tolist())
        return FigureOptions(diagram.top, None, folded, scene.splits, diagram.sideways, lit=scene.lit)

    def opened_splits(self) -> frozenset[int] | None:
        """The nodes whose branches are drawn; None while the picture is being laid out."""
        if self.canvas.scene_painter is None or self._arranger.is_waiting:
            return None
        scene = self.canvas.scene_painter.scene
        return frozenset(scene.diagram.nodes[scene.present & ~scene.as_leaf & ~scene.diagram.folded].tolist())

    def save_image(self) -> None:
        from gui.viewer.figure_dialog import FigureDialog

        if tree := self.tree:
            FigureDialog(self.window(), self._workspace, tree, self.as_shown(), self.selected).open()

    def copy_image(self) -> None:
        from gui.viewer.figure_dialog import copy_picture

        if tree := self.tree:
            copy_picture(self._workspace, tree, self.as_shown())

    def print_image(self) -> None:
        from gui.viewer.figure_dialog import print_picture

        if tree := self.tree:
            diagram, options = self.canvas.diagram, self.as_shown()
            width, height = with_legend(diagram, options).content if diagram else (0, 0)
            print_picture(self, self._workspace, tree, options, is_tall=height > width)

    def add_node_actions(self, menu: QMenu, node: int) -> None:
        """Append the viewer's own commands for a node to a context menu."""
        if (diagram := self.canvas.diagram) is None:
            return
        menu.addSeparator()
        if not diagram.tree.is_leaf[node]:
            if diagram.slot_of(diagram.tree.children(node)[0]) < 0:
                menu.addAction(theme.icon("expand"), "Unfold", lambda: self.toggle(node))
            else:
                menu.addAction(theme.icon("collapse"), "Fold", lambda: self.toggle(node))
            menu.addAction("Unfold all below", lambda: self.unfold_below(node))
            if node != diagram.top:
                menu.addAction(theme.icon("target"), "Focus on this subtree", lambda: self.focus_on(node))
        rule, clipboard = diagram.cards.tree_text.paths.rule_text, QGuiApplication.clipboard()
        menu.addAction(theme.icon("copy"), "Copy rule", lambda: clipboard.setText(rule(node)))

    def showEvent(self, event: QShowEvent) -> None:
        self._activate_layout()
        self._arranger.catch_up()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._suit_tools()

    def _suit_tools(self) -> None:
        """Where the row is short of room its captions go, and then its spare tools."""
        setters: list[Callable[[bool], None]] = [partial(show_caption, tool) for tool in self._captioned]
        setters += [tool.setVisible for tool in self._spare_tools]
        for show in setters:
            show(True)
        for show in setters:
            self._own_tools.updateGeometry()  # or the row would go by the size that it last knew
            self._tools.invalidate()
            if self._tools.sizeHint().width() > self.width():
                show(False)

    def _activate_layout(self) -> None:
        """Give the canvas its final size before a tree is fitted to it."""
        if self.isVisible() and (layout := self.layout()):
            layout.activate()

    def _refold(self, state: ViewState, folding: Folding, held: int, bring: Sequence[int] = ()) -> None:
        self._as_it_arrived &= self.canvas.diagram is None
        self._arranger.follow(replace(state, folding=folding), (held, held), bring)

    def _refit(self, state: ViewState) -> None:
        self._as_it_arrived = False
        self._arranger.follow(state)

    def _turn(self) -> None:
        self._chosen_sideways = self.sideways_button.isChecked()
        if state := self._state:
            finds_depth = state.finds_depth or self._as_it_arrived
            self._arranger.follow(replace(state, sideways=self._chosen_sideways, finds_depth=finds_depth))

    def _suit_size(self) -> None:
        state = self._state
        if state and self._as_it_arrived and (self.canvas.is_fitted or state.lit):
            state = replace(state, sideways=self._chosen_sideways, finds_depth=True)
            self._arranger.follow(state, None, state.lit_in_view)

    def _show_controls(self) -> None:
        diagram = self.canvas.diagram
        self._own_tools.setEnabled(self._state is not None)
        self.breadcrumb.show_path(
            diagram.cards.tree_text.paths if diagram else None, diagram.top if diagram else 0
        )
        if diagram and not self._arranger.is_waiting:
            self.depth_box.show_for(diagram)
            self.sideways_button.setChecked(diagram.sideways)
            if self._tools.sizeHint().width() > self.width():  # the depth has more digits, or a tool has come
                self._suit_tools()

    def _describe(self) -> None:
        state, node = self._state, self.selected
        self.canvas.setAccessibleDescription(
            state.cards.tree_text.summary(node) if state and node >= 0 else ""
        )

    def _mark(self, nodes: list[int]) -> None:
        self.canvas.found = np.array(nodes, np.int64)
        self.canvas.update()

    def _offer_menu(self, node: int, place: QPoint) -> None:
        if (diagram := self.canvas.diagram) is None:
            return
        if node >= 0:
            self.select(node)
            if self.isSignalConnected(QMetaMethod.fromSignal(self.node_menu_requested)):
                self.node_menu_requested.emit(node, place)
                return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if node >= 0:
            self.add_node_actions(menu, node)
        else:
            menu.addAction(theme.icon("fit"), "Fit to the view", self.fit)
            menu.addAction(theme.icon("expand"), "Unfold all", lambda: self.show_depth(diagram.tree.depth))
        menu.addSeparator()
        menu.addAction(theme.icon("image"), "Save image…", self.save_image)
        menu.addAction("Copy image", self.copy_image)
        menu.addAction(theme.icon("print"), "Print…", self.print_image)
        menu.popup(place)
