"""Predicting a whole file: read it, match its columns, show and save the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedLayout, QStackedWidget, QWidget

from engine.cached import cached_property
from engine.errors import UserError
from engine.evaluate.model import Model
from engine.io.cells import quoted
from engine.io.options import AUTOMATIC, ReadOptions, Source
from engine.messages import Message
from engine.predict.batch import BY_POSITION, Batch, missing_columns, predict_table
from engine.predict.case import needed_inputs
from engine.predict.notes import count_notes
from engine.table.computed import input_fields, input_schema
from engine.table.notation import UnclearNotation
from engine.table.reading import RawTable, read_raw
from engine.table.recognition import UnmatchedColumns, match_columns
from engine.table.schema import Field, Kind
from engine.words import counted, listed
from engine.work import Progress
from gui.prediction.fields import FieldList
from gui.prediction.result_grid import ResultGrid, Sorting, save_batch
from gui.theme import GAP
from gui.widgets.buttons import Segmented, button, primary_button
from gui.widgets.file_dialogs import TABLES_TO_OPEN, ask_open_path
from gui.widgets.import_notices import has_content, reading_offer
from gui.widgets.import_panel import ImportPanel
from gui.widgets.labels import ElidedLabel, wrapping
from gui.widgets.layouts import STRETCH, Scrolling, column, panel, row
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.widgets.pages import EmptyState, LazyPage
from gui.workspace import Workspace
from gui.writer import source_refusal

_JOB, _SORT_JOB = "predict a file", "sort predictions"
_INVITATION = (
    "Predict a whole file",
    "Choose or drop a table. Its columns are matched by name, in any order, and every row gets an answer.",
)
ALL_ROWS, WITH_NOTES, WRONG = range(3)
_Refusal = UnmatchedColumns | UnclearNotation  # refusals that a click can answer


@dataclass(frozen=True, eq=False)
class _FileRequest:
    """A file to predict, and what the user has said about reading it."""

    source: Source
    options: ReadOptions = AUTOMATIC
    chosen: Mapping[str, str] = field(default_factory=dict)  # the user's matches; "" leaves a column blank

    @property
    def stem(self) -> str:
        return Path(self.source.name).stem

    def with_options(self, **options: Any) -> "_FileRequest":
        return replace(self, options=replace(self.options, **options))


@dataclass(frozen=True, eq=False)
class _PredictedFile:
    """A file as one model reads it. There is no batch while columns remain to be matched."""

    model: Model
    request: _FileRequest
    raw: RawTable
    matches: Mapping[str, int]
    batch: Batch | None


def _predict(
    model: Model, request: _FileRequest, raw: RawTable | None, progress: Progress
) -> _PredictedFile | _Refusal:
    try:
        raw = raw or read_raw(
            request.source, input_schema(model.schema), request.options, progress.part(0, 0.6)
        )
        return _matched(model, request, raw, progress.part(0.6, 1))
    except (UnmatchedColumns, UnclearNotation) as refusal:
        return refusal


def _matched(model: Model, request: _FileRequest, raw: RawTable, progress: Progress) -> _PredictedFile:
    chosen = request.chosen
    places = {name: place for place, name in enumerate(raw.names)}
    found = match_columns(model.schema, raw.names)
    matches = {name: place for name, place in found.items() if name not in chosen}
    matches |= {name: places[theirs] for name, theirs in chosen.items() if theirs in places}
    is_settled = all(chosen.get(name) == "" for name in missing_columns(model, matches))
    batch = predict_table(model, raw, matches, progress) if is_settled else None
    return _PredictedFile(model, request, raw, matches, batch)


class FilePage(LazyPage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._shown: _PredictedFile | None = None  # what is on show
        self._request: _FileRequest | None = None  # what a new model should predict
        self._sorting: Sorting | None = None
        self.title = ElidedLabel(role="headline")
        self.match = button("Match columns…", self._show_mapping)
        self.save = primary_button("Save predictions…", self._save, "save")
        another = button("Another file…", self.open, "open")
        self.import_options = button(
            "Import options…", self._review_options, tip="How the file was read", role="quiet"
        )
        self.sheets = QComboBox()
        self.sheets.setMaximumWidth(200)
        self.sheets.setAccessibleName("Sheet")
        self._head = panel(
            row(self.title, self.sheets, STRETCH, self.import_options, another, self.match, self.save)
        )
        self.notices = NoticeBar()
        self.empty = EmptyState("file", *_INVITATION, "Choose a file…", self.open)
        self.mapping = MappingStep()
        self.score = wrapping("heading", selectable=True)
        self.which = Segmented(["All rows", "With notes", "Wrong"], "Rows to show")
        self.grid = ResultGrid("Predictions")
        self._results = panel(column(row((self.score, 1), self.which), (self.grid, 1)))
        self._stack = QStackedWidget()
        for page in (self.empty, self.mapping, self._results):
            self._stack.addWidget(page)
        self._body = panel(column(self._head, self.notices, (self._stack, 1), margin=2 * GAP))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self._body)
        self._show(None)

        self.follow(workspace.model_changed)
        workspace.opened.connect(self._forget)
        workspace.writer.guards.append(self._guard_source)
        self.which.chosen.connect(self._show_rows)
        self.grid.header_clicked.connect(self._sort)
        self.sheets.textActivated.connect(self._turn_sheet)
        self.mapping.accepted.connect(self._match)

    @cached_property
    def import_panel(self) -> ImportPanel:
        made = ImportPanel(self._workspace, self._read_cells, "Predict")
        made.accepted.connect(self._take_options)
        made.dismissed.connect(lambda: self._pages.setCurrentWidget(self._body))
        self._pages.addWidget(made)
        return made

    def open(self, path: Path | None = None) -> None:
        """None asks for a file."""
        if path := path or ask_open_path(self, "Predict a file", TABLES_TO_OPEN):
            self._start(_FileRequest(Source.of(path)))

    def refresh(self) -> None:
        self._pages.setCurrentWidget(self._body)  # a preview is of the file as the earlier model read it
        if self._request and not (self._shown and self._shown.model is self._workspace.model):
            self._show(None)
            self._start(self._request)

    def _forget(self) -> None:
        self._request = None
        self._show(None)

    def _guard_source(self, path: Path) -> str:
        source = self._request.source if self._request else None
        return source_refusal(path, source.name, source.path) if source else ""

    def _read_cells(self, source: Source, options: ReadOptions, progress: Progress) -> RawTable:
        if (model := self._workspace.model) is None:
            raise UserError("There is no model to predict with.")
        return read_raw(source, input_schema(model.schema), options, progress)

    def _review_options(self) -> None:
        if self._shown:
            self._show_options(self._shown.request)

    def _show_options(self, request: _FileRequest) -> None:
        self._pages.setCurrentWidget(self.import_panel)
        self.import_panel.show_source(request.source, request.options)

    def _take_options(self, raw: RawTable) -> None:
        request = _FileRequest(self.import_panel.source, self.import_panel.options)
        if self._shown and self._shown.raw.names == raw.names:  # matches were chosen by these names
            request = replace(request, chosen=self._shown.request.chosen)
        self._start(request, raw)

    def _match(self, chosen: Mapping[str, str]) -> None:
        if self._shown:
            self._start(replace(self._shown.request, chosen=chosen), self._shown.raw)

    def _turn_sheet(self, sheet: str) -> None:
        if self._shown:
            self.sheets.setCurrentText(self._shown.raw.sheet or "")  # until the other one has been read
            self._start(_FileRequest(self._shown.request.source, ReadOptions(sheet=sheet)))

    def _start(self, request: _FileRequest, raw: RawTable | None = None) -> None:
        model, name = self._workspace.model, request.source.name
        if model is None:
            return
        self._request = request
        self._pages.setCurrentWidget(self._body)
        self.empty.set_text(f"Predicting {name}…")
        cancelled = Offer(Message(f"{name} was not predicted."), "Try again", lambda: self._start(request))
        self._workspace.jobs.run(
            _JOB,
            f"Predicting {name}",
            lambda progress: _predict(model, request, raw, progress),
            lambda found: self._take(found, request),
            lambda cause: self._stop(self._refusal(Message(cause, "error"), request)),
            lambda: self._stop(cancelled),
        )

    def _take(self, found: _PredictedFile | _Refusal, request: _FileRequest) -> None:
        if isinstance(found, UnmatchedColumns):
            otherwise = self._refusal(Message("Or the file may have been read wrongly."), request)
            self._stop(self._doubting_header(Message(str(found), "error"), request), otherwise)
        elif isinstance(found, UnclearNotation):
            messages = (Message(str(found), "error"), Message("Otherwise:"))
            offers = []
            for message, choice in zip(messages, found.choices, strict=True):
                settled = request.with_options(**choice.options)
                offers.append(Offer(message, f"Read as {choice.meaning}", partial(self._start, settled)))
            self._stop(*offers)
        else:
            self._show(found)

    def _refusal(self, message: Message, request: _FileRequest) -> Offer:
        if has_content(request.source):
            return Offer(message, "Import options…", partial(self._show_options, request))
        return Offer(message)

    def _with_remedy(self, notice: Message, request: _FileRequest) -> Offer:
        if notice.code == BY_POSITION:
            return self._doubting_header(notice, request)
        return reading_offer(
            notice,
            lambda encoding: self._start(replace(request, chosen={}).with_options(encoding=encoding)),
            partial(self._show_options, request),
        )

    def _doubting_header(self, message: Message, request: _FileRequest) -> Offer:
        """A header that shares no name with the model looks like a row, so the user can say what it is."""
        headed = _FileRequest(request.source, replace(request.options, header=True))
        return Offer(message, "The first row is a header", lambda: self._start(headed))

    def _stop(self, *notices: Message | Offer) -> None:
        """Say why a file was not predicted. The earlier result stays on show."""
        self._request = self._shown.request if self._shown else None
        self.empty.set_text(*_INVITATION)
        self.notices.show_notices(notices)

    def _show(self, predicted: _PredictedFile | None) -> None:
        self._shown = predicted
        self._workspace.jobs.cancel(_SORT_JOB)
        self._head.setVisible(predicted is not None)
        self.empty.set_text(*_INVITATION)
        self.notices.clear()
        self.grid.clear_cells()
        if predicted is None:
            self._stack.setCurrentWidget(self.empty)
            return
        self.title.setText(f"{predicted.request.source.name} · {counted(predicted.raw.row_count, 'row')}")
        self.sheets.clear()
        self.sheets.addItems(predicted.raw.sheets)
        self.sheets.setCurrentText(predicted.raw.sheet or "")
        self.sheets.setVisible(len(predicted.raw.sheets) > 1)
        if predicted.batch is None:  # a name that is missing may only have been misread
            self.notices.show_notices(
                self._with_remedy(each, predicted.request) for each in predicted.raw.notices
            )
            self._show_mapping()
        else:
            self._show_results(predicted.batch, predicted.request)

    def _show_mapping(self) -> None:
        if self._shown:
            self.mapping.ask(self._shown.model, self._shown.raw.names, self._shown.matches)
            self._turn_to(self.mapping)

    def _show_results(self, batch: Batch, request: _FileRequest) -> None:
        notices = [self._with_remedy(notice, request) for notice in batch.file_notices]
        if counts := count_notes(batch.predictions.notes):
            notices.insert(1, Offer(counts))
        if batch.overlap:
            notices.insert(0, Offer(batch.overlap))
        self.notices.show_notices(notices)
        self._sorting = None
        self.score.setText(batch.score.text if batch.score else batch.tally)
        self.which.buttons[WITH_NOTES].setVisible(counts is not None)
        self.which.buttons[WRONG].setVisible(batch.is_wrong is not None)
        self.which.setVisible(counts is not None or batch.is_wrong is not None)
        self.which.choose(ALL_ROWS)
        self._show_rows()
        self._turn_to(self._results)

    def _turn_to(self, page: QWidget) -> None:
        self._stack.setCurrentWidget(page)
        self.match.setVisible(page is self._results)
        self.save.setVisible(page is self._results)

    def _sort(self, column: int) -> None:
        def show(sorting: Sorting) -> None:
            self._sorting = sorting
            self._show_rows()

        sort = self.grid.sorter(column, self._sorting)
        self._workspace.jobs.run(_SORT_JOB, "Sorting", lambda _: sort(), show)

    def _show_rows(self) -> None:
        if self._shown and (batch := self._shown.batch):
            order = self._sorting.order if self._sorting else np.arange(batch.row_count)
            wanted = (None, batch.has_notes, batch.is_wrong)[self.which.index]
            self.grid.show_batch(batch, order if wanted is None else order[wanted[order]], self._sorting)

    def _save(self) -> None:
        if self._shown and self._shown.batch:
            request, order = self._shown.request, self._sorting.order if self._sorting else None
            save_batch(self, self._workspace, self._shown.batch, f"{request.stem} predictions", order)


class MappingStep(QWidget):
    """Asks which of the file's columns holds each column that the model needs."""

    accepted = Signal(object)  # {the model's column: the file's, or "" to leave it blank}

    def __init__(self) -> None:
        super().__init__()
        self._chosen: dict[str, str] = {}
        self._names: frozenset[str] = frozenset()
        self._needed: list[str] = []
        self.title, self._advice, self.problem = wrapping("headline"), wrapping("muted"), wrapping("danger")
        self.fields = FieldList("leave blank")
        self.go = primary_button("Predict", lambda: self.accepted.emit(dict(self._chosen)))
        listing = Scrolling(panel(column(self.fields, STRETCH)))
        foot = row((self.problem, 1), self.go)
        card = panel(column(self.title, self._advice, (listing, 1), foot, margin=2 * GAP), "card")
        card.setMaximumWidth(560)
        self.setLayout(row(STRETCH, (card, 100), STRETCH))
        self.fields.edited.connect(self._choose)

    def ask(self, model: Model, names: Sequence[str], matches: Mapping[str, int]) -> None:
        schema, levels = model.schema, tuple(names)
        missing = missing_columns(model, matches)
        self._needed = [field.name for field in needed_inputs(model.predictor)]
        self._names = frozenset(names)
        scored_by = [field.name for field in input_fields([schema.target]) if field.name not in self._needed]
        asked = dict.fromkeys([*missing, *self._needed, *scored_by])
        self._chosen = {name: names[matches[name]] if name in matches else "" for name in asked}
        lacking = f"The file lacks {counted(len(missing), 'column')} that the model needs"
        self.title.setText(lacking if missing else "Match the columns")
        self._advice.setText(
            "Choose the file's column for each of the model's. One that is left blank can make answers "
            "provisional."
            + f" Only the score needs {listed([*map(quoted, scored_by)], 'and')}."
            * bool(scored_by)
        )
        lists = [Field(name, Kind.CATEGORICAL, levels, had_blanks=False) for name in asked]
        self.fields.show_fields(lists, self._chosen)
        self._check()

    def _choose(self, name: str, text: str) -> None:
        self._chosen[name] = text
        self._check()

    def _check(self) -> None:
        unknown = [quoted(text) for text in self._chosen.values() if text and text not in self._names]
        self.problem.setText(f"The file has no column {listed(unknown, most=3)}." if unknown else "")
        self.go.setEnabled(not unknown)
        self.fields.mark_wanted({name for name in self._needed if not self._chosen[name]})
