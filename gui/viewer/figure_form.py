"""The form of a saved picture's options. It starts as it was last used."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar, cast

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from engine.diagram.figure import LONGEST_SIDE, FigureOptions, FigureSize
from engine.diagram.text import MOST_CHARACTERS
from engine.diagram.tree_text import CardDetail
from engine.diagram.view_state import Folding, levels_below
from engine.tree.tree import Tree
from gui.preferences import preferences
from gui.theme import GAP
from gui.viewer.image_files import graphviz_program
from gui.widgets.buttons import Segmented
from gui.widgets.labels import Label, plain_tip

Value = TypeVar("Value")

KINDS = {
    "png": "PNG picture",
    "svg": "SVG drawing",
    "pdf": "PDF document",
    "tex": "LaTeX source",
    "dot": "Graphviz source",
}
_MOST_SAVED_WHOLE = 150  # nodes; a larger tree starts out as it is shown
_DIRECTIONS = {"Whichever suits": None, "Top down": False, "Left to right": True}
_SIZES = {
    "Fit the tree": FigureSize.NATURAL,
    "Slide, 16:9": FigureSize.SLIDE,
    "Page, A4": FigureSize.PAGE,
    "Pixels": FigureSize.PIXELS,
}
_DETAILS = {
    CardDetail.COUNTS: ("Counts", "How many training rows reach each node"),
    CardDetail.CLASSES: ("By class", "The rows of each class"),
    CardDetail.SHARES: ("Shares", "Each node's share of all rows, and its answer's share of the node"),
    CardDetail.IMPURITY: ("Impurity", "Entropy, Gini or variance, as the tree was trained"),
    CardDetail.GAIN: ("Gain", "The impurity that each split removes"),
    CardDetail.NUMBER: ("Node number", "Counted from 1 at the root, level by level"),
    CardDetail.RULE: ("Rule number", "Each leaf's number among the rules and segments"),
}


class FigureForm(QWidget):
    changed = Signal()

    def __init__(self, tree: Tree, shown: FigureOptions, selected: int, title: str) -> None:
        super().__init__()
        self._tree, self._lit = tree, shown.lit
        self._parts = {"Whole tree": FigureOptions(), "As shown": shown}
        if selected > 0 and not tree.is_leaf[selected]:
            self._parts["Selected subtree"] = FigureOptions(top=selected)
        self.kinds = Segmented(["LaTeX" if kind == "tex" else kind.upper() for kind in KINDS], "Format")
        self.title = QLineEdit(title, placeholderText="None", maxLength=MOST_CHARACTERS)
        self.part, self.direction, self.sizing = (
            _combo(names) for names in (self._parts, _DIRECTIONS, _SIZES)
        )
        self.levels = QSpinBox()
        self.details = {detail: _check(*words) for detail, words in _DETAILS.items()}
        self.greyscale = _check("Greyscale", "Greys in place of colours, for print")
        self.transparent = _check("Transparent", "No background")
        self.legend = _check("Legend", "The key to the colours")
        self.lit = _check("Case's path", "The path of the case on the form, with the rest faded")
        self.classic = _check("Classic Graphviz picture", "The whole tree, laid out and drawn by Graphviz")
        self.pixels = QSpinBox(
            minimum=100, maximum=LONGEST_SIDE, singleStep=100, suffix=" px", value=shown.pixels
        )
        self.dpi = QSpinBox(minimum=36, maximum=1200, singleStep=50, suffix=" dpi", value=shown.dpi)

        if len(tree) > _MOST_SAVED_WHOLE or shown.top or shown.splits is not None:
            self.part.setCurrentIndex(1)  # as shown
        self.direction.setCurrentIndex(list(_DIRECTIONS.values()).index(shown.sideways or None))
        for box in (self.details[CardDetail.COUNTS], self.legend):
            box.setChecked(True)
        self.lit.setChecked(bool(shown.lit))
        self._suggested_direction = self.direction.currentIndex()
        self._recall()
        if graphviz_program() is None:
            self.classic.setToolTip(plain_tip("This needs Graphviz, which is not installed"))

        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setSpacing(GAP + 2)
        for caption, field in (
            ("Format", self.kinds),
            ("Title", self.title),
            ("Part", self.part),
            ("Depth", self.levels),
            ("Direction", self.direction),
            ("Nodes show", _grid(*self.details.values())),
            ("Look", _grid(self.legend, self.greyscale, self.transparent, self.lit)),
            ("Size", self.sizing),
            ("Width", self.pixels),
            ("Resolution", self.dpi),
        ):
            field.setAccessibleName(caption)
            label = Label(caption)
            if isinstance(field.layout(), QGridLayout):  # level with the first of its boxes
                label.setAlignment(Qt.AlignmentFlag.AlignTop)
            self._form.addRow(label, field)
        self._form.addRow("", self.classic)

        self.lit.setVisible(bool(shown.lit))
        self._reset_levels()
        self.part.currentIndexChanged.connect(self._reset_levels)
        self.sizing.currentIndexChanged.connect(self._free_direction)
        self.kinds.chosen.connect(self._announce)
        self.title.textChanged.connect(self._announce)
        for combo in self.findChildren(QComboBox):
            combo.currentIndexChanged.connect(self._announce)
        for box in self.findChildren(QCheckBox):
            box.toggled.connect(self._announce)
        for spin in self.findChildren(QSpinBox):
            spin.setKeyboardTracking(False)
            spin.valueChanged.connect(self._announce)
        self._announce()

    @property
    def kind(self) -> str:
        return list(KINDS)[self.kinds.index]

    @property
    def is_picture(self) -> bool:
        """False for source that another program draws."""
        return self.kind not in ("tex", "dot")

    def choose_kind(self, kind: str) -> None:
        self.kinds.choose(list(KINDS).index(kind))

    @property
    def options(self) -> FigureOptions:
        details = CardDetail(sum(detail.value for detail, box in self.details.items() if box.isChecked()))
        return replace(
            _chosen(self.part, self._parts),
            depth=self.levels.value(),
            sideways=_chosen(self.direction, _DIRECTIONS),
            details=details,
            greyscale=self.greyscale.isChecked(),
            transparent=self.transparent.isChecked(),
            legend=self.legend.isChecked(),
            lit=self._lit if self.lit.isChecked() else None,
            size=_chosen(self.sizing, _SIZES),
            pixels=self.pixels.value(),
            dpi=self.dpi.value(),
            classic=self.classic.isChecked() and self.classic.isEnabled(),
            title=self.title.text().strip(),
        )

    def remember(self) -> None:
        """Keep the choices that suit any tree, for the next picture."""
        kept = preferences()
        kept.setValue("picture/kind", self.kind)
        kept.setValue("picture/ticked", "|".join(box.text() for box in self._kept_boxes if box.isChecked()))
        kept.setValue("picture/size", self.sizing.currentText())
        kept.setValue("picture/pixels", self.pixels.value())
        kept.setValue("picture/dpi", self.dpi.value())
        direction = self.direction.currentText()
        if self.direction.currentIndex() != self._suggested_direction:
            kept.setValue("picture/direction", direction)
        elif kept.value("picture/direction") != direction:
            kept.remove("picture/direction")

    @property
    def _kept_boxes(self) -> list[QCheckBox]:
        return [*self.details.values(), self.legend, self.greyscale, self.transparent]

    def _recall(self) -> None:
        kept = preferences()
        if (kind := str(kept.value("picture/kind"))) not in KINDS:
            return
        self.choose_kind(kind)
        for box in self._kept_boxes:
            box.setChecked(box.text() in str(kept.value("picture/ticked")).split("|"))
        for spin, key in ((self.pixels, "pixels"), (self.dpi, "dpi")):
            spin.setValue(cast(int, kept.value(f"picture/{key}", spin.value(), int)))
        self.sizing.setCurrentText(str(kept.value("picture/size")))
        self._free_direction()
        if (direction := str(kept.value("picture/direction"))) in list(_DIRECTIONS)[1:]:
            self.direction.setCurrentText(direction)

    def _free_direction(self) -> None:
        """The direction that suited the screen need not suit a slide or a page."""
        on_paper = _chosen(self.sizing, _SIZES) in (FigureSize.SLIDE, FigureSize.PAGE)
        if on_paper and self.direction.currentIndex() == self._suggested_direction:
            self._suggested_direction = 0
            self.direction.setCurrentIndex(0)

    def _reset_levels(self) -> None:
        part, depths = _chosen(self.part, self._parts), self._tree.node_depth
        most = levels_below(self._tree, part.top)
        if part.folded:
            most = int(depths[Folding(part.top, closed=part.folded).shown(self._tree)[-1]] - depths[part.top])
        self.levels.setRange(min(1, most), most)
        self.levels.setSuffix(f" of {most}")
        self.levels.setValue(most)

    def _announce(self) -> None:
        """Enable only the fields that apply to the chosen format, and emit `changed`."""
        is_picture = self.is_picture
        is_ours = is_picture and not self.classic.isChecked()
        has_our_cards = is_ours or self.kind == "tex"
        is_pixels = _chosen(self.sizing, _SIZES) is FigureSize.PIXELS
        for field in (self.part, self.levels, self.greyscale, *self.details.values()):
            field.setEnabled(has_our_cards)
        self.sizing.setEnabled(is_ours)
        self.legend.setEnabled(is_ours)
        self.details[CardDetail.CLASSES].setEnabled(has_our_cards and not self._tree.schema.is_regression)
        self.direction.setEnabled(self.kind != "dot")
        self.transparent.setEnabled(is_picture)
        self.lit.setEnabled(is_ours)
        self.classic.setEnabled(is_picture and graphviz_program() is not None)
        self._form.setRowVisible(self.pixels, is_ours and is_pixels)
        self._form.setRowVisible(self.dpi, self.kind == "png" or (is_ours and is_pixels))
        self.changed.emit()


def _combo(names: Iterable[str]) -> QComboBox:
    combo = QComboBox()
    combo.addItems(list(names))
    return combo


def _chosen(combo: QComboBox, choices: dict[str, Value]) -> Value:
    return list(choices.values())[combo.currentIndex()]


def _check(text: str, tip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tip(tip))
    return box


def _grid(*boxes: QCheckBox) -> QWidget:
    holder = QWidget()
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(GAP // 2)
    for place, box in enumerate(boxes):
        grid.addWidget(box, *divmod(place, 2))
        grid.setColumnMinimumWidth(place % 2, holder.fontMetrics().horizontalAdvance("Transparent") + 5 * GAP)
    return holder
