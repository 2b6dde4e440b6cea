"""Running a predictor on rows of a table, and a piece of work on each fold."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.evaluate.plan import Folds
from engine.evaluate.scores import score_of
from engine.learn.learners import Predictor, outputs_of
from engine.table.cases import cases_of, outcomes_of
from engine.table.table import Table
from engine.work import UNWATCHED, Watch, in_parallel

Result = TypeVar("Result")

ROWS_WORTH_THREADS = 1_000
CELLS_A_BATCH = (
    4_000_000  # rows are predicted a batch at a time, which bounds memory and lets Cancel be heard
)


def outputs_on(predictor: Predictor, table: Table, rows: Ints, watch: Watch = UNWATCHED) -> Floats:
    schema = predictor.schema
    outputs = np.empty((len(rows), len(schema.classes) or 1))
    batch = max(CELLS_A_BATCH // (len(schema.features) + outputs.shape[1]), 1)
    for start in range(0, len(rows), batch):
        watch.step(start / len(rows))
        part = slice(start, start + batch)
        outputs[part] = outputs_of(predictor, cases_of(table, schema, rows[part]), watch.quiet())
    return outputs


def score_on(predictor: Predictor, table: Table, rows: Ints, watch: Watch = UNWATCHED) -> float:
    schema = predictor.schema
    outputs = outputs_on(predictor, table, rows, watch)
    return score_of(outcomes_of(table, schema, rows), outputs, schema.is_regression)


def each_fold(work: Callable[[int], Result], folds: Folds, watch: Watch) -> list[Result]:
    return in_parallel(work, range(folds.count), watch, pays=len(folds.rows) >= ROWS_WORTH_THREADS)


def gathered(parts: list[tuple[Ints, Floats]]) -> Floats:
    """One array of outputs, from each fold's positions and its outputs for them."""
    positions, outputs = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    in_order = np.empty_like(outputs)
    in_order[positions] = outputs
    return in_order
