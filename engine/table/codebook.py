"""A column's codebook: the values that it may hold, and the word shown for each."""

import re
from collections.abc import Mapping

from engine.arrays import Ints
from engine.errors import UserError
from engine.table.recoding import blank_levels, categories_of, recoded, without_unused_levels
from engine.table.schema import Field
from engine.table.summary import level_counts
from engine.table.table import Column

# Value -> label. A value with no word of its own is its own label, so the keys are all the allowed values.
Codebook = Mapping[str, str]

# An entry runs to a comma, semicolon, tab or line end. Quotes protect those, and the equals sign.
_SIDE = r"""[ ]*(?:"((?:[^"]|"")*)"[ ]*|([^=,;\t\r\n]*))"""
_ENTRY = re.compile(rf"{_SIDE}(?:(=){_SIDE})?([,;\t\r\n]|\Z)?")


def parse_codebook(text: str, field: Field) -> Codebook:
    """Read `word=code` pairs and bare values. `code=word` is understood too, where the column shows it."""
    pairs = _pairs(text, field.name)
    levels = set(field.levels)
    if sum(word in levels for word, _ in pairs) > sum(code in levels for _, code in pairs):
        pairs = [(code, word) for word, code in pairs]
    book: dict[str, str] = {}
    code_for: dict[str, str] = {}
    for word, code in pairs:
        if book.setdefault(code, word) != word:
            raise UserError(f"“{code}” has two labels: “{book[code]}” and “{word}”.")
        if code_for.setdefault(word, code) != code:
            raise UserError(
                f"“{word}” labels both “{code_for[word]}” and “{code}”. Merge those values instead."
            )
    for code, word in book.items():
        if word != code and word in book:  # a cell or a form that said this could mean either
            raise UserError(f"“{word}” cannot be both a code and the word for “{code}”.")
    return book


def codebook_text(field: Field) -> str:
    """The codebook as the user would type it."""
    book = field.labels or {level: level for level in field.levels if field.declared}
    return "\n".join(
        _quoted(code) if word == code else f"{_quoted(word)}={_quoted(code)}" for code, word in book.items()
    )


def outside_of(book: Codebook, field: Field, counts: Ints) -> dict[str, int]:
    """The levels in use that the book does not allow, as a code or as a word, with the rows of each."""
    if not book:
        return {}
    allowed = {field.aliases.get(code, code) for code in book} | set(book.values())
    return {
        level: rows
        for level, rows in zip(field.levels, counts.tolist(), strict=True)
        if rows and level not in allowed
    }


def with_codebook(column: Column, book: Codebook) -> Column:
    """Label the column, in the book's order. Values outside the book stay, after those, until blanked."""
    column = categories_of(column)
    field = column.field
    if not book:
        return without_unused_levels(recoded(column, field.levels, labels={}, declared=False))
    outside = outside_of(book, field, level_counts(column))
    book = {field.aliases.get(code, code): word for code, word in book.items() if code not in field.blanks}
    levels = set(field.levels)
    # A cell that spells a word out means the code that has that word.
    spelt_out = {word: code for code, word in book.items() if word not in book and word in levels}
    return recoded(column, [*book, *outside], spelt_out, labels=book, declared=True)


def outside_values(column: Column) -> dict[str, int]:
    """The values that the column's own codebook does not allow, with the rows of each."""
    field = column.field
    return outside_of(field.labels, field, level_counts(column)) if field.labels else {}


def blank_outside(column: Column) -> Column:
    return blank_levels(column, list(outside_values(column)))


def _pairs(text: str, column_name: str) -> list[tuple[str, str]]:
    # A data set's own notes often start each list with the column's name.
    text = re.sub(rf"\A\s*(?:\d+\.\s*)?{re.escape(column_name)}\??:", "", text, flags=re.IGNORECASE).strip()
    pairs = []
    for entry in _ENTRY.finditer(text):
        word, code = _side(*entry.group(1, 2)), _side(*entry.group(4, 5))
        if entry[6] is None or (entry[3] and not (word and code)):
            line = text.count("\n", 0, entry.start()) + 1
            raise UserError(f"Line {line} is not word=code. Put quotes round a value that holds = , or ;")
        if word:
            pairs.append((word, code or word))
    return pairs


def _side(quoted: str | None, bare: str | None) -> str:
    return (bare or "").strip() if quoted is None else quoted.replace('""', '"')


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[=,;\t\r\n"]', text) else text
