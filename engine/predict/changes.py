"""What would change an answer, in the columns that the user fills in.

`what_if` is exact where the tree reads those columns itself. A formula cannot be run backwards, so with
computed columns values are tried instead: for each column alone, and then for each pair.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.io.cells import Cells
from engine.predict.case import Case, InputColumn, needed_inputs, plain_column, plain_text
from engine.predict.what_if import MOST_SUGGESTIONS, distance, followed_output, what_if
from engine.table.computed import searched_texts
from engine.table.schema import Field, Kind
from engine.tree.conditions import Paths
from engine.tree.routing import tree_proba
from engine.tree.tree import Tree
from engine.words import SECONDS_A_DAY
from engine.work import NO_PROGRESS, Progress

_MOST_PAIRS = 100
_MOST_TRIED = (2_000, 60)  # values for each column: alone, and in a pair


@dataclass(frozen=True, eq=False)
class Change:
    texts: tuple[tuple[Field, str], ...]  # each column that changes, with its new plain text
    outputs: Floats  # what the tree then gives


@dataclass(frozen=True)
class Changes:
    nearest: tuple[Change, ...]
    remark: str  # what the search cannot promise, or why it found nothing


def nearest_changes(paths: Paths, case: Case, progress: Progress = NO_PROGRESS) -> Changes:
    fields = case.schema.features
    if any(given.sources for given in case.inputs.values()):
        found = _ValueSearch(paths.tree, case).nearest(progress)
        return Changes(found, "" if found else "No change of one or two columns was found that would.")
    exact = what_if(paths, case.values, progress)
    found = tuple(
        Change(
            tuple((fields[at], plain_text(fields[at], new)) for at, new in each.changes.items()), each.outputs
        )
        for each in exact.suggestions
    )
    remark = "" if exact.proven else "With so many blanks, a smaller change may exist."
    return Changes(found, remark if found else "Nothing: every case gets this answer.")


def with_option(text: str, option: str, separator: str, is_ticked: bool) -> str:
    """A list such as `Bus;Train` with one option put in or taken out."""
    others = [
        part.strip() for part in text.split(separator) if part.strip().lower() not in ("", option.lower())
    ]
    return separator.join(others + [option] * is_ticked)


def _alternatives(given: InputColumn, searched: Mapping[str, str], most: int) -> tuple[list[str], Floats]:
    """Other plain texts for a column, and how far each is from its present value."""
    field, value, text = given.field, float(given.values[0]), given.text(0)
    if searched:
        texts = [
            with_option(text, sought, separator, is_ticked) if separator else sought * is_ticked
            for sought, separator in searched.items()
            for is_ticked in (True, False)
        ]
        return texts, np.ones(len(texts))
    values = (
        np.arange(min(len(field.levels), most), dtype=np.float64) if field.has_levels else _grid(field, most)
    )
    values = values[values != value]
    return [plain_text(field, each) for each in values.tolist()], distance(field, value, values, values)


def _grid(field: Field, most: int) -> Floats:
    """Round values across the training range: whole days or minutes, or steps of a power of ten."""
    low, high = field.span or (0.0, 0.0)
    unit = SECONDS_A_DAY if field.kind is Kind.DATE else 60 if field.clock and high - low > 600 else 1
    width = (high - low) / unit
    if not 0 < width < math.inf:
        return np.array(field.span or (), np.float64)
    power = math.ceil(math.log10(width / min(most, 500)))
    if unit > 1 or (low % 1 == high % 1 == 0 and width > 1):
        power = max(power, 0)
    steps = range(math.ceil(low / unit / 10**power), math.floor(high / unit / 10**power) + 1)
    return np.array([float(f"{step}e{power}") * unit for step in steps])


class _ValueSearch:
    """Routes copies of a case with other values in its original columns."""

    def __init__(self, tree: Tree, case: Case) -> None:
        self._tree, self._case = tree, case
        self._searched = searched_texts(given.field for given in case.inputs.values())
        self._followed = followed_output(tree)
        self._now = self._answers(self._outputs({}, 1))[0]

    def nearest(self, progress: Progress) -> tuple[Change, ...]:
        inputs = needed_inputs(self._tree)
        for count, most in enumerate(_MOST_TRIED, 1):
            options = {
                field.name: _alternatives(
                    self._case.originals[field.name], self._searched.get(field.name, {}), most
                )
                for field in inputs
            }
            found = []
            for group in islice(combinations(inputs, count), _MOST_PAIRS if count > 1 else None):
                progress.check()
                found += self._best(group, [options[field.name] for field in group])
            if found:
                return tuple(
                    change for _, change in sorted(found, key=lambda each: each[0])[:MOST_SUGGESTIONS]
                )
        return ()

    def _best(
        self, group: Sequence[Field], options: list[tuple[list[str], Floats]]
    ) -> list[tuple[float, Change]]:
        """The nearest change of these columns that gives another answer, with its distance; or nothing."""
        picks = np.indices([len(texts) for texts, _ in options]).reshape(len(group), -1)
        if not picks.size:
            return []
        tried = [(field, texts, pick) for field, (texts, _), pick in zip(group, options, picks, strict=True)]
        outputs = self._outputs({field.name: (texts, pick) for field, texts, pick in tried}, picks.shape[1])
        lengths = np.sum([far[pick] for (_, far), pick in zip(options, picks, strict=True)], axis=0)
        differs = np.flatnonzero(~np.isclose(self._answers(outputs), self._now, 1e-9, 0))
        if not len(differs):
            return []
        row = differs[lengths[differs].argmin()]
        return [
            (
                lengths[row],
                Change(tuple((field, texts[pick[row]]) for field, texts, pick in tried), outputs[row]),
            )
        ]

    def _answers(self, outputs: Floats) -> Array:
        return self._tree.decision.predict(outputs) if self._followed is None else outputs[:, self._followed]

    def _outputs(self, changed: Mapping[str, tuple[list[str], Ints]], rows: int) -> Floats:
        def original(field: Field) -> InputColumn:
            unchanged = [self._case.originals[field.name].text(0)], np.zeros(rows, np.int8)
            return plain_column(field, Cells.coded(*changed.get(field.name, unchanged)))

        cases = [np.broadcast_to(value, rows) for value in self._case.values]
        for column, given in self._case.inputs.items():
            if any(each.field.name in changed for each in given.sources or [given]):
                cases[column] = InputColumn.read(given.field, original).values
        return tree_proba(self._tree, cases)
