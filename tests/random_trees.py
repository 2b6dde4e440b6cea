"""Seeded random tables with awkward words, and the trees that the learners grow on them."""

import numpy as np
import sklearn.tree  # noqa: F401  (its import draws random numbers, which a strategy may not)
from hypothesis import strategies as st

from engine.learn.learners import fit
from engine.learn.settings import Learner, Settings
from engine.table.schema import BLANK, NEW, Field, Kind
from engine.table.table import Column, Table
from engine.tree.tree import Criterion

AWKWARD = (
    "<15.75",
    "R&D",
    'size 6"',
    "a\\b",
    "it's",
    "<b>x</b>",
    "$5 to $9",
    "色泽",
    "None",
    "=1+1",
    "a, b",
    "%s {0}",
)


def random_column(random, name, rows, kind, blanks):
    is_blank = random.random(rows) < blanks
    if kind in (Kind.CATEGORICAL, Kind.ORDERED):
        levels = tuple(str(word) for word in random.permutation(AWKWARD)[: random.integers(2, 7)])
        codes = np.where(is_blank, BLANK, random.integers(0, len(levels), rows)).astype(np.int8)
        return Column(Field(name, kind, levels), codes)
    if kind is Kind.DATE:
        values = 86_400.0 * random.integers(18_000, 18_060, rows)
    else:
        values = np.round(random.normal(0, 3, rows), random.integers(0, 4)) * random.choice([1, 1, 1e-6, 1e5])
    return Column(Field(name, kind), np.where(is_blank, np.nan, values))


def random_table(seed, regression=False, most_rows=120):
    random = np.random.default_rng(seed)
    rows, kinds = random.integers(4, most_rows), list(Kind)
    names = random.permutation(AWKWARD)[: random.integers(1, 5)]
    features = [
        random_column(random, str(name), rows, kinds[random.integers(4)], random.choice([0, 0, 0.15]))
        for name in names
    ]
    target = random_column(random, "y", rows, Kind.NUMERIC if regression else Kind.CATEGORICAL, 0)
    return Table("random", (*features, target), "y", target_as_number=regression)


def random_tree(seed, learner=Learner.CART, regression=False):
    table = random_table(seed, regression)
    criterion = Criterion.ENTROPY if seed % 2 else Criterion.GINI
    settings = Settings(learner, criterion=criterion, prune=False, one_hot=seed % 3 > 0)
    return fit(table, table.labelled_rows, settings).predictor


def probing_cases(tree, count=200, seed=0):
    """Cases with blanks, new categories, and numbers on and beside the tree's thresholds."""
    random, cases = np.random.default_rng(seed), []
    for position, field in enumerate(tree.schema.features):
        if field.has_levels:
            choices = np.array([*range(len(field.levels))] * 4 + [BLANK, NEW], np.int8)
        else:
            cuts = tree.threshold[(tree.column == position) & np.isfinite(tree.threshold)]
            above = np.floor(cuts) + 1 if field.kind is Kind.DATE else np.nextafter(cuts, np.inf)
            choices = np.array(
                [*(np.floor(cuts) if field.kind is Kind.DATE else cuts), *above, *(field.span or [0]), np.nan]
            )
        cases.append(random.choice(choices, count))
    return cases


seeds = st.integers(0, 2**20)
class_trees = st.builds(
    random_tree, seeds, st.sampled_from([Learner.ID3, Learner.C45, Learner.CART, Learner.SKLEARN])
)
trees = class_trees | st.builds(random_tree, seeds, st.just(Learner.CART), st.just(True))
