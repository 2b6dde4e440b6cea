"""C4.5 against what Weka 3.6.14's J48 prints for seeded tables with blanks, on which it raises subtrees."""

import random

import pytest

from engine.learn.learners import fit
from engine.learn.settings import Learner, Settings
from tests.tables import make_table

# The seed, the settings, and each leaf's weight/errors in reading order.
J48 = [
    (0, {}, "27.61/6.68 4.67/2.34 16.31/4.67 2.59 10.27/3.29 10.28/0.71 3.56/0.46 14.34/2.86 20.37/5.17"),
    (
        1,
        {},
        "14.26/2.98 12.28/2.64 7.24/1.38 7.18/3.0 21.6/5.96 21.3/7.11 "
        "11.02/2.14 8.01/1.07 3.95/1.57 3.16/0.13",
    ),
    (8, {"confidence": 0.1, "min_branch": 5}, "36.67/13.67 50.68/17.92 22.65/9.06"),
    (9, {}, "7.74/2.6 31.95/5.39 16.43/2.65 5.69/1.66 16.44/5.0 26.08/7.75 5.67/1.75"),
    (11, {}, "92.4/33.36 6.83/3.61 10.77/3.0"),
    (
        12,
        {},
        "10.09/2.05 4.95/1.29 4.57/0.33 9.51/1.74 11.55/5.01 12.53/2.19 "
        "15.82/2.76 13.48/2.33 14.29/2.57 13.2/2.44",
    ),
]


def cells(seed):
    draw = random.Random(seed).random
    rows = []
    for _ in range(110):
        x, z, p, q = round(10 * draw(), 1), int(6 * draw()), int(3 * draw()), int(2 * draw())
        y = "abc"[min(int((x / 10 + (p == 1) * 0.6 + z * q / 8 + draw()) * 1.1), 2)]
        rows.append([None if draw() < 0.12 else cell for cell in (x, z, f"p{p}", f"q{q}")] + [y])
    return dict(zip("xzpqy", zip(*rows, strict=True), strict=True))


@pytest.mark.parametrize(("seed", "settings", "printed"), J48)
def test_the_leaves_are_j48s(seed, settings, printed):
    table = make_table(cells(seed))
    tree = fit(table, table.labelled_rows, Settings(Learner.C45, **settings)).predictor
    leaves = [node for node in tree.walk() if tree.is_leaf[node]]
    ours = [
        figure for leaf in leaves for figure in (tree.rows[leaf], tree.rows[leaf] - tree.stats[leaf].max())
    ]
    theirs = [float(figure) for leaf in printed.split() for figure in [*leaf.split("/"), 0][:2]]
    assert ours == pytest.approx(theirs, abs=0.0051)


def test_a_threshold_of_zero_has_no_sign():
    table = make_table({"x": [-1.0, -0.0, -0.0, 1.0, 2.0, 3.0], "y": ["a", "a", "a", "b", "b", "b"]})
    assert repr(fit(table, table.labelled_rows, Settings(Learner.C45)).predictor.threshold.item(0)) == "0.0"
