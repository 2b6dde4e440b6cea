"""Plays a tree's growth, one split at a time."""

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from gui import theme
from gui.widgets.buttons import tool_button
from gui.widgets.labels import Label
from gui.widgets.layouts import row

STEP_MILLISECONDS = 1600


class StepBar(QWidget):
    stepped = Signal(int)  # how many splits have been made

    def __init__(self) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName("Splits made")
        self.first = tool_button("first", "Back to the bare root", lambda: self._go(0))
        self.back = tool_button("chevron-left", "One split back", lambda: self._go(self.step - 1))
        self.play = tool_button("play", "Play", self._toggle, checkable=True)
        self.forward = tool_button("chevron-right", "One split on", lambda: self._go(self.step + 1))
        self.last = tool_button("last", "On to the whole tree", lambda: self._go(self.slider.maximum()))
        self.caption = Label(role="muted")
        self.timer = QTimer(self, interval=STEP_MILLISECONDS)
        buttons = row(self.first, self.back, self.play, self.forward, self.last, gap=0)
        self.setLayout(row(buttons, (self.slider, 1), self.caption))
        self.timer.timeout.connect(lambda: self.slider.setValue(self.step + 1))
        self.slider.valueChanged.connect(self._announce)
        self.slider.actionTriggered.connect(lambda _: self.set_playing(False))

    @property
    def step(self) -> int:
        return self.slider.value()

    def start(self, splits: int) -> None:
        self.set_playing(False)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, splits)
            self.slider.setValue(0)
        self.setEnabled(splits > 0)
        # As wide as it will ever be, so that the slider keeps still.
        self.caption.setMinimumWidth(self.fontMetrics().horizontalAdvance(f"Split {splits:,} of {splits:,} "))
        self._announce()

    def set_playing(self, playing: bool) -> None:
        playing = playing and self.slider.maximum() > 0
        self.play.setChecked(playing)
        self.play.setIcon(theme.icon("stop" if playing else "play"))
        if not playing:
            self.timer.stop()
            return
        self.timer.start()
        self.slider.setValue(0 if self.step == self.slider.maximum() else self.step + 1)

    def hideEvent(self, event: QHideEvent) -> None:
        self.set_playing(False)

    def _toggle(self) -> None:
        self.set_playing(self.play.isChecked())

    def _go(self, step: int) -> None:
        self.set_playing(False)
        self.slider.setValue(step)

    def _announce(self) -> None:
        step, splits = self.step, self.slider.maximum()
        self.caption.setText(f"Split {step:,} of {splits:,}" if step else "Bare root")
        if step == splits:
            self.set_playing(False)
        self.stepped.emit(step)
