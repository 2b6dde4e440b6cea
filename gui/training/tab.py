"""The Training tab: settings on the left, and the model on show on the right."""

from dataclasses import replace

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from engine import topics
from engine.cached import cached_property
from engine.evaluate import diagnostics, rivals
from engine.evaluate.compare import usual_settings
from engine.evaluate.training import can_refit
from engine.learn.learners import description_of, with_learner
from engine.learn.settings import GENERAL_LEARNER, default_settings
from engine.messages import Message
from engine.table.edits import use_columns
from gui.training.compare_page import ComparePage
from gui.training.headline_bar import HeadlineBar
from gui.training.importance import SvmPage
from gui.training.model_list import ModelList
from gui.training.parts import SnugScrollArea
from gui.training.scores_page import ScoresPage
from gui.training.segments.page import SegmentsPage, page_title
from gui.training.settings_panel import SettingsPanel
from gui.training.trainer import Trainer
from gui.training.tree.page import TreePage
from gui.training.tuning_page import TuningPage
from gui.widgets.buttons import button, primary_button
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, divider, panel, row
from gui.widgets.pages import EmptyState, Holder, LazyPage
from gui.workspace import Workspace

SIDE_WIDTH = 252
REVEAL_MS = 30  # for a section that was just unfolded to be laid out
PAGES = ("tree", "rules", "scores", "tuning", "compare")


class TrainingTab(LazyPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._table_seen = workspace.table
        self._is_side_lent = False  # folded for practice, and not by the user
        self.trainer = Trainer(workspace, self)
        self.settings, self.models = SettingsPanel(workspace), ModelList(workspace)
        self.train_button = primary_button(
            "Train", self._train_here, "play", "Train, and keep the model in the list"
        )
        self.refit_button = button(
            "Refit on all rows",
            self.trainer.refit,
            "refresh",
            "Train these settings on the held-out rows too. This score stays, as the estimate.",
            "quiet",
        )
        self.report_button = button(
            "Report…", workspace.report_requested.emit, "file", "Save a report, as PDF or for Word", "quiet"
        )
        self.problem = Label(role="danger", wrap=True)
        self.bar = HeadlineBar(workspace, self.trainer)
        self.tree_page, self.svm_page = TreePage(workspace), SvmPage(workspace)
        self.rules_page = SegmentsPage(workspace)
        self._holders = {name: Holder() for name in PAGES[2:]}
        self._predictor_page = QStackedWidget()
        self.pages = QTabWidget()
        self.empty = EmptyState(
            "tree",
            "No table yet",
            "Open a table or an example, and train a tree on it here.",
            "Choose a table",
            lambda: workspace.tab_requested.emit("dataset"),
        )
        self._body = self._lay_out()
        self._body.hide()
        self.setLayout(column(self.empty, self._body))
        self._connect()

    def _lay_out(self) -> QWidget:
        self._predictor_page.addWidget(self.tree_page)
        self._predictor_page.addWidget(self.svm_page)
        pages = (self._predictor_page, self.rules_page, *self._holders.values())
        for name, page in zip(PAGES, pages, strict=True):
            self.pages.addTab(page, name.title())
        self.pages.tabBar().setAccessibleName("Views of the model")
        self.pages.setCornerWidget(
            panel(row(self.refit_button, self.report_button, gap=0, margin=(0, 0, 8, 0)))
        )
        QWidget.setTabOrder(self.pages.tabBar(), self.refit_button)
        QWidget.setTabOrder(self.refit_button, self.report_button)
        foot = column(self.problem, self.train_button, (self.models, 100), STRETCH, margin=(12, 4, 12, 12))
        self._area = area = SnugScrollArea(self.settings)
        self.settings.refused.connect(area.ensureWidgetVisible, Qt.ConnectionType.QueuedConnection)
        side = panel(column((area, 1000), (foot, 1), gap=0), "side")
        side.setFixedWidth(SIDE_WIDTH)
        self.side = panel(row(side, divider(vertical=True), gap=0))
        return panel(row(self.side, (column(self.bar, (self.pages, 1), gap=0), 1), gap=0))

    def _connect(self) -> None:
        workspace = self._workspace
        self.follow(workspace.table_changed, workspace.settings_changed, workspace.models_changed)
        self.follow(workspace.model_changed, self.trainer.changed)
        workspace.opened.connect(self._start_afresh)
        workspace.train_requested.connect(self.train)
        self.settings.edited.connect(self.trainer.follow)
        self.models.chosen.connect(self.trainer.show)
        self.tree_page.node_selected.connect(self.rules_page.show_node)
        self.tree_page.panels.room_wanted.connect(self._lend_side)
        self.rules_page.node_chosen.connect(self.tree_page.show_node)
        self.rules_page.node_opened.connect(lambda _: self.show_page("tree"))
        self.rules_page.budget_chosen.connect(self.trainer.set_budget)
        self.bar.acted_on.connect(self._act_on)
        self.bar.fold_button.clicked.connect(lambda: self.show_settings(self.side.isHidden()))
        self.pages.currentChanged.connect(self._build_page)
        for fold in (self.settings.costs.fold, self.settings.advanced_fold, self.settings.scoring):
            fold.toggled.connect(lambda is_open, fold=fold: self._reveal(fold) if is_open else None)

    def _build_page(self, index: int) -> None:
        if PAGES[index] in self._holders:
            getattr(self, f"{PAGES[index]}_page")

    @cached_property
    def scores_page(self) -> ScoresPage:
        page = ScoresPage(self._workspace)
        page.stability_wanted.connect(self.show_stability)
        return self._holders["scores"].hold(page)

    @cached_property
    def tuning_page(self) -> TuningPage:
        return self._holders["tuning"].hold(TuningPage(self._workspace, self.trainer, self.settings.is_ready))

    @cached_property
    def compare_page(self) -> ComparePage:
        page = ComparePage(self._workspace, self.trainer, self.settings.is_ready)
        page.learner_adopted.connect(lambda: self.show_page("tree"))
        return self._holders["compare"].hold(page)

    def refresh(self) -> None:
        workspace, model = self._workspace, self._workspace.model
        has_work = workspace.table is not None or model is not None
        self.empty.setVisible(not has_work)
        self._body.setVisible(has_work)
        self._suit_settings_to_target()
        if workspace.table is not self._table_seen:
            self._table_seen = workspace.table
            if model is not None and not model.by_hand:
                self.trainer.follow()
        for part in (self.settings, self.models, self.bar):
            part.show_state()
        self.train_button.setEnabled(workspace.table is not None)
        self.refit_button.setVisible(model is not None and can_refit(model))
        is_current = not (model and self.trainer.staleness(model)) and not self.trainer.is_busy
        self.refit_button.setEnabled(is_current)
        self.report_button.setEnabled(is_current)
        self.report_button.setVisible(model is not None and model.tree is not None)
        self.problem.say(self.trainer.problem)
        if self.trainer.problem:
            self.show_settings(True)
        is_svm = model is not None and model.tree is None
        self._predictor_page.setCurrentWidget(self.svm_page if is_svm else self.tree_page)
        self.pages.setTabText(PAGES.index("tree"), "SVM" if is_svm else "Tree")
        self.pages.setTabText(PAGES.index("rules"), page_title(model))
        if is_svm and self.pages.currentWidget() is self.rules_page:
            self.pages.setCurrentWidget(self._predictor_page)
        self.pages.setTabEnabled(PAGES.index("rules"), not is_svm)

    def _start_afresh(self) -> None:
        self._table_seen = self._workspace.table
        self.pages.setCurrentWidget(self._predictor_page)

    def _suit_settings_to_target(self) -> None:
        """A learner of classes gives way to a number as the target, and so do costs that lose their class."""
        table, settings = self._workspace.table, self._workspace.settings
        if table is None or table.target is None:
            return
        suited = replace(settings, goal=settings.goal.suited_to(table.outcome.field, table.outcome_code))
        if table.is_regression and not description_of(settings.learner).regresses:
            suited = with_learner(suited, default_settings(table).learner, table)
        if suited != settings:
            self._workspace.choose(suited)

    def _train_here(self) -> None:
        if self.settings.is_ready():
            self._suit_settings_to_target()
            self._table_seen = self._workspace.table
            self.trainer.train()

    def _act_on(self, remark: Message) -> None:
        """Do what the link beside a remark offers."""
        workspace, table, code = self._workspace, self._workspace.table, remark.code
        if table is None:
            return
        if code == topics.GIVEAWAY and remark.column:
            workspace.change_table(use_columns(table, [remark.column], False), f"Ignore {remark.column}")
            self.trainer.adopt(workspace.settings)
        elif code == diagnostics.WILD_AMOUNT:
            workspace.cell_requested.emit(remark.values["row"], remark.column)
        elif code == rivals.FULL_TREE:
            self.trainer.adopt(usual_settings(table, GENERAL_LEARNER, workspace.settings))
        elif code == rivals.FOREST:
            self.compare()
        elif code == diagnostics.NEVER_PREDICTED:
            self.show_settings(True)
            if self.settings.costs.offer():
                self._reveal(self.settings.costs)
            else:  # class weights are the costs of missing each class
                self.settings.advanced_fold.set_open(True)
                self.settings.class_weights.kind.setFocus()
        else:
            self.show_settings(True)
            self.settings.scoring.set_open(True)
            self.settings.scoring.parting.setFocus()
            self._reveal(self.settings.scoring)

    def _reveal(self, part: QWidget) -> None:
        """Scroll the settings to show as much of this part as fits, from its top."""

        def scroll() -> None:
            top = part.mapTo(self.settings, QPoint()).y()
            for y in (top + part.height(), top):
                self._area.ensureVisible(0, y, 0, 4)

        QTimer.singleShot(REVEAL_MS, self, scroll)

    def _lend_side(self, is_wanted: bool) -> None:
        """Fold the settings for as long as the tree page wants their room."""
        if is_wanted and not self.side.isHidden():
            self.show_settings(False)
            self._is_side_lent = True
        elif not is_wanted and self._is_side_lent:
            self.show_settings(True)

    def show_settings(self, is_shown: bool) -> None:
        """Unfold the left panel, or fold it away so that the tree gets the room."""
        self._is_side_lent = False
        self.side.setVisible(is_shown)
        name = "Hide the settings" if is_shown else "Show the settings"
        self.bar.fold_button.setAccessibleName(name)
        self.bar.fold_button.setToolTip(name)

    def show_stability(self) -> None:
        self.show_page("rules")
        self.rules_page.show_stability()

    def show_page(self, name: str) -> None:
        self.pages.setCurrentIndex(PAGES.index(name))
        self._workspace.tab_requested.emit("training")

    def train(self) -> None:
        self._train_here()
        self.show_page("tree")
        self.tree_page.view.canvas.setFocus()  # or the arrow keys would change the learner

    def refit(self) -> None:
        self.trainer.refit()
        self._workspace.tab_requested.emit("training")

    def tune(self) -> None:
        self.show_page("tuning")
        self.tuning_page.start_on_depth()

    def compare(self) -> None:
        self.show_page("compare")
        self.compare_page.start()
