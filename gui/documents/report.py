"""The report as a PDF, a Word file or a preview. Only `ask_and_save` needs a display or the UI thread."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

from PySide6.QtGui import QFont, QImage, QPageSize, QPainter
from PySide6.QtWidgets import QWidget

from engine.diagram.chart import Inches, chart_bytes
from engine.diagram.figure import INCH, POINTS_AN_INCH, Paper
from engine.diagram.palette import LIGHT
from engine.diagram.text import LABEL
from engine.evaluate.model import Model
from engine.export.formats import tree_of
from engine.export.report import decision_report, tree_pictures
from engine.export.report_blocks import (
    LONGEST_NAME,
    LOOKS,
    MARGIN,
    WASH,
    ChartBlock,
    DecisionReport,
    KeyFigures,
    Look,
    Passage,
    ReportBlock,
    ReportCell,
    ReportTable,
    TreeBlock,
    keeps_with_next,
    one_line,
    text_area,
)
from engine.files import write_bytes
from engine.predict.case import needed_inputs
from engine.words import clipped, listed
from engine.work import NO_PROGRESS, Progress
from gui.viewer.image_files import local_page_size, paper_image, png_bytes
from gui.viewer.marks import font_and_metrics, new_ruler
from gui.viewer.pages import (
    PageColumn,
    TypesetCell,
    TypesetLine,
    TypesetMark,
    in_columns,
    pages_pdf,
    paint_page,
    sized,
    table_row,
    wrapped,
)
from gui.widgets.file_dialogs import ask_save_path
from gui.workspace import Workspace

FILE_KINDS = {"PDF document": ["pdf"], "Word document": ["docx"]}
TREE_DENSITY = 3.0  # pixels to a unit of paper, in a Word file
PREVIEW_MARGIN, PREVIEW_LENGTH, PREVIEW_TREE_INCHES = 20, 2400, 4.0
POINT = INCH / POINTS_AN_INCH
CELL_PADDING, ROW_PADDING, TILE_PADDING, TILE_GAP, BULLET_INDENT, RULE = 4, 2.5, 10, 8, 16, 0.6  # pixels


def ask_and_save(parent: QWidget, workspace: Workspace) -> None:
    if (model := workspace.model) is None:
        return
    name = f"{Path(model.table_name).stem or model.schema.target.name} report"
    if path := ask_save_path(parent, "Save the report", name, FILE_KINDS):
        workspace.writer.write(path, lambda progress: save_report(model, path, progress))


def _page_inches() -> Inches:
    size = local_page_size().size(QPageSize.Unit.Inch)
    return size.width(), size.height()


def save_report(model: Model, path: Path, progress: Progress = NO_PROGRESS) -> None:
    """A Word file if the name ends in .docx, and otherwise a PDF."""
    report = decision_report(model, _page_inches(), new_ruler(), progress.part(0, 0.4))
    if path.suffix.lower() == ".docx":
        from engine.export.report_word import word_bytes

        content = word_bytes(report, _png_of, progress.part(0.4, 1))
    else:
        pages = _pages(report, progress.part(0.4, 0.7))
        content = pages_pdf(pages, local_page_size(), one_line(report.title), progress.part(0.7, 1))
    progress.check()
    write_bytes(path, content)


def _png_of(paper: Paper) -> bytes:
    return png_bytes(paper_image(paper, TREE_DENSITY))


def preview_image(model: Model, key: str, density: float, progress: Progress) -> QImage:
    """One sheet for the Export dialog: the start of the "report", its "segments", or else the tree.

    For the web "page", the tree has that page's title and questions above it.
    """
    width, tree = text_area(_page_inches())[0], tree_of(model)
    blocks: Sequence[ReportBlock] = []
    if key in ("report", "segments"):
        blocks = decision_report(model, _page_inches(), new_ruler(), progress).blocks
        blocks = (
            blocks if key == "report" else [next(each for each in blocks if isinstance(each, ReportTable))]
        )
    else:
        if key == "page":
            names = listed(
                [clipped(field.name, LONGEST_NAME) for field in needed_inputs(tree)], "and", most=6
            )
            title = f"Predicting {clipped(tree.schema.target.name, LONGEST_NAME)}"
            blocks = [Passage(title, "title"), Passage(f"Its form asks for {names or 'nothing'}.", "source")]
        room = width, PREVIEW_TREE_INCHES - 0.7 * bool(blocks)
        blocks = [*blocks, TreeBlock(next(tree_pictures(tree, new_ruler(), room, progress)), "")]
    lines = in_columns(_lines(blocks, width * INCH, progress.quiet()), PREVIEW_LENGTH)[0]
    sides = width * INCH, sum(line.height for line in lines)
    across, down = (round(density * (side + 2 * PREVIEW_MARGIN)) for side in sides)
    image = QImage(across, down, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(density)
    image.fill(LIGHT.surface)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        paint_page(painter, [PageColumn(PREVIEW_MARGIN, PREVIEW_MARGIN, lines)])
    return image


def _pages(report: DecisionReport, progress: Progress) -> list[list[PageColumn]]:
    width, height = (side * INCH for side in text_area(report.page))
    margin, columns = MARGIN * INCH, in_columns(_lines(report.blocks, width, progress), height)
    pages = []
    for number, lines in enumerate(columns, 1):
        footers = (
            _text(report.footer, "lesser", width - INCH),
            _text(f"{number} of {len(columns)}", "lesser", width, 1),
        )
        pages.append(
            [
                PageColumn(margin, margin, lines),
                *(PageColumn(margin, height + 1.35 * margin, footer) for footer in footers),
            ]
        )
    return pages


def _lines(blocks: Sequence[ReportBlock], width: float, progress: Progress) -> Iterator[TypesetLine]:
    """These blocks, set `width` pixels wide."""
    for place, block in enumerate(blocks):
        progress.step(place / len(blocks))
        if isinstance(block, Passage):
            lines = [_passage(block, width)]
        elif isinstance(block, KeyFigures):
            lines = [_tiles(block, width)]
        elif isinstance(block, ReportTable):
            lines = _table(block, width)
        elif isinstance(block, ChartBlock):
            image = QImage.fromData(chart_bytes(block.chart, "png", LIGHT, (width / INCH, block.height)))
            lines = [TypesetLine([], width, block.height * INCH, picture=image)]
        else:
            lines = [TypesetLine([], *block.paper.size, picture=block.paper)]
        lines[-1].keeps_next = keeps_with_next(blocks, place)
        yield from lines


def _text(
    text: str, look: Look, width: float, align: float = 0, colour: str = "", bold: bool = False
) -> list[TypesetLine]:
    face = LOOKS[look]
    font = sized(font_and_metrics(LABEL)[0], face.points * POINT, bold or face.bold)
    font.setFeature(QFont.Tag.fromString("liga"), 0)  # or a search of the PDF would miss "profit"
    return wrapped(one_line(text), font, colour or face.colour, width, align)


def _passage(passage: Passage, width: float) -> TypesetLine:
    face, indent = LOOKS[passage.look], BULLET_INDENT * (passage.look == "caution")
    bullet = [TypesetCell(0, _text("•", passage.look, indent))] if indent else []
    line = table_row([*bullet, TypesetCell(indent, _text(passage.text, passage.look, width - indent))], 0)
    line.space_above, line.descent = round(face.before * POINT), line.descent + round(face.after * POINT)
    return line


def _tiles(block: KeyFigures, width: float) -> TypesetLine:
    step = (width + TILE_GAP) / len(block.figures)
    room, cells = step - TILE_GAP - 2 * TILE_PADDING, []
    for place, (label, figure, context) in enumerate(block.figures):
        lines = _text(label, "cell", room) + _text(figure, "figure", room) + _text(context, "lesser", room)
        cells.append(TypesetCell(place * step + TILE_PADDING, lines))
    row = table_row(cells, TILE_PADDING)
    row.marks[:0] = [
        TypesetMark(left - TILE_PADDING, 0, WASH, size=(step - TILE_GAP, row.height)) for left, _ in cells
    ]
    row.space_above, row.descent = TILE_GAP / 2, row.descent + TILE_PADDING
    return row


def _table(table: ReportTable, width: float) -> list[TypesetLine]:
    edges = [0, *accumulate(inches * INCH for inches in table.widths(width / INCH))]

    def cell(content: ReportCell, start: int, end: int, align: float, is_header: bool) -> TypesetCell:
        """It covers the columns from `start` up to `end`."""
        room = edges[end] - edges[start] - 2 * CELL_PADDING
        colour = LIGHT.warning if content.is_flagged else "" if start or table.headers else LIGHT.muted
        lines = _text(content.text, "cell", room, align, colour, is_header or content.is_flagged)
        lines += _text(content.lesser, "lesser", room, align) if content.lesser else []
        return TypesetCell(edges[start] + CELL_PADDING, lines)

    def by_column(contents: Sequence[ReportCell], is_header: bool = False) -> list[TypesetCell]:
        return [
            cell(each, at, at + 1, at >= table.word_columns, is_header) for at, each in enumerate(contents)
        ]

    def ruled(cells: list[TypesetCell], fill: str, keeps_next: bool = True) -> TypesetLine:
        row = table_row(cells, ROW_PADDING)
        row.marks[:0] = [TypesetMark(0, 0, fill, size=(width, row.height))] * bool(fill)
        row.marks.append(TypesetMark(0, row.height - 1, LIGHT.border, size=(width, RULE)))
        row.keeps_next = keeps_next
        return row

    ends = accumulate(count for _, count in table.spans)
    spans = [
        cell(ReportCell(text), end - count, end, 0.5, True)
        for (text, count), end in zip(table.spans, ends, strict=True)
    ]
    names = by_column([*map(ReportCell, table.headers)], is_header=True)
    header = [ruled(cells, LIGHT.raised) for cells in (spans, names) if cells]
    rows = [
        ruled(by_column(contents), WASH * (number in table.marked), table.keeps_next(number))
        for number, contents in enumerate(table.rows)
    ]
    for row in rows:
        row.header = header
    return [*header, *rows]
