"""Predicting and scoring every row of a file. The result is its own cells, and then the answers."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Floats, Ints, Mask
from engine.cached import cached_property
from engine.errors import UserError
from engine.evaluate.headline import figure_by
from engine.evaluate.model import Measure, Model
from engine.evaluate.overlap import training_overlap
from engine.evaluate.ranking import rank_rows
from engine.evaluate.scores import class_scores, number_scores, wilson_interval
from engine.io import writing
from engine.io.arrow import to_numpy
from engine.io.cells import LITERAL, Cells, number_cell, quoted, read_numerals, watched
from engine.io.names import tight_key, unique_names
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.learn.learners import predict_proba
from engine.messages import Message
from engine.predict.case import InputColumn, Texts, UserNotation, needed_columns, needed_inputs
from engine.predict.notes import NotesColumn, RowNote, count_notes, find_notes
from engine.table.cases import Cases
from engine.table.computed import input_fields, input_schema
from engine.table.notation import UnclearNotation
from engine.table.reading import RawTable, read_raw
from engine.table.recognition import match_columns
from engine.table.schema import BLANK, NEW, Field, Kind, Schema
from engine.table.table import check_probabilities
from engine.table.weights import check_weights
from engine.tree.decision import Decision
from engine.tree.routing import apply, arrivals
from engine.tree.tree import Tree
from engine.words import counted, exact_number, listed, percent, short_number
from engine.work import NO_PROGRESS, Progress

BY_POSITION, SCORE = "by position", "score"  # messages' codes
_MOST_COMPARED = 50  # features that are read only to recognise training rows
_DECIMALS = 6  # of a probability
_SHEET_DATE = re.compile(r"(?:\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?)?")
_SHEET_NUMBER = re.compile(r"-?(?:\d{1,15}|(?=.{3,16}$)\d+\.\d+)")  # a spreadsheet keeps 15 digits
_TOP_SHARE = 0.2  # of the rows, by the outcome's probability


@dataclass(frozen=True, eq=False)
class BatchOutputs:
    outputs: Floats  # (rows, classes) probabilities, or (rows, 1)
    answers: Array  # (rows,) class codes, or numbers
    rules: Floats | None  # each row's rule number, NaN where rules are blended; None without a tree
    notes: list[RowNote]


def _cases(schema: Schema, inputs: Mapping[int, InputColumn], rows: int) -> Cases:
    """A feature that is not among `inputs` is blank."""
    blank_codes, blank_numbers = np.broadcast_to(np.int8(BLANK), rows), np.broadcast_to(np.nan, rows)
    return [
        inputs[column].values if column in inputs else blank_codes if field.has_levels else blank_numbers
        for column, field in enumerate(schema.features)
    ]


def _predictions(
    model: Model, inputs: Mapping[int, InputColumn], rows: int, progress: Progress
) -> BatchOutputs:
    """`inputs` has every column that the predictor needs, by its position among the features."""
    tree, decision = model.predictor, model.decision
    cases = _cases(model.schema, inputs, rows)
    blanks = {column: blank for column, given in inputs.items() if (blank := given.is_missing).any()}
    if not isinstance(tree, Tree):
        outputs = predict_proba(model.predictor, cases, progress)
        notes = find_notes(model, inputs, blanks, outputs, np.arange(rows), None)
        return BatchOutputs(outputs, decision.predict(outputs), None, notes)

    reached = apply(tree, cases, progress.part(0, 0.5))
    support, rules = tree.rows.take(reached), tree.rule_numbers.astype(np.float64).take(reached)
    is_below = dict(zip(blanks, _below_splits(tree, list(blanks)), strict=True))
    needed = {column: blank & is_below[column].take(reached) for column, blank in blanks.items()}
    outputs, which = tree.outputs, reached.astype(np.int64)  # a leaf is decided on once, not each of its rows
    # The rows that stopped at a split go down several branches.
    if len(stopped := np.flatnonzero(~tree.is_leaf.take(reached))):
        cases = [
            values[stopped] if column in inputs else values[: len(stopped)]
            for column, values in enumerate(cases)
        ]
        which[stopped] = len(outputs) + np.arange(len(stopped))
        outputs = np.concatenate([outputs, predict_proba(tree, cases, progress.part(0.5, 0.75))])
        support[stopped], rules[stopped] = 0, np.nan
        for places, leaves, weights in arrivals(tree, cases, progress.part(0.75, 1)):
            rows_there = stopped[places]
            np.add.at(support, rows_there, tree.rows[leaves])
            rules[rows_there[weights == 1]] = tree.rule_numbers[leaves[weights == 1]]
            for column, blank in blanks.items():
                progress.check()
                needed[column][rows_there[blank[rows_there] & is_below[column][leaves]]] = True
    notes = find_notes(model, inputs, needed, outputs, which, support)
    return BatchOutputs(outputs.take(which, axis=0), decision.predict(outputs).take(which), rules, notes)


def _below_splits(tree: Tree, columns: list[int]) -> Mask:
    """(columns, nodes): whether the way to a node passes a split on the column."""
    is_below = np.array(columns, np.int64)[:, None] == tree.column
    for layer in tree.layers[1:]:
        is_below[:, layer] |= is_below[:, tree.parent[layer]]
    return is_below


@dataclass(frozen=True, eq=False)
class Batch:
    """A table of rows with the model's answer for each."""

    schema: Schema
    names: tuple[str, ...]  # of the input's columns
    inputs: tuple[Cells, ...]
    predictions: BatchOutputs
    number_columns: tuple[int, ...]  # the inputs that the model knows as numbers
    file_notices: tuple[Message, ...]  # how the file was read
    outcome: int | None = None  # the class that matters
    truth: InputColumn | None = None  # the target, where the input has it
    score: Message | None = None  # against `truth`
    overlap: Message | None = None  # says that the score is of training rows

    @property
    def answers(self) -> Array:
        return self.predictions.answers

    @property
    def row_count(self) -> int:
        return len(self.answers)

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        """All that there is to say: how the file was read, how many rows have notes, and the score."""
        notes = count_notes(self.predictions.notes)
        return tuple(filter(None, (*self.file_notices, notes, self.score, self.overlap)))

    @cached_property
    def tally(self) -> str:
        """What was predicted, in one line."""
        if not self.row_count:
            return "There are no rows to predict."
        if self.schema.is_regression:
            low, high = map(self.schema.target.show_rounded, (self.answers.min(), self.answers.max()))
            return f"Predictions run from {low} to {high}."
        counts = np.bincount(self.answers)
        codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        parts = [f"{self.schema.classes[code]} ({counts[code]:,})" for code in codes]
        predicted = f"Predicted {listed(parts, 'and', most=5)}."
        if self.outcome is None:
            return predicted
        rate, word = (
            float(self.predictions.outputs[:, self.outcome].mean()),
            self.schema.classes[self.outcome],
        )
        expected = counted(round(rate * self.row_count), "row")
        return f"Expect {quoted(word)} in about {expected} ({percent(rate)}). {predicted}"

    @cached_property
    def is_wrong(self) -> Mask | None:
        """(rows,) where the answer is not the true class. None unless the input has true classes."""
        if self.truth is None or self.schema.is_regression or not (self.truth.values >= 0).any():
            return None
        return ~self.truth.is_blank & (self.truth.values != self.answers)

    @cached_property
    def has_notes(self) -> Mask:
        masks = (note.rows for note in self.predictions.notes)
        return np.logical_or.reduce([np.zeros(self.row_count, bool), *masks])

    @cached_property
    def added(self) -> dict[str, writing.OutputColumn]:
        """The columns that prediction adds, by name, before `header` renames any that clash."""
        classes, added = self.schema.classes, dict[str, writing.OutputColumn]()
        added["prediction"] = Cells.coded(classes, self.answers) if classes else self.answers
        if not classes and self.schema.target.clock:
            times, codes = np.unique(self.answers, return_inverse=True)
            added["prediction"] = Cells.coded([*map(self.schema.target.show_rounded, times)], codes)
        for code, name in enumerate(unique_names([f"probability of {word}" for word in classes])[0]):
            added[name] = writing.Converted(
                self.predictions.outputs[:, code], lambda part: part.round(_DECIMALS)
            )
        if self.predictions.rules is not None:
            added["rule"] = self.predictions.rules
        added["notes"] = NotesColumn(self.predictions.notes, self.row_count)
        return added

    @cached_property
    def header(self) -> tuple[str, ...]:
        """The result's column names. An added one that the input already has becomes `prediction (2)`."""
        return (*self.names, *unique_names([*self.names, *self.added])[0][len(self.names) :])

    @property
    def columns(self) -> list[writing.OutputColumn]:
        return [*self.inputs, *self.added.values()]

    def sort_keys(self, position: int) -> Floats:
        """(rows,) numbers that order one of the input's columns, with NaN for a blank."""
        cells = self.inputs[position]
        numerals, is_blank = cells.numerals(), cells.says_blank
        field = next(
            (field for field in input_fields(self.schema.features) if field.name == self.names[position]),
            None,
        )
        if field and not field.has_levels:
            return InputColumn.of(field, cells).values
        for keys in (numerals.with_point, numerals.with_comma, cells.dates().values(None)):
            if not np.isnan(keys[~is_blank]).any():
                return cells.values(keys)
        ranks = to_numpy(pc.rank(pc.utf8_lower(cells.clean), tiebreaker="dense").cast(pa.float64()))
        return cells.values(np.where(is_blank, np.nan, ranks))

    def in_order(self, order: Ints) -> "Batch":
        """The same rows in this order, to save."""
        outputs, rules, notes = self.predictions.outputs, self.predictions.rules, self.predictions.notes
        return replace(
            self,
            inputs=tuple(Cells(cells.dictionary, cells.codes[order]) for cells in self.inputs),
            predictions=BatchOutputs(
                outputs[order],
                self.answers[order],
                None if rules is None else rules[order],
                [note.in_order(order) for note in notes],
            ),
            truth=None,
        )

    def save(self, path: Path, progress: Progress = NO_PROGRESS) -> None:
        columns = self.columns
        if path.suffix.lower() == ".xlsx":
            columns[: len(self.inputs)] = [_for_a_sheet(cells, progress) for cells in self.inputs]
        writing.write_rows(path, self.header, columns, progress)


def _for_a_sheet(cells: Cells, progress: Progress) -> writing.OutputColumn:
    """A column for a workbook: numbers or dates if no cell would change by it, so 007 and 1.50 stay text."""
    if all(map(_SHEET_DATE.fullmatch, watched(cells.texts, progress))):
        seconds = cells.dates(progress).values(None)
        if np.isnan(seconds).sum() == cells.texts.count(""):
            return cells.values(seconds).astype("datetime64[s]")
    numbers = cells.numerals(progress).with_point
    for text, number in zip(watched(cells.texts, progress), numbers.tolist(), strict=True):
        if text and not _is_sheet_number(text, number):
            return cells
    return cells.values(numbers)


def _is_sheet_number(text: str, number: float) -> bool:
    if _SHEET_NUMBER.fullmatch(text):
        return exact_number(number) == text.removesuffix(".0")
    return text.endswith(LITERAL) and text == number_cell(number)  # it was a number in a workbook


def predict_file(
    model: Model, path: Path, options: ReadOptions = AUTOMATIC, progress: Progress = NO_PROGRESS
) -> Batch:
    raw = read_raw(Source.of(path), input_schema(model.schema), options, progress.part(0, 0.6))
    matches = match_columns(model.schema, raw.names)
    if missing := missing_columns(model, matches):
        names = listed([quoted(name) for name in missing], "and", most=6)
        raise UserError(f"{path.name} lacks {counted(len(missing), 'column')} that the model needs: {names}.")
    return predict_table(model, raw, matches, progress.part(0.6, 1))


def file_notices(raw: RawTable) -> tuple[Message, ...]:
    """What there is to say of how a file was read by a model's schema."""
    text = "The file has no header, so its columns were matched by position."
    return raw.notices if raw.has_header else (Message(text, code=BY_POSITION), *raw.notices)


def missing_columns(model: Model, matches: Mapping[str, int]) -> list[str]:
    return [field.name for field in needed_inputs(model.predictor) if field.name not in matches]


def predict_table(
    model: Model, raw: RawTable, matches: Mapping[str, int], progress: Progress = NO_PROGRESS
) -> Batch:
    """Predict every row. `matches` maps the model's column names to positions in `raw`; others are blank."""
    schema, rows = model.schema, raw.row_count
    check_probabilities(rows, len(schema.classes), "Predict the file in parts.")

    def read(field: Field) -> InputColumn:
        if field.name not in matches:
            return InputColumn.of(field, Cells.coded([""], np.zeros(rows, np.int8)))
        return InputColumn.of(raw.field_for(field, matches[field.name]), raw.columns[matches[field.name]])

    numeric = (f.name for f in needed_inputs(model.predictor) if f.kind is Kind.NUMERIC and f.name in matches)
    read_numerals([raw.columns[matches[name]] for name in numeric], progress.quiet())
    needed, inputs = needed_columns(model.predictor), {}
    for done, column in enumerate(needed):
        progress.step(0.6 * done / len(needed))
        inputs[column] = InputColumn.read(schema.features[column], read)
    predictions = _predictions(model, inputs, rows, progress.part(0.6, 1))
    originals = input_fields([*schema.features, schema.target])
    places = tuple(matches[f.name] for f in originals if f.kind is Kind.NUMERIC and f.name in matches)
    batch = Batch(
        schema, raw.names, raw.columns, predictions, places, file_notices(raw), model.decision.outcome
    )

    def is_given(field: Field) -> bool:
        return all(original.name in matches for original in input_fields([field]))

    if not is_given(schema.target):
        return batch
    truth = InputColumn.read(schema.target, read)
    if truth.is_blank.all():
        return replace(batch, truth=truth)
    score = _score(model, truth, predictions, _file_weights(model, raw))
    # Training rows are told from chance twins by more columns than the model uses.
    for column, field in enumerate(schema.features[:_MOST_COMPARED] if model.evaluation else ()):
        progress.check()
        if column not in inputs and is_given(field):
            with suppress(UnclearNotation):
                inputs[column] = InputColumn.read(field, read)
    overlap = training_overlap(model, _cases(schema, inputs, rows), truth.values)
    return replace(batch, truth=truth, score=score, overlap=overlap)


def predict_kept(model: Model, cases: Sequence[Texts], progress: Progress = NO_PROGRESS) -> Batch:
    """Kept cases as a table, in the notation of the model's own file so that it reads back the same."""
    fields = {field.name: field for field in input_fields(model.schema.features)}
    needed = [field.name for field in needed_inputs(model.predictor)]
    names, columns = tuple(dict.fromkeys([*needed, *(name for case in cases for name in case)])), []
    for name in names:
        progress.check()
        texts = [case.get(name, "") for case in cases]
        columns.append(
            Cells.of(
                [UserNotation().written(fields[name], text) for text in texts] if name in fields else texts
            )
        )
    raw = RawTable(names, tuple(columns), has_header=True)
    return predict_table(
        model, raw, {name: place for place, name in enumerate(names) if name in fields}, progress
    )


def _file_weights(model: Model, raw: RawTable) -> Floats | None:
    """(rows,) the file's column of the name that weighed the training rows, if it holds weights."""
    keys, wanted = [*map(tight_key, raw.names)], tight_key(model.weight_column)
    if model.weight_column and wanted in keys:
        place = keys.index(wanted)
        with suppress(UserError):
            field = raw.field_for(Field(model.weight_column, Kind.NUMERIC), place, trust_rows=True)
            column = InputColumn.of(field, raw.columns[place]).as_column()
            check_weights(column)
            return np.nan_to_num(column.values)
    return None


def _score(model: Model, truth: InputColumn, predictions: BatchOutputs, weights: Floats | None) -> Message:
    """The score on the rows with a true answer and some weight."""
    known, name = ~truth.is_blank, truth.field.name
    if weights is not None and (is_weighed := known & (weights > 0)).any():
        known, weights, how = is_weighed, weights[is_weighed], f", weighted by {model.weight_column}"
    else:
        weights, how = None, ", unweighted" * bool(model.weight_column)
    kept = slice(None) if known.all() else known
    actual, outputs, answers = truth.values[kept], predictions.outputs[kept], predictions.answers[kept]
    rows = f"on the {counted(len(actual), 'row')} with a known {name}{how}"
    if not truth.field.has_levels:
        errors = number_scores(actual, outputs, weights)
        fit = f", R² {errors.r2:.3f}" if np.isfinite(errors.r2) else ""
        text = f"RMSE {short_number(errors.rmse)} {rows} (MAE {short_number(errors.mae)}{fit})."
    elif (actual == NEW).all():
        text = f"Not scored: no value of {name} here is one of the model's classes."
    else:
        accuracy = _accuracy(actual, answers, outputs.shape[1], weights, rows)
        text = _capture(model, actual, outputs, weights) + accuracy
        if model.decision.has_costs:
            text = _cost(model.decision, actual, answers, weights) + text
    return Message(text, code=SCORE)


def _cost(decision: Decision, actual: Array, answers: Array, weights: Floats | None) -> str:
    cost, constant = (
        figure_by(Measure.COST, float(np.average(decision.losses(actual, given), weights=weights)))
        for given in (answers, decision.best_constant(actual, weights))
    )
    return f"Cost {cost} a row, against {constant} for the cheapest constant answer. "


def _accuracy(actual: Array, answers: Array, classes: int, weights: Floats | None, rows: str) -> str:
    scores = class_scores(actual, answers, classes, weights)
    interval = scores.interval
    if weights is not None and not (weights % 1).any():  # counts tell as much as the repeated rows
        interval = wilson_interval(scores.accuracy, float(weights.sum()))
    low, high = map(percent, interval)
    new = int((actual == NEW).sum())
    unknown = f" {counted(new, 'row has', 'rows have')} a class that the model never saw." * bool(new)
    return f"{percent(scores.accuracy)} right {rows} (95% interval {low} to {high}).{unknown}"


def _capture(model: Model, actual: Array, outputs: Floats, weights: Floats | None) -> str:
    """How many cases of the outcome the likeliest rows hold; empty where there is no outcome to rank by."""
    outcome = model.decision.outcome
    if outcome is None:
        return ""
    ranking = rank_rows(
        outputs[:, outcome], actual == outcome, np.ones(len(actual)) if weights is None else weights
    )
    if not ranking.has_both:
        return ""
    held = f"{percent(ranking.captured(_TOP_SHARE))} of the {quoted(model.schema.classes[outcome])} cases"
    return f"The top {percent(_TOP_SHARE)} of rows hold {held} (AUC {ranking.auc:.3f}). "
