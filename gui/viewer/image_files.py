"""Saving a tree's picture, our own or Graphviz's. Nothing here needs a display or the UI thread."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QLocale, QMarginsF, QSizeF
from PySide6.QtGui import QImage, QImageWriter, QPageLayout, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from engine.diagram.figure import INCH, POINTS_AN_INCH, FigureOptions, Paper, check_png, compose
from engine.errors import UserError
from engine.export.pieces import gathered
from engine.files import write_bytes, write_text
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import NO_PROGRESS, Progress
from gui.viewer.marks import draw, new_ruler
from gui.viewer.painter import NodeMarks, PaperPainter, legend_marks

DEFAULTS = FigureOptions()
_LONGEST_PAGE = 200 * INCH  # Acrobat opens nothing larger
_INCHES_A_METRE = 1 / 0.0254

# Qt opens a group that spells out every setting whenever one changes. Users' text has no raw "<" or '"'.
_EMPTY_GROUP = re.compile(r"<g [^>]*>\s*</g>")
_GROUP_FONT = re.compile(r'(<g [^>]*?)\s+font-family="[^>]*')
_DEFAULTS = re.compile(
    r'\s+(?:(?:fill|stroke)-opacity="1"|transform="matrix\(1,0,0,1,0,0\)"|vector-effect="none"'
    r'|font-style="normal"|font-weight="400"|stroke-linecap="butt"|stroke-linejoin="bevel"|fill-rule="evenodd")'
)
_FAMILY = re.compile(r'font-family="([^"]*)"')
MOST_NODES = 2_000  # Graphviz's time grows much faster than the tree
_POLL_SECONDS = 0.1
_MAC_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin")  # Homebrew's two, and MacPorts'


def save_picture(
    tree: Tree, path: Path, options: FigureOptions = DEFAULTS, progress: Progress = NO_PROGRESS
) -> None:
    """PNG, SVG, PDF, LaTeX or DOT, by the file's suffix."""
    kind = path.suffix.lower().lstrip(".")
    if kind in ("tex", "dot", "gv"):
        write_text(path, *source_pieces(tree, kind, options, progress))
        return
    if kind not in ("png", "svg", "pdf"):
        raise UserError(
            f"Cannot save a picture as {path.name}: end its name with .png, .svg, .pdf, .tex or .dot."
        )
    if options.classic:
        content = classic_bytes(tree, kind, options, progress)
    elif kind == "svg":
        content = svg_text(tree, options, progress).encode()
    elif kind == "pdf":
        content = _pdf_bytes(paper_of(tree, options, progress.part(0, 0.2)), progress.part(0.2, 1))
    else:
        content = png_bytes(picture_image(tree, options, progress.part(0, 0.6)))
    progress.check()
    write_bytes(path, content)


def source_pieces(tree: Tree, kind: str, options: FigureOptions, progress: Progress) -> Sequence[str]:
    """The text that LaTeX (for "tex") or else Graphviz draws the tree from."""
    from engine.export.dot import dot_text
    from engine.export.latex import latex_text

    return [latex_text(tree, options)] if kind == "tex" else gathered(dot_text(tree, progress, options.title))


def paper_of(tree: Tree, options: FigureOptions, progress: Progress = NO_PROGRESS) -> Paper:
    return compose(tree, new_ruler(), options, progress)


def svg_text(tree: Tree, options: FigureOptions = DEFAULTS, progress: Progress = NO_PROGRESS) -> str:
    return _paper_svg(paper_of(tree, options, progress.part(0, 0.2)), progress.part(0.2, 1))


def picture_image(tree: Tree, options: FigureOptions = DEFAULTS, progress: Progress = NO_PROGRESS) -> QImage:
    if options.classic:
        return QImage.fromData(classic_bytes(tree, "png", options, progress))
    paper = paper_of(tree, options, progress.part(0, 0.2))
    check_png(paper, progress)
    image = paper_image(paper, paper.density, progress.part(0.2, 1))
    dots = round(paper.density * INCH * _INCHES_A_METRE)
    image.setDotsPerMeterX(dots)
    image.setDotsPerMeterY(dots)
    return image


def paper_image(paper: Paper, density: float, progress: Progress = NO_PROGRESS) -> QImage:
    width, height = (max(1, round(side * density)) for side in paper.size)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    if image.isNull():
        raise UserError("There is not enough memory for this picture. Save it as PDF or SVG.")
    np.frombuffer(image.bits(), np.uint8).fill(0)  # transparent; QImage.fill would hold up every thread
    with QPainter(image) as painter:
        PaperPainter(paper).paint(painter, density, progress)
    if not paper.options.transparent:
        image.reinterpretAsFormat(QImage.Format.Format_RGB32)  # without alpha, a PNG is smaller and quicker
    return image


def local_page_size() -> QPageSize:
    """Letter where inches are used, and A4 elsewhere."""
    uses_inches = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    return QPageSize(QPageSize.PageSizeId.Letter if uses_inches else QPageSize.PageSizeId.A4)


def pdf_writer(buffer: QBuffer, page: QPageSize, title: str) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator("Treewright")
    writer.setTitle(title)
    writer.setPageLayout(QPageLayout(page, QPageLayout.Orientation.Portrait, QMarginsF()))
    writer.setResolution(INCH)
    return writer


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(image):
        raise UserError(f"Cannot make the PNG: {writer.errorString()}.")
    return bytes(buffer.data().data())


def _pdf_bytes(paper: Paper, progress: Progress) -> bytes:
    shrink = min(1.0, _LONGEST_PAGE / max(paper.size))
    points = QSizeF(*(max(3, -(-side * shrink * POINTS_AN_INCH // INCH)) for side in paper.size))
    page = QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    buffer = QBuffer()
    title = paper.options.title or f"Decision tree for {paper.diagram.tree.schema.target.name}"
    writer = pdf_writer(buffer, page, title)
    with QPainter(writer) as painter:
        PaperPainter(paper).paint(painter, shrink, progress)
    return bytes(buffer.data().data())


def _paper_svg(paper: Paper, progress: Progress) -> str:
    """SVG with real text, and a named group for each node and edge.

    Qt rounds coordinates to six digits, so each node is painted on its own and then moved into place.
    """
    painter = PaperPainter(paper)
    edges: list[str] = []
    cards: list[str] = []
    node_marks = painter.tree_painter.node_marks(painter.scene, painter.slots[::-1])
    for node, (corner, marks) in zip(
        paper.diagram.nodes[painter.slots[::-1]].tolist(), node_marks, strict=True
    ):
        progress.step(len(cards) / len(painter.slots))
        place = corner.x(), corner.y()
        edges.append(_group(place, _painted(partial(_draw_edge, marks)), f' data-edge="{node}"'))
        cards.append(_group(place, _painted(partial(draw, marks=marks.card)), f' data-node="{node}"'))
    legend = _painted(partial(draw, marks=legend_marks(paper.legend, painter.tree_colours)))
    title = _painted(partial(draw, marks=painter.title_marks())) if paper.title.lines else ""

    width, height = (f"{side / paper.scale:.2f}" for side in paper.size)
    background = f'<rect width="{width}" height="{height}" fill="{painter.tree_colours.theme.surface}"/>\n'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{paper.size[0]:.2f}" height="{paper.size[1]:.2f}"'
        f' viewBox="0 0 {width} {height}" role="img" aria-label="Decision tree">\n'
        + background * (not paper.options.transparent)
        + f'<g transform="scale({paper.title_scale / paper.scale:.4f})">{title}</g>\n' * bool(title)
        + _group(paper.origins[0], "\n" + "".join(edges + cards))
        + _group(paper.origins[1], legend)
        + "</svg>\n"
    )


def _draw_edge(marks: NodeMarks, painter: QPainter) -> None:
    marks.draw_edge(painter)
    draw(painter, marks.label)


def _group(place: tuple[float, float], body: str, name: str = "") -> str:
    return f'<g{name} transform="translate({place[0]:.2f} {place[1]:.2f})">{body}</g>\n'


def _painted(paint: Callable[[QPainter], None]) -> str:
    """The elements that Qt writes for some painting."""
    buffer, generator = QBuffer(), QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setResolution(INCH)
    with QPainter(generator) as painter:
        paint(painter)
    document = bytes(buffer.data().data()).decode()
    outer = document[document.index("<g ") : document.rindex("</g>")]
    body = _GROUP_FONT.sub(r"\1", _EMPTY_GROUP.sub("", outer[outer.index(">") + 1 :]))
    return _FAMILY.sub(_portable_families, _DEFAULTS.sub("", body)).replace("\n", "")


def _portable_families(named: re.Match[str]) -> str:
    """Office and drawing programs try only the first, and a Mac hides its own font (".AppleSystemUIFont")."""
    own = "" if named[1].startswith(".") else f"'{named[1]}', "
    return f'font-family="{own}Helvetica, Arial, sans-serif"'


def graphviz_program() -> str | None:
    """A program that is opened from a Mac's Finder gets none of the shell's PATH."""
    return shutil.which("dot") or shutil.which("dot", path=os.pathsep.join(_MAC_FOLDERS))


def classic_bytes(
    tree: Tree, kind: str, options: FigureOptions, progress: Progress, room: tuple[float, float] | None = None
) -> bytes:
    """The whole tree as a "png", "svg" or "pdf" file's content, shrunk to any `room` in pixels."""
    from engine.export.dot import dot_graph

    if (program := graphviz_program()) is None:
        raise UserError("The classic picture needs Graphviz, which is not installed.")
    if len(tree) > MOST_NODES:
        limit = f"at most {MOST_NODES:,} nodes, and this tree has {len(tree):,}"
        raise UserError(f"The classic picture takes {limit}. Use Treewright's own picture.")
    graph = dot_graph(tree, progress, options.title)
    graph.graph_attr["rankdir"] = "LR" if options.sideways else "TB"
    graph.graph_attr["bgcolor"] = "transparent" if options.transparent else "white"
    if kind == "png":
        graph.graph_attr["dpi"] = str(options.dpi)
    if room:
        graph.graph_attr["size"] = ",".join(f"{side / options.dpi:.2f}" for side in room)
    content, remarks = _run([program, f"-T{kind}"], graph.source.encode(), progress)
    if "too large" in remarks:  # it has shrunk the picture to fit, however small that makes the text
        nodes = counted(len(tree), "node")
        raise UserError(f"{nodes} are too many for a classic PNG at this resolution. Save it as PDF or SVG.")
    return content


def _run(command: list[str], source: bytes, progress: Progress) -> tuple[bytes, str]:
    """The program's output and its remarks. The graphviz package's own call cannot be cancelled."""
    pipe, no_console = subprocess.PIPE, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with tempfile.TemporaryFile() as graph:
        graph.write(source)
        graph.seek(0)
        process = subprocess.Popen(command, stdin=graph, stdout=pipe, stderr=pipe, creationflags=no_console)
    with process:
        while True:
            try:
                content, remarks = process.communicate(timeout=_POLL_SECONDS)
                break
            except subprocess.TimeoutExpired:
                if progress.cancelled():
                    process.kill()
    progress.check()
    said = " ".join(remarks.decode(errors="replace").split())
    if process.returncode:
        raise UserError(f"Graphviz could not draw this tree: {said[:200] or 'it gave no reason'}.")
    return content, said
