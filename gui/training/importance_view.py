"""The chart of which columns the model on show leans on."""

from functools import partial

from engine.diagram.score_charts import importance_chart
from engine.evaluate.importance import Importance, importance
from gui.training.parts import card
from gui.widgets.buttons import button
from gui.widgets.chart_view import ChartView
from gui.widgets.labels import Label
from gui.widgets.layouts import STRETCH, column, row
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
