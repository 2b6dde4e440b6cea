"""A second file of rows to score on, read by the first table's rules."""

from dataclasses import replace
from pathlib import Path

from engine.errors import UserError
from engine.io.cells import Cells, read_numerals
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.predict.batch import file_notices
from engine.predict.case import InputColumn
from engine.table.computed import computed_from, input_fields, input_schema
from engine.table.parsing import why_unreadable
from engine.table.reading import Reading, read_raw
from engine.table.recognition import match_columns
from engine.table.schema import Field, Kind, Schema
from engine.table.table import Column, Table
from engine.table.weights import with_weight
from engine.words import listed
from engine.work import NO_PROGRESS, Progress


def read_second_file(path: Path, like: Table, options: ReadOptions = AUTOMATIC) -> Table:
    return read_like(like, Source.of(path), options).table


def read_like(
    like: Table, source: Source, options: ReadOptions = AUTOMATIC, progress: Progress = NO_PROGRESS
) -> Reading:
    """The source's rows under the names, kinds and categories of `like`. Columns are matched by name."""
    target = like.column(like.outcome.name).field
    fields = tuple(column.field for column in like.features)
    originals = tuple(column.field for column in like.columns if not column.field.formula)
    schema = input_schema(Schema(fields, target, tuple(field.name for field in originals)))
    raw = read_raw(source, schema, options, progress.part(0, 0.6))
    matches = match_columns(replace(schema, features=originals), raw.names)
    needed = {field.name for field in input_fields([*fields, target])}
    numeric = (field.name for field in originals if field.kind is Kind.NUMERIC and field.name in matches)
    read_numerals([raw.columns[matches[name]] for name in numeric], progress.quiet())
    columns, missing = {}, []
    for position, field in enumerate(originals):
        progress.step(0.6 + 0.4 * position / len(originals))
        if (place := matches.get(field.name)) is not None:
            try:
                columns[field.name] = _column(
                    raw.field_for(field, place, trust_rows=True), raw.columns[place]
                )
            except UserError as error:
                if field.name in needed or field.name == like.weight:
                    raise UserError(f"{source.name}: {error}") from None
        elif field.name in needed:
            missing.append(f"“{field.name}”")
    if missing:
        raise UserError(f"{source.name} has no column named {listed(missing, 'or', 4)}.")
    for field in (column.field for column in like.columns if column.field.formula):
        if all(original.name in columns for original in input_fields([field])):
            columns[field.name] = computed_from(field, lambda original: columns[original.name])
    table = Table(
        source.name,
        tuple(columns[name] for name in like.positions if name in columns),
        like.target,
        target_as_number=like.target_as_number,
        notices=file_notices(raw),
    )
    if like.weight in columns:
        table = with_weight(table, like.weight)
    _check_classes(table.column(target.name), target, source)
    return Reading(table, source, options, raw.decided, raw.sheets)


def _column(field: Field, cells: Cells) -> Column:
    """Categories that the field lacks are added after its own. An unreadable cell is refused."""
    given = InputColumn.of(field, cells)
    if given.unreadable.any():
        row = int(given.unreadable.argmax())
        raise UserError(f"row {row + 1:,}: {why_unreadable(field, cells.text(row))}")
    return given.as_column()


def _check_classes(column: Column, target: Field, source: Source) -> None:
    """Refuse a target with no known class: spelt another way, it would score 0% whatever the model."""
    known = column.values[~column.is_blank]
    if not len(known):
        raise UserError(f"No row of {source.name} has a value for “{target.name}” to score against.")
    if target.has_levels and (known >= len(target.levels)).all():
        theirs, ours = (
            listed([f"“{word}”" for word in words], "and", 3)
            for words in (column.field.words[len(target.levels) :], target.words)
        )
        raise UserError(f"The classes in {source.name} are {theirs}, but here they are {ours}.")
