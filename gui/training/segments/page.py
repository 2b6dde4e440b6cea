"""The Segments page: a row for each leaf, linked to the picture, and ranked where one outcome matters."""

from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QMenu, QStackedWidget

from engine.cached import cached_property
from engine.diagram.chart import shorten
from engine.evaluate.model import Model
from engine.evaluate.segments import RuleTable, Segments, is_ranked, rule_table, segments_of
from engine.evaluate.segments_budget import Targeting, own_budget
from engine.evaluate.segments_text import drift_text, subject, unseen_text
from engine.explain.context import label_if_slow
from engine.export.segments import clipboard_texts, save_segments
from engine.words import counted
from engine.work import Progress
from gui import theme
from gui.training.segments.gains import GainsPanel
from gui.training.segments.leaf_table import LeafModel, LeafView
from gui.training.segments.rows import SegmentRowsPanel
from gui.training.segments.stability import StabilityPanel
from gui.training.segments.tables import RulesModel, SegmentsModel, rules_note
from gui.widgets.buttons import button, menu_button
from gui.widgets.file_dialogs import ask_save_path
from gui.widgets.labels import wrapping
from gui.widgets.layouts import column, panel, row, splitter
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace

JOB = "score the rules"
FILE_KINDS = {"Excel workbook": ["xlsx"], "CSV": ["csv"]}
MOST_CLASSES_OFFERED = 100


def page_title(model: Model | None) -> str:
    return "Segments" if model and is_ranked(model) else "Rules"


def _classes_on_offer(model: Model) -> tuple[str, ...]:
    """Those to rank by, where the table names no outcome that matters."""
    is_open = model.decision.outcome is None or model.settings.goal.outcome is not None
    is_few = len(model.schema.classes) <= MOST_CLASSES_OFFERED
    return model.schema.classes if is_open and is_few and not model.is_homework else ()


def _chooser(name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    return box


class SegmentsPage(LazyPage):
    node_chosen = Signal(int)
    node_opened = Signal(int)
    budget_chosen = Signal(object, int)  # a share of the rows or None, and the class to act on

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._node, self._node_of = -1, workspace.model
        self._is_following = False
        self._model: Model | None = None  # that the table is of
        self._ranked_by: str | None = None  # the class chosen here, for a model without an outcome
        self.view, self.note, self.footnote = LeafView(), wrapping("muted"), wrapping("muted")
        self.ranker, self.sorter = _chooser("Rank the segments by"), _chooser("Sort the rules by")
        self.rows_button = button("List its rows", self._list_rows, tip="The rows of the selected segment")
        self.open_button = button("Show in the tree", self._open)
        menu = QMenu(self)
        menu.addAction(theme.icon("save"), "Save the segments…", self._save)
        menu.addAction(theme.icon("copy"), "Copy as a table", self._copy_table)
        menu.addAction(theme.icon("copy"), "Copy the selected rule", self.view.copy_rule)
        self.save_button = menu_button("Save", menu)
        self.trust_button = button(
            "Can it be trusted?",
            self.show_stability,
            tip="Train again on parts of the table, and see which splits recur",
            role="link",
        )
        self.empty = EmptyState(
            "rules", "No rules yet", "Each leaf of a tree is a rule.", "Train", workspace.train_requested.emit
        )
        choosers, buttons = (self.ranker, self.sorter), (self.rows_button, self.open_button, self.save_button)
        bar = panel(row((self.note, 1), *choosers, *buttons, margin=(12, 6, theme.GAP, 6)), "bar")
        self._foot = panel(row((self.footnote, 1), self.trust_button, margin=(12, 2, theme.GAP, 2)))
        self._body = splitter(panel(column(bar, (self.view, 1), self._foot, gap=0)), vertical=True)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._body)
        self.setLayout(column(self._stack))
        self.follow(workspace.model_changed)
        workspace.opened.connect(self._forget_ranking)
        self.view.opened.connect(self._open)
        self.view.chosen.connect(self._announce)
        self.view.copy_wanted.connect(self._copy)
        self.view.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.sorter.activated.connect(self._sort_by_choice)
        self.ranker.activated.connect(self._rank_by_choice)

    @cached_property
    def gains(self) -> GainsPanel:
        gains = GainsPanel(self._workspace)
        self._body.insertWidget(0, gains)
        self._body.setStretchFactor(0, 1)
        self._body.setStretchFactor(1, 2)
        self._body.setSizes([380, 620])
        for first, second in pairwise(
            [self.ranker, gains.budget, gains.clear_button, gains.more_button, self.sorter]
        ):
            self.setTabOrder(first, second)
        gains.targeted.connect(self._mark_acted_on)
        gains.budget_chosen.connect(self._pass_on_budget)
        return gains

    @cached_property
    def rows_panel(self) -> SegmentRowsPanel:
        made = SegmentRowsPanel(self._workspace)
        made.closed.connect(self._come_back)
        self._stack.addWidget(made)
        return made

    @cached_property
    def stability(self) -> StabilityPanel:
        made = StabilityPanel(self._workspace)
        made.closed.connect(self._come_back)
        made.node_chosen.connect(self.node_chosen)
        made.node_opened.connect(self.node_opened)
        self._stack.addWidget(made)
        return made

    def refresh(self) -> None:
        model, jobs = self._workspace.model, self._workspace.jobs
        if model is None or model.tree is None:
            jobs.drop(JOB)
            self._clear("")
            self._stack.setCurrentWidget(self.empty)
            return
        if not self._has_leaves_of(model):  # else only the decision has changed, and the table stays still
            self._clear("Scoring the rules…")
            if not isinstance(self._stack.currentWidget(), StabilityPanel):
                self._stack.setCurrentWidget(self._body)
        classes = _classes_on_offer(model)
        outcome = classes.index(self._ranked_by) if self._ranked_by in classes else None

        def work(progress: Progress) -> Segments | RuleTable:
            if outcome is None and not is_ranked(model):
                return rule_table(model, progress)
            return segments_of(model, outcome, progress).with_intervals()

        jobs.run(
            JOB,
            label_if_slow(model, "Scoring the rules"),
            work,
            lambda found: self._show(model, found),
            self._clear,
            lambda: self._clear("Scoring the rules was cancelled."),
        )

    def show_node(self, node: int) -> None:
        """Select a leaf's rule. An inner node has none."""
        self._node, self._node_of = node, self._workspace.model
        self._follow_node()

    def show_stability(self) -> None:
        self._stack.setCurrentWidget(self.stability)
        self.stability.back_button.setFocus()

    def _has_leaves_of(self, model: Model | None) -> bool:
        rules = self.view.rules
        return bool(rules and model and model.tree and model.tree.stats is rules.tree.stats)

    def _clear(self, note: str) -> None:
        self._model = None
        self.view.show_rules(None)
        self.note.setText(note)
        self.footnote.clear()
        self._body.setEnabled(False)

    def _show(self, model: Model, found: Segments | RuleTable) -> None:
        before, self._model = self.view.rules, model
        is_ranking = isinstance(found, Segments)
        rules: LeafModel
        if isinstance(found, Segments):
            rules = SegmentsModel(model, found)
            self.note.setText("" if _classes_on_offer(model) else f"Ranked by {shorten(subject(found), 44)}")
            self.footnote.setText(" ".join(filter(None, [drift_text(found), unseen_text(model, found)])))
        else:
            rules = RulesModel(model, found)
            self.note.setText(rules_note(model, found))
            self.footnote.clear()
        self._body.setEnabled(True)
        self.view.setAccessibleName("Segments" if is_ranking else "Rules")
        self._offer_classes(model, found.outcome if isinstance(found, Segments) else None)
        self.rows_button.setVisible(is_ranking and model.evaluation is not None)
        self.save_button.setVisible(is_ranking)
        self.trust_button.setVisible(model.evaluation is not None)
        self._foot.setVisible(is_ranking or not model.is_homework)
        header, scrolled = self.view.horizontalHeader(), self.view.verticalScrollBar().value()
        sorting = header.sortIndicatorSection(), header.sortIndicatorOrder()
        self.view.show_rules(rules)
        self.sorter.clear()
        self.sorter.addItems(rules.sort_names)
        if before and before.headers == rules.headers:
            self._sort(*sorting)
            self.view.verticalScrollBar().setValue(scrolled)
        else:
            self._sort_by_choice(rules.first_sort)
        if isinstance(found, Segments):
            self.gains.show_segments(found, own_budget(model, found))
        if is_ranking or self._body.count() > 1:
            self.gains.setVisible(is_ranking)

    def _offer_classes(self, model: Model, outcome: int | None) -> None:
        classes = _classes_on_offer(model)
        self.ranker.setVisible(bool(classes))
        self.ranker.clear()
        if not is_ranked(model):
            self.ranker.addItem("Not ranked", None)
        for code, name in enumerate(classes):
            self.ranker.addItem(f"Rank by “{shorten(name, 16)}”", name)
            if code == outcome:
                self.ranker.setCurrentIndex(self.ranker.count() - 1)

    def _rank_by_choice(self) -> None:
        self._ranked_by = self.ranker.currentData()
        self.refresh()

    def _forget_ranking(self) -> None:
        self._ranked_by = None

    def _sort_by_choice(self, place: int) -> None:
        is_figure = self.view.rules and place >= self.view.rules.first_figure
        order = Qt.SortOrder.DescendingOrder if is_figure else Qt.SortOrder.AscendingOrder
        self.view.horizontalHeader().setSortIndicator(place, order)
        self._sort(place, order)

    def _sort(self, place: int, order: Qt.SortOrder) -> None:
        if self.view.rules and 0 <= place < self.view.rules.columnCount():
            self.view.sort_rules(place, order)
            self.sorter.setCurrentIndex(place)
            self._follow_node()
            self.view.fit_rows()

    def _follow_node(self) -> None:
        rules = self.view.rules
        row = rules.row_of(self._node) if rules and self._has_leaves_of(self._node_of) else -1
        self._is_following = True
        if row >= 0:
            self.view.selectRow(row)
        else:
            self.view.clearSelection()
        self._is_following = False
        self._allow_leaf_actions(row >= 0)

    def _allow_leaf_actions(self, is_allowed: bool) -> None:
        self.open_button.setEnabled(is_allowed)
        self.rows_button.setEnabled(is_allowed)

    def _announce(self, leaf: int) -> None:
        if not self._is_following and self._has_leaves_of(self._workspace.model):
            self._node, self._node_of = leaf, self._workspace.model
            self._allow_leaf_actions(True)
            self.node_chosen.emit(leaf)

    def _open(self) -> None:
        if self.open_button.isEnabled():
            self.node_opened.emit(self._node)

    def _mark_acted_on(self, targeting: Targeting) -> None:
        if isinstance(self.view.rules, SegmentsModel):
            self.view.rules.acted_on = targeting.chosen
            self.view.viewport().update()

    def _pass_on_budget(self, budget: float | None) -> None:
        """An amount has no decision to set, so there the cut-off only asks "what if"."""
        rules = self.view.rules
        if isinstance(rules, SegmentsModel) and rules.segments.outcome is not None:
            self.budget_chosen.emit(budget, rules.segments.outcome)

    def _list_rows(self) -> None:
        if self._model:
            self._stack.setCurrentWidget(self.rows_panel)
            self.rows_panel.show_leaf(self._model, self._node)
            self.rows_panel.grid.setFocus()

    def _come_back(self) -> None:
        self._stack.setCurrentWidget(self._body if self._workspace.model else self.empty)
        if self.isVisible():
            self.view.setFocus()

    def _copy(self) -> None:
        (self._copy_table if isinstance(self.view.rules, SegmentsModel) else self.view.copy_rule)()

    def _copy_table(self) -> None:
        model, rules = self._model, self.view.rules
        if model is None or not isinstance(rules, SegmentsModel):
            return
        segments, order = rules.segments, rules.order

        def put(texts: tuple[str, str]) -> None:
            content = QMimeData()
            content.setText(texts[0])
            content.setHtml(texts[1])
            QGuiApplication.clipboard().setMimeData(content)
            self._workspace.status_message.emit(f"Copied {counted(len(segments), 'segment')} as a table")

        self._workspace.jobs.run(
            "copy the segments", "Copying", lambda _: clipboard_texts(model, segments, order), put
        )

    def _save(self) -> None:
        model, rules = self._model, self.view.rules
        if model is None or not isinstance(rules, SegmentsModel):
            return
        segments, order = rules.segments, rules.order
        stem = Path(model.evaluation.table.name).stem if model.evaluation else model.schema.target.name
        if path := ask_save_path(self, "Save the segments", f"{stem} segments", FILE_KINDS):
            self._workspace.writer.write(
                path, lambda progress: save_segments(model, path, progress, segments, order)
            )
