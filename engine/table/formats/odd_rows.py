"""Rows that are not data: blank rows, repeated headers, rules, units, totals and notes."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.table import topics
from engine.table.cells import NUMBER, Cells, quoted
from engine.table.formats.header import filled, is_rule
from engine.table.formats.page import Body
from engine.table.numerals import Numerals, is_blank_number, is_number
from engine.table.table import Notice
from engine.words import counted, listed
from engine.work import Watch

_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?(?:totals?|sum|average|avg|mean)(?: \(.*\))?:?|.+ (?:sub)?total:?|total[ :].*"
    r"|summe|gesamt\w*|totale|totaal|somme|suma|soma|итого|всего|合计|总计|合計|小计|합계",
    re.IGNORECASE,
)
_LAST_ROWS = 12  # where totals and footnotes stand


class RowSorter:
    """Tells the rows of data from the rest, a column at a time so that a million rows cost little."""

    def __init__(self, body: Body, header: Sequence[str], unit: str, watch: Watch) -> None:
        self._body, self._header, self._unit, self._watch = body, header, unit, watch
        self._columns = body.columns
        self._count = len(body.lines)

    def tidied(self, keep_all: bool) -> tuple[list[Cells], list[Notice]]:
        blank = self._where_all(lambda position, text: not text)
        dropped, notices = blank.copy(), []
        if not keep_all and self._count:
            repeats = self._repeated_headers()
            for noun, rows in (
                ("repeated header", repeats),
                ("ruled line", self._rules()),
                ("row of units", self._units()),
                ("total row", self._totals(blank)),
                ("note", self._notes(blank, repeats)),
            ):
                notices += self._told(np.flatnonzero(rows & ~dropped), noun)
                dropped |= rows
        if inner := int(blank[: self._count - int(np.argmin(blank[::-1]))].sum()) if self._count else 0:
            notices.append(Notice(f"Left out {counted(inner, 'empty row')}.", topic=topics.LAYOUT))
        if len(short := self._body.lines[self._body.is_short & ~dropped]):
            text = f"Too few cells on {self._places(short)}: the last ones are left blank."
            notices.append(Notice(text, topic=topics.STRAY))
        if self._body.long_lines:
            text = f"Left out for having too many cells: {self._places(self._body.long_lines)}."
            notices.append(Notice(text, topic=topics.STRAY))
        if dropped.any():
            for position, cells in enumerate(self._columns):
                self._watch.check()
                self._columns[position] = cells.take(~dropped)
        return self._columns, notices

    def _places(self, lines: Sequence[int] | Ints) -> str:
        shown = [f"{line}" for line in lines[:3]] + [f"{len(lines) - 3:,} more"] * (len(lines) > 3)
        return f"{self._unit}{'s' * (len(lines) > 1)} {listed(shown, 'and')}"

    def _told(self, rows: Ints, noun: str) -> list[Notice]:
        if not len(rows):
            return []
        example = next((f": {quoted(text)}" for text in self._texts(rows[0]) if text), "")
        text = f"Left out {counted(len(rows), noun)} on {self._places(self._body.lines[rows])}{example}."
        return [Notice(text, topic=topics.LAYOUT)]

    def _texts(self, row: int) -> list[str]:
        return [cells.text(row).strip() for cells in self._columns]

    def _mask(self, rows: Sequence[int] | Ints) -> Mask:
        mask = np.zeros(self._count, bool)
        mask[list(rows)] = True
        return mask

    def _where_all(self, test: Callable[[int, str], object], first: int = 0) -> Mask:
        """The rows in which every cell, from column `first` on, is text that passes the test."""
        rows = np.ones(self._count, bool)
        for position in sorted(range(first, len(self._columns)), key=lambda at: len(self._columns[at].texts)):
            if not rows.any():
                break
            self._watch.check()
            rows &= self._columns[position].where(lambda text, position=position: test(position, text))  # type: ignore[misc]
        return rows

    def _repeated_headers(self) -> Mask:
        names = [name.casefold() for name in self._header]
        if filled(names) < min(2, len(names)):
            return self._mask([])
        return self._where_all(
            lambda at, text: " ".join(text.casefold().split()) == " ".join(names[at].split())
        )

    def _rules(self) -> Mask:
        rows = self._where_all(lambda position, text: not text or is_rule([text]))
        return rows & (rows.sum() <= max(3, self._count / 2 + 1))

    @cached_property
    def _is_numeric(self) -> list[bool]:
        """For each column: whether most of what its first rows hold is numbers."""
        verdicts = []
        for cells in self._columns:
            texts = [
                text
                for row in range(min(self._count, 30))
                if not is_blank_number(text := cells.text(row).strip())
            ]
            verdicts.append(2 * sum(map(is_number, texts)) > len(texts))
        return verdicts

    def _units(self) -> Mask:
        """A second header: words over every column of numbers, straight under the names."""
        if self._count < 4 or not any(self._header):
            return self._mask([])
        texts = [text for text, numeric in zip(self._texts(0), self._is_numeric, strict=True) if numeric]
        words = [text for text in texts if not is_blank_number(text)]
        is_lone = all(
            cells.codes[0] == NUMBER or cells.counts[cells.codes[0]] == 1 or is_blank_number(cells.text(0))
            for cells, numeric in zip(self._columns, self._is_numeric, strict=True)
            if numeric
        )
        is_units = is_lone and len(words) >= 2 and not any(map(is_number, words))
        return self._mask([0] if is_units else [])

    def _numbers(self, position: int) -> Floats:
        cells = self._columns[position]
        numerals = Numerals.of(cells.clean, self._watch)
        return cells.values(numerals.values("," if numerals.lean > 0 else ".", numerals.lean > 0))

    def _totals(self, blank: Mask) -> Mask:
        """Rows headed Total or the like, and an unheaded last row of sums."""
        if not any(self._is_numeric):
            ends = np.flatnonzero(~blank)[-1:]
            return self._mask([row for row in ends if self._is_headed_total(row, alone=True)])
        headed = np.zeros(self._count, bool)
        for cells in self._columns[:3]:
            headed |= cells.where(lambda text: len(text) < 60 and _TOTAL.fullmatch(text))
        last_rows = np.flatnonzero(~blank)[-_LAST_ROWS:]
        totals = []
        for row in np.flatnonzero(headed)[:10_000].tolist():
            self._watch.check()
            if self._is_headed_total(row, alone=False):
                totals.append(row)
        # Where the label is the only text, it may be a category or a name: sums or its place must bear it out.
        if sum(not numeric for numeric in self._is_numeric) == 1 and totals:
            totals = [row for row in totals if self._is_borne_out(row, totals, last_rows)]
        if len(last_rows) and self._is_unheaded_total(int(last_rows[-1]), headed):
            totals.append(int(last_rows[-1]))
        return self._mask(totals)

    def _is_headed_total(self, row: int, alone: bool) -> bool:
        texts = [text for text in self._texts(row) if not is_blank_number(text)]
        words = [text for text in texts if not is_number(text)]
        return len(words) == 1 and bool(_TOTAL.fullmatch(words[0])) and (not alone or self._is_rare(words[0]))

    def _is_rare(self, text: str) -> bool:
        return sum(int(cells.where(text.__eq__).sum()) for cells in self._columns[:3]) == 1

    def _is_borne_out(self, row: int, totals: Sequence[int], last_rows: Ints) -> bool:
        label = next(text for text in self._texts(row) if _TOTAL.fullmatch(text))
        ends_table = row in last_rows and all(
            later in totals or filled(self._texts(later)) < 2 for later in last_rows[last_rows > row].tolist()
        )
        if ends_table and " " not in label.lower().removeprefix("grand ") and self._is_rare(label):
            return True
        place = totals.index(row)
        others = ~self._mask(totals)
        since = totals[place - 1] + 1 if place else 0
        return any(self._adds_up(row, others & self._mask(range(first, row))) for first in {0, since})

    def _is_unheaded_total(self, row: int, headed: Mask) -> bool:
        texts = self._texts(row)
        has_gaps = not all(texts) and all(not text or is_number(text) for text in texts)
        return has_gaps and row >= 3 and self._adds_up(row, ~headed & (np.arange(self._count) < row))

    @cached_property
    def _number_columns(self) -> list[Floats]:
        return [self._numbers(position) for position, numeric in enumerate(self._is_numeric) if numeric][:20]

    def _adds_up(self, row: int, parts: Mask) -> bool:
        stated = [values for values in self._number_columns if abs(values[row]) > 0]
        with np.errstate(all="ignore"):
            right = sum(np.isclose(np.nansum(values[parts]), values[row], rtol=1e-3) for values in stated)
        return parts.sum() > 1 and 2 * right >= len(stated) > 0

    def _notes(self, blank: Mask, repeats: Mask) -> Mask:
        """Titles between the rows and footnotes under them: one cell of text, set apart."""
        if len(self._columns) < 2:
            return self._mask([])
        lone = self._where_all(lambda position, text: not text, first=1) & ~blank
        if not lone.any():
            return lone
        first, lines = self._columns[0], self._body.lines
        in_full_rows = np.bincount(first.codes[~lone & (first.codes != NUMBER)], minlength=len(first.texts))
        is_new_text = first.spread(in_full_rows == 0, False, bool)
        is_new_text &= first.where(lambda text: not is_number(text) and not is_blank_number(text))
        after_gap = np.append(False, blank[:-1] | (np.diff(lines) > 1))
        after_last_row = np.arange(self._count) > np.flatnonzero(np.append(True, ~lone & ~blank))[-1] - 1
        is_sentence = first.where(
            lambda text: text.startswith(("#", "*", "(")) or ":" in text or text.count(" ") > 2
        )
        is_apart = after_gap | np.append(repeats[1:], False) | (after_last_row & is_sentence)
        is_apart |= after_last_row & np.logical_or.accumulate(after_gap & after_last_row)
        is_apart |= self._body.is_short & (is_sentence | (len(self._columns) > 2))
        return lone & is_new_text & (is_apart | self._is_numeric[0])
