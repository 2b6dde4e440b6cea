"""The left side of the Training tab: the learner, its settings and how it is scored."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.diagram.score_charts import leaves_chart
from engine.learn.description import Parameter
from engine.learn.learners import check_settings, description_of, learners_for, with_learner
from engine.learn.settings import COMPACT_LEAVES, Settings, default_settings
from gui.training.controls import ChoiceBox
from gui.training.costs import ClassWeights, CostsSection
from gui.training.option_form import OptionForm, learner_options
from gui.training.scoring import ScoringSection
from gui.widgets.buttons import Fold, button
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.workspace import Workspace

SIZE_CHART_HEIGHT = 168


class SizeChart(ChartView):
    """What each further leaf buys, for a learner that fits every size at once."""

    leaves_chosen = Signal(int)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Score on unseen rows against leaves")
        self.setFixedHeight(SIZE_CHART_HEIGHT)
        self.clicked.connect(self._choose)
        for signal in (workspace.model_changed, workspace.settings_changed, workspace.table_changed):
            signal.connect(self._show_model)
        self._show_model()

    def _show_model(self) -> None:
        workspace, model = self._workspace, self._workspace.model
        shown = (
            model is not None
            and model.estimate is not None
            and bool(model.size_scores)
            and not workspace.is_outdated(model)
            and model.validation == workspace.validation
            and (workspace.table is None or workspace.settings.learner is model.settings.learner)
        )
        self.setVisible(shown)
        self.set_chart(partial(leaves_chart, model, COMPACT_LEAVES) if model and shown else None)

    def _choose(self, x: float, _y: float) -> None:
        self.leaves_chosen.emit(min(max(round(x), COMPACT_LEAVES[0]), COMPACT_LEAVES[-1]))


class SettingsPanel(QWidget):
    edited = Signal()  # by the user, here
    refused = Signal(QWidget)  # the row whose value stands in the way

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.learner = ChoiceBox({})
        self.learner.setAccessibleName("Learner")
        self._story = Label(role="muted", wrap=True)
        self.usual, self.advanced = (
            OptionForm(learner_options(advanced), check_settings) for advanced in (False, True)
        )
        self.size_chart = SizeChart(workspace)
        self.class_weights = ClassWeights()
        self._reset = button("Reset to defaults", self._reset_settings, role="link")
        self.advanced_fold = Fold(
            "Advanced", panel(column(self.class_weights, self.advanced, row(self._reset, STRETCH)))
        )

        self.costs, self.scoring = CostsSection(workspace), ScoringSection(workspace)

        heading = row(Label("Learner", "heading"), (self.learner, 1))
        parts = (self._story, self.usual, self.size_chart, self.costs, self.advanced_fold, self.scoring)
        self.setLayout(column(heading, *parts, STRETCH, margin=(12, 12, 12, 4)))

        self.learner.edited.connect(self._choose_learner)
        for source in (self.usual, self.advanced, self.class_weights):
            source.changed.connect(self._choose_settings)
        self.costs.edited.connect(self.edited)
        self.scoring.edited.connect(self.edited)
        self.size_chart.leaves_chosen.connect(
            lambda leaves: self._choose_settings(replace(workspace.settings, leaves=leaves))
        )
        workspace.opened.connect(self._forget_typing)

    @property
    def _forms(self) -> tuple[OptionForm, ...]:
        return self.usual, self.advanced, self.scoring.form

    def is_ready(self) -> bool:
        """Take in what is being typed. If a setting is out of range, show it and say no."""
        for form, fold in zip(self._forms, (None, self.advanced_fold, self.scoring), strict=True):
            form.finish_typing()
            if form.complaints:
                if fold:
                    fold.set_open(True)
                form.complaints[0].control.setFocus()
                self.refused.emit(form.complaints[0])
                return False
        return self.costs.is_ready()

    def show_state(self) -> None:
        workspace = self._workspace
        table, model = workspace.table, workspace.model
        settings, target = workspace.settings, None
        if table is not None and table.target is not None:
            target = table.outcome.field
        elif table is None and model is not None:
            target, settings = model.schema.target, model.settings
        is_regression = target is not None and not target.has_levels
        for part in (self.learner, self.usual, self.size_chart, self.class_weights, self.advanced):
            part.setEnabled(table is not None)

        self.learner.set_choices({each.label: each.key for each in learners_for(is_regression)})
        self.learner.set_value(settings.learner)
        description = description_of(settings.learner)
        self._story.setText(description.about if table else "Opened without its table. Open one to train.")
        parameters = description.applying(settings, is_regression)
        advanced = [each for each in parameters if each.advanced]
        self.usual.show_values(settings, [each for each in parameters if not each.advanced])
        self.advanced.show_values(settings, advanced)
        if description.size_parameter:
            tree = model.tree if model and model.settings == settings and not model.by_hand else None
            self.usual.rows[description.size_parameter.name].show_learners_choice(
                tree.leaf_count if tree else None
            )
        self.class_weights.setVisible(target is not None and not is_regression)
        if target is not None and not is_regression:
            self.class_weights.show_values(settings, target)
        self._show_what_is_folded(settings, advanced, is_regression)
        self.costs.show_state()
        self.scoring.show_state()

    def _show_what_is_folded(
        self, settings: Settings, advanced: list[Parameter], is_regression: bool
    ) -> None:
        defaults = self._defaults(settings)
        changed = sum(getattr(settings, each.name) != getattr(defaults, each.name) for each in advanced)
        changed += not is_regression and bool(settings.balance_classes or settings.class_weights)
        self.advanced_fold.set_title(f"Advanced: {changed} changed" if changed else "Advanced")
        self._reset.setEnabled(self._workspace.table is not None and settings != defaults)

    def _defaults(self, settings: Settings) -> Settings:
        """The learner's defaults for this table. The goal is the user's, so it stays."""
        return replace(default_settings(self._workspace.table, settings.learner), goal=settings.goal)

    def _forget_typing(self) -> None:
        for form in self._forms:
            form.forget_typing()

    def _choose_learner(self) -> None:
        workspace = self._workspace
        self._choose_settings(with_learner(workspace.settings, self.learner.value(), workspace.table))

    def _reset_settings(self) -> None:
        self._forget_typing()
        self._choose_settings(self._defaults(self._workspace.settings))

    def _choose_settings(self, settings: Settings) -> None:
        self._workspace.choose(settings)
        self.show_state()
        self.edited.emit()
