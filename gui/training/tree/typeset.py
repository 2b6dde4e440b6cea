"""Sets a document out in lines, with its equations and tables, for the screen and for paper alike."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontDatabase, QFontMetricsF

from engine.diagram.palette import class_colour
from engine.explain.document import (
    ClassCounts,
    Document,
    Equation,
    Fraction,
    Heading,
    Paragraph,
    Symbol,
    SymbolStyle,
    TableBlock,
    Term,
)
from gui.viewer.pages import LONGEST_TEXT, TypesetCell, TypesetLine, TypesetMark, sized, table_row, wrapped

SMALLEST_TABLE_TEXT = 11  # pixels
CELL_GAP = 0.9  # in ems
AXIS = 0.26  # how far fraction bars and minus signs lie above the baseline, in ems


@cache
def maths_family() -> str:
    """STIX, which matplotlib ships, so that equations look the same on every system."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf"
    for face in ("", "Italic", "Bol"):
        QFontDatabase.addApplicationFont(str(folder / f"STIXGeneral{face}.ttf"))
    return "STIXGeneral"


class Typesetter:
    """Breaks a document into lines of at most `width` pixels, with body text `pixels` high."""

    def __init__(self, font: QFont, pixels: float, width: float) -> None:
        self.width, self.pixels = width, pixels
        self._terms: dict[Term, TypesetLine] = {}  # they repeat, and are the same at any width
        self.body, self.strong = sized(font, pixels), sized(font, pixels, bold=True)
        self.headings = {
            1: sized(font, 1.7 * pixels, True),
            2: sized(font, 1.3 * pixels, True),
            3: sized(font, 1.1 * pixels, True),
        }
        maths, self.em = QFont([maths_family(), font.family()]), round(1.16 * pixels)
        self.maths = dict.fromkeys(SymbolStyle, sized(maths, self.em)) | {
            SymbolStyle.VARIABLE: sized(maths, self.em, italic=True),
            SymbolStyle.RESULT: sized(maths, self.em, bold=True),
            SymbolStyle.SUBSCRIPT: sized(maths, 0.7 * self.em),
            SymbolStyle.SUPERSCRIPT: sized(maths, 0.7 * self.em),
            SymbolStyle.BRACKET: sized(maths, 2 * self.em),
        }
        self.maths[SymbolStyle.BRACKET].setStretch(60)

    def lines(self, document: Document) -> Iterator[TypesetLine]:
        for index, block in enumerate(document):
            if isinstance(block, Equation):
                lines, before = self._equation(block), 0.15
            elif isinstance(block, TableBlock):
                lines, before = self._table(block), 0.6
            elif isinstance(block, ClassCounts):
                lines, before = self._counts(block), 0.6
            elif isinstance(block, Heading):
                font, tone = (
                    self.headings.get(block.level, self.strong),
                    "text" if block.level < 4 else "muted",
                )
                lines = wrapped(block.text, font, tone, self.width)
                before = 2.0 if block.level < 3 else 1.1
            elif isinstance(block, Paragraph):
                lines = wrapped(block.text, self.body, "muted" if block.aside else "text", self.width)
                before = 0.3 if block.aside else 0.55
            else:
                continue  # pictures and pages are for `paper`
            after = document[index + 1] if index + 1 < len(document) else None
            introduces = (
                isinstance(block, Heading)
                or isinstance(after, Equation | TableBlock)
                or (isinstance(after, Paragraph) and after.aside)
            )
            if isinstance(block, TableBlock):
                lines[-1].descent += 0.4 * self.pixels
            lines[0].space_above = before * self.pixels * bool(index)
            for line in lines:
                line.keeps_next = introduces or line is not lines[-1]
                yield line

    def _counts(self, counts: ClassCounts) -> list[TypesetLine]:
        side, metrics = round(0.65 * self.pixels), QFontMetricsF(self.body)
        room = min(self.width, 32 * self.pixels)
        bar, lines = TypesetLine(ascent=side, descent=0.4 * self.pixels), [TypesetLine()]
        for code, words, share in counts.classes:
            colour, length = class_colour(code) if code >= 0 else "muted", share * room
            bar.append(
                TypesetLine([TypesetMark(0, -side, colour, size=(max(length - 1, 0.5), side))], length)
            )
            words = " ".join(words.split())[-LONGEST_TEXT:]
            words = metrics.elidedText(words, Qt.TextElideMode.ElideMiddle, self.width - 1.6 * side)
            marks = [
                TypesetMark(0, -side, colour, size=(side, side)),
                TypesetMark(1.6 * side, 0, "text", words, self.body),
            ]
            width = 1.6 * side + metrics.horizontalAdvance(words)
            if lines[-1].parts and lines[-1].width + width > self.width:
                lines.append(TypesetLine())
            lines[-1].append(
                TypesetLine(marks, width + self.pixels, metrics.ascent() + 1, metrics.descent() + 1)
            )
        return [bar, *lines]

    def _table(self, table: TableBlock) -> list[TypesetLine]:
        """A wide table is set in smaller text, and only then do its cells wrap."""
        needed = sum(self._wanted_widths(table)) + CELL_GAP * self.pixels * len(table.headers)
        pixels = max(math.floor(0.97 * self.pixels * self.width / needed), SMALLEST_TABLE_TEXT)
        if needed > self.width and pixels < self.pixels:
            return Typesetter(self.body, pixels, self.width)._table_rows(table)
        return self._table_rows(table)

    def _wanted_widths(self, table: TableBlock) -> list[float]:
        metrics = QFontMetricsF(self.body if table.marked is None else self.strong)
        columns = zip(table.headers, *table.rows, strict=True)
        return [max(map(metrics.horizontalAdvance, cells)) + 1 for cells in columns]

    def _table_rows(self, table: TableBlock) -> list[TypesetLine]:
        rows, gap, pad = [table.headers, *table.rows], CELL_GAP * self.pixels, 0.2 * self.pixels
        widths = _column_widths(self._wanted_widths(table), self.width - gap * len(table.headers))
        whole = sum(widths) + gap * len(widths)
        lefts, lines = list(accumulate((width + gap for width in widths), initial=gap / 2)), []
        for index, texts in enumerate(rows):
            marked = index - 1 == table.marked
            font, tone = self.strong if marked else self.body, "text" if index else "muted"
            cells = (
                TypesetCell(lefts[at], wrapped(text, font, tone, widths[at], at >= table.word_columns))
                for at, text in enumerate(texts)
            )
            line = table_row(cells, pad)
            if marked:
                line.marks.insert(0, TypesetMark(0, 0, "selection", size=(whole, line.height)))
            if index in (0, len(rows) - 1):
                line.marks.append(TypesetMark(0, line.descent - 1, "border", size=(whole, 1)))
            lines.append(line)
        return lines

    def _equation(self, equation: Equation) -> list[TypesetLine]:
        """Steps run on while they fit; a new line starts under the first equals sign."""
        equals = self._term((Symbol("=", SymbolStyle.OPERATOR),))
        lines = [TypesetLine()]
        lines[0].append(self._term(equation.left))
        indent = min(lines[0].width, 0.25 * self.width)
        for number, step in enumerate(equation.steps):
            terms = [self._term(term) for term in step]
            if (
                lines[-1].width + equals.width + sum(term.width for term in terms[: None if number else 1])
                > self.width
            ):
                lines.append(TypesetLine(width=indent))
            lines[-1].append(equals)
            for place, term in enumerate(terms):
                if place and lines[-1].width + term.width > self.width:
                    lines.append(
                        TypesetLine(width=max(min(indent + 0.7 * equals.width, self.width - term.width), 0))
                    )
                lines[-1].append(term)
        for line in lines:
            line.ascent += 0.25 * self.em
            line.descent += 0.2 * self.em
        return lines

    def _term(self, term: Term) -> TypesetLine:
        if (line := self._terms.get(term)) is None:
            line = self._terms[term] = self._new_term(term)
        return line

    def _new_term(self, term: Term) -> TypesetLine:
        line, em = TypesetLine(ascent=0.8 * self.em, descent=0.25 * self.em), self.em
        for place, part in enumerate(term):
            if isinstance(part, Fraction):
                line.append(self._fraction(part))
                continue
            font = self.maths[part.style]
            after_bracket = part.style is SymbolStyle.SUPERSCRIPT and term[place - 1] == Symbol(
                ")", SymbolStyle.BRACKET
            )
            drop = {
                SymbolStyle.SUBSCRIPT: 0.22,
                SymbolStyle.SUPERSCRIPT: -0.85 if after_bracket else -0.42,
                SymbolStyle.BRACKET: 0.26,
            }.get(part.style, 0) * em
            before, after = (0.25 * em,) * 2 if part.style is SymbolStyle.OPERATOR else (0, 0.04 * em)
            before += 0.12 * em * (part.text == "log")
            tone = "accent" if part.style is SymbolStyle.RESULT else "text"
            text = "y" if part.text == "ȳ" else part.text  # the font has no ȳ, so its bar is drawn
            width = before + QFontMetricsF(font).horizontalAdvance(text) + after
            marks = [TypesetMark(before, drop, tone, text, font)]
            if text != part.text:
                marks.append(TypesetMark(before + 0.08 * em, -0.66 * em, tone, size=(0.42 * em, 0.06 * em)))
            line.append(TypesetLine(marks, width))
        return line

    def _fraction(self, fraction: Fraction) -> TypesetLine:
        font, em = self.maths[SymbolStyle.UPRIGHT], self.em
        top, bottom = map(QFontMetricsF(font).horizontalAdvance, (fraction.top, fraction.bottom))
        margin = 0.1 * em
        width = max(top, bottom) + 4 * margin
        marks = [
            TypesetMark((width - top) / 2, -(AXIS + 0.27) * em, "text", fraction.top, font),
            TypesetMark(margin, -AXIS * em - 0.5, "text", size=(width - 2 * margin, 0.06 * em)),
            TypesetMark((width - bottom) / 2, (0.93 - AXIS) * em, "text", fraction.bottom, font),
        ]
        return TypesetLine(marks, width, 1.3 * em, 0.8 * em)


def _column_widths(wanted: Sequence[float], room: float) -> list[float]:
    """Narrow columns get what they want, and the wide ones share the rest."""
    widths = list(wanted)
    for done, place in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[place] = max(1, min(wanted[place], room / (len(wanted) - done)))
        room -= widths[place]
    return widths
