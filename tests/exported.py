"""Trees and rows for checking that an export answers as its model does."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from engine.evaluate.model import Model, Validation
from engine.export.page import page_text
from engine.export.portable import python_text
from engine.learn.learners import fit
from engine.learn.settings import Learner, Settings
from engine.table.schema import BLANK, NEW, Field, Kind, Schema
from engine.table.table import Column, Table
from engine.tree.decision import Decision
from engine.tree.routing import tree_proba
from engine.tree.shaping import Split, build_tree, recount
from gui.viewer.image_files import svg_text
from tests.random_trees import seeds, trees
from tests.tables import make_table

UNSEEN = "never seen"
HOSTILE = (
    "two\nlines",
    '"""',
    "'); DROP TABLE rows; --",
    "</script><!--",
    "__proto__",
    "constructor",
    "ends\\",
    "\\N \\G",
    "&amp;",
    "${x} $y",
    "blank",
    "a\u2028b",
    "🌳",
)


def hostile_tree(seed, learner):
    """Words that would be code in some export, labelled levels, digit codes and very exact numbers."""
    random, rows = np.random.default_rng(seed), 80
    names = [str(word) for word in random.permutation(HOSTILE)]

    def categories(name, kind, **options):
        levels = tuple(str(word) for word in random.permutation(HOSTILE)[:4])
        labels = {levels[0]: "shown so"} if options.get("declared") else {}
        codes = random.integers(-(name != names[0]), 4, rows).astype(np.int8)
        return Column(Field(name, kind, levels, labels=labels, **options), codes)

    def numbers(name, kind, values):
        return Column(Field(name, kind), np.where(random.random(rows) < 0.1, np.nan, values))

    columns = (
        categories(names[0], Kind.CATEGORICAL, declared=True),
        categories(names[1], Kind.CATEGORICAL, declared=True),
        categories(names[2], Kind.ORDERED),
        numbers(names[3], Kind.NUMERIC, random.integers(0, 3, rows)),
        numbers(names[4], Kind.NUMERIC, random.normal(size=rows) * 10.0 ** random.integers(-20, 20)),
        numbers(names[5], Kind.DATE, 1.7e9 + random.integers(0, 300_000, rows)),
    )
    table = Table("hostile", columns, names[0])
    return fit(table, table.labelled_rows, Settings(learner, prune=False, one_hot=seed % 2 == 0)).predictor


LEARNERS = (Learner.ID3, Learner.C45, Learner.CART, Learner.SKLEARN)
DECISIONS = ("plain", "weights", "version 1 weights", "costs", "cut-off", "costs and cut-off")


def with_decision(tree, kind, seed=0):
    """The tree under another decision rule. Its costs are small whole numbers, so that some answers tie."""
    random, classes = np.random.default_rng(seed), len(tree.schema.classes)
    if kind == "plain" or classes < 2:
        return tree
    decision = Decision(tie_order=tuple(random.permutation(classes).tolist()))
    if "weights" in kind:
        weights = random.permutation(classes) * 2 + 1.0
        decision = replace(decision, weights=tuple(weights.tolist()))
        tree = replace(tree, class_weights=weights, discounts_blends="version 1" in kind)
    if "costs" in kind:
        costs = random.integers(1, 9, (classes, classes)) * (1 - np.eye(classes))
        decision = replace(decision, matrix=tuple(map(tuple, costs.tolist())))
    if "cut-off" in kind:
        outcome = int(random.integers(classes))
        decision = replace(decision, outcome=outcome, cutoff=float(random.choice(tree.outputs[:, outcome])))
    return replace(tree, decision=decision)


all_trees = st.builds(
    with_decision,
    trees | st.builds(hostile_tree, seeds, st.sampled_from(LEARNERS)),
    st.sampled_from(DECISIONS),
    seeds,
)


def grown(columns, learner=Learner.CART):
    table = make_table(columns)
    return fit(table, table.labelled_rows, Settings(learner, prune=False)).predictor


def chain(depth):
    """x = 0.5, 1.5, ... with alternating classes: each split takes off one row."""
    table = make_table({"x": np.arange(depth + 1) + 0.5, "y": ["a", "b"] * (depth // 2 + 1)})
    x, y = table.columns[0], replace(table.columns[1], values=table.columns[1].values[: depth + 1])
    splits = [
        Split(0, 1.0),
        *(node for level in range(2, depth + 1) for node in (None, Split(0, level))),
        None,
        None,
    ]
    return recount(build_tree(Schema((x.field,), y.field), splits), [x.values], y.values)


def rows_of(tree, cases):
    """The cases as people hold them: words, numbers, ISO dates and None."""

    def cell(field, value):
        if field.has_levels:
            return None if value == BLANK else UNSEEN if value == NEW else field.levels[value]
        return None if np.isnan(value) else field.show(value) if field.kind is Kind.DATE else value

    fields = tree.schema.features
    return [
        {field.name: cell(field, value) for field, value in zip(fields, row, strict=True)}
        for row in zip(*(values.tolist() for values in cases), strict=True)
    ]


def answers_of(tree, cases):
    outputs = tree_proba(tree, cases)
    if tree.schema.is_regression:
        return outputs[:, 0].tolist()
    return [tree.schema.classes[code] for code in tree.decision.predict(outputs)]


def page_of(tree):
    return "".join(page_text(Model("<i>mine</i>", tree, Settings(), Validation(), 1.0), svg_text))


def module_of(tree):
    names = {}
    exec("".join(python_text(tree)), names)
    return names
