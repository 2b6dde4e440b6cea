from dataclasses import replace

import numpy as np
import pytest

from engine.diagram.cards import Cards, lay_out_legend
from engine.diagram.tree_text import TreeText
from engine.learn.learners import fit
from engine.learn.settings import Learner, Settings
from gui.viewer.marks import new_ruler
from tests.drawn_trees import churn, with_outcome
from tests.tables import make_table


@pytest.mark.parametrize(("count", "ending"), [(12, "v10 or v11"), (13, "v00, v01, v02 or 10 more")])
def test_an_edge_names_all_its_values_or_only_a_few(count, ending):
    table = make_table({"x": [f"v{n:02}" for n in range(2 * count)], "y": ["a"] * count + ["b"] * count})
    tree_text = TreeText(fit(table, table.labelled_rows, Settings(Learner.CART, prune=False)).predictor)
    assert any(tree_text.edge(node).endswith(ending) for node in (1, 2))


def test_a_line_of_text_gives_the_rate_of_the_outcome():
    tree = churn()
    assert (tree.answer_text(2), TreeText(tree).support(2)) == ("no", "39% yes, 39 of 100")
    assert TreeText(with_outcome(tree, None)).support(2) == "61 of 100"
    target = replace(tree.schema.target, levels=("0", "1"))
    in_digits = replace(tree, schema=replace(tree.schema, target=target))
    assert TreeText(in_digits).support(2) == "39% left = 1, 39 of 100"


def test_sampling_weights_have_few_digits_and_shared_blanks_keep_two_decimals():
    tree = with_outcome(churn(), None)
    weighted = TreeText(replace(tree, stats=tree.stats * 12.3456))
    assert (weighted.notes(0, False), weighted.notes(2, True)) == (["3,086 weighted rows"], ["753 of 1,235"])
    shared = replace(tree, stats=tree.stats + np.array([[0, 0], [0.41, 0], [-0.41, 0], [0, 0]]))
    assert TreeText(shared).notes(1, True) == ["93.41 of 100.41"]


@pytest.mark.parametrize(("p", "note"), [(0.0, "p < 0.001"), (0.0123, "p = 0.012")])
def test_a_tested_split_gives_its_p_value(p, note):
    tree_text = TreeText(replace(churn(), p_values=np.array([p, np.nan, np.nan, np.nan])))
    assert (tree_text.notes(0, False)[-1], tree_text.notes(0, True)) == (note, ["86 of 250"])


def test_one_row_has_no_spread_and_one_mean_has_no_scale(qapp):
    def grown(**limits):
        table = make_table({"x": list("abc"), "y": [1.5, 2.5, 9.5]})
        return fit(table, table.labelled_rows, Settings(Learner.ID3, **limits)).predictor

    assert TreeText(grown()).notes(1, True) == ["1 row"]
    legend = lay_out_legend(Cards(grown(min_split=9), new_ruler()), 400, 1)
    assert [" ".join(entry.lines) for entry in legend.entries] == ["y"]
