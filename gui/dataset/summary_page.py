"""The Summary page: a line of figures for each column."""

from weakref import WeakKeyDictionary

from engine.table.schema import Field, Kind
from engine.table.summary import Summary, summarise
from engine.table.table import Column, Table
from engine.words import count_text, date_text
from engine.work import in_parallel
from gui.dataset.editor import QUICK_CELLS, TableEditor
from gui.widgets.grid import Grid
from gui.widgets.import_choices import KIND_NAMES
from gui.widgets.layouts import column
from gui.widgets.pages import LazyPage

_COUNTS = ("Count", "Blanks", "Distinct", "Commonest", "Its rows")
_SPREAD = ("Minimum", "25%", "Median", "Mean", "75%", "Maximum")
_HEADERS = ("Column", "Kind", *_COUNTS, *_SPREAD)
_NUMERIC = [place for place, header in enumerate(_HEADERS) if header not in ("Column", "Kind", "Commonest")]


class SummaryPage(LazyPage):
    def __init__(self, editor: TableEditor) -> None:
        super().__init__()
        self._editor = editor
        self._known: WeakKeyDictionary[Column, Summary] = WeakKeyDictionary()
        self._weights: Column | None = None  # by which the known summaries count
        self.grid = Grid("Summary of each column")
        self.grid.row_chosen.connect(lambda place: editor.choose(self.grid.text(place, 0)))
        self.setLayout(column(self.grid))
        editor.changed.connect(self.invalidate)

    def refresh(self) -> None:
        table = self._editor.table
        weights = table.column(table.weight) if table.weight else None
        if weights is not self._weights:
            self._weights, self._known = weights, WeakKeyDictionary()
        known = self._known
        fresh = [column for column in table.columns if column not in self._known]

        def summary(each: Column) -> Summary:
            return summarise(each, None if each is weights else table.row_weights)

        def finish(summaries: list[Summary]) -> None:
            known.update(zip(fresh, summaries, strict=True))
            if table is self._editor.table:
                self._show(table)

        self._show(table)
        if fresh:
            jobs, is_long = self._editor.workspace.jobs, table.row_count > QUICK_CELLS
            jobs.run(
                "summarise",
                "",
                lambda progress: in_parallel(summary, fresh, progress, pays=is_long),
                finish,
            )

    def _show(self, table: Table) -> None:
        def text(place: int, part: int) -> str:
            field, summary = table.columns[place].field, self._known.get(table.columns[place])
            if part < 2:
                return KIND_NAMES[field.kind] if part else field.name
            return _figure(field, summary, part - 2) if summary else "…"

        self.grid.show_cells(_HEADERS, len(table.columns), text, _NUMERIC, bold=lambda place, part: part == 0)


def _figure(field: Field, summary: Summary, part: int) -> str:
    if part < len(_COUNTS):
        figure = (summary.count, summary.blanks, summary.distinct, summary.commonest, summary.frequency)[part]
        return figure if isinstance(figure, str) else count_text(figure)
    if summary.spread is None:
        return ""
    value = summary.spread[part - len(_COUNTS)]
    if field.kind is not Kind.DATE:
        return field.show_rounded(value, 5)
    has_times = " " in date_text(summary.spread.minimum) + date_text(summary.spread.maximum)
    return date_text(value) if has_times else date_text(value).partition(" ")[0]
