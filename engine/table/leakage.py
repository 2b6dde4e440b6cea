"""Columns that predict the target almost perfectly alone, which usually means that they follow from it."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.table.table import Column, Table

_FEWEST_ROWS = 30
_SAMPLE_ROWS = 2_000
_MOST_LISTED = 3
_MOST_VALUES = 20  # numbers with more are cut into stretches
_SCREEN, _BATCH = 3, 200  # rows for each error that is allowed, and columns, in the first look
_ERRORS_LEFT = 0.08  # of those made by always guessing the commonest class
_CORRELATION = 0.99


def giveaways(table: Table) -> list[str]:
    """The names of the most telling such features, judged on a fixed sample of the rows."""
    rows = table.labelled_rows
    if len(rows) < _FEWEST_ROWS or len(table.features) < 2:
        return []
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE_ROWS), replace=False)
    outcomes = table.outcome.values[rows]
    if table.outcome.field.has_levels:
        guessing_errors = len(rows) - np.bincount(outcomes).max()
        if guessing_errors < 10:
            return []
        allowed = _ERRORS_LEFT * guessing_errors
        errors = _errors(table.features, rows, outcomes, allowed)
        unexplained = {name: count / allowed for name, count in errors.items()}
    else:
        unexplained = {
            column.name: (1 - _correlation(column.values[rows], outcomes)) / (1 - _CORRELATION)
            for column in table.features
            if not column.field.has_levels
        }
    telling = [name for name, share in unexplained.items() if share <= 1]
    return sorted(telling, key=unexplained.__getitem__)[:_MOST_LISTED]


def _errors(columns: Sequence[Column], rows: Ints, classes: Ints, allowed: float) -> dict[str, int]:
    """The `_errors_of` each column that may have no more than `allowed`.

    A column of many numbers has no fewer errors on all the rows than on some, so a few rule most out.
    """
    few = slice(int(_SCREEN * allowed) + _MOST_VALUES)
    numbers, ruled_out = [column for column in columns if not column.field.has_levels], set()
    for batch in (numbers[at : at + _BATCH] for at in range(0, len(numbers), _BATCH)):
        values = np.array([column.values[rows[few]] for column in batch])
        is_out = _have_many_values(values) & (_cut_errors(values, classes[few], classes) > allowed)
        ruled_out |= set(compress(batch, is_out))
    return {column.name: _errors_of(column, rows, classes) for column in columns if column not in ruled_out}


def _have_many_values(values: Floats) -> Mask:
    """For each column of (columns, rows)."""
    return (np.diff(np.sort(values)) > 0).sum(axis=1) >= _MOST_VALUES


def _cut_errors(values: Floats, classes: Ints, all_classes: Ints) -> Ints:
    """For each column of (columns, rows). In sorted order, each change of class is a cut or a mistake."""
    in_order = classes[np.argsort(values, kind="stable")]
    cuts = np.count_nonzero(np.bincount(all_classes)) - 1
    return (in_order[:, 1:] != in_order[:, :-1]).sum(axis=1) - cuts


def _errors_of(column: Column, rows: Ints, classes: Ints) -> int:
    """The mistakes of giving each value, or each stretch of numbers, its commonest class."""
    values = column.values[rows]
    if not column.field.has_levels and _have_many_values(values[None])[0]:
        return int(_cut_errors(values[None], classes, classes)[0])
    if column.field.has_levels:  # codes need no sorting
        groups = values.astype(np.int64) - values.min()
    else:
        groups = np.unique(values, return_inverse=True)[1]
    class_count = int(classes.max()) + 1
    pairs, counts = np.unique(groups * class_count + classes, return_counts=True)
    # A value that is seen once proves nothing, so it counts as a guess at the commonest class.
    is_evidence = (counts > 1) | (pairs % class_count == np.bincount(classes).argmax())
    right = np.zeros(groups.max() + 1, np.int64)
    np.maximum.at(right, pairs // class_count, counts * is_evidence)
    return len(rows) - int(right.sum())


def _correlation(values: Array, outcomes: Array) -> float:
    known = ~np.isnan(values)
    if 2 * known.sum() < len(values):
        return 0.0
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(values[known], outcomes[known])[0, 1])))
