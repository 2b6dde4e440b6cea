"""Measuring and wrapping the words of a picture, given a function that knows the fonts."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from engine.words import clipped

MOST_CHARACTERS = 400  # a longer text ends in an ellipsis
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
# A sign stays on the line of its number.
_WORD = re.compile(r"(?:[≤>±+] )?[^ ]+(?: = [^ ]+)?")
_BETWEEN_VALUES = re.compile(r"(?<=[^ ],) | (?=or [^ ])")
_DIGITS = str.maketrans("123456789", "000000000")


class TextStyle(NamedTuple):
    size: int
    bold: bool
    line: int  # from one baseline to the next


HEADING = TextStyle(20, True, 26)
TITLE = TextStyle(13, True, 17)
LABEL = TextStyle(12, False, 15)
NOTE = TextStyle(11, False, 14)


@dataclass(frozen=True, slots=True)
class TextBlock:
    lines: tuple[str, ...]
    width: float
    height: float


NO_TEXT = TextBlock((), 0, 0)


def digit_pattern(text: str) -> str:
    """The text with every digit as 0: a key under which texts of equal width are measured once."""
    return text.translate(_DIGITS)


def printable(text: str) -> str:
    return clipped(_UNPRINTABLE.sub(" ", text).strip(), MOST_CHARACTERS)


class Ruler:
    """Measures and wraps text, in pixels, and remembers the widths."""

    def __init__(self, measure: Callable[[str, TextStyle], float]) -> None:
        self._measure = measure
        self._widths: dict[tuple[str, TextStyle], float] = {}
        self._widest_digit = {
            style: max("0123456789", key=lambda digit: measure(digit, style))
            for style in (HEADING, TITLE, LABEL, NOTE)
        }

    def width(self, text: str, style: TextStyle) -> float:
        """The width of the text if each digit were the font's widest."""
        key = digit_pattern(text), style
        if key not in self._widths:
            self._widths[key] = self._measure(key[0].replace("0", self._widest_digit[style]), style)
        return self._widths[key]

    def rough_widths(self, texts: list[str], style: TextStyle) -> list[float]:
        """The sum of each text's letters' widths, which is many times quicker than measuring it."""
        letters = {letter: self.width(letter, style) for letter in set("".join(texts))}
        return [sum(map(letters.__getitem__, text)) for text in texts]

    def wrap(self, text: str, style: TextStyle, room: float) -> TextBlock:
        """Lines no wider than `room`, except that a short unbroken word may take half as much again.

        A list breaks between its values, and inside one only where that is too long for a line.
        """
        text = printable(text)
        lines = [text] if self.width(text, style) <= room else self._lines(text, style, room)
        return TextBlock(
            tuple(lines), max(self.width(line, style) for line in lines), len(lines) * style.line
        )

    def _lines(self, text: str, style: TextStyle, room: float) -> list[str]:
        words: list[str] = []
        for value in _BETWEEN_VALUES.split(text):
            words += [value] if self.width(value, style) <= room else _WORD.findall(value)
        lines: list[str] = []
        for word in words:
            if lines and self.width(joined := f"{lines[-1]} {word}", style) <= room:
                lines[-1] = joined
                continue
            while self.width(word, style) > 1.5 * room:
                if (end := self._break(word, style, room)) == len(word):
                    break
                lines.append(word[:end].rstrip())
                word = word[end:].lstrip()
            lines.append(word)
        return lines

    def _break(self, word: str, style: TextStyle, room: float) -> int:
        """Where to cut a long word: after a hyphen or the like if one is near, and never before an accent."""
        end, used = 1, self.width(word[0], style)
        while end < len(word):
            used += self.width(word[end], style)
            joined = unicodedata.category(word[end]) in ("Mn", "Mc", "Me", "Cf") or word[end - 1] == "\u200d"
            if used > room and not joined:
                break
            end += 1
        joint = max(word.rfind(mark, 0, end) for mark in "-_/，、") + 1
        return joint if joint > end / 2 else end
