"""Columns of categories: which spellings are one, which are blanks, and the order of well-known scales."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine import topics
from engine.arrays import Array, Mask
from engine.io.arrow import (
    FEW_TEXTS,
    Strings,
    are_among,
    from_numpy,
    matches,
    selected,
    strings,
    to_list,
    to_numpy,
    utf8_of,
)
from engine.io.cells import Cells, quoted, watched
from engine.io.lexicon import MONTHS, NA_MARKS, NON_ANSWERS, SCALES, WEEKDAYS
from engine.io.numerals import Numerals, is_number
from engine.messages import Message
from engine.table.schema import BLANK, Field, Kind
from engine.table.table import Column, Table, code_type
from engine.words import counted, listed

_ANSWER_PAIRS = (({"y", "yes", "si", "sí", "ja"}, {"n", "no", "nein"}), ({"t", "true"}, {"f", "false"}))
# Two letters at most, three beside digits, or runs of a letter as in genotypes and ratings: AaBb, Aaa.
_SHORT_CODE = re.compile(r"\W*\w?\W*\w?\W*|(?=.*\d)[\W\d]*(?:[^\W\d][\W\d]*){0,3}|(?:(\w)\1++)++")
_FEWEST_STEPS, _MOST_STEPS = 3, 15  # two have no order to speak of
_STEPS = [
    {word: step for step, words in enumerate(scale.split(",")) for word in words.split("|")}
    for scale in SCALES
]


@dataclass(frozen=True, eq=False)
class RespeltColumn(Column):
    """A column that remembers how the file spelt each cell, for as long as its cells are not edited."""

    spellings: Cells
    values_as_read: Array


def plain_spelling(text: str) -> str:
    """Without wide letters, doubled spaces or a closing full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.split()).removesuffix(".")


def _merge_keys(spellings: Strings) -> list[str] | None:
    """A key for each distinct spelling, equal for those that are one category; None if no two are."""
    if len(spellings) > FEW_TEXTS and utf8_of(spellings).max(initial=0) < 128:
        # Spellings that merge are alike without case, spaces and stops. This spares Python a million keys.
        loose = pc.ascii_lower(spellings)
        if matches(loose, r"[\0- .]").any():
            loose = pc.replace_substring_regex(loose, r"[\0- .]+", "")
        if len(pc.unique(loose)) == len(loose):
            return None
    plain = [plain_spelling(text) for text in to_list(spellings)]
    if len({text.casefold() for text in plain}) == len(plain):
        return None
    keys = list(map(case_key_for(plain), plain))
    return keys if len(set(keys)) < len(keys) else None


def case_key_for(spellings: Sequence[str]) -> Callable[[str], str]:
    """For a column with these spellings: a function whose result is equal for texts of one category."""
    brief = {text.casefold() for text in spellings if len(text) <= 5}
    letters = {text for text in brief if len(text) == 1 and text.isalpha()}
    answers = {"no", "ok"} if any(len(text) > 2 and text not in NA_MARKS for text in spellings) else set()
    for yes, no in _ANSWER_PAIRS:
        if brief & yes and brief & no and letters <= yes | no:
            answers |= yes | no

    def key(text: str) -> str:
        folded = text.casefold()
        is_code = folded not in answers and len(folded) <= 12 and _SHORT_CODE.fullmatch(folded)
        return "\0" + text if is_code else folded

    return key


def categories(field: Field, cells: Cells, na_blank: bool = False, merge_case: bool = True) -> Column:
    """A column of categories. Levels that `field` already has keep their order, and others follow."""
    marks = (*(mark for mark in field.blanks if mark not in NA_MARKS), *(NA_MARKS if na_blank else ()))
    is_blank = are_among(cells.clean, set(marks).difference(field.levels)) & ~cells.is_literal
    spellings = Cells.encoded([selected(cells.clean, ~is_blank)])  # its rows are the texts that are not blank
    aliases = {}
    if merge_case and not field.declared and (keys := _merge_keys(spellings.dictionary)):
        uses = np.bincount(spellings.codes, cells.counts[~is_blank], len(spellings.dictionary))
        aliases = _aliases(spellings.texts, keys, uses)
    words = (
        strings([aliases.get(text, text) for text in spellings.texts]) if aliases else spellings.dictionary
    )
    new = pc.unique(selected(words, ~are_among(words, field.levels)))
    levels = pa.concat_arrays([strings(field.levels), _sorted(new)])
    recoding = np.full(len(is_blank), BLANK, code_type(len(levels)))
    recoding[~is_blank] = spellings.values(to_numpy(pc.index_in(words, value_set=levels)))
    values = cells.values(recoding)
    field = replace(field, levels=tuple(to_list(levels)), aliases={**field.aliases, **aliases}, blanks=marks)
    if aliases or (na_blank and (is_blank & bare_na_marks(cells)).any()):
        return RespeltColumn(field, values, Cells(cells.dictionary, cells.codes), values)
    return Column(field, values)


def bare_na_marks(cells: Cells) -> Mask:
    """Which texts are NA or the like, without quotes."""
    return are_among(cells.clean, NA_MARKS) & ~cells.is_literal


def in_order(levels: Sequence[str]) -> list[str]:
    """By value if all are numbers, as the calendar has months or weekdays, and else alphabetical."""
    return to_list(_sorted(strings(levels)))


def _sorted(levels: Strings) -> Strings:
    levels = levels.take(pc.array_sort_indices(levels))
    if len(levels) and is_number(levels[0].as_py()) and (numerals := Numerals.of(levels)).readable.all():
        return levels.take(from_numpy(np.argsort(numerals.values(".", False), kind="stable")))
    for calendar in (MONTHS, WEEKDAYS) if len(levels) <= len(MONTHS) else ():
        places = [calendar.get(level.lower(), 0) for level in to_list(levels)]
        if all(places):
            return levels.take(from_numpy(np.argsort(places, kind="stable")))
    return levels


def _aliases(texts: Sequence[str], keys: Sequence[str], uses: Array) -> dict[str, str]:
    """Each spelling that gives way to a commoner one of the same word. `uses` counts the cells of each."""
    best: dict[str, tuple[float, bool, bool, str]] = {}
    for text, key, count in zip(texts, keys, uses.tolist(), strict=True):
        rank = (count, text == plain_spelling(text), len(text) > 1 and text == text.capitalize(), text)
        best[key] = max(rank, best.get(key, rank))
    return {text: best[key][-1] for text, key in zip(texts, keys, strict=True) if best[key][-1] != text}


def spellings_of(column: Column) -> Cells | None:
    if isinstance(column, RespeltColumn) and column.values is column.values_as_read:
        return column.spellings
    return None


def _blanked_marks(column: Column) -> dict[str, int]:
    """How many cells with each NA mark were read as blank."""
    counts: dict[str, int] = {}
    if (cells := spellings_of(column)) and NA_MARKS[0] in column.field.blanks:
        for code in np.flatnonzero(bare_na_marks(cells)).tolist():
            mark = cells.clean_text(code)
            counts[mark] = counts.get(mark, 0) + int(cells.counts[code])
    return counts


def _kept_marks(column: Column) -> list[str]:
    return sorted(set(NA_MARKS).intersection(watched(column.field.levels)))


def na_is_blank(column: Column) -> bool | None:
    """How the column reads NA and the like; None if it has none that could be switched."""
    return True if _blanked_marks(column) else False if _kept_marks(column) else None


def case_is_merged(column: Column) -> bool | None:
    """Whether spellings that differ in case are one category; None if there are none to switch."""
    field = column.field
    if not field.has_levels or field.declared:
        return None
    if spellings_of(column) and field.aliases:
        return True
    return False if _merge_keys(strings(field.levels)) else None


def _respelt(column: Column, na_blank: bool, merge_case: bool, unquote: bool = False) -> Column:
    field = column.field
    cells = spellings_of(column) or level_cells(column)
    if unquote:
        cells = Cells(cells.clean, cells.codes)
    # Reading the cells afresh settles the levels; an order that the user or the file gave is put back after.
    fresh = categories(replace(field, levels=(), aliases={}), cells, na_blank, merge_case)
    kept = set(fresh.field.levels)
    order = tuple(
        level for level in field.levels if level in kept or (field.declared and level not in NA_MARKS)
    )
    keeps_order = field.declared or list(field.levels) != in_order(list(field.levels))
    aliases = {} if spellings_of(column) else field.aliases
    start = replace(field, levels=order if keeps_order else (), aliases=aliases)
    return categories(start, cells, na_blank, merge_case)


def level_cells(column: Column) -> Cells:
    """The text of a column of categories."""
    levels = column.field.levels
    codes = np.where(column.is_blank, len(levels), column.values.astype(np.int32))
    return Cells.coded([*levels, ""], codes).take(slice(None))


def with_na(column: Column, blank: bool) -> Column:
    return _respelt(column, blank, case_is_merged(column) is not False, unquote=blank)


def with_case(column: Column, merged: bool) -> Column:
    return _respelt(column, NA_MARKS[0] in column.field.blanks, merged)


def spelling_notices(column: Column) -> list[Message]:
    name, notices = quoted(column.name), []
    if blanked := _blanked_marks(column):
        marks, cells = listed([*map(quoted, blanked)], "and"), counted(sum(blanked.values()), "cell")
        notices.append(
            Message(f"In {name}, {marks} is read as blank ({cells}).", code=topics.NA, column=column.name)
        )
    elif (kept := _kept_marks(column)) and not column.field.declared:
        marks = listed([*map(quoted, kept)], "and")
        notices.append(
            Message(
                f"In {name}, {marks} is read as a category, not a blank.", code=topics.NA, column=column.name
            )
        )
    if spellings_of(column) and column.field.aliases:
        pairs = [(quoted(spelling), quoted(level)) for spelling, level in column.field.aliases.items()]
        merges = [f"{old} as {new}" if old != new else f"{new} with other spacing" for old, new in pairs]
        examples = listed(merges, "and", most=3)
        text = f"In {name}, spellings of the same word are merged: {examples}."
        notices.append(Message(text, code=topics.CASE, column=column.name))
    return notices


def _switched(table: Table, column: Column) -> Table:
    columns = tuple(column if other.name == column.name else other for other in table.columns)
    spelling = (topics.NA, topics.CASE)
    others = [
        notice for notice in table.notices if notice.column != column.name or notice.code not in spelling
    ]
    return replace(table, columns=columns, notices=(*others, *spelling_notices(column)))


def switch_na(table: Table, name: str, blank: bool) -> Table:
    return _switched(table, with_na(table.column(name), blank))


def switch_case(table: Table, name: str, merged: bool) -> Table:
    return _switched(table, with_case(table.column(name), merged))


def _scale_order(words: Sequence[str]) -> list[int] | None:
    """The positions of these words, from the lowest step up. All may end alike, as in `low risk`."""
    parts = [re.findall(r"[^\W\d_]+", word.casefold()) for word in words]
    if all(len(part) > 1 and part[-1] == parts[0][-1] for part in parts):
        parts = [part[:-1] for part in parts]
    phrases = [" ".join(part) for part in parts]
    for scale in (scale for scale in _STEPS if phrases[0] in scale):
        steps = [scale.get(phrase, -1) for phrase in phrases]
        if min(steps) >= 0 and len(set(steps)) == len(steps):
            return sorted(range(len(steps)), key=steps.__getitem__)
    return None


def in_scale_order(column: Column) -> tuple[Column, list[Message]]:
    """A column of categories as an ordered one, if its words are those of a scale.

    "Don't know" lies on neither side of a cut, so beside it the steps are only listed in their order.
    """
    field = column.field
    if len(field.levels) > _MOST_STEPS:
        return column, []
    aside = [code for code, word in enumerate(field.words) if word.lower() in NON_ANSWERS or word in NA_MARKS]
    steps = [code for code in range(len(field.levels)) if code not in aside]
    if len(steps) < _FEWEST_STEPS or not (order := _scale_order([field.words[code] for code in steps])):
        return column, []
    order = [steps[at] for at in order] + aside
    levels = tuple(field.levels[code] for code in order)
    field = replace(field, kind=field.kind if aside else Kind.ORDERED, levels=levels)
    values = np.append(np.argsort(order), BLANK).astype(column.values.dtype)[column.values]
    if isinstance(column, RespeltColumn):
        column = replace(column, values_as_read=values)
    text = f"{quoted(field.name)} is read as a scale: {listed(field.words, 'and')}."
    notices = [] if aside else [Message(text, code=topics.SCALE, column=field.name)]
    return replace(column, field=field, values=values), notices
