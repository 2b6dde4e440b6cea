"""What must hold whenever the window is at rest: all that it shows as current is current."""

import numpy as np
from PySide6.QtWidgets import QLabel

from engine.evaluate.headline import headline
from engine.evaluate.validation import predict_rows
from engine.predict.answer import answer
from engine.predict.case import read_case
from engine.table.views import View
from engine.words import percent
from gui.viewer.view import TreeView
from gui.widgets.chart_view import ChartView
from gui.widgets.notice_bar import NoticeBar


def check_window(window):
    workspace = window.workspace
    assert workspace.model is None or workspace.model in workspace.models
    assert len(set(workspace.models)) == len(workspace.models)
    assert not window.status.cancel_button.isVisible()
    for chart in window.findChildren(ChartView):
        assert not chart.isVisible() or chart._chart is None or chart.is_drawn, chart.accessibleName()
    for view in window.findChildren(TreeView):
        if view.isVisible() and view.window() is window:
            drawn = view.canvas.diagram.tree if view.canvas.diagram else None
            assert drawn is _tree_wanted_in(view, window)
    for label in window.findChildren(QLabel):
        waiting = (
            "Training…",
            "Searching…",
            "Working",
            "Ranking",
            "Scoring the rules…",
            "Finding",
            "Weighing the",
        )
        assert not (label.isVisible() and label.text().startswith(waiting) and label.text().endswith("…")), (
            label.text()
        )
    {"dataset": _dataset, "training": _training, "prediction": _prediction}[window.tab_name](
        window, workspace
    )


def _tree_wanted_in(view, window):
    model = window.workspace.model
    if window.tab_name == "training":
        if window.training.tuning_page.isAncestorOf(view):  # a preview of the chosen setting
            return view.tree
        if step := window.training.tree_page.steps.current:  # it may show the tree before its pruning
            model = step.model
    return model.tree if model else None


def _says(widget, words):
    return any(words in text for bar in widget.findChildren(NoticeBar) for text in bar.texts)


def _dataset(window, workspace):
    table = workspace.table
    if table is None or not (page := window.dataset.table_page).isVisible():
        return
    cells = page.rows.sheet.cells
    assert cells.table is table
    assert page.title.shape.text().startswith(f"{table.row_count:,} row")
    if page.rows.view == View():
        assert cells.shown_count == table.row_count
    if cells.rows is not None:
        assert ((cells.rows >= 0) & (cells.rows < table.row_count)).all()
    if page.charts.ranking and page.charts.isVisible():
        assert page.charts.gains.table is table
        assert {name for name, _ in page.charts.ranking} <= {column.name for column in table.features}
    if page.summary.isVisible():
        listed = [page.summary.grid.text(row, 0) for row in range(page.summary.grid.model().rowCount())]
        assert listed == [column.name for column in table.columns]


def _training(window, workspace):
    tab, model = window.training, workspace.model
    if not tab.bar.isVisible():
        assert workspace.table is None and model is None
        return
    assert tab.bar.headline.text() == (headline(model) if model else "No model yet")
    assert tab.models.list.count() == len(workspace.models)
    if model and model.evaluation and tab.bar.headline.isEnabled():
        assert model.evaluation.table is workspace.table and model.validation == workspace.validation
        assert model.by_hand or model.settings == workspace.settings
        _score_is_its_own(model)
    if (inspector := tab.tree_page.inspector).isVisible() and inspector.ranking:
        node_rows = inspector.ranking.node_rows
        step = tab.tree_page.steps.current
        assert node_rows.context.model is (step.model if step else model)
        assert node_rows.node == max(tab.tree_page.view.selected, 0)
    if (rules := tab.rules_page.view).isVisible() and rules.rules:
        assert rules.rules.tree is model.tree
    if (plot := tab.tree_page.regions).isVisible():
        view = tab.tree_page.view
        assert plot.regions.tree is view.tree
        assert all(view.canvas.diagram.slot_of(region.node) >= 0 for region in plot.regions.regions)
    segments = tab.rules_page
    if (gains := vars(segments).get("gains")) and gains.isVisible() and gains.targeting:
        assert gains.targeting.segments.tree.stats is model.tree.stats  # a budget may be half typed
    if (stability := vars(segments).get("stability")) and stability.grid.isVisible():
        assert stability.found.tree.stats is model.tree.stats
    if tab.scores_page.isVisible() and model:
        assert tab.scores_page._report.model is model
    if (tuning := tab.tuning_page).ranking.isVisible() and tuning.ranking.isEnabled():
        assert tuning.found.table is workspace.table and tuning.found.validation == workspace.validation
        assert tuning.found.best.settings.learner is workspace.settings.learner
    if (compare := tab.compare_page).grid.isVisible() and compare.grid.isEnabled():
        assert (
            compare._comparison.table is workspace.table
            and compare._comparison.validation == workspace.validation
        )
        assert all(compare.grid.text(row, 1) != "…" for row in range(compare.grid.model().rowCount()))


def _score_is_its_own(model):
    evaluation = model.evaluation
    if evaluation.held_out and not model.refitted and not model.schema.is_regression:
        answers = predict_rows(model.predictor, evaluation.test_table, evaluation.test_rows).answers
        assert np.isclose(model.estimate.score, np.mean(answers == evaluation.actual))


def _prediction(window, workspace):
    pages, model = window.prediction.pages, workspace.model
    assert (pages is not None and pages.isVisible()) == (model is not None)
    if model is None:
        return
    assert _says(pages, "The table has changed") == workspace.is_outdated(model) or not pages.notices.texts
    case = pages.case_page
    if case.form.isVisible() and case.form.is_started:
        right = answer(model, read_case(model.predictor, case.form.texts))
        outcome = model.decision.outcome
        verdict = right.text if outcome is None else percent(right.outputs[outcome])
        assert (case.answer.verdict.text(), case.answer.reason.text()) == (verdict, right.reason)
    if pages.file_page.grid.isVisible():
        assert pages.file_page._shown.model is model
