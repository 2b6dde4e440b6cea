"""The Training tab's forms: a row for each parameter, with a place for its own complaint."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.errors import UserError
from engine.evaluate.model import Validation
from engine.learn.description import Parameter
from engine.learn.learners import LEARNERS
from engine.learn.settings import Settings
from gui import theme
from gui.training.controls import ChoiceBox, NumberBox, Slider, Tick, control_for
from gui.widgets.labels import Label, plain_tip
from gui.widgets.layouts import column, row


def learner_options(advanced: bool) -> list[Parameter]:
    """A parameter of each name that any learner has in this part of the form, in an order that suits all."""
    by_name: dict[str, Parameter] = {}
    order = TopologicalSorter[str]()
    for description in LEARNERS:
        own = {each.name: each for each in description.parameters if each.advanced == advanced}
        by_name |= own
        for name in own:
            order.add(name)
        for earlier, later in pairwise(own):
            order.add(later, earlier)
    return [by_name[name] for name in order.static_order()]


class OptionRow(QWidget):
    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.parameter, self.control = parameter, control_for(parameter)
        self.control.setAccessibleName(parameter.label)
        self.label, self.complaint = Label(parameter.label, wrap=True), Label(role="danger", wrap=True)
        self.complaint.hide()
        if isinstance(self.control, Tick):
            self.control.setText(parameter.label)
            self.setLayout(column(self.control))
        elif isinstance(self.control, Slider):
            self.setLayout(column(row((self.label, 1), self.control.left_open), self.control, gap=4))
        else:
            self.setLayout(column(row((self.label, 1), self.control), self.complaint, gap=4))

    def complain(self, message: str) -> None:
        self.complaint.say(message)
        theme.set_role(self.control, "invalid" if message else "")

    def show_value(self, value: Any) -> None:
        self.complain("")
        if isinstance(self.control, Slider):
            self.label.setText(self.parameter.label + f": up to {value}" * (value is not None))
        with suppress(UserError):
            present = self.control.value()
            if present == value and type(present) is type(value):
                return  # keep the user's own spelling, and the cursor
        self.control.set_value(value)

    def show_learners_choice(self, value: int | None) -> None:
        """On a slider that is left open, the value that the learner chose, if it has."""
        if isinstance(self.control, Slider) and self.control.value() is None:
            self.label.setText(self.parameter.label + f": {value}" * (value is not None))
            if value is not None:
                self.control.move_handle(value)


class OptionForm(QWidget):
    """Edits the fields of a Settings or a Validation. A value out of range stays here, with its complaint."""

    changed = Signal(object)  # the Settings or Validation, with one field changed

    def __init__(self, parameters: Sequence[Parameter], check: Callable[[Any], object]) -> None:
        """`check` raises a UserError for values that are out of range."""
        super().__init__()
        self._check = check
        self.rows = {parameter.name: OptionRow(parameter) for parameter in parameters}
        self._values: Any = None  # a Settings or a Validation
        self.setLayout(column(*self.rows.values()))
        for each in self.rows.values():
            each.control.edited.connect(lambda each=each: self._edit(each))

    @property
    def complaints(self) -> list[OptionRow]:
        return [each for each in self.rows.values() if each.complaint.text()]

    def show_values(self, values: Settings | Validation, parameters: Collection[Parameter]) -> None:
        """Show the rows of these parameters, and hide the others."""
        before, self._values = self._values, values
        shown = {parameter.name: parameter for parameter in parameters}
        for key, each in self.rows.items():
            each.setVisible(key in shown)
            if parameter := shown.get(key):
                if isinstance(each.control, ChoiceBox) and isinstance(parameter.values, Mapping):
                    each.control.set_choices(parameter.values)
                tip = parameter.help + f" ({parameter.other_name})" * bool(parameter.other_name)
                each.setToolTip(plain_tip(tip))
                each.control.setAccessibleDescription(tip)
            is_typed = key in shown and not isinstance(each.control, ChoiceBox)
            if before is None or not is_typed or getattr(before, key) != getattr(values, key):
                each.show_value(getattr(values, key))

    def forget_typing(self) -> None:
        """The next values replace whatever was typed."""
        self._values = None

    def finish_typing(self) -> None:
        for each in self.rows.values():
            if isinstance(each.control, NumberBox):
                each.control.finish_typing()

    def _edit(self, each: OptionRow) -> None:
        if self._values is None:
            return
        try:
            values = replace(self._values, **{each.parameter.name: each.control.value()})
            self._check(values)
        except UserError as error:
            each.complain(str(error))
        else:
            each.complain("")
            if values != self._values:
                self.changed.emit(values)
