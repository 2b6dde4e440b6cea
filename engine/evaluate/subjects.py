"""Finding the rows of one subject, such as a patient's visits, by their values and not by an identifier."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Ints, run_starts
from engine.evaluate.copies import fingerprints

SEARCHED_ROWS = 5_000  # the first, in which columns that go together are looked for
MOST_KEYS = 10  # columns that are tried, those with the most values first
BY_CHANCE = 0.1  # two rows agree on a telling column at most this often
TOGETHER = 0.7  # of the rows that agree on one such column must agree on another
FEWEST_SUBJECTS = 15  # that have more than one row
MOST_ROWS_EACH = 50  # on average; a larger set is a category
LEAST_REPEATED = 0.2  # of the rows
# Rows of one subject differ in the target at most this much, beside rows of neighbouring subjects,
WITHIN = 0.2
# and those differ at least this much, beside any two rows. Otherwise the target just follows the column.
BETWEEN = 0.25


class Subjects(NamedTuple):
    groups: Ints  # (rows,) a number for each subject
    places: list[int]  # of the columns that tell the subjects apart


def find_subjects(columns: Sequence[Array], outcomes: Array) -> Subjects | None:
    """Small sets of rows that share the target, and their values in two or more columns of many values.

    A tree can learn such a set by heart from those values.
    """
    heads = {place: values[:SEARCHED_ROWS] for place, values in enumerate(columns)}
    chances = {place: _chance_agreement(values) for place, values in heads.items()}
    telling = sorted((place for place in heads if 0 < chances[place] <= BY_CHANCE), key=chances.__getitem__)
    for key in telling[:MOST_KEYS]:
        order = heads[key].argsort(kind="stable")
        ties = np.flatnonzero(heads[key][order[:-1]] == heads[key][order[1:]])
        if len(ties) < FEWEST_SUBJECTS:
            continue
        first, second = order[ties], order[ties + 1]
        agreement = {at: np.mean(heads[at][first] == heads[at][second]) for at in telling if at != key}
        least = max(TOGETHER, 0.9 * max(agreement.values(), default=0))
        if companions := [place for place, share in agreement.items() if share >= least]:
            places = sorted([key, *companions])
            groups = np.unique(fingerprints([columns[place] for place in places]), return_inverse=True)[1]
            if _share_the_target(groups, columns[key], outcomes):
                return Subjects(groups, places)
    return None


def _chance_agreement(values: Array) -> float:
    """How often two different rows have the same value."""
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(values) * (len(values) - 1)))


def _share_the_target(groups: Ints, key: Array, outcomes: Array) -> bool:
    """Whether the groups are small and share the target, and the `key` column's order does not explain it."""
    sizes = np.bincount(groups)
    is_repeated = (sizes > 1).sum() >= FEWEST_SUBJECTS and len(sizes) <= (1 - LEAST_REPEATED) * len(groups)
    if not is_repeated or sizes.mean() > MOST_ROWS_EACH:
        return False
    order = np.lexsort((groups, key))
    is_new, steps = run_starts(groups[order])[1:], np.diff(outcomes[order])
    if outcomes.dtype.kind == "f":
        differences, overall = steps**2, 2 * outcomes.var()
    else:
        differences, overall = steps != 0, 1 - _chance_agreement(outcomes)
    within, between = differences[~is_new].mean(), differences[is_new].mean()
    return bool(within < WITHIN * between and between >= BETWEEN * overall)
