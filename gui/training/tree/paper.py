"""A document as a PDF, in the inspector's own typesetting."""

from itertools import groupby
from pathlib import Path

from PySide6.QtGui import QFont

from engine.diagram.figure import INCH, FigureOptions, compose_in_text
from engine.explain.document import Block, Document, Heading, NewPage, TreeFigure
from engine.files import write_bytes
from engine.work import Progress
from gui.training.tree.typeset import Typesetter
from gui.viewer.image_files import local_page_size
from gui.viewer.marks import new_ruler
from gui.viewer.pages import PageColumn, TypesetLine, in_columns, pages_pdf, sized, wrapped

MARGIN, GUTTER = 0.7 * INCH, 0.3 * INCH
SMALL_TEXT, LARGE_TEXT = 11, 14  # pixels
LEAST_PICTURE_ROOM = 0.3  # of a page; with less left, a tree starts the next
LARGEST_SCALE = 0.9  # of a tree


def save_pdf(document: Document, path: Path, font: QFont, progress: Progress) -> None:
    """Its first title is the file's. With several, as for variants, the pages are not numbered."""
    size = local_page_size()
    width, height = (
        side - 2 * MARGIN for side in (size.sizePixels(INCH).width(), size.sizePixels(INCH).height())
    )

    def set_out(blocks: Document, pixels: int, across: int) -> list[list[TypesetLine]]:
        typesetter = Typesetter(font, pixels, (width + GUTTER) / across - GUTTER)
        return in_columns(_lines(blocks, typesetter, height, progress), height)

    pages: list[list[PageColumn]] = []
    for across, blocks in _sections(document):
        columns = set_out(blocks, LARGE_TEXT, 1) if across == 1 else []
        if len(columns) != 1:  # large text is for what then fits one page
            columns = set_out(blocks, SMALL_TEXT, across)
        for place, lines in enumerate(columns):
            if not place % across:
                pages.append([])
            pages[-1].append(PageColumn(MARGIN + place % across * (width + GUTTER) / across, MARGIN, lines))
    titles = [block.text for block in document if isinstance(block, Heading) and block.level == 1]
    for number, page in enumerate(pages if len(titles) == 1 < len(pages) else [], 1):
        count = wrapped(f"{number} of {len(pages)}", sized(font, SMALL_TEXT), "muted", width, align=0.5)
        page.append(PageColumn(MARGIN, height + 1.4 * MARGIN, count))
    write_bytes(path, pages_pdf(pages, size, titles[0], progress))


def _sections(document: Document) -> list[tuple[int, list[Block]]]:
    """The blocks from each new page on, with their number of columns."""
    sections: list[tuple[int, list[Block]]] = [(1, [])]
    for block in document:
        if isinstance(block, NewPage):
            sections.append((block.columns, []))
        else:
            sections[-1][1].append(block)
    return sections


def _lines(blocks: Document, typesetter: Typesetter, height: float, progress: Progress) -> list[TypesetLine]:
    """A tree takes what is left of its page."""
    lines: list[TypesetLine] = []
    for _, (first, *rest) in groupby(blocks, lambda block: isinstance(block, TreeFigure) and id(block)):
        if not isinstance(first, TreeFigure):
            lines += typesetter.lines([first, *rest])
            continue
        left = height - sum(line.height for line in in_columns(lines, height)[-1])
        room = (
            typesetter.width,
            (left if left > LEAST_PICTURE_ROOM * height else 0.9 * height) - 3 * SMALL_TEXT,
        )
        options = FigureOptions(transparent=True)
        paper = compose_in_text(first.tree, new_ruler(), options, room, LARGEST_SCALE, progress=progress)
        lines.append(TypesetLine([], *paper.size, SMALL_TEXT, space_above=SMALL_TEXT, picture=paper))
    return lines
