"""Which encoding a file's text is in."""

import chardet

from engine.arrays import Array
from engine.errors import UserError
from engine.work import Progress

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
SELF_EVIDENT = tuple(name for name in ENCODINGS if name.startswith(("ascii", "utf")))
# A table holds little prose to judge by, so the rarer code pages are left for the user to choose.
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1256")
_CANDIDATES = (*SELF_EVIDENT, *_CODE_PAGES, "gb18030", "big5hkscs", "cp932", "cp949")
# Some Western words are as likely in Central Europe (très, año), and some Turkish ones in Iceland.
# The commoner source of tables wins such a close call.
_PRIORS = {"cp1252": 1.5, "cp1254": 1.55}
_PIECE, _SAMPLE = 2**18, 2**20  # bytes; chardet holds up every other thread while it works


def encoding_of(name: str, content: Array, progress: Progress) -> str:
    """Judged from where the bytes first leave ASCII, which may be on their last line."""
    sample = content[:_PIECE].tobytes()
    for first in range(0, len(content), _PIECE):
        progress.check()
        if content[first : first + _PIECE].max() > 127:
            sample = content[first : first + _SAMPLE + _PIECE].tobytes()
            break
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=_SAMPLE, include_encodings=_CANDIDATES, compat_names=False
    )
    found = max(guesses, key=lambda guess: guess["confidence"] * _PRIORS.get(guess["encoding"] or "", 1))
    if found["encoding"] is None:
        raise UserError(f"{name} is a binary file ({found['mime_type']}), not a text table or a workbook.")
    return found["encoding"]
