"""Notes on answers, such as a new category or a tie. They are found for all rows at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.evaluate.copies import fingerprints
from engine.evaluate.model import Model
from engine.io.cells import Cells, quoted
from engine.messages import Message
from engine.predict.case import InputColumn
from engine.table.computed import searched_texts
from engine.table.parsing import why_unreadable
from engine.table.schema import NEW, Field
from engine.words import counted, listed

FEW_CASES = 5  # an answer that rests on fewer training rows than this gets a note
FEWEST_FOR_RANGE = 10  # training rows of a leaf, below which its range of amounts is not given

# The codes of the notes' messages.
UNREADABLE = "unreadable value"
NEW_CATEGORY = "new category"
OUT_OF_RANGE = "out of range"
PROVISIONAL = "provisional"
TIED = "tied"
FEW = "few cases"
NOTE_COUNTS = "note counts"

_ROWS_HAVE = {
    UNREADABLE: "a value that cannot be read",
    NEW_CATEGORY: "a new category",
    OUT_OF_RANGE: "a value outside the training range",
    PROVISIONAL: "a blank that the model needs",
    TIED: "a tie between classes",
    FEW: "few training cases behind the answer",
}


@dataclass(frozen=True, eq=False)
class RowNote:
    """One kind of note and the rows that get it. A row's text is made only when it is asked for."""

    code: str
    rows: Mask
    sentence: Callable[[int], str]  # takes the position of one of those rows
    facts: Sequence[Array]  # (rows,) each. Two rows that agree in all of them have the same sentence.
    column: str | None = None

    def message(self, row: int) -> Message:
        return Message(self.sentence(row), "warning", self.code, self.column)

    def in_order(self, order: Ints) -> "RowNote":
        facts = [values[order] for values in self.facts]
        return RowNote(self.code, self.rows[order], lambda row: self.sentence(order[row]), facts, self.column)


@dataclass(frozen=True, eq=False)
class NotesColumn:
    """Each row's notes as one text, worded a slice at a time."""

    notes: Sequence[RowNote]
    row_count: int

    def __len__(self) -> int:
        return self.row_count

    def __getitem__(self, rows: slice) -> Cells:
        numbers = range(self.row_count)[rows]
        texts, codes = [""], np.zeros(len(numbers), np.int32)
        for note in self.notes:
            if len(places := np.flatnonzero(note.rows[rows])):
                keys = fingerprints([codes[places], *(values[rows][places] for values in note.facts)])
                _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
                worded = [(texts[codes[at]], note.sentence(numbers[at])) for at in places[firsts].tolist()]
                codes[places] = len(texts) + which
                texts += [f"{earlier} {sentence}" if earlier else sentence for earlier, sentence in worded]
        return Cells.coded(texts, codes)


def count_notes(notes: Sequence[RowNote]) -> Message | None:
    """How many rows have each kind of note, in one sentence; None if no row has any."""
    counts = {
        code: int(np.logical_or.reduce(masks).sum())
        for code in _ROWS_HAVE
        if (masks := [note.rows for note in notes if note.code == code])
    }
    parts = [f"{counted(count, 'row has', 'rows have')} {_ROWS_HAVE[code]}" for code, count in counts.items()]
    return Message("; ".join(parts) + ".", "warning", NOTE_COUNTS, values=counts) if counts else None


def find_notes(
    model: Model,
    inputs: Mapping[int, InputColumn],
    needed_blanks: Mapping[int, Mask],
    outputs: Floats,
    which: Ints,
    support: Floats | None,
) -> list[RowNote]:
    """The notes that at least one row gets.

    `needed_blanks` has, by column, the rows whose answer met a blank there. `outputs` is (any, classes),
    and `which` gives each row's position in it. `support` is (rows,) the weight of the training rows behind
    each answer, or None for a model without leaves.
    """
    searched = searched_texts(given.field for given in inputs.values())  # any text is at home in these
    sources = (each for given in inputs.values() for each in given.sources if each.field.name not in searched)
    columns = {given.field.name: given for given in (*sources, *inputs.values())}
    found = [note for given in columns.values() for note in _about_values(given)]
    if needed_blanks:
        found.append(
            _provisional({inputs[column].field.name: rows for column, rows in needed_blanks.items()})
        )
    if len(model.schema.classes) > 1:
        found.append(_tie(model, outputs, which))
    if support is not None:
        cases = support * model.rows_per_weight
        found.append(RowNote(FEW, cases < FEW_CASES - 1e-9, lambda row: _few(cases[row]), [cases]))
    return [note for note in found if note.rows.any()]


def _about_values(given: InputColumn) -> Iterator[RowNote]:
    field, text = given.field, given.text
    spellings = [each.cells.codes for each in given.sources or [given] if each.cells is not None]
    if field.has_levels:
        yield RowNote(
            NEW_CATEGORY,
            given.values == NEW,
            lambda row: f"{quoted(text(row))} is new: the model never saw it in {field.name}.",
            spellings,
            field.name,
        )
        return
    yield RowNote(
        UNREADABLE,
        given.unreadable,
        lambda row: f"{why_unreadable(field, text(row))} It counts as blank.",
        spellings,
        field.name,
    )
    if field.span is not None:
        span = cache(lambda: span_text(field))
        yield RowNote(
            OUT_OF_RANGE,
            (given.values < field.span[0]) | (given.values > field.span[1]),
            lambda row: (
                f"{field.name} is {field.show(given.values[row])}, outside the training range of {span()}."
            ),
            spellings,
            field.name,
        )


def span_text(field: Field) -> str:
    return " to ".join(map(field.show, field.span or ()))


def _provisional(blanks: Mapping[str, Mask]) -> RowNote:
    def sentence(row: int) -> str:
        names = [name for name, rows in blanks.items() if rows[row]]
        return f"Provisional: {listed(names, 'and', most=4)} {'is' if len(names) == 1 else 'are'} blank."

    masks = list(blanks.values())
    return RowNote(PROVISIONAL, np.logical_or.reduce(masks), sentence, masks)


def _tie(model: Model, outputs: Floats, which: Ints) -> RowNote:
    classes, is_best = model.schema.classes, model.decision.tied(outputs)

    def sentence(row: int) -> str:
        given = int(model.decision.predict(outputs[which[row]]))
        codes = dict.fromkeys([given, *np.flatnonzero(is_best[which[row]]).tolist()])
        return (
            f"A tie between {listed([classes[code] for code in codes], 'and', most=4)}; the first is given."
        )

    return RowNote(TIED, (is_best.sum(axis=1) > 1).take(which), sentence, [which])


def _few(support: float) -> str:
    if support <= 0:
        return "No training case came this way, so the answer is that of the split above."
    return f"This answer rests on only {counted(support, 'training case')}."
