"""scikit-learn's random forest, as a yardstick of what an unreadable model can reach."""

import time

import numpy as np

from engine.arrays import Array, Ints
from engine.table.encodings import label_encode, one_hot
from engine.table.table import Table
from engine.work import Watch

TREES = 100
MOST_ROWS = 20_000
MOST_CELLS = 2_000_000
MOST_ONE_HOT_COLUMNS = 300
CELLS_A_STEP = 500_000  # trees are added a few at a time, so that Cancel is heard
LARGEST = 1e30  # the forest adds its numbers up in float32


def _one_hot_width(table: Table) -> int:
    return sum(len(column.field.levels) or 1 for column in table.features)


def _most_rows(table: Table) -> int:
    return min(MOST_ROWS, MOST_CELLS // max(len(table.features), 1))


def forest_words(table: Table, rows: int) -> str:
    most = _most_rows(table)
    return f"{TREES} trees" + f", on {most:,} of the rows" * (rows > most)


def _matrix(table: Table, rows: Ints) -> Array:
    fields, cases = (
        [column.field for column in table.features],
        [column.values[rows] for column in table.features],
    )
    is_narrow = _one_hot_width(table) <= MOST_ONE_HOT_COLUMNS
    matrix = one_hot(fields, cases)[0] if is_narrow else label_encode(fields, cases)
    return matrix.clip(-LARGEST, LARGEST).astype(np.float32)


def forest_answers(table: Table, seen: Ints, unseen: Ints, watch: Watch) -> tuple[Array, int, float]:
    """The answers for the unseen rows, the forest's leaves, and the seconds that it took to train."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    start, most = time.perf_counter(), _most_rows(table)
    seen = seen if len(seen) <= most else np.random.default_rng(1).choice(seen, most, replace=False)
    matrix, outcomes = _matrix(table, seen), table.outcome.values[seen]
    if table.outcome.field.has_levels:
        forest = RandomForestClassifier(warm_start=True, random_state=1)
    else:
        forest = RandomForestRegressor(max_features=1 / 3, warm_start=True, random_state=1)
    step = min(max(CELLS_A_STEP // (len(seen) * len(table.features)), 1), TREES)
    for trees in range(step, TREES + step, step):
        watch.check()
        forest.set_params(n_estimators=min(trees, TREES)).fit(matrix, outcomes)
    seconds = time.perf_counter() - start
    answers = []
    for first in range(0, len(unseen), most):
        watch.check()
        answers.append(forest.predict(_matrix(table, unseen[first : first + most])))
    return np.concatenate(answers), sum(tree.get_n_leaves() for tree in forest.estimators_), seconds
