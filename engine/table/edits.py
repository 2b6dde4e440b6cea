"""Changes to a table's rows, columns and roles. Each gives a new Table and shares what it leaves alone."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count

import numpy as np

from engine import topics
from engine.arrays import Ints
from engine.errors import UserError
from engine.io.limits import check_size
from engine.io.names import stand_in_name
from engine.messages import Message
from engine.table.computed import (
    FROM_TARGET,
    LEAKS,
    dependents,
    recomputed,
    renamed_field,
    with_formula,
    without_leaks,
)
from engine.table.computed_options import option_columns
from engine.table.recoding import without_unused_levels
from engine.table.schema import BLANK, Field, Kind
from engine.table.table import Column, Table
from engine.table.weights import check_weights
from engine.work import NO_PROGRESS, Progress, in_parallel


def new_table() -> Table:
    columns = tuple(_empty_column(stand_in_name(position), 0) for position in range(2))
    return Table("New table", columns, columns[-1].name, target_is_guess=True, is_typed_in=True)


def is_untouched(table: Table) -> bool:
    """Whether this is a new table into which nothing has been typed."""
    return not table.row_count and table.positions == new_table().positions


def with_columns(table: Table, changed: Iterable[Column]) -> Table:
    """The table with these columns in place of their namesakes. Computed columns follow them."""
    by_name = {column.name: column for column in changed}
    for name in by_name:
        if name in table.positions and table.column(name).field.formula:
            raise UserError(f"“{name}” is computed. Change its formula, or the columns that it reads.")
    columns = tuple(by_name.get(column.name, column) for column in table.columns)
    return _with_sound_roles(recomputed(replace(table, columns=columns), by_name))


def set_formula(table: Table, old_name: str | None, name: str, formula: str) -> Table:
    """Give a computed column another name or formula. With no `old_name`, add one."""
    if old_name is not None:
        table = with_formula(table, old_name, formula)
        return _with_sound_roles(rename_column(table, old_name, name))
    return with_formula(table, table.free_name(name), formula)


def _with_sound_roles(table: Table) -> Table:
    """Refuse values that the target or the weight cannot hold."""
    if table.target and table.column(table.target).field.kind is Kind.DATE:
        if not table.target_is_guess:
            raise UserError(f"“{table.target}” is the column to predict, so it cannot hold dates.")
        table = replace(table, target=None, target_is_guess=False)
    if table.weight:
        check_weights(table.column(table.weight))
    return table


def insert_rows(table: Table, before: int, how_many: int, progress: Progress = NO_PROGRESS) -> Table:
    check_size(table.name, table.row_count + how_many, len(table.columns))

    def longer(column: Column) -> Column:
        blanks = np.full(how_many, column.field.blank_value, column.values.dtype)
        return Column(column.field, np.concatenate((column.values[:before], blanks, column.values[before:])))

    columns = tuple(in_parallel(longer, table.columns, progress, pays=False))
    marked = table.validation_rows
    table = replace(table, columns=columns, validation_rows=marked + how_many * (marked >= before))
    return recomputed(table, table.positions)


def keep_rows(table: Table, rows: Ints, progress: Progress = NO_PROGRESS) -> Table:
    """Only these rows, in this order."""

    def taken(column: Column) -> Column:
        return without_unused_levels(Column(column.field, column.values[rows]))

    if len(rows) < table.row_count:
        # These notices quote cells, perhaps of the rows that go, and a project would keep them.
        quoting = (topics.STRAY, topics.CASE, topics.LOOKALIKE)
        notices = (notice for notice in table.notices if not (notice.column and notice.code in quoting))
        table = replace(table, notices=tuple(notices))
    columns = tuple(in_parallel(taken, table.columns, progress, pays=False))
    marked = np.flatnonzero(np.isin(rows, table.validation_rows))
    return recomputed(replace(table, columns=columns, validation_rows=marked), table.positions)


def mark_validation_rows(table: Table, rows: Ints, marked: bool) -> Table:
    """Set these rows aside to score and prune by, or give them back to training."""
    combine = np.union1d if marked else np.setdiff1d
    return replace(table, validation_rows=combine(table.validation_rows, rows).astype(np.int64))


def delete_rows(table: Table, rows: Ints, progress: Progress = NO_PROGRESS) -> Table:
    kept = np.ones(table.row_count, bool)
    kept[rows] = False
    return keep_rows(table, np.flatnonzero(kept), progress)


def insert_column(table: Table, before: int, name: str = "") -> Table:
    """An empty column. In a table that is being typed, a guessed target moves on to the new last column."""
    check_size(table.name, table.row_count, len(table.columns) + 1)
    spare_names = map(stand_in_name, count(len(table.columns)))
    name = table.free_name(name or next(spare for spare in spare_names if spare not in table.positions))
    columns = (*table.columns[:before], _empty_column(name, table.row_count), *table.columns[before:])
    follows = table.is_typed_in and table.target_is_guess
    return replace(table, columns=columns, target=columns[-1].name if follows else table.target)


def delete_columns(table: Table, names: Collection[str]) -> Table:
    """The table without these columns, and without those that are computed from them."""
    gone = {*names, *dependents(table, names)}
    columns = tuple(column for column in table.columns if column.name not in gone)
    if not columns:
        raise UserError("A table needs at least one column.")
    if table.target in gone:
        table = replace(table, target=None, target_is_guess=False, target_as_number=False)
    table = replace(
        table,
        columns=columns,
        weight=None if table.weight in gone else table.weight,
        ignored=tuple(entry for entry in table.ignored if entry[0] not in gone),
        notices=tuple(notice for notice in table.notices if notice.column not in gone),
    )
    return table if table.target else without_leaks(table)


def without_option_columns(table: Table, name: str) -> Table:
    """The table with a column of lists used as it is, in place of a column for each option."""
    return use_columns(delete_columns(table, option_columns(table, name)), [name], True)


def move_column(table: Table, name: str, position: int) -> Table:
    """The table with this column at that position. Of two columns that tie, a tree takes the earlier."""
    columns = [column for column in table.columns if column.name != name]
    columns.insert(position, table.column(name))
    return replace(table, columns=tuple(columns))


def rename_column(table: Table, old: str, new: str) -> Table:
    """The table with this column renamed, in formulas too, and in the names of its options' columns."""
    if new.strip() == old:
        return table
    new = table.free_name(new)
    for name in option_columns(table, old):
        following = new + name.removeprefix(old)
        if name.startswith(f"{old}: ") and following not in table.positions:
            table = rename_column(table, name, following)
    affected = {table.column(old).name, *dependents(table, [old])}
    return replace(
        table,
        columns=tuple(
            replace(column, field=renamed_field(column.field, old, new))
            if column.name in affected
            else column
            for column in table.columns
        ),
        target=new if table.target == old else table.target,
        weight=new if table.weight == old else table.weight,
        ignored=tuple((new if name == old else name, reason) for name, reason in table.ignored),
        notices=tuple(_with_name(notice, old, new) for notice in table.notices),
    )


def _with_name(notice: Message, old: str, new: str) -> Message:
    """A notice as it reads once a column is renamed."""
    reworded = replace(notice, text=notice.text.replace(f"“{old}”", f"“{new}”"))
    if old in (names := topics.columns_in(notice)):
        renamed = tuple(new if name == old else name for name in names)
        return replace(reworded, values={**notice.values, "columns": renamed})
    return replace(reworded, column=new) if notice.column == old else notice


def follow_renames(other: Table, before: Table, after: Table) -> Table:
    """`other` under any column names that changed from `before` to `after`."""
    if len(before.columns) != len(after.columns):
        return other
    for old, new in zip(before.columns, after.columns, strict=True):
        is_renamed = old.values is new.values and old.name not in after.positions
        if is_renamed and old.name in other.positions and new.name not in other.positions:
            other = rename_column(other, old.name, new.name)
    return other


def use_columns(table: Table, names: Collection[str], used: bool) -> Table:
    """Learn from these columns, or ignore them. The target stays the target, and an ignored weight ends."""
    wanted = set(names)
    if used:
        if len(wanted) > 1:  # a column that is tied to the target is used only when asked for by itself
            wanted = {name for name in wanted if table.why_ignored.get(name) not in LEAKS}
        elif any(table.why_ignored.get(name) == FROM_TARGET for name in wanted):
            raise UserError(f"“{wanted.pop()}” is computed from the target, so a new case would not have it.")
        ignored = tuple(entry for entry in table.ignored if entry[0] not in wanted)
    else:
        table = replace(table, weight=None) if table.weight in wanted else table
        fresh = (column.name for column in table.features if column.name in wanted)
        ignored = (*table.ignored, *((name, "") for name in fresh))
    return table if ignored == table.ignored else replace(table, ignored=ignored)


def _empty_column(name: str, row_count: int) -> Column:
    return Column(Field(name, Kind.CATEGORICAL), np.full(row_count, BLANK, np.int8))
