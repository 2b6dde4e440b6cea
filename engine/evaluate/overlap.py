"""Telling that rows to be scored are rows that the model learnt from."""

import numpy as np

from engine.arrays import Array
from engine.evaluate.copies import fingerprints
from engine.evaluate.model import Model
from engine.messages import Message
from engine.table.cases import Cases, cases_of, outcomes_of
from engine.table.schema import BLANK
from engine.words import counted

BEYOND_CHANCE = 0.1  # of the rows to be scored
REPEATED_ROWS = "test-rows-in-training"  # a message's code


def _checksum(model: Model, cases: Cases, actual: Array) -> int:
    """32 bits for a whole table, in any order, over the target and the columns that the model reads.

    A model file keeps this in place of a hash for each row, against which anyone could try a guessed row.
    """
    used = model.tree.used_columns if model.tree else range(len(cases))
    return int(fingerprints([*(cases[place] for place in used), actual]).sum() >> np.uint64(32))


def table_checksum(model: Model) -> int | None:
    """That of the table which the model was trained on, its held-out rows included."""
    if model.evaluation is None:
        return model.checksum
    table = model.evaluation.table
    rows = np.flatnonzero(~table.outcome.is_blank)
    return _checksum(model, cases_of(table, model.schema, rows), outcomes_of(table, model.schema, rows))


def training_overlap(model: Model, cases: Cases, actual: Array) -> Message | None:
    """A warning if these rows repeat training rows clearly more often than those repeat each other.

    `actual` is (rows,) class codes or amounts, and a row where it is blank is passed over. Without its table,
    a model knows only that whole table again.
    """
    is_known = ~np.isnan(actual) if model.schema.is_regression else actual != BLANK
    if not is_known.all():
        cases, actual = [values[is_known] for values in cases], actual[is_known]
    if not len(actual):
        return None
    if (evaluation := model.evaluation) is not None:
        table, rows = evaluation.table, np.unique(evaluation.train_rows)
        trained = [*cases_of(table, model.schema, rows), outcomes_of(table, model.schema, rows)]
        given = [place for place, values in enumerate([*cases, actual]) if _is_given(model, place, values)]
        seen, copies = np.unique(fingerprints([trained[place] for place in given]), return_counts=True)
        repeated = np.isin(fingerprints([[*cases, actual][place] for place in given]), seen)
        if repeated.mean() > copies[copies > 1].sum() / copies.sum() + BEYOND_CHANCE:
            text = f"{repeated.sum():,} of the {counted(len(repeated), 'row')} scored are also training rows"
            values = {"rows": int(repeated.sum())}
            return Message(
                f"{text}, so the score flatters the model.", "warning", REPEATED_ROWS, values=values
            )
    if table_checksum(model) == _checksum(model, cases, actual):
        text = "This is the table that the model was trained on, so the score flatters the model."
        return Message(text, "warning", REPEATED_ROWS)
    return None


def _is_given(model: Model, place: int, values: Array) -> bool:
    """A file may lack a column that the tree does not use, which then comes all blank."""
    features = model.schema.features
    return place == len(features) or not features[place].is_blank(values).all()
