"""One column's cells as a file spells them. Each distinct text is held, and later read, once."""

import math
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Array, Ints, Mask, offsets
from engine.cached import cached_property
from engine.io.arrow import (
    Strings,
    are_among,
    empty_array,
    from_numpy,
    matches,
    replaced,
    selected,
    strings,
    to_list,
    to_numpy,
    utf8_of,
)
from engine.io.dates import Dates
from engine.io.lexicon import BLANK_WORDS, USUAL_FIRST_YEAR
from engine.io.numerals import Numerals
from engine.words import clipped, clock_text, exact_number
from engine.work import NO_PROGRESS, PARALLEL_ROWS, Progress

# Ends a text that its file leaves in no doubt: "NA" in quotes is no blank, and the point in a workbook's
# number is a decimal point. Unicode keeps this character for internal use. Projects save it.
LITERAL = "\ufdd0"

_MOST_QUOTED = 40  # characters
_MATCHED_TEXTS, _MATCHED_COLUMNS = 1_000, 200  # the most in a column, and the columns at a time
_FORMULA_GUARDS = ("'=", "'+", "'-", "'@")  # how a CSV file keeps a spreadsheet from running text
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff" + LITERAL)) | {0xA0: " "}
_MORE_THAN_PADDED = r"^ *['=]|[^ -~]"  # other texts are `trimmed` once their spaces are


def trimmed(text: str) -> str:
    """Without padding, and with one spelling for letters and spaces that look the same."""
    if text.isascii() and text[:1] not in "'=" and "\0" not in text:
        return text.strip()
    if text.startswith(_FORMULA_GUARDS) and not text.endswith("'"):
        text = text[1:]
    elif text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        text = text[2:-1]  # how a CSV file keeps a spreadsheet from dropping the zeros of 00123
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def _are_simple(texts: Strings) -> bool:
    """Whether the texts are ASCII with none of the characters that `trimmed` looks for."""
    content = utf8_of(texts)
    return bool(content.view(np.int8).min(initial=127) > ord("'") and not (content == ord("=")).any())


def _count_up(texts: pa.ChunkedArray) -> bool:
    """Whether the texts are whole numbers, each greater than the last."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py() or pc.max(pc.binary_length(texts)).as_py() > 18:
        return False
    numbers = texts.cast(pa.int64())
    return bool(pc.all(pc.less(numbers[:-1], numbers[1:])).as_py())


def quoted(text: str) -> str:
    """A user's text, fit for a one-line message."""
    text = " ".join(trimmed(text[: 10 * _MOST_QUOTED]).split())
    return f"“{clipped(text, _MOST_QUOTED)}”"


def number_cell(value: float) -> str:
    """The cell for a finite number, from a format that tells numbers from text."""
    text = exact_number(value)
    return text + LITERAL if "." in text else text


def value_cell(value: object) -> str:
    """The cell for any value of such a format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and math.isfinite(value):
        return number_cell(float(value))
    if isinstance(value, timedelta):
        text = clock_text(value.total_seconds(), in_minutes=False)
        return text + ":00" * (text.count(":") == 1)  # three parts leave no doubt of what they are
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else str(value)


def watched(texts: Sequence[str], progress: Progress = NO_PROGRESS) -> Iterator[str]:
    """The texts, with a look at Cancel every so often."""
    for start in range(0, len(texts), 10_000):
        progress.check()
        yield from texts[start : start + 10_000]


@dataclass(frozen=True, eq=False)
class Cells:
    """A dictionary of texts, and a code for each row. Arrays "for each text" follow the dictionary."""

    dictionary: Strings
    codes: Ints
    _numerals: list[Numerals] = field(default_factory=list, init=False, repr=False)  # once read
    _dates: dict[int, Dates] = field(default_factory=dict, init=False, repr=False)  # by first year
    _matches: dict[str, Mask] = field(default_factory=dict, init=False, repr=False)  # see `match_together`

    @staticmethod
    def of(texts: Sequence[str]) -> "Cells":
        """From the text of each row."""
        return Cells.encoded([strings(texts)])

    @staticmethod
    def coded(texts: Sequence[str], codes: Ints) -> "Cells":
        return Cells(strings(texts), codes)

    @staticmethod
    def encoded(parts: Sequence[Strings] | Sequence[pa.DictionaryArray]) -> "Cells":
        """From the text of each row, in consecutive parts. Coded parts may have lost their last rows."""
        if not any(map(len, parts)):
            return Cells.coded([], np.empty(0, np.int8))
        texts = pa.chunked_array(parts)
        if pa.types.is_dictionary(texts.type):
            chunks = texts.unify_dictionaries().chunks
        # Row numbers are plainly distinct, and looking them up would take as long as five other columns.
        elif len(texts) > PARALLEL_ROWS and _count_up(texts[:100]) and _count_up(texts):
            return Cells(pa.concat_arrays(parts), np.arange(len(texts), dtype=np.int32))
        else:
            chunks = pc.dictionary_encode(texts).chunks
        dictionary = chunks[0].dictionary  # all share it
        codes = empty_array(len(texts), np.min_scalar_type(-len(dictionary) - 1))
        np.concatenate([to_numpy(chunk.indices) for chunk in chunks], out=codes)
        return Cells(dictionary[: int(codes.max()) + 1], codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> list[str]:
        return to_list(self.as_written.take(from_numpy(self.codes[rows])))

    def text(self, row: int) -> str:
        return str(self.dictionary[int(self.codes[row])].as_py()).removesuffix(LITERAL)

    def tolist(self) -> list[str]:
        return self[:]

    def take(self, rows: Ints | Mask | slice) -> "Cells":
        """These rows, with only the texts that they use."""
        kept = Cells(self.dictionary, self.codes[rows])
        is_used = kept.counts > 0
        if is_used.all():
            return kept
        recoding = (np.cumsum(is_used) - 1).astype(self.codes.dtype)
        return Cells(selected(self.dictionary, is_used), recoding[kept.codes])

    # For each text

    @cached_property
    def texts(self) -> list[str]:
        """The dictionary as Python strings."""
        return to_list(self.dictionary)

    @cached_property
    def counts(self) -> Ints:
        """How many cells hold each text."""
        return np.bincount(self.codes, minlength=len(self.dictionary))

    @cached_property
    def _is_simple(self) -> bool:
        return _are_simple(self.dictionary)

    @cached_property
    def as_written(self) -> Strings:
        """Each text as its file has it."""
        return self.dictionary if self._is_simple else pc.utf8_rtrim(self.dictionary, LITERAL)

    @cached_property
    def is_literal(self) -> Mask:
        if self._is_simple:
            return np.zeros(len(self.dictionary), bool)
        return to_numpy(pc.ends_with(self.dictionary, LITERAL))

    @cached_property
    def clean(self) -> Strings:
        """Each text, `trimmed`."""
        texts = self.as_written
        if self._is_simple or _are_simple(texts):
            return texts
        is_hard = matches(texts, _MORE_THAN_PADDED)
        by_python = strings([trimmed(text) for text in to_list(selected(texts, is_hard))])
        return replaced(pc.ascii_trim(texts, " "), is_hard, by_python)

    def clean_text(self, code: int) -> str:
        return str(self.clean[int(code)].as_py())

    @cached_property
    def _lowered_words(self) -> Strings:
        """The trimmed texts that are no plain numbers, in lower case."""
        return pc.ascii_lower(selected(self.clean, ~self.numerals().readable))

    def says(self, words: Collection[str]) -> Mask:
        """Which trimmed texts are among these lower-case words, in any case. No word may be a number."""
        found = ~self.numerals().readable
        if found.any():
            found[found] = are_among(self._lowered_words, words)
        return found

    @cached_property
    def says_blank(self) -> Mask:
        """Which texts mean "no value" in a column of numbers or dates."""
        return self.says(BLANK_WORDS)

    def numerals(self, progress: Progress = NO_PROGRESS) -> Numerals:
        """The texts read as numbers, which is done once."""
        if not self._numerals:
            read_numerals([self], progress)
        return self._numerals[0]

    def matching(self, pattern: str, among: Mask | None = None) -> Mask:
        """Which trimmed texts, of these or of all, match a regular expression in RE2's syntax."""
        found = np.ones(len(self.dictionary), bool) if among is None else among.copy()
        if pattern in self._matches:
            found &= self._matches[pattern]
        elif found.any():
            found[found] = matches(selected(self.clean, found), pattern)
        return found

    def dates(self, progress: Progress = NO_PROGRESS, first_year: int = USUAL_FIRST_YEAR) -> Dates:
        """The texts read as dates, which is done once. See `Dates.of`."""
        if first_year not in self._dates:
            self._dates[first_year] = Dates.of(self.clean, progress, first_year)
        return self._dates[first_year]

    def count(self, for_each_text: Mask) -> int:
        """How many cells hold one of these texts."""
        if (texts := np.count_nonzero(for_each_text)) in (0, len(for_each_text)):
            return len(self) if texts else 0
        return int(self.counts @ for_each_text)

    # For each row

    def values(self, for_each_text: Array) -> Array:
        """The value that goes with each row's text."""
        if len(self) <= PARALLEL_ROWS:
            return for_each_text[self.codes]
        # For a long column Arrow is quicker, and reuses the memory that parsing freed.
        return to_numpy(pc.take(from_numpy(for_each_text), from_numpy(self.codes)))

    def where(self, test: Callable[[str], object], among: Mask) -> Mask:
        """Those of some rows whose trimmed text passes a test."""
        passes = np.full(len(self.dictionary), among.all())
        if not among.all():
            passes[self.codes[among]] = True
        passes[passes] = [bool(test(text)) for text in to_list(selected(self.clean, passes))]
        return among & self.values(passes) if passes.any() else np.zeros(len(self), bool)


def read_numerals(columns: Sequence[Cells], progress: Progress) -> None:
    """Has each column's `numerals` ready. Reading them together spares short columns its fixed cost."""
    if not (unread := [cells for cells in columns if not cells._numerals]):
        return
    numerals, first = Numerals.of(*(cells.clean for cells in unread), progress=progress), 0
    for cells in unread:
        read = numerals[first : (first := first + len(cells.dictionary))]
        if cells.as_written is not cells.dictionary:
            read = replace(read, with_comma=np.where(cells.is_literal, read.with_point, read.with_comma))
        cells._numerals.append(read)


def match_together(columns: Sequence[Cells], patterns: Sequence[str], progress: Progress) -> None:
    """Has `matching` ready in each column of a few words. Arrow compiles a pattern anew at every call."""
    short = [cells for cells in columns if len(cells.dictionary) <= _MATCHED_TEXTS]
    wordy = [cells for cells in short if not cells.numerals(progress).are_all_readable]
    for batch in (wordy[at : at + _MATCHED_COLUMNS] for at in range(0, len(wordy), _MATCHED_COLUMNS)):
        texts = pa.concat_arrays([cells.clean for cells in batch])
        bounds = offsets(np.array([len(cells.dictionary) for cells in batch]))
        for pattern in patterns:
            progress.check()
            found = matches(texts, pattern)
            for cells, (first, end) in zip(batch, pairwise(bounds), strict=True):
                cells._matches[pattern] = found[first:end]
