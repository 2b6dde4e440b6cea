"""Typing: what kind of column some cells make, and how their file writes numbers, dates and blanks.

Every rule here weighs a whole column, by the shares of its cells. So neither a table's size nor the order
of its rows changes how it is read, and a few odd cells do not change the reading of the rest.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np

from engine.io.amounts import POSSIBLE_AMOUNT
from engine.io.arrow import are_among, selected, to_list
from engine.io.cells import Cells, match_together, quoted, read_numerals
from engine.io.dates import POSSIBLE_DATE
from engine.io.lexicon import ANSWER_WORDS, BLANK_WORDS, PERCENT, UNITS
from engine.io.numerals import is_number
from engine.io.options import AUTOMATIC, ReadOptions
from engine.io.rows import Declaration, RawColumns
from engine.io.times import POSSIBLE_TIME
from engine.messages import Message
from engine.table.measures import (
    date_column,
    digits_as_dates,
    holds_dates,
    number_column,
    serial_notices,
    shown_decimal,
    shown_order,
)
from engine.table.no_answer import SIGN_LIKE, code_notice, marks_in, without_codes
from engine.table.quantities import amount_field, amount_notices, clock_of, time_column
from engine.table.schema import PLAIN_BLANKS, Clock, Field, Kind
from engine.table.spelling import bare_na_marks, categories, in_scale_order, level_cells, spelling_notices
from engine.table.table import Column
from engine.topics import BLANK_MARKS
from engine.words import listed
from engine.work import NO_PROGRESS, PARALLEL_ROWS, Progress, in_parallel

Habit = TypeVar("Habit")

_CURRENCIES = set(UNITS) - {PERCENT}


@dataclass(frozen=True)
class TypedColumns:
    columns: tuple[Column, ...]
    notices: tuple[Message, ...]
    decimal: str | None  # None if there are no numbers
    day_first: bool | None  # None if no date depends on it


@dataclass(frozen=True, eq=False)
class _Evidence:
    """One column's kind, and what its own cells show of how the file is written."""

    field: Field
    cells: Cells  # with amounts as plain numbers
    written: Cells
    missing: tuple[str, ...]  # texts that the file declares to mean no answer
    decimal: str | None = None
    day_first: bool | None = None
    na_marks: frozenset[str] = frozenset()  # unquoted ones


def type_columns(
    raw: RawColumns,
    options: ReadOptions = AUTOMATIC,
    progress: Progress = NO_PROGRESS,
    *,
    finds_codes: bool = True,
) -> TypedColumns:
    """First each column's kind; then its values, with the other columns to settle what it leaves open.

    `finds_codes` blanks 9999 and the like, which is only for callers that show the notices.
    """
    quiet, is_long = progress.quiet(), any(len(cells) > PARALLEL_ROWS for cells in raw.columns)
    read_numerals(raw.columns, quiet)
    match_together(raw.columns, (POSSIBLE_DATE, POSSIBLE_AMOUNT, POSSIBLE_TIME, SIGN_LIKE), quiet)
    evidence = in_parallel(
        lambda at: _evidence(raw, at, options, quiet),
        range(len(raw.names)),
        progress.part(0, 0.5),
        pays=is_long,
    )
    day_first = _commonest(column.day_first for column in evidence)
    usual = replace(
        raw.decided, decimal=_commonest(column.decimal for column in evidence), day_first=day_first
    )
    blank_marks = {mark for column in evidence if not column.field.has_levels for mark in column.na_marks}

    def typed(column: _Evidence) -> tuple[Column, list[Message]]:
        if column.field.clock:
            return time_column(column.field, column.cells, quiet)
        if column.field.kind is Kind.NUMERIC:
            made, notices = number_column(
                column.field, column.cells, options.decimal or column.decimal, usual
            )
            if column.cells is not column.written:
                return made, notices + amount_notices(made, column.written, quiet)
            return made, notices or ([] if made.name in options.kinds else serial_notices(made, column.cells))
        if column.field.kind is Kind.DATE:
            return date_column(column.field, column.cells, options.day_first, usual, quiet)
        return _category_column(
            column, options, options.decimal or usual.decimal or ".", blank_marks, finds_codes
        )

    results = in_parallel(typed, evidence, progress.part(0.5, 1), pays=is_long)
    columns = [column for column, _ in results]
    notices = [notice for _, told in results for notice in told]
    in_currency = {notice.column or "" for notice in notices if notice.values.get("unit") in _CURRENCIES}
    columns, code_notices = (
        without_codes(columns, options.na_is_blank, in_currency) if finds_codes else (columns, [])
    )
    fields = [column.field for column in columns]
    marks = [field.decimal for field in fields if field.kind is Kind.NUMERIC]
    return TypedColumns(
        tuple(columns),
        (*notices, *code_notices, *_mark_notices(evidence)),
        max(".,", key=marks.count) if marks else None,
        next((field.day_first for field in fields if field.day_first is not None), None),
    )


def _evidence(raw: RawColumns, position: int, options: ReadOptions, progress: Progress) -> _Evidence:
    name, written = raw.names[position], raw.columns[position]
    declared = (raw.declared and raw.declared[position]) or Declaration(None)
    meanings = {
        word.encode().lower().decode(): value for word, value in options.meanings.get(name, {}).items()
    }
    description = raw.descriptions[position] if raw.descriptions else ""
    field = Field(name, Kind.NUMERIC, meanings=meanings, description=description)
    field, cells = _with_kind(field, written, options.kinds.get(name, declared.kind), progress)
    if field.has_levels:
        field = replace(field, labels=declared.labels)
        if declared.levels is not None:
            field = replace(field, levels=declared.levels, declared=True)
    elif declared.missing:
        field = replace(field, no_answer=tuple(float(text) for text in declared.missing if is_number(text)))
    is_numeric = field.kind is Kind.NUMERIC and not field.clock
    is_all_numbers = is_numeric and cells.numerals(progress).are_all_readable
    return _Evidence(
        field,
        cells,
        written,
        declared.missing,
        shown_decimal(cells) if is_numeric else None,
        shown_order(cells, progress) if field.kind is Kind.DATE else None,
        frozenset(() if is_all_numbers else to_list(selected(cells.clean, bare_na_marks(cells)))),
    )


def _with_kind(field: Field, cells: Cells, stated: str | None, progress: Progress) -> tuple[Field, Cells]:
    """The field as the kind that is stated or shown, and the cells with any amounts as plain numbers."""
    if stated in ("h:mm", "m:ss"):
        return replace(field, clock=cast(Clock, stated)), cells
    if stated and stated != Kind.NUMERIC:
        stated_field = replace(field, kind=Kind(stated), meanings={})
        return stated_field, digits_as_dates(cells) if stated == Kind.DATE else cells
    if not stated and not cells.numerals(progress).are_all_readable and holds_dates(cells, progress):
        return replace(field, kind=Kind.DATE), cells
    amounts = amount_field(field, cells, progress, is_stated=False)
    if not amounts and (clock := clock_of(field.name, cells, progress)):
        return replace(field, clock=clock), cells
    if not amounts and stated:
        amounts = amount_field(field, cells, progress, is_stated=True)
    return amounts or (replace(field, kind=Kind.CATEGORICAL, meanings={}), cells)


def _mark_notices(evidence: Sequence[_Evidence]) -> list[Message]:
    """One notice for NA and the like in all the columns of numbers."""
    marks = {}
    for column in evidence:
        if column.field.kind is Kind.NUMERIC and not column.cells.numerals().are_all_readable:
            is_mark = column.cells.says(BLANK_WORDS - ANSWER_WORDS - {*PLAIN_BLANKS})
            if is_mark.any():
                marks[quoted(column.field.name)] = to_list(selected(column.cells.clean, is_mark))
    words = [*map(quoted, sorted({word for words in marks.values() for word in words}))]
    text = f"In {listed([*marks], 'and', most=3)}, {listed(words, 'or')} is read as blank."
    return [Message(text, code=BLANK_MARKS)] if marks else []


def _commonest(habits: Iterable[Habit | None]) -> Habit | None:
    """What most of the columns that show anything show; None for a tie."""
    ranked = Counter(habit for habit in habits if habit is not None).most_common(2)
    return ranked[0][0] if len(ranked) == 1 or (ranked and ranked[0][1] > ranked[1][1]) else None


def _category_column(
    column: _Evidence, options: ReadOptions, decimal: str, blank_marks: set[str], finds_codes: bool
) -> tuple[Column, list[Message]]:
    """`blank_marks` are the NA marks that the file's numbers and dates use."""
    cells, field = column.cells, replace(column.field, decimal=decimal)
    if field.name in options.na_is_blank:  # the user's word covers quoted marks too
        cells, na_blank = Cells(cells.clean, cells.codes), options.na_is_blank[field.name]
    else:
        na_blank = bool(blank_marks) and not field.declared and column.na_marks <= blank_marks
    notices, marks = [], column.missing or (marks_in(cells) if finds_codes and not field.declared else ())
    is_wanted = options.na_is_blank.get(field.name, True)
    if marks and (is_mark := are_among(cells.clean, marks)).any():
        used = [field.labels.get(mark, mark) for mark in sorted(set(to_list(selected(cells.clean, is_mark))))]
        notices.append(code_notice(field.name, used, cells.count(is_mark), is_wanted, bool(column.missing)))
    if marks and is_wanted:
        field = replace(
            field,
            levels=tuple(level for level in field.levels if level not in marks),
            labels={level: word for level, word in field.labels.items() if level not in marks},
            blanks=(*field.blanks, *marks, *(field.labels[mark] for mark in marks if mark in field.labels)),
        )
    made = categories(field, cells, na_blank, merge_case=field.name not in options.keep_case)
    if field.name not in options.kinds and (field.labels or not field.declared):
        made, told = in_scale_order(made)
        notices += told
    return made, notices + spelling_notices(made)


def column_from_texts(name: str, texts: Sequence[str], kind: Kind | None = None) -> Column:
    """A column of the given kind, or of the kind that the texts suggest. Unreadable text becomes blank."""
    return _column_from_cells(name, Cells.of(texts), kind)


def _column_from_cells(name: str, cells: Cells, kind: Kind | None) -> Column:
    options = ReadOptions(kinds={name: kind} if kind else {})
    return type_columns(RawColumns([name], [cells], AUTOMATIC), options, finds_codes=False).columns[0]


def retype(column: Column, kind: Kind) -> tuple[Column, int]:
    """The column as another kind, and how many cells that turned into blanks."""
    field = column.field
    if kind is field.kind or (field.has_levels and kind in (Kind.CATEGORICAL, Kind.ORDERED)):
        return replace(column, field=replace(field, kind=kind)), 0
    if field.has_levels:
        cells = level_cells(column)
    else:
        distinct, codes = np.unique(column.values, return_inverse=True)
        cells = Cells.coded([field.show(value) for value in distinct.tolist()], codes)
    retyped = _column_from_cells(field.name, cells, kind)
    retyped = replace(retyped, field=replace(retyped.field, description=field.description))
    return retyped, int(retyped.is_blank.sum() - column.is_blank.sum())
