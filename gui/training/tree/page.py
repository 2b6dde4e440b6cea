"""The tree with its inspector: explored, played step by step, built by hand or practised on."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from engine.errors import UserError
from engine.evaluate.model import Model
from engine.explain.by_hand import finish_caption
from engine.explain.context import ContextCache
from engine.explain.split_ranking import SplitRanking
from engine.learn.settings import Settings
from engine.messages import Message
from gui import theme
from gui.training.tree.handouts import Handouts
from gui.training.tree.inspector import Inspector
from gui.training.tree.mode import Mode, ModeBar, ModeStrip
from gui.training.tree.node_actions import NodeActions
from gui.training.tree.panels import TreePanels
from gui.training.tree.presentation import Presentation
from gui.training.tree.step_bar import StepBar
from gui.training.tree.tree_editor import TreeEditor
from gui.viewer.view import TreeView
from gui.widgets.layouts import column
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace

NO_ROWS_TO_EDIT = "This model was opened without its table, so it cannot be changed by hand."


class TreePage(LazyPage):
    node_selected = Signal(int)  # of the model's own tree

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._contexts = workspace, ContextCache()
        self._model: Model | None = None  # the one in the view, unless a step of its making is
        self._node = 0  # the one in the inspector
        self._tied_node: int | None = None  # to select again in the tree that settles its tie
        self._moves_focus = False  # to what the mode wants next, so that it can go on by keyboard
        self.tree_editor = TreeEditor(workspace, self._contexts, self)
        self.view = TreeView(workspace)
        self.steps = StepBar(workspace, self._contexts, "work out the steps")
        self.strip = ModeStrip(workspace, self.tree_editor, self.steps)
        self.node_actions = NodeActions()
        self.inspector = Inspector(workspace, self._contexts, self.node_actions)
        self.handouts = Handouts(workspace, self._contexts, self._hides_answers, self)
        self.bar = ModeBar(self.handouts, self.present)
        self.panels = TreePanels(workspace, self.view, self.inspector, self.bar, self.strip)
        self.modes, self.regions, self.notices = self.bar.modes, self.panels.regions, self.panels.notices
        self.setLayout(column(self.panels))
        self._connect()

    def _connect(self) -> None:
        actions, tree_editor, workspace = self.node_actions, self.tree_editor, self._workspace
        self.follow(workspace.model_changed, workspace.table_changed, workspace.marks_changed)
        workspace.settings_changed.connect(self._follow_settings)
        workspace.opened.connect(self._start_afresh)
        self.modes.chosen.connect(self._enter_mode)
        self.view.node_selected.connect(self._select)
        self.view.node_menu_requested.connect(self._offer_menu)
        self.inspector.changed.connect(self._show_controls)
        self.inspector.activated.connect(self._split)
        self.inspector.tie_settled.connect(self._settle_tie)
        self.inspector.rows_button.toggled.connect(self._show_controls)
        self.panels.inspector_toggled.connect(lambda: self._inspect(self._node))
        self.steps.stepped.connect(self._show_step)
        self.strip.restart.clicked.connect(lambda: tree_editor.start(self.mode is Mode.PRACTICE))
        self.strip.hand_in.clicked.connect(self.handouts.hand_in)
        self.handouts.refused.connect(self._say)
        tree_editor.changed.connect(self._show_controls)
        tree_editor.refused.connect(self._say)
        tree_editor.edited.connect(self._show_edit)
        tree_editor.start_failed.connect(self._fall_back)
        actions.split.clicked.connect(self._split)
        actions.prune.clicked.connect(self._prune)
        actions.finish.clicked.connect(self._finish)
        actions.stop.clicked.connect(lambda: self._with_ranking(tree_editor.stop))
        actions.correct.clicked.connect(lambda: self._with_ranking(tree_editor.correct))
        actions.next.clicked.connect(self._ask_next)

    @property
    def mode(self) -> Mode:
        return self.bar.mode

    @property
    def _model_with_tree(self) -> Model | None:
        model = self._workspace.model
        return model if model and model.tree else None

    @property
    def _shows_own_tree(self) -> bool:
        """False while the steps show the tree as it was before pruning."""
        return self._model is not None and self.view.tree is self._model.tree

    def refresh(self) -> None:
        before, model = self._model, self._model_with_tree
        source = self._workspace.table or self._workspace.model
        self.panels.suit(bool(source and source.is_homework), has_tree=model is not None)
        if model is before:
            self._show_controls()
            return
        self._model, tied_node, self._tied_node = model, self._tied_node, None
        is_related = before is not None and model is not None and before.schema is model.schema
        self.steps.stop()
        self.view.set_tree(model.tree if model else None, keep_view=is_related)
        if model and model.tree and tied_node is not None and tied_node < len(model.tree):
            self.view.select(tied_node)
        self._node = max(self.view.selected, 0)
        if model is None:
            self._contexts.forget()
        if self.mode is Mode.PRACTICE and model and model.attempt:
            self.tree_editor.find_question(model)
        elif self.mode is Mode.STEPS and model:
            self.steps.start(model)
        elif model and model.attempt and model.evaluation and before is None:
            self.modes.choose(Mode.PRACTICE)  # a project was saved in the middle of it
        else:
            self._fall_back()
        self._inspect(self._node)

    def show_node(self, node: int) -> None:
        self.refresh()
        if self.mode is Mode.STEPS:
            self.steps.last.click()
        self.view.select(node)
        self._inspect(node)

    def start_from_root(self) -> None:
        self.modes.choose(Mode.HAND)
        self.tree_editor.start(practice=False)

    def start_practice(self) -> None:
        self.modes.choose(Mode.PRACTICE)

    def play_steps(self) -> None:
        self.modes.choose(Mode.STEPS)
        self.steps.set_playing(self.mode is Mode.STEPS)

    def present(self) -> None:
        try:
            self.handouts.check_answers_may_show()
        except UserError as error:
            self._say(str(error))
            return
        if model := self._model_with_tree:
            Presentation(self._workspace, self._contexts, model, self.window())

    def toggle_inspector(self) -> None:
        self.panels.inspector_button.click()

    def _start_afresh(self) -> None:
        self._model = self._tied_node = None
        self.modes.choose(Mode.EXPLORE)
        self._contexts.forget()
        self.inspector.inspect(None, 0, Mode.EXPLORE)
        self.panels.reset()
        self.view.set_tree(None)

    def _follow_settings(self) -> None:
        """Practice takes up new settings at once, unless that would put answers aside."""
        model = self._model
        if self.mode is not Mode.PRACTICE or not (model and model.attempt):
            return
        if self.tree_editor.follows_settings(model):
            self._say("")
        elif any(mark.attempt == model.attempt for mark in self._workspace.marks):
            self._say("This attempt keeps the settings that it began with. Start again to use the new ones.")
        else:
            self.tree_editor.start(practice=True)

    def _hides_answers(self) -> bool:
        return self.mode is Mode.PRACTICE and not self.tree_editor.is_complete

    def _say(self, problem: str) -> None:
        self.notices.show_notices([Message(problem, "warning")] if problem else [])
        if problem and not self.isVisible():
            self._workspace.status_message.emit(problem)

    def _enter_mode(self) -> None:
        mode, model = self.mode, self._model_with_tree
        self.panels.open_for_mode()
        is_by_keys = self.modes.buttons[mode].hasFocus()  # the arrows may be on their way to a later mode
        self._moves_focus = mode is Mode.PRACTICE or (mode is Mode.STEPS and not is_by_keys)
        was_playing = self.steps.current is not None
        self.steps.stop()
        if was_playing:
            self.view.set_tree(self._model.tree if self._model else None)
            self.view.show_splits(None)
            self._node = max(self.view.selected, 0)
        if mode is Mode.PRACTICE and model and model.attempt and model.evaluation:
            self.tree_editor.find_question(model)
        elif mode is Mode.PRACTICE and (earlier := self.tree_editor.resumable()):
            self._workspace.show_model(earlier)
        elif mode is Mode.PRACTICE or (mode is Mode.HAND and model is None):
            self.tree_editor.start(mode is Mode.PRACTICE)
        elif mode is Mode.HAND and model and model.evaluation is None:
            self._say(NO_ROWS_TO_EDIT)
            self._fall_back()
        elif mode is Mode.STEPS and model is None:
            self._say("Train a tree first, and then play its growth.")
            self._fall_back()
        elif mode is Mode.STEPS and model is self._model and model:
            self.steps.start(model)
        self._inspect(self._node)

    def _fall_back(self) -> None:
        """Return to Explore, unless the model on show suits the present mode."""
        model = self._model
        suits = model and model.evaluation and (model.attempt or self.mode is not Mode.PRACTICE)
        if not suits and not self.tree_editor.is_busy:
            self.modes.choose(Mode.EXPLORE)

    def _show_step(self) -> None:
        self.steps.draw_in(self.view)
        self._inspect(self.view.selected)

    def _show_edit(self, node: int) -> None:
        self._go_on_to(node)
        if self._model and self._model.tree and not self._model.tree.is_leaf[node]:
            self.view.reveal(self._model.tree.children(node)[0])

    def _select(self, node: int) -> None:
        if node >= 0:
            self.panels.open_for_selection()
        self._inspect(node)

    def _inspect(self, node: int) -> None:
        """With nothing selected, the inspector explains the root. Folded, it works nothing out."""
        node, step = max(node, 0), self.steps.current
        if node != self._node:
            self._say("")
        self._node = node
        model = step.model if step else self._model
        awaits_practice = self.mode is Mode.PRACTICE and not (model and model.attempt)
        if awaits_practice or not self.panels.is_inspecting:
            model = None
        self.inspector.inspect(model, node, self.mode, step.pruning if step and step.node == node else ())
        self._show_controls()
        if self._shows_own_tree:
            self.node_selected.emit(node)

    def _show_controls(self) -> None:
        self.panels.arrange()
        self.node_actions.show_for(self.mode, self.inspector, self.tree_editor)
        if self._moves_focus and (wanted := self._next_control()):
            self._moves_focus = False
            wanted.setFocus()

    def _next_control(self) -> QWidget | None:
        """What is used next in the steps or in practice, once it is ready."""
        if self.mode is Mode.STEPS:
            return self.steps.slider if self.steps.isEnabled() else None
        if self.mode is not Mode.PRACTICE:
            return None
        if self.inspector.is_asking:
            return self.inspector.candidates
        onward = (self.node_actions.correct, self.node_actions.next)
        return next((one for one in onward if one.isVisible() and one.isEnabled()), None)

    def _ask_next(self) -> None:
        self._go_on_to(self.tree_editor.question or 0)

    def _go_on_to(self, node: int) -> None:
        self.show_node(node)
        self._moves_focus = True
        self._show_controls()

    def _split(self) -> None:
        inspector, button = self.inspector, self.node_actions.split
        if inspector.ranking and inspector.picked and button.isVisible() and button.isEnabled():
            draft = inspector.working.draft
            self.tree_editor.split(inspector.ranking, inspector.picked, draft, self.mode is Mode.PRACTICE)

    def _with_ranking(self, action: Callable[[SplitRanking], None]) -> None:
        if self.inspector.ranking:
            action(self.inspector.ranking)

    def _settle_tie(self, settled: Settings) -> None:
        if (model := self._model) is None:
            return
        # A step may show the tree as it was grown, under settings that do not prune.
        settings = replace(model.settings, tie_columns=settled.tie_columns, goal=settled.goal)
        if model.by_hand:
            self.tree_editor.settle_tie(model, self._node, settings)
            return
        self._tied_node = self._node if self.mode is not Mode.STEPS else None
        self._workspace.choose(settings)
        self._workspace.train_requested.emit()

    def _prune(self) -> None:
        if self._model:
            self.modes.choose(Mode.HAND)
            self.tree_editor.prune(self._model, self._node)

    def _finish(self) -> None:
        if self._model:
            self.modes.choose(Mode.HAND)
            self.tree_editor.finish(self._model, self._node)

    def _offer_menu(self, node: int, place: QPoint) -> None:
        menu, model = QMenu(self), self._model
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        is_editable = self.mode is not Mode.PRACTICE and self._shows_own_tree
        if model and model.tree and model.evaluation and is_editable:
            menu.addAction(theme.icon("split"), "Split by hand…", self._begin_split)
            menu.addAction(theme.icon("scissors"), "Prune to a leaf", self._prune).setEnabled(
                not model.tree.is_leaf[node]
            )
            menu.addAction(theme.icon("tree"), f"{finish_caption(model.settings)} below", self._finish)
        self.view.add_node_actions(menu, node)
        menu.popup(place)

    def _begin_split(self) -> None:
        self.modes.choose(Mode.HAND)
        self.inspector.candidates.setFocus()
