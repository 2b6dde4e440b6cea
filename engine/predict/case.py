"""One case to predict: its texts, and how they are typed.

A case is held and kept as plain texts by column name: a category's level, a number with a decimal point,
an ISO date, or whatever was typed where that cannot be read. They mean the same in every locale.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array, Mask
from engine.cached import cached_property
from engine.io.arrow import to_list
from engine.io.cells import Cells, read_numerals, trimmed
from engine.learn.learners import Predictor
from engine.table.cases import conform
from engine.table.computed import computed_from, input_fields
from engine.table.computed_options import is_tick
from engine.table.parsing import encode_cells
from engine.table.schema import NEW, Field, Kind, Schema
from engine.table.table import Column, Table, code_type
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS

Texts = Mapping[str, str]


@dataclass(frozen=True, eq=False)
class InputColumn:
    """One column of the rows to predict, as written and as the model reads it."""

    field: Field
    text: Callable[[int], str]  # of the cell in a row
    values: Array  # (rows,) category codes or numbers
    unreadable: Mask  # (rows,) text that is no number or date, and so counts as blank
    cells: Cells | None = None  # None for a computed column
    sources: tuple["InputColumn", ...] = ()  # the original columns behind a computed one

    @staticmethod
    def of(field: Field, cells: Cells) -> "InputColumn":
        return InputColumn(field, cells.text, *encode_cells(field, cells), cells)

    @staticmethod
    def read(field: Field, original: Callable[[Field], "InputColumn"]) -> "InputColumn":
        """Any column of a model. `original` reads each one that is not computed."""
        if not field.formula:
            return original(field)
        sources = {source.name: original(source) for source in input_fields([field])}
        column = computed_from(field, lambda source: sources[source.name].as_column())
        return InputColumn(
            field,
            lambda row: column.field.show(column.values[row]),
            conform(column, field),
            np.zeros(len(column.values), bool),
            sources=tuple(sources.values()),
        )

    @cached_property
    def is_blank(self) -> Mask:
        return self.field.is_blank(self.values)

    @cached_property
    def is_missing(self) -> Mask:
        """Blank, other than as an unticked box, which is an answer."""
        return self.is_blank & (not is_tick(self.field))

    def as_column(self) -> Column:
        """As a table's column. Categories that the field lacks are added after its own."""
        field = self.field
        if self.cells is None or not field.has_levels or not (is_new := self.values == NEW).any():
            return Column(field, self.values)
        new = self.cells.take(is_new)
        texts = to_list(new.clean)
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts), len(field.levels))}
        values = self.values.astype(code_type(len(field.levels) + len(codes)))
        values[is_new] = new.values(np.array([codes[text] for text in texts]))
        return Column(replace(field, levels=(*field.levels, *codes)), values)


@dataclass(frozen=True, eq=False)
class Case:
    """One row to predict, read by the model's schema."""

    schema: Schema
    inputs: Mapping[int, InputColumn]  # a single row, for each column that the model reads

    @cached_property
    def values(self) -> list[float]:
        """A code or number for each feature; a column that the model does not read is blank."""
        values = [field.blank_value for field in self.schema.features]
        for column, given in self.inputs.items():
            values[column] = float(given.values[0])
        return values

    @cached_property
    def blanks(self) -> frozenset[int]:
        return frozenset(column for column, given in self.inputs.items() if given.is_blank[0])

    def shown(self, column: int) -> str:
        """A column's value for display. A category that the model never saw is given as it was typed."""
        given = self.inputs[column]
        return given.field.show(self.values[column]) or trimmed(given.text(0))

    @cached_property
    def originals(self) -> dict[str, InputColumn]:
        """The columns that someone gives, by name: a computed column's sources stand in its place."""
        return {each.field.name: each for given in self.inputs.values() for each in given.sources or [given]}

    def first_blank(self, column: int) -> str:
        """The name of the original column to fill in so that this one has a value."""
        given = self.inputs[column]
        originals = given.sources or (given,)
        return next((each for each in originals if each.is_blank[0]), originals[0]).field.name


def needed_columns(predictor: Predictor) -> tuple[int, ...]:
    """The features that can make a difference to an answer, a tree's nearest the root first."""
    if isinstance(predictor, Tree):
        return predictor.used_columns
    return tuple(range(len(predictor.schema.features)))


def needed_inputs(predictor: Predictor) -> tuple[Field, ...]:
    """The original columns behind `needed_columns`."""
    return input_fields(predictor.schema.features[column] for column in needed_columns(predictor))


def read_case(predictor: Predictor, texts: Texts, earlier: Case | None = None) -> Case:
    """The case that these plain texts give. Columns whose text is as in `earlier` are taken from it."""
    schema, needed = predictor.schema, needed_columns(predictor)
    kept = {
        column: before
        for column, before in (earlier.inputs.items() if earlier and earlier.schema is schema else ())
        if all(each.text(0) == texts.get(each.field.name, "") for each in before.sources or [before])
    }
    fields = input_fields(schema.features[column] for column in needed if column not in kept)
    cells = {field.name: Cells.of([texts.get(field.name, "")]) for field in fields}
    read_numerals([cells[field.name] for field in fields if not field.has_levels], NO_PROGRESS)

    def read(column: int) -> InputColumn:
        return InputColumn.read(schema.features[column], lambda field: plain_column(field, cells[field.name]))

    return Case(schema, {column: kept.get(column) or read(column) for column in needed})


def plain_text(field: Field, value: float) -> str:
    """A category's code, or a number or date, as the plain text that a case holds."""
    return field.levels[int(value)] if field.has_levels and value >= 0 else field.show(value)


def row_texts(table: Table, row: int) -> dict[str, str]:
    return {column.name: plain_text(column.field, float(column.values[row])) for column in table.columns}


def plain_column(field: Field, cells: Cells) -> InputColumn:
    """A column whose cells are plain texts."""
    is_respelt = field.kind is Kind.NUMERIC and (field.decimal != "." or field.point_groups)
    return InputColumn.of(replace(field, decimal=".", point_groups=False) if is_respelt else field, cells)


@dataclass(frozen=True)
class UserNotation:
    """How the user writes numbers and dates. Where a column's own file showed its way, that comes first."""

    decimal: str = "."
    day_first: bool | None = None

    def plain(self, field: Field, typed: str) -> str:
        """What the user typed, as plain text. Text that cannot be read comes back unchanged."""
        if field.has_levels:
            return field.levels[field.words.index(typed)] if typed in field.words else typed
        cells, local = Cells.of([typed]), replace(field, decimal=self._mark(field))
        for order in (field.day_first, self.day_first):
            values, unreadable = encode_cells(replace(local, day_first=order), cells)
            if not unreadable[0]:
                return field.show(values[0])
        return typed

    def typed(self, field: Field, plain: str) -> str:
        """Plain text as the user would type it."""
        if field.has_levels:
            return field.labels.get(plain, plain)
        return plain.replace(".", self._mark(field)) if field.kind is Kind.NUMERIC else plain

    def written(self, field: Field, plain: str) -> str:
        """Plain text as a file's cell: as typed, unless that label would be read back as another level."""
        typed = self.typed(field, plain)
        return (
            typed if not field.has_levels or field.code_of.get(typed) == field.code_of.get(plain) else plain
        )

    def _mark(self, field: Field) -> str:
        return "," if "," in (field.decimal, self.decimal) else "."
