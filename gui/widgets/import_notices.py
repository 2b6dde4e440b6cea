"""Notices about how a file was read, each with the control that changes it. Every tab offers the same."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton

from engine import topics
from engine.io.options import Source
from engine.messages import Message
from engine.topics import NO_ANSWER, SCALE
from gui.widgets.buttons import OnClick, menu_button
from gui.widgets.labels import plain_caption
from gui.widgets.notice_bar import Offer

_CHANGED_BY_OPTIONS = (topics.AMBIGUOUS, topics.STRAY, topics.LAYOUT, topics.NA, topics.CASE)
_ABOUT_A_COLUMN = (NO_ANSWER, SCALE, topics.UNIT)
_LONGEST_SAMPLE = 40  # characters


def has_content(source: Source) -> bool:
    """Whether import options could help with a refused source: not if it is missing or empty."""
    try:
        return source.path is None or (source.path.is_file() and source.path.stat().st_size > 0)
    except OSError:
        return False


def texts_in(notice: Message, key: str) -> tuple[str, ...]:
    """The texts that a notice holds under this key, if any."""
    texts = notice.values.get(key)
    return texts if isinstance(texts, tuple) else ()


def reading_offer(
    notice: Message,
    choose_encoding: Callable[[str], object],
    show_options: OnClick = None,
    show_column: Callable[[str], object] | None = None,
) -> Offer:
    """The notice with the encoding chooser, or with a link to the import options where they bear on it.

    `show_column` shows the options for the column of that name.
    """
    if show_column and notice.column and texts_in(notice, "words"):
        return Offer(notice, "Give a value…", partial(show_column, notice.column))
    if show_column and notice.column and notice.code in _ABOUT_A_COLUMN:
        return Offer(notice, "Change…", partial(show_column, notice.column))
    if notice.code == topics.ENCODING:
        return Offer(notice, control=partial(encoding_chooser, notice, choose_encoding))
    if show_options and notice.code in (*_CHANGED_BY_OPTIONS, *_ABOUT_A_COLUMN):
        return Offer(notice, "Import options…", show_options)
    return Offer(notice)


def encoding_chooser(notice: Message, choose: Callable[[str], object]) -> QPushButton:
    """A menu of the notice's words as each encoding reads them, so that the right one can be seen."""
    from engine.io.charset import ENCODINGS  # the start page must show before the readers are imported

    used, menu = str(notice.values["encoding"]), QMenu()
    written = ", ".join(texts_in(notice, "words")).encode(used, "replace")
    for encoding, name in ENCODINGS.items():
        # UTF-16 and UTF-32 make something of almost any bytes, but a file in them is never a guess.
        if not encoding.startswith(("utf-16", "utf-32", "utf-8-")):
            with suppress(UnicodeError):
                sample = written.decode(encoding)[:_LONGEST_SAMPLE]
                action = menu.addAction(f"{plain_caption(sample)}\t{name}", partial(choose, encoding))
                action.setCheckable(True)
                action.setChecked(encoding == used)
    return menu_button("Encoding", menu)
