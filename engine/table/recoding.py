"""Changes to a column's categories: order, rename, merge and blank them."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine import topics
from engine.errors import UserError
from engine.io.cells import quoted
from engine.messages import Message
from engine.table.inference import retype
from engine.table.schema import BLANK, PLAIN_BLANKS, Kind
from engine.table.summary import level_counts
from engine.table.table import Column, Table, code_type
from engine.words import listed

_MOST_COMPARED = 1_000  # levels


def categories_of(column: Column) -> Column:
    return column if column.field.has_levels else retype(column, Kind.CATEGORICAL)[0]


def recoded(
    column: Column, levels: Sequence[str], moved: Mapping[str, str] | None = None, **changes: Any
) -> Column:
    """The column with these levels. `moved` sends old levels to new ones; others left out become blank.

    An old spelling is remembered, so that a file to predict may still use it. `changes` go to the Field.
    """
    field, moved = column.field, moved or {}
    code_of = {level: code for code, level in enumerate(levels)}
    codes = [*(code_of.get(moved.get(level, level), BLANK) for level in field.levels), BLANK]
    spellings = {old: moved.get(level, level) for old, level in field.aliases.items()} | dict(moved)
    changes.setdefault("labels", {level: word for level, word in field.labels.items() if level in code_of})
    aliases = {old: level for old, level in spellings.items() if level in code_of and old not in code_of}
    return Column(
        replace(field, levels=tuple(levels), aliases=aliases, **changes),
        np.array(codes, code_type(len(levels)))[column.values],
    )


def without_unused_levels(column: Column) -> Column:
    """Forget categories that no row holds any more, unless the user or the file declared them."""
    if column.field.kind is not Kind.CATEGORICAL or column.field.declared:
        return column
    counts = level_counts(column)
    if counts.all():
        return column
    return recoded(column, [column.field.levels[code] for code in np.flatnonzero(counts).tolist()])


def move_levels(column: Column, chosen: Collection[str], step: int) -> Column:
    """Move these levels one place earlier (-1) or later (1), which makes the column an ordered one."""
    levels, moving = list(column.field.levels[::-step]), set(chosen)
    for place in range(1, len(levels)):
        if levels[place] in moving and levels[place - 1] not in moving:
            levels[place - 1], levels[place] = levels[place], levels[place - 1]
    levels = levels[::-step]
    labels = {level: column.field.labels[level] for level in levels if level in column.field.labels}
    return recoded(column, levels, kind=Kind.ORDERED, labels=labels)


def in_table_order(column: Column) -> Column:
    """Categories in the order in which the rows first have them, which a tree's branches then follow."""
    field = column.field
    if field.kind is not Kind.CATEGORICAL:
        return column
    codes, firsts = np.unique(column.values[~column.is_blank], return_index=True)
    seen = [field.levels[code] for code in codes[np.argsort(firsts)]]
    return recoded(column, list(dict.fromkeys([*seen, *field.levels])), declared=True)


def lookalikes(column: Column) -> list[list[str]]:
    """Each set of levels that differ only in accents and case, such as `Si` and `sí`, the commonest first."""
    field = column.field
    if field.formula or len(field.levels) > _MOST_COMPARED or all(map(str.isascii, field.words)):
        return []
    alike: dict[str, list[int]] = {}
    for code in np.argsort(-level_counts(column), kind="stable").tolist():
        letters = unicodedata.normalize("NFD", field.words[code].casefold())
        alike.setdefault("".join(each for each in letters if not "\u0300" <= each <= "\u036f"), []).append(
            code
        )
    return [
        [field.levels[code] for code in codes]
        for codes in alike.values()
        if len({field.words[code].casefold() for code in codes}) > 1
    ]


def merge_lookalikes(column: Column) -> Column:
    for levels in lookalikes(column):
        column = merge_levels(column, levels, column.field.labels.get(levels[0], levels[0]))
    return column


def lookalike_notices(table: Table) -> list[Message]:
    notices = []
    for column in table.columns:
        if column.name not in table.why_ignored and (found := lookalikes(column)):
            words = (
                [quoted(column.field.labels.get(level, level)) for level in levels] for levels in found[:3]
            )
            examples = "; ".join(listed(each, "and") for each in words)
            text = f"In {quoted(column.name)}, some values differ only in their accents: {examples}."
            notices.append(Message(text, code=topics.LOOKALIKE, column=column.name))
    return notices


def merge_levels(column: Column, chosen: Sequence[str], word: str) -> Column:
    """Show these levels as one, called `word`. This renames a lone level; a word in use joins in."""
    field, word = column.field, word.strip()
    if word in PLAIN_BLANKS:
        raise UserError("A value needs a name. To empty its cells, use Make blank.")
    merging = set(chosen)
    if word in field.words:
        kept = field.levels[field.words.index(word)]
    elif coded := [level for level in chosen if field.labels.get(level, level) != level]:
        kept = coded[0]  # the code stays, under a new label
    elif word in field.levels and word not in merging:
        raise UserError(f"“{word}” is already the code for “{field.labels[word]}”.")
    else:
        kept = word
    moved = {level: kept for level in merging if level != kept}
    levels = list(dict.fromkeys(moved.get(level, level) for level in field.levels))
    labels = {moved.get(level, level): label for level, label in field.labels.items()}
    if kept in labels:
        labels[kept] = word
    blanks = tuple(blank for blank in field.blanks if blank != word)
    return recoded(column, levels, moved, labels=labels, blanks=blanks)


def blank_levels(column: Column, chosen: Sequence[str]) -> Column:
    """Empty the cells that hold these levels. A file to predict is then read in the same way."""
    field, gone = column.field, set(chosen)
    spellings = [*chosen, *(old for old, level in field.aliases.items() if level in gone)]
    levels = [level for level in field.levels if level not in gone]
    return recoded(column, levels, blanks=tuple(dict.fromkeys((*field.blanks, *spellings))))
