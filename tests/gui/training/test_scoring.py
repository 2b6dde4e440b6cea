from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QPushButton

from engine.evaluate.model import Measure
from engine.learn.settings import Learner, Settings
from engine.table.roles import with_target
from engine.table.table import Column
from tests.engine.evaluate.samples import dated_walk, noisy_table, rare_table
from tests.gui.clicking import cells, click, click_cell
from tests.gui.training.driving import open_page, pick, type_in
from tests.tables import make_table

STUMP = Settings(Learner.CART, prune=False, max_depth=1)


def link(tab, text):
    return next(
        each for each in tab.bar.findChildren(QPushButton) if each.text() == text and each.isVisible()
    )


def retrain(tab, settle):
    click(tab.train_button)
    settle()


def test_a_ranking_offers_a_cost_and_is_then_judged_by_it(tab_on, workspace, settle):
    tab = tab_on(rare_table(), STUMP)
    assert tab.bar.headline.text().startswith("The top 20% of rows hold")
    tab.settings.scoring.set_open(True)
    for measure in (Measure.ACCURACY, Measure.AUC):
        tab.settings.scoring.by_accuracy.click()
        retrain(tab, settle)
        assert workspace.model.measure is measure
    click(tab.bar.fold_button)
    assert not tab.settings.isVisible()
    click(link(tab, "Set a cost"))
    box = tab.settings.costs.miss_cost
    assert box.isVisible() and tab.focusWidget() is box
    type_in(box, "0")
    assert "cost of a miss must be" in tab.settings.costs.complaint.text() and not tab.settings.is_ready()
    type_in(box, "10")
    retrain(tab, settle)
    assert "less than always answering “yes”" in tab.bar.headline.text()
    assert workspace.model.name.endswith("miss costs 10")
    open_page(tab, "Tuning")
    tab.tune()
    settle()
    assert tab.tuning_page.found.measure is Measure.COST

    workspace.change_table(with_target(workspace.table, "age"), "Predict age")
    retrain(tab, settle)
    assert not tab.settings.costs.isVisible() and workspace.settings.goal.miss_cost == 1


def test_three_classes_take_a_matrix_and_a_tie_order(tab_on, workspace, settle):
    tab = tab_on("iris", STUMP)
    costs = tab.settings.costs
    assert not costs.miss_cost.isVisible()
    click(costs.fold.button)
    pick(costs.tie, "virginica")
    costs.matrix.setCurrentCell(1, 2)
    costs.matrix.item(1, 2).setText("-2")
    assert "must be between 0" in costs.complaint.text() and costs.matrix.item(1, 2).text() == "1"
    costs.matrix.item(1, 2).setText("20")
    retrain(tab, settle)
    tree = workspace.model.tree
    assert [tree.answer_text(leaf) for leaf in (1, 2)] == ["setosa", "versicolor"]
    assert tree.decision.tie_order[0] == 2 and tab.bar.headline.text().startswith("Costs")
    click(costs.even)
    assert workspace.settings.goal.matrix == ()


def test_date_order_is_said_and_can_be_changed(tab_on, workspace, settle):
    tab = tab_on(dated_walk(), STUMP)
    assert "Going by “day”" in tab.bar.remarks[0].text
    click(link(tab, "Change"))
    scoring = tab.settings.scoring
    pick(scoring.parting, "At random")
    retrain(tab, settle)
    assert workspace.model.estimate.split_notes == () and workspace.model.evaluation.test_rows.min() < 100
    pick(scoring.parting, "By time")
    assert scoring.parting_column.findText("promo") < 0
    pick(scoring.parting, "By group")
    pick(scoring.parting_column, "promo")
    retrain(tab, settle)
    assert "same “promo”" in tab.bar.remarks[0].text and "promo" in workspace.table.why_ignored


def test_the_sidebar_and_the_headline_name_the_same_method(tab_on):
    tab = tab_on(make_table({"x": list("pq" * 4), "y": list("ab" * 4)}))
    assert tab.settings.scoring.button.text() == "Scoring: leave one out"
    assert tab.bar.headline.text().startswith("Fits 8 of 8 rows") and "leave-one-out" in tab.bar.note.text()


def test_a_giveaway_is_ignored_in_one_click(tab_on, workspace, settle):
    table = noisy_table(200)
    paid = Column(replace(table.outcome.field, name="paid"), table.outcome.values)
    tab = tab_on(replace(table, columns=(*table.columns, paid)), STUMP)
    click(link(tab, "Ignore it"))
    settle()
    assert workspace.model.estimate.score < 0.95 and tab.bar.headline.isEnabled() and not tab.bar.remarks


def test_a_better_full_tree_is_one_click_away(tab_on, workspace, settle):
    x = np.random.default_rng(0).random(600)
    table = make_table({"x": x, "y": np.where((x * 6).astype(int) % 2, "a", "b").tolist()})
    tab = tab_on(table, Settings(Learner.COMPACT, leaves=2))
    promised = tab.bar.remarks[-1].text
    click(link(tab, "Train it"))
    settle()
    assert f"tree of 6 leaves does better: {tab.bar.headline.text().split()[0]} against" in promised
    assert len(workspace.models) == 2


def test_a_budget_is_taken_without_training_again(tab_on, workspace, settle):
    tab = tab_on(rare_table(), replace(STUMP, max_depth=3))
    stats = workspace.model.tree.stats
    tab.rules_page.budget_chosen.emit(0.2, 1)
    settle()
    assert workspace.model.tree.stats is stats and len(workspace.models) == 1
    assert tab.bar.headline.text().startswith("Acting on the top") and tab.bar.headline.isEnabled()


def test_two_classes_draw_one_curve_and_are_scored_by_any_column(tab_on, settle):
    tab = tab_on(replace(rare_table(), ignored=(("age", ""),)), STUMP)
    open_page(tab, "Scores")
    settle()
    page = tab.scores_page
    assert page.caption.text() == "How well it finds “yes”." and next(iter(page.figures)) == "AUC"
    click(page.chart_kind.buttons[-1])
    settle()
    assert [line[0] for line in cells(page.by_column.grid)] == ["no", "yes"]
    pick(page.by_column.column, "age")
    settle()
    bands = cells(page.by_column.grid)
    assert len(bands) == 5 and sum(int(line[1]) for line in bands) == 500
    click_cell(page.by_column.grid, 0, 0)
    assert len(cells(page.rows)) == int(bands[0][1])


def test_clicking_an_outlier_shows_its_row(tab_on, workspace, settle):
    tab = tab_on(noisy_table(regression=True), STUMP)
    open_page(tab, "Scores")
    settle()
    page, evaluation = tab.scores_page, workspace.model.evaluation
    assert {"Median error", "Percentage error"} < set(page.figures)
    worst = np.abs(evaluation.actual - evaluation.answers).argmax()
    page.chart.clicked.emit(evaluation.actual[worst], evaluation.answers[worst] + 0.01)
    settle()
    assert page.rows_title.text().startswith(f"Row {evaluation.test_rows[worst] + 1}: ")
    assert len(cells(page.rows)) == 1


def test_among_many_classes_the_commonest_mistakes_are_named(tab_on, settle):
    letters = list("abcdefgg" * 30 + "h" * 20)  # "h" cannot be told from the commoner "g"
    table = make_table({"x": [each.replace("h", "g") for each in letters], "y": letters})
    tab = tab_on(table, Settings(Learner.ID3))
    open_page(tab, "Scores")
    settle()
    tables = tab.scores_page.tables
    assert tables.mistakes.text() == f"Commonest mistakes: “h” as “g” ({cells(tables.matrix)[7][6]})."


def test_with_too_many_classes_for_a_cost_matrix_the_link_leads_to_class_weights(tab_on, settle):
    table = make_table({"x": np.arange(400) / 7, "y": [f"kind {row // 10}" for row in range(400)]})
    tab = tab_on(table, STUMP)
    click(link(tab, "Set a cost"))
    assert tab.settings.class_weights.kind.isVisible()
