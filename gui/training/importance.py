"""Which columns a model leans on: their importance, and the weights that an SVM shows in place of a tree."""

from functools import partial

from engine.diagram.score_charts import importance_chart, linear_weights_chart
from engine.evaluate.importance import Importance, importance
from engine.learn.svm import Svm
from engine.words import counted
from gui.training.controls import ChoiceBox
from gui.training.parts import card
from gui.widgets.buttons import button
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.pages import LazyPage
from gui.workspace import Workspace


class ImportanceView(LazyPage):
    def __init__(self, workspace: Workspace, job: str) -> None:
        super().__init__()
        self._workspace, self._job = workspace, job
        self.caption, self.chart = Label(role="muted", wrap=True), ChartView(workspace, "Column importance")
        self._retry = button("Weigh the columns", self.invalidate)
        self.setLayout(column(self.caption, row(self._retry, STRETCH), (card(self.chart), 1), gap=4))
        workspace.model_changed.connect(self._start_over)

    def _start_over(self) -> None:
        self._workspace.jobs.cancel(self._job)
        self.invalidate()

    def refresh(self) -> None:
        model = self._workspace.model
        self._retry.hide()
        self.chart.set_chart(None)
        self.caption.setText("Weighing the columns…" if model else "")
        if model is not None:
            label = "" if model.tree else "Shuffling each column"
            self._workspace.jobs.run(
                self._job, label, partial(importance, model), self._show, cancelled=self._offer_retry
            )

    def _show(self, found: Importance | None) -> None:
        self.caption.setText(
            found.measure
            if found
            else "Weighing its columns takes rows, and this model was opened without any."
        )
        self.chart.set_chart(partial(importance_chart, found) if found else None)

    def _offer_retry(self) -> None:
        self.caption.setText("Cancelled.")
        self._retry.show()


class SvmPage(LazyPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.title, self.method = Label(role="heading"), Label(role="muted", wrap=True)
        self.shown_class = ChoiceBox({})
        self.shown_class.setAccessibleName("The class whose weights are shown")
        self.shown_class.setMinimumContentsLength(16)
        self._class_row = panel(row(Label("For the class"), self.shown_class))
        self.weights, self.importance = (
            ChartView(workspace, "Heaviest weights"),
            ImportanceView(workspace, "svm importance"),
        )
        self._weights_card = card(self.weights)
        top = row(self.title, STRETCH, self._class_row)
        self.setLayout(
            column(top, self.method, (self._weights_card, 1), (self.importance, 1), margin=(16, 12, 16, 12))
        )
        self.importance.hide()
        self.follow(workspace.model_changed, self.shown_class.edited)

    def refresh(self) -> None:
        svm = self._workspace.model and self._workspace.model.predictor
        if not isinstance(svm, Svm):
            return
        known = {word: code for code, word in enumerate(svm.schema.classes) if svm.known[code]}
        self._weights_card.setVisible(svm.is_linear)
        self.importance.setVisible(not svm.is_linear)
        self._class_row.setVisible(svm.is_linear and len(known) > 2)
        if not svm.is_linear:
            self.title.setText("Permutation importance")
            kept = counted(len(svm.support), "support vector")
            self.method.setText(
                f"Method: {svm.method}. It keeps {kept}, and has no weights that can be read."
            )
            return
        self.title.setText("Heaviest weights")
        self.method.setText(
            f"Method: {svm.method}. A number's weight is for one standard deviation. "
            "Weights near 0 are left out."
        )
        self.shown_class.set_choices(known)
        code = self.shown_class.value() if len(known) > 2 else max(known.values())
        names, weights = svm.scaling.input_names(svm.schema), svm.class_input_weights()[code]
        self.weights.set_chart(
            partial(linear_weights_chart, names, weights, svm.schema.classes, svm.known, code)
        )
