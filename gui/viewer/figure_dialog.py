"""The Save Image dialog with its live preview, and sending a picture to the clipboard or a printer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QGuiApplication,
    QImage,
    QPageLayout,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
)
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QWidget

from engine.diagram.camera import Camera
from engine.diagram.figure import (
    INCH,
    MARGIN,
    FigureOptions,
    FigureSize,
    Paper,
    check_paper,
    depth_that_fits,
    on_paper,
)
from engine.errors import Cancelled, UserError
from engine.export.latex import latex_text
from engine.messages import Message
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import Progress
from gui import theme
from gui.theme import GAP
from gui.viewer.figure_form import KINDS, FigureForm
from gui.viewer.image_files import (
    classic_bytes,
    paper_image,
    paper_of,
    picture_image,
    save_picture,
    source_pieces,
)
from gui.viewer.overview import OverviewPainter
from gui.viewer.painter import PaperPainter
from gui.widgets.buttons import button, primary_button
from gui.widgets.file_dialogs import ask_save_path, unused_paths
from gui.widgets.items import RIGHT
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import STRETCH, column, row
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.workspace import Workspace

_MOST_IN_FULL = 1_500  # nodes; a larger tree is previewed without its text
_LARGEST_DENSITY = 3.0
_CLASSIC_DPI = 96
_CENTIMETRES = 2.54 / INCH


@dataclass(frozen=True)
class PreviewImage:
    image: QImage
    facts: str
    problem: str = ""  # why the picture would be unreadable
    depth: int = 0  # with a problem: the most levels that would do


def make_preview(
    tree: Tree, options: FigureOptions, kind: str, room: tuple[float, float], progress: Progress
) -> PreviewImage:
    nodes = counted(len(tree), "node")
    if kind == "dot":
        whole = paper_of(tree, FigureOptions(sideways=False, legend=False, title=options.title), progress)
        return PreviewImage(_thumbnail(whole, room, progress), f"{nodes}, as text for Graphviz to lay out")
    if kind == "tex":
        latex_text(tree, options)  # which refuses a tree that is too large
        alike = replace(options, legend=False, lit=None, transparent=False, size=FigureSize.NATURAL)
        paper = paper_of(tree, alike, progress)
        said = f"{counted(len(paper.diagram), 'node')}, as text for LaTeX's forest package to lay out"
        return PreviewImage(_thumbnail(paper, room, progress), said)
    if options.classic:
        finer = 2 * room[0], 2 * room[1]  # its small text is clearer shrunk than drawn small
        image = QImage.fromData(
            classic_bytes(tree, "png", replace(options, dpi=_CLASSIC_DPI), progress, finer)
        )
        return PreviewImage(image, f"{nodes}, drawn by Graphviz")
    paper = paper_of(tree, options, progress)
    facts = [
        counted(len(paper.diagram), "node"),
        "{:,.1f} × {:,.1f} cm".format(*(s * _CENTIMETRES for s in paper.size)),
    ]
    if kind == "png":
        facts.append("{:,} × {:,} pixels".format(*paper.pixels))
    problem = paper.png_problem if kind == "png" else ""
    is_printed = not problem and options.size in (FigureSize.SLIDE, FigureSize.PAGE)
    problem = paper.paper_problem if is_printed else problem
    depth = depth_that_fits(paper, is_printed, progress) if problem else 0
    return PreviewImage(_thumbnail(paper, room, progress), " · ".join(facts), problem, depth)


def _thumbnail(paper: Paper, room: tuple[float, float], progress: Progress) -> QImage:
    density = min(room[0] / paper.size[0], room[1] / paper.size[1], _LARGEST_DENSITY)
    if len(paper.diagram) <= _MOST_IN_FULL:
        return paper_image(paper, density, progress)
    size = max(1, round(paper.size[0] * density)), max(1, round(paper.size[1] * density))
    image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent if paper.options.transparent else Qt.GlobalColor.white)
    whole, scale, (x, y) = PaperPainter(paper), density * paper.scale, paper.origins[0]
    with QPainter(image) as painter:
        OverviewPainter(whole.scene, whole.tree_colours).paint(
            painter, Camera((scale, scale), (x * scale, y * scale)), size
        )
    return image


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()
        self.is_current = False
        self.setAccessibleName("Preview")
        self.setMinimumSize(320, 240)

    @property
    def room(self) -> tuple[float, float]:
        """In the screen's own pixels."""
        ratio = self.devicePixelRatioF()
        return (self.width() - 4 * theme.GAP) * ratio, (self.height() - 4 * theme.GAP) * ratio

    def show_image(self, image: QImage, is_current: bool = True) -> None:
        self.image, self.is_current = image, is_current
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours().raised))
            if self.image.isNull():
                return
            scale = min(self.room[0] / self.image.width(), self.room[1] / self.image.height(), 1)
            box = QRectF(self.image.rect())
            box.setSize(box.size() * (scale / self.devicePixelRatioF()))
            box.moveTo((self.width() - box.width()) // 2, (self.height() - box.height()) // 2)
            painter.setOpacity(1.0 if self.is_current else 0.6)
            painter.fillRect(box.adjusted(-1, -1, 1, 1), QColor(theme.colours().border))
            painter.fillRect(box, _chequers())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(box, self.image)


def _name_of(tree: Tree) -> str:
    return f"{tree.schema.target.name} tree"


def _chequers() -> QBrush:
    """What shows through a transparent picture."""
    tile = QImage(2, 2, QImage.Format.Format_RGB32)
    tile.fill(QColor("#ffffff"))
    for corner in (0, 1):
        tile.setPixelColor(corner, corner, QColor("#e6e6e6"))
    return QBrush(tile.scaled(16, 16))


class FigureDialog(QDialog):
    def __init__(
        self, parent: QWidget, workspace: Workspace, tree: Tree, shown: FigureOptions, selected: int
    ) -> None:
        super().__init__(parent)
        self._workspace, self._tree = workspace, tree
        self._name = _name_of(tree)
        self._key = f"picture preview {id(self)}"
        self.form = FigureForm(tree, shown, selected, workspace.picture_title)
        self.preview = Preview()
        self.facts = ElidedLabel(role="muted")
        self.notices = NoticeBar()
        self.copy_button = button("Copy", self._copy, "copy")
        self.print_button = button("Print…", self._print, "print")
        self.destination = ElidedLabel(role="muted")
        self.destination.setAlignment(RIGHT)
        self.save_as_button = button("Save as…", self._save_as, tip="Choose the name and the folder")
        self.save_button = primary_button("Save", lambda: self._write(self._usual_path()))
        ways_out = (self.save_as_button, button("Cancel", self.reject), self.save_button)
        buttons = row(self.copy_button, self.print_button, (self.destination, 1), *ways_out)
        picture = column((self.preview, 1), self.notices, self.facts)
        top = row((picture, 1), column(self.form, STRETCH), gap=2 * GAP)
        self.setLayout(column((top, 1), buttons, gap=2 * GAP, margin=2 * GAP))
        self.save_button.setDefault(True)
        self.save_button.setFocus()
        self.setWindowTitle("Save image")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(QSize(980, 600).boundedTo(parent.screen().availableSize()))
        self.form.changed.connect(self._refresh)

    def done(self, result: int) -> None:
        super().done(result)  # first, since a half-typed number asks for a preview as it loses the focus
        self._workspace.jobs.cancel(self._key)
        if result == QDialog.DialogCode.Accepted:
            self.form.remember()
            self._workspace.picture_title = self.form.options.title

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            path = self._usual_path()
            self.destination.setText(f"Saves “{path.name}” in {path.parent}")
            self.preview.show_image(self.preview.image, is_current=False)
            work = partial(make_preview, self._tree, self.form.options, self.form.kind, self.preview.room)
            self._workspace.jobs.run(self._key, "", work, self._show, self._show_failure)

    def _show(self, preview: PreviewImage) -> None:
        form, notices = self.form, []
        self.preview.show_image(preview.image)
        self.facts.setText(preview.facts)
        if preview.problem:
            notices.append(
                Offer(Message(preview.problem, "warning"), "Use a PDF that fits the tree", self._use_pdf)
            )
        if preview.depth:
            cut = partial(form.levels.setValue, preview.depth)
            notices.append(
                Offer(
                    Message("The top of the tree would be readable."), f"Stop at depth {preview.depth}", cut
                )
            )
        self.notices.show_notices(notices)
        self._allow(not (preview.problem and form.kind == "png"))

    def _show_failure(self, message: str) -> None:
        self.preview.show_image(QImage())
        self.facts.clear()
        self.notices.say(message, "error")
        self._allow(False)

    def _allow(self, allowed: bool) -> None:
        self.save_button.setEnabled(allowed)
        self.save_as_button.setEnabled(allowed)
        self.copy_button.setEnabled(allowed)
        self.print_button.setEnabled(self.form.is_picture and not self.form.options.classic)

    def _use_pdf(self) -> None:
        self.form.choose_kind("pdf")
        self.form.sizing.setCurrentIndex(0)

    def _usual_path(self) -> Path:
        paths = unused_paths(self._name, self.form.kind)
        return next(path for path in paths if not self._workspace.writer.is_writing(path))

    def _save_as(self) -> None:
        name = f"{self._name}.{self.form.kind}"
        if path := ask_save_path(self, "Save image", name, {title: [kind] for kind, title in KINDS.items()}):
            self._write(path)

    def _write(self, path: Path) -> None:
        self._workspace.writer.write(path, partial(save_picture, self._tree, path, self.form.options))
        self.accept()

    def _copy(self) -> None:
        if self.form.is_picture:
            copy_picture(self._workspace, self._tree, self.form.options)
        else:
            _copy_source(self._workspace, self._tree, self.form.kind, self.form.options)
        self.accept()

    def _print(self) -> None:
        is_tall = self.preview.image.height() > self.preview.image.width()
        if print_picture(self, self._workspace, self._tree, self.form.options, is_tall):
            self.accept()


def copy_picture(workspace: Workspace, tree: Tree, options: FigureOptions) -> None:
    def done(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        workspace.status_message.emit("Copied the picture")

    workspace.jobs.run("copy picture", "Copying the picture", partial(picture_image, tree, options), done)


def _copy_source(workspace: Workspace, tree: Tree, kind: str, options: FigureOptions) -> None:
    def done(pieces: Sequence[str]) -> None:
        QGuiApplication.clipboard().setText("".join(pieces))
        workspace.status_message.emit("Copied the picture's source")

    workspace.jobs.run(
        "copy picture", "Copying the source", partial(source_pieces, tree, kind, options), done
    )


def print_picture(
    parent: QWidget, workspace: Workspace, tree: Tree, options: FigureOptions, is_tall: bool
) -> bool:
    """Ask for a printer and print on one page. False if the user cancels."""
    printer = QPrinter(QPrinter.PrinterMode.HighResolution)
    printer.setDocName(_name_of(tree))
    printer.setPageOrientation(
        QPageLayout.Orientation.Portrait if is_tall else QPageLayout.Orientation.Landscape
    )
    if not QPrintDialog(printer, parent).exec():
        return False
    work = partial(_print, printer, tree, replace(options, size=FigureSize.PAGE, transparent=True))
    said = f"Printed to {printer.outputFileName()}" if printer.outputFileName() else "Sent to the printer"
    workspace.jobs.run(
        f"print {id(printer)}", "Printing", work, lambda _: workspace.status_message.emit(said)
    )
    return True


def _print(printer: QPrinter, tree: Tree, options: FigureOptions, progress: Progress) -> None:
    page = printer.pageRect(QPrinter.Unit.Inch)
    paper = on_paper(
        paper_of(tree, options, progress.quiet()), (page.width() * INCH, page.height() * INCH), MARGIN
    )
    check_paper(paper, progress)
    painter = QPainter()
    if not painter.begin(printer):
        raise UserError("Cannot print: the printer did not take the page.")
    try:
        PaperPainter(paper).paint(painter, printer.resolution() / INCH, progress)
    except Cancelled:
        printer.abort()
        raise
    finally:
        painter.end()
