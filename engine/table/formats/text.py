"""Bytes to text, in blocks that can be parsed apart."""

import io

import chardet

from engine.errors import UserError
from engine.table import topics
from engine.table.limits import MOST_LINE_LENGTH
from engine.table.table import Notice
from engine.work import Watch

# What the import panel offers, by Python's name for each.
ENCODINGS = {
    "ascii": "ASCII",
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a mark",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "utf-32": "UTF-32",
    "cp1252": "Western, Windows-1252",
    "mac-roman": "Western, Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European, Windows-1250",
    "cp1251": "Cyrillic, Windows-1251",
    "cp1253": "Greek, Windows-1253",
    "cp1254": "Turkish, Windows-1254",
    "cp1255": "Hebrew, Windows-1255",
    "cp1256": "Arabic, Windows-1256",
    "cp1257": "Baltic, Windows-1257",
    "cp874": "Thai, Windows-874",
    "gb18030": "Simplified Chinese, GB 18030",
    "big5hkscs": "Traditional Chinese, Big5",
    "cp932": "Japanese, Shift JIS",
    "cp949": "Korean, Windows-949",
}
_SELF_EVIDENT = ("ascii", "utf")
# A table holds too little prose to tell one single-byte encoding from another, so only one is a candidate.
_DETECTED = [name for name in ENCODINGS if name.startswith(_SELF_EVIDENT)] + [
    "cp1252",
    "gb18030",
    "cp932",
    "cp949",
]

_BLOCK = 3_000_000  # characters
_LONGEST_RECORD = 500  # lines that a block may run on for, to close a quoted cell


def text_blocks(name: str, content: bytes, encoding: str | None, watch: Watch) -> tuple[list[str], str]:
    """The text with `\\n` line ends, cut between records, and the encoding that was used."""
    if encoding is None:
        # The first accent may be on the last line, and all of a large file would hold up the window.
        start = next(
            (at for at in range(0, len(content), _BLOCK) if not content[at : at + _BLOCK].isascii()), 0
        )
        found = chardet.detect(
            content[start : start + 3 * _BLOCK],
            max_bytes=2 * _BLOCK,
            include_encodings=_DETECTED,
            compat_names=False,
        )
        if found["encoding"] is None:
            raise UserError(
                f"{name} is a binary file ({found['mime_type']}), not a text table or a workbook."
            )
        encoding = found["encoding"]
    try:
        return blocks_of(name, io.TextIOWrapper(io.BytesIO(content), encoding), watch), encoding
    except UnicodeError as error:
        raise UserError(
            f"{name} is not {ENCODINGS.get(encoding, encoding)} text. Choose its encoding."
        ) from error


def _line(name: str, text: io.TextIOBase) -> str:
    line = text.readline(MOST_LINE_LENGTH)
    if len(line) == MOST_LINE_LENGTH:
        raise UserError(f"{name} has a line of over {MOST_LINE_LENGTH:,} characters.")
    return line


def blocks_of(name: str, text: io.TextIOBase, watch: Watch) -> list[str]:
    blocks: list[str] = []
    while block := text.read(_BLOCK):
        watch.check()
        lines = [block, _line(name, text)]
        quotes = sum(part.count('"') for part in lines if '"' in part)
        while quotes % 2 and lines[-1] and len(lines) < _LONGEST_RECORD:
            lines.append(_line(name, text))
            quotes += lines[-1].count('"')
        blocks.append("".join(lines))
    if blocks:
        # A byte order mark and DOS's end-of-file mark are no part of any cell.
        blocks[0] = blocks[0].lstrip("\ufeff")
        blocks[-1] = blocks[-1].rstrip("\x1a\0")
    return blocks


def encoding_notices(chosen: str | None, used: str | None) -> list[Notice]:
    if chosen or not used or used.startswith(_SELF_EVIDENT):
        return []
    text = f"The text is read as {ENCODINGS.get(used, used)}. If letters look wrong, choose another encoding."
    return [Notice(text, topic=topics.LAYOUT)]
