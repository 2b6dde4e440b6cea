"""Computed columns: made from a formula, kept up to date, and worked out again for new rows.

A computed column's Field holds its formula and the Fields that it reads, so a model needs nothing else.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from engine.errors import UserError
from engine.io.cells import quoted
from engine.io.limits import check_size
from engine.io.names import tight_key
from engine.table.formula import Expression, ValueType, parse, printed, text_literal
from engine.table.formula_types import NO, ORDERED_FUNCTIONS, YES, checked
from engine.table.formula_values import evaluate
from engine.table.parsing import encode_texts
from engine.table.schema import BLANK, Field, Kind, Schema
from engine.table.table import Column, Table, code_type, question_code
from engine.words import listed

MAKES_TARGET = "the target is computed from it"  # reasons in `Table.ignored`
FROM_TARGET = "it is computed from the target"
SHARES_SOURCE = "it is computed from the same column as the target"
LEAKS = (MAKES_TARGET, FROM_TARGET, SHARES_SOURCE)
_MOST_SEARCHED_LEVELS = 30  # a model keeps no longer list of texts that a formula only searches


# What a model needs


def expression_of(field: Field) -> Expression:
    """A field's checked expression, which reads only original columns. It gives a number, date or text."""
    if not field.formula:
        value_type: ValueType = (
            "text" if field.has_levels else "date" if field.kind is Kind.DATE else "number"
        )
        return Expression("column", value=field.name, type=value_type)
    sources = {source.name: expression_of(source) for source in field.sources}

    def source(name: str) -> Expression:
        if name not in sources:
            raise UserError(f"The formula of {quoted(field.name)} reads {quoted(name)}, which is missing.")
        return sources[name]

    return checked(parse(field.formula), source)


def _lineage(field: Field) -> Iterator[Field]:
    """A field, and every field behind it."""
    yield field
    for source in field.sources:
        yield from _lineage(source)


def input_fields(fields: Iterable[Field]) -> tuple[Field, ...]:
    """The original columns that someone must give to get these, each once and in their order."""
    inputs: dict[str, Field] = {}
    for field in fields:
        for original in _lineage(field):
            if not original.formula and (original is field or original.name not in inputs):
                inputs[original.name] = original
    return tuple(inputs.values())


def input_schema(schema: Schema) -> Schema:
    """The schema of a file to predict: original columns in place of the computed features."""
    fields = (*schema.features, schema.target)
    if not any(field.formula for field in fields):
        return schema
    features = input_fields(schema.features)
    names = {field.name for field in features}
    behind_target = tuple(field for field in input_fields([schema.target]) if field.name not in names)
    target = behind_target[0] if len(behind_target) == 1 else schema.target
    return Schema(features, target, schema.header)


def searched_texts(fields: Iterable[Field]) -> dict[str, dict[str, str]]:
    """By original column, each text that these formulas seek in it, with its `has` separator or ""."""
    searched: dict[str, dict[str, str]] = {}
    for field in fields:
        for node in expression_of(field).walk() if field.formula else ():
            if node.op in ("contains", "has") and node.args[0].op == "column":
                name, text, separator, *_ = *(str(arg.value) for arg in node.args), ""
                searched.setdefault(name, {})[text] = separator
    return searched


def computed_from(field: Field, original: Callable[[Field], Column]) -> Column:
    """A computed field's column. `original` gives the column for each field that is not computed.

    The result is as the formula gives it; `cases.conform` puts it in a model's terms.
    """
    expression = expression_of(field)
    columns = {source.name: original(source) for source in input_fields([field])}
    values, texts = evaluate(expression, columns)
    if expression.type != "text":
        kind = Kind.DATE if expression.type == "date" else Kind.NUMERIC
        return Column(replace(field, kind=kind, levels=()), values)
    codes = np.nan_to_num(values, nan=BLANK).astype(np.int64)
    found = sorted(texts[code] for code in np.flatnonzero(np.bincount(codes[codes >= 0])))
    levels = tuple(level for level in dict.fromkeys([*_results(expression), *found]) if level)
    levels = (NO, YES) if levels == (YES, NO) else levels
    code_of = {level: code for code, level in enumerate(levels)}
    recoding = np.array([*(code_of.get(text, BLANK) for text in texts), BLANK], code_type(len(levels)))
    kind = Kind.ORDERED if parse(field.formula).op in ORDERED_FUNCTIONS else Kind.CATEGORICAL
    return Column(replace(field, kind=kind, levels=levels, declared=True, blanks=("",)), recoding[codes])


def _results(expression: Expression) -> Iterator[str]:
    """The literal texts that an expression can give."""
    if expression.op == "text":
        yield str(expression.value)
    elif expression.op == "if":
        for branch in expression.args[1:]:
            yield from _results(branch)


# In a table


def formula_column(table: Table, name: str, formula: str) -> Column:
    """The column that a user's formula gives. Its names and values are checked, and spelt as the table's."""
    expression = parse(formula).mapped(lambda node: _as_in_table(table, node))
    if not expression.columns:
        raise UserError("A formula needs a column. Write its name in square brackets, like [age].")
    for source in expression.columns:
        if any(each.name == name for each in _lineage(table.column(source).field)):
            raise UserError(f"{quoted(name)} cannot be computed from itself.")
    return _computed(name, expression, {column.name: column for column in table.columns})


def _as_in_table(table: Table, node: Expression) -> Expression:
    if node.op == "column" and (name := str(node.value)) not in table.positions:
        alike = [
            other
            for other in table.positions
            if tight_key(other) == tight_key(name) or question_code(other) == name
        ]
        if len(alike) == 1:
            return replace(node, value=alike[0])
        close = get_close_matches(name, table.positions, 1)
        hint = f" Did you mean {quoted(close[0])}?" if close else f" For a value, write {text_literal(name)}."
        raise UserError(f"There is no column {quoted(name)}.{hint}")
    return _with_shown_value(node, lambda name: table.column(name).field, is_strict=True)


def _with_shown_value(node: Expression, field_of: Callable[[str], Field], is_strict: bool) -> Expression:
    """`[sex] = "m"` with the word that the column now shows for that value."""
    sides = {arg.op: arg for arg in node.args}
    if node.op not in ("=", "!=") or sides.keys() not in ({"column", "text"}, {"column", "number"}):
        return node
    column = sides.pop("column")
    field, (literal,) = field_of(str(column.value)), sides.values()
    text = str(literal.value) if literal.op == "text" else printed(literal)
    if not field.has_levels or text in field.words:
        return node
    if (code := int(encode_texts(field, [text])[0])) >= 0:
        return replace(node, args=(column, Expression("text", value=field.words[code])))
    if is_strict:
        known = listed([*map(quoted, field.words)], "and", most=6)
        raise UserError(f"{quoted(field.name)} has no value {quoted(text)}. It has {known}.")
    return node


def _computed(name: str, expression: Expression, columns: Mapping[str, Column]) -> Column:
    compared = {
        arg.value for node in expression.walk() if node.op not in ("contains", "has") for arg in node.args
    }
    sources = tuple(
        _as_source(columns[source], is_only_searched=bool(expression.args) and source not in compared)
        for source in expression.columns
    )
    field = Field(name, Kind.NUMERIC, formula=printed(expression), sources=sources)
    return computed_from(field, lambda source: columns[source.name])


def _as_source(column: Column, is_only_searched: bool) -> Field:
    """A column's field as a model keeps it: with its range, and without a long list of free texts."""
    field = column.field
    if not field.has_levels:
        known = column.values[~column.is_blank]
        return replace(field, span=(float(known.min()), float(known.max())) if len(known) else None)
    is_respelt = field.labels or any(tight_key(old) != tight_key(new) for old, new in field.aliases.items())
    if is_only_searched and len(field.levels) > _MOST_SEARCHED_LEVELS and not is_respelt:
        return replace(field, levels=(), aliases={})
    return field


def with_formula(table: Table, name: str, formula: str, position: int | None = None) -> Table:
    """The table with a new computed column, or with a new formula for the computed column of this name."""
    name = " ".join(name.split())
    if name not in table.positions or not table.column(name).field.formula:
        table.free_name(name)
    column, columns = formula_column(table, name, formula), list(table.columns)
    if name in table.positions:
        columns[table.positions[name]] = column
    else:
        check_size(table.name, table.row_count, len(columns) + 1)
        columns.insert(len(columns) if position is None else position, column)
    changed = recomputed(replace(table, columns=tuple(columns)), {name})
    return without_leaks(changed, None if name == table.target else {name, *dependents(changed, [name])})


def derive(table: Table, definition: str) -> Table:
    """The table with the column of a definition such as `BMI = [weight] / [height] ^ 2`."""
    if not (match := re.fullmatch(r"\s*(?:\[(.+?)\]|([^=\[]+?))\s*=(?!=)(.*)", definition, re.DOTALL)):
        raise UserError(f"Write a computed column as NAME = FORMULA, not {quoted(definition)}.")
    return with_formula(table, match[1] or match[2], match[3])


def dependents(table: Table, names: Iterable[str]) -> list[str]:
    """The computed columns that read any of these, directly or not."""
    wanted = set(names)
    return [
        column.name
        for column in table.columns
        if any(each.name in wanted for source in column.field.sources for each in _lineage(source))
    ]


def recomputed(table: Table, changed: Iterable[str]) -> Table:
    """The table with the computed columns that read these columns worked out again."""
    stale = dependents(table, changed)
    if not stale:
        return table
    columns = {column.name: column for column in table.columns}

    def renew(name: str) -> None:
        stale.remove(name)
        expression = parse(columns[name].field.formula)
        for source in expression.columns:
            if source in stale:
                renew(source)
        shown = expression.mapped(lambda node: _with_shown_value(node, lambda n: columns[n].field, False))
        try:
            columns[name] = _computed(name, shown, columns)
        except UserError as error:
            raise UserError(f"{quoted(name)} could no longer be computed: {error}") from None

    while stale:
        renew(stale[0])
    return replace(table, columns=tuple(columns.values()))


def renamed_field(field: Field, old: str, new: str) -> Field:
    """The field as it is once a column is renamed: itself, or one that its formula reads."""
    if all(each.name != old for each in _lineage(field)):
        return field

    def rename(node: Expression) -> Expression:
        return replace(node, value=new) if (node.op, node.value) == ("column", old) else node

    return replace(
        field,
        name=new if field.name == old else field.name,
        formula=field.formula and printed(parse(field.formula).mapped(rename)),
        sources=tuple(renamed_field(source, old, new) for source in field.sources),
    )


def without_leaks(table: Table, among: set[str] | None = None) -> Table:
    """Ignore the columns that formulas tie to the target. Only those `among` are judged anew, if given."""
    behind = {each.name for each in _lineage(table.column(table.target).field)} if table.target else set()
    reasons = dict(table.ignored)
    for column in table.columns:
        name = column.name
        if among is not None and name not in among:
            continue
        if reasons.get(name) in LEAKS:
            del reasons[name]
        lineage = {each.name for each in _lineage(column.field)}
        if name not in (table.target, table.weight) and not lineage.isdisjoint(behind):
            reason = (
                FROM_TARGET if table.target in lineage else MAKES_TARGET if name in behind else SHARES_SOURCE
            )
            reasons[name] = reason if reason == FROM_TARGET else reasons.get(name, reason)
    return replace(table, ignored=tuple(reasons.items()))
