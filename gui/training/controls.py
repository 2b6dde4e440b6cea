"""The inputs of the settings panel. Each holds one setting's value, and says when the user changes it."""

import math
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QLocale, QSignalBlocker, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QSlider, QStyle, QStyleOptionSlider

from engine.errors import UserError
from engine.learn.description import Parameter, Range
from engine.table.parsing import encode_texts
from engine.table.schema import Field, Kind
from engine.words import short_number

TYPING_PAUSE_MS = 350


def read_number(name: str, text: str) -> float:
    """A number as typed in the user's locale; NaN where nothing was typed."""
    if not text:
        return math.nan  # asked at every refresh, and the reader is slow beside a running job
    field = Field(name, Kind.NUMERIC, blanks=("",), decimal=QLocale().decimalPoint())
    try:
        return float(encode_texts(field, [text])[0])
    except UserError:
        raise UserError(f"{name} must be a number, not “{text.strip()}”.") from None


def number_text(value: float) -> str:
    return short_number(value, 6).replace(",", "").replace(".", QLocale().decimalPoint())


class NumberBox(QAbstractSpinBox):
    """Takes any text, so that a value out of range gets a message and is not silently changed."""

    edited = Signal()

    def __init__(self, least: float, step: float = 1, empty: str = "", start: float | None = None) -> None:
        """`empty` is what no value means, where that is allowed; stepping from it begins at `start`."""
        super().__init__()
        self._least, self._step, self._empty = least, step, empty
        self._start = least if start is None else start
        self._shown: Any = None
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.edited)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.lineEdit().setPlaceholderText(empty)
        self.lineEdit().textEdited.connect(lambda: self._pause.start())
        self.editingFinished.connect(self.finish_typing)

    def sizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0" * 12), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def finish_typing(self) -> None:
        if self._pause.isActive():
            self._pause.stop()
            self.edited.emit()

    def value(self) -> Any:
        if self._shown is not None and self.text() == self._text(self._shown):
            return self._shown  # with the digits that the box leaves off
        return self._typed_value()

    def _typed_value(self) -> Any:
        name = self.accessibleName()
        number = read_number(name, self.text())
        if math.isnan(number):
            if not self._empty:
                raise UserError(f"{name} needs a number.")
            return None
        if isinstance(self._step, float):
            return number
        if not number.is_integer():
            raise UserError(f"{name} must be a whole number, not {self.text().strip()}.")
        return int(number)

    def set_value(self, value: Any) -> None:
        self._shown = value
        self.lineEdit().setText("" if value is None else self._text(value))

    def _text(self, value: Any) -> str:
        return number_text(value)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        try:
            number = read_number(self.accessibleName(), self.text())
        except UserError:
            number = math.nan
        number = self._start if math.isnan(number) else number + steps * self._step
        too_low = number < self._least
        self.lineEdit().setText("" if too_low and self._empty else number_text(max(number, self._least)))
        self._pause.stop()
        self.edited.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():  # otherwise the user is scrolling the panel
            super().wheelEvent(event)
        else:
            event.ignore()


class PercentBox(NumberBox):
    """A share, typed as a percentage."""

    def _typed_value(self) -> Any:
        percentage = read_number(self.accessibleName(), self.text().replace("%", ""))
        if math.isnan(percentage):
            raise UserError(f"{self.accessibleName()} needs a number.")
        return percentage / 100

    def _text(self, value: Any) -> str:
        return number_text(round(value * 100, 2))


class FeaturesBox(NumberBox):
    """scikit-learn's max_features: a count, a share, or the name of a rule."""

    def _typed_value(self) -> Any:
        text = self.text().strip().lower()
        if text in ("", "all", "none"):
            return None
        if text in ("sqrt", "log2"):
            return text
        try:
            number = read_number(self.accessibleName(), text)
        except UserError:
            number = math.nan
        if text.isdigit() and number >= 1:
            return int(number)
        if 0 < number <= 1:
            return number
        raise UserError(f"{self.accessibleName()} must be a count, a share up to 1, sqrt or log2.")

    def _text(self, value: Any) -> str:
        return str(value).replace(".", QLocale().decimalPoint())  # 1.0 is a share, and 1 a count


class ChoiceBox(QComboBox):
    edited = Signal()

    def __init__(self, choices: Mapping[str, Any]) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(max(map(len, choices), default=4) * 2 // 3)
        self._choices: Mapping[str, Any] = {}
        self.set_choices(choices)
        self.activated.connect(self.edited)

    def set_choices(self, choices: Mapping[str, Any]) -> None:
        if list(choices.items()) != list(self._choices.items()):
            self._choices = choices
            self.clear()
            self.addItems(list(choices))

    def value(self) -> Any:
        return list(self._choices.values())[self.currentIndex()]

    def set_value(self, value: Any) -> None:
        values = list(self._choices.values())
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not change a setting


class Tick(QCheckBox):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.isChecked()

    def set_value(self, value: bool | None) -> None:
        self.setChecked(bool(value))


class Slider(QSlider):
    edited = Signal()

    def __init__(self, values: range, empty: str = "") -> None:
        """`empty` labels a tick for leaving the value open, where that is allowed. Sliding unticks it."""
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(values[0], values[-1])
        self.setPageStep(4)
        self.left_open = Tick()
        self.left_open.setText(empty)
        if not empty:
            self.left_open.hide()
        self.left_open.edited.connect(self.edited)
        self.valueChanged.connect(lambda: self.left_open.setChecked(False))
        self.valueChanged.connect(self.edited)

    def value(self) -> Any:
        return None if self.left_open.isChecked() else super().value()

    def set_value(self, value: int | None) -> None:
        self.left_open.setChecked(value is None)
        if value is not None:
            self.move_handle(value)

    def move_handle(self, value: int) -> None:
        with QSignalBlocker(self):
            self.setValue(value)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """The handle jumps to a click, and can be dragged on from there."""
        option, at = QStyleOptionSlider(), event.position().toPoint()
        self.initStyleOption(option)
        parts = QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle
        handle = self.style().subControlRect(*parts, self)
        if event.button() == Qt.MouseButton.LeftButton and not handle.contains(at):
            along, span = at.x() - handle.width() // 2, self.width() - handle.width()
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, span))
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the panel must not resize the tree


Control = NumberBox | ChoiceBox | Tick | Slider


def control_for(parameter: Parameter) -> Control:
    values = parameter.values
    if values is None:
        return Tick()
    if not isinstance(values, Range):
        return ChoiceBox(values)
    if values.style == "slider":
        return Slider(range(int(values.low), int(values.high) + 1), values.empty)
    box = {"box": NumberBox, "percent": PercentBox, "count or share": FeaturesBox}[values.style]
    return box(values.lowest_step or values.low, values.step, values.empty, values.start)
