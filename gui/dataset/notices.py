"""The table's notices, each with its remedy."""

from functools import partial
from weakref import WeakKeyDictionary

from PySide6.QtCore import Signal

from engine import topics
from engine.messages import Message
from engine.table.codebook import blank_outside
from engine.table.computed import FROM_TARGET
from engine.table.recoding import merge_lookalikes
from engine.table.remarks import remarks
from engine.table.spelling import case_is_merged, na_is_blank
from engine.table.table import Table
from engine.work import Progress
from gui.dataset.column_menu import (
    JOIN_OPTIONS,
    case_caption,
    join_options,
    na_caption,
    set_case,
    set_na,
    use,
    weigh,
)
from gui.dataset.editor import TableEditor, in_turn
from gui.theme import GAP
from gui.widgets.import_notices import reading_offer
from gui.widgets.layouts import column
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.widgets.pages import LazyPage

_ROWS_WITH_HINT = 2
_HOW_TO_TYPE = (
    "Type each column's name and press Tab, ending with the column to predict, then Enter. "
    "Type the rows in the same way, or paste them."
)


class TableNotices(LazyPage):
    import_options_requested = Signal()
    column_options_requested = Signal(str)
    encoding_chosen = Signal(str)

    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._offered: list[Offer] = []
        self._dismissed: set[str] = set()
        self._remarks: WeakKeyDictionary[Table, list[Message]] = WeakKeyDictionary()  # for undo and redo
        self.bar = NoticeBar()
        self.bar.setContentsMargins(GAP, 6, GAP, 6)
        self.setLayout(column(self.bar))
        editor.workspace.opened.connect(self._start_afresh)
        editor.changed.connect(self.invalidate)

    def refresh(self) -> None:
        table = self._editor.table

        def work(progress: Progress) -> list[Offer]:
            if table not in self._remarks:
                with in_turn(table):
                    self._remarks[table] = remarks(table, progress)
            return [self._with_remedy(notice, table) for notice in self._remarks[table]]

        self._editor.workspace.jobs.run("table-notices", "", work, partial(self._show, table))

    def _start_afresh(self) -> None:
        self._offered, self._dismissed = [], set()
        self.bar.clear()

    def _show(self, table: Table, notices: list[Offer]) -> None:
        if table is not self._editor.table:
            return
        if table.is_typed_in and table.row_count <= _ROWS_WITH_HINT:
            notices = [*notices, Offer(Message(_HOW_TO_TYPE))]
        self._dismissed |= {notice.message.text for notice in self._offered} - set(self.bar.texts)
        before = [
            (notice.message.text, notice.action)
            for notice in self._offered
            if notice.message.text not in self._dismissed
        ]
        self._offered = [notice for notice in notices if notice.message.text not in self._dismissed]
        if before != [(notice.message.text, notice.action) for notice in self._offered]:
            self.bar.show_notices(self._offered)

    def _with_remedy(self, notice: Message, table: Table) -> Offer:
        editor, name, topic = self._editor, notice.column or "", notice.code
        offer = partial(Offer, notice)
        if topic == topics.NA and (blank := na_is_blank(table.column(name))) is not None:
            return offer(na_caption(not blank), partial(set_na, editor, name, not blank))
        if topic == topics.CASE and (merged := case_is_merged(table.column(name))) is not None:
            return offer(case_caption(not merged), partial(set_case, editor, name, not merged))
        if topic == topics.IGNORED and name and table.why_ignored.get(name) != FROM_TARGET:
            return offer("Use it", partial(use, editor, [name], True))
        if topic == topics.WEIGHT and table.weight is None:
            return offer("Weigh the rows by it", partial(weigh, editor, name))
        if topic == topics.WEIGHT:
            return offer("Make it an ordinary column", partial(weigh, editor, None))
        if topic == topics.OPTIONS:
            return offer(JOIN_OPTIONS, partial(join_options, editor, name))
        if topic == topics.LOOKALIKE:
            return offer("Merge them", partial(editor.edit_column, "Merge values", name, merge_lookalikes))
        if topic == topics.GIVEAWAY:
            return offer("Ignore it", partial(use, editor, [name], False))
        if topic == topics.OUTSIDE:
            return offer(
                "Make them blank", partial(editor.edit_column, "Make values blank", name, blank_outside)
            )
        if editor.source:
            return reading_offer(
                notice,
                self.encoding_chosen.emit,
                self.import_options_requested.emit,
                self.column_options_requested.emit,
            )
        return offer()
