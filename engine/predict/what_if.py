"""The smallest changes to a case that give another answer.

Smallest means fewest columns, and then the shortest distance. A case that follows one path is changed
just enough to meet another leaf's rule. Where a blank or new value can blend branches, fewer changes may
tip the blend, so every smaller combination of moves is tried as well.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, islice, product

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.table.schema import BLANK, NEW, Field, Kind
from engine.tree.conditions import Condition, Paths
from engine.tree.routing import decision_path, tree_proba
from engine.tree.tree import BLEND, Tree
from engine.words import SECONDS_A_DAY
from engine.work import NO_PROGRESS, Progress

MOST_SUGGESTIONS = 4
_BUDGET = 10_000_000  # node visits spent on trying combinations
_VISITS_A_CALL = 20_000  # what one call of `tree_proba` costs before it has routed anything
_VISITS_AT_A_TIME = 2_000_000  # between looks at Cancel
_TIDY_DIGITS = 6  # a longer threshold is an artefact of float32, and says nothing of the column's precision


@dataclass(frozen=True)
class Move:
    """A column's new value: any number with low < value <= high, or exactly `high` where the two agree."""

    column: int
    low: float
    high: float

    @classmethod
    def to(cls, column: int, value: float) -> "Move":
        """To a category's code, or to a blank."""
        return cls(column, value, value)

    @property
    def is_range(self) -> bool:
        return self.low < self.high


@dataclass(frozen=True, eq=False)
class Moves:
    """Every move of one column to a known value, in arrays."""

    column: int
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, tree: Tree, column: int, value: float) -> "Moves":
        field = tree.schema.features[column]
        if field.has_levels:
            codes = np.arange(len(field.levels), dtype=np.float64)
            return cls(column, codes[codes != value], codes[codes != value])
        ends = np.concatenate(([-np.inf], _thresholds(tree, column), [np.inf]))
        elsewhere = ~((ends[:-1] < value) & (value <= ends[1:]))
        return cls(column, ends[:-1][elsewhere], ends[1:][elsewhere])

    def __len__(self) -> int:
        return len(self.lows)

    def __getitem__(self, index: int) -> Move:
        return Move(self.column, float(self.lows[index]), float(self.highs[index]))

    @property
    def samples(self) -> Floats:
        """One value for each move."""
        return np.where(np.isfinite(self.highs), self.highs, np.nextafter(self.lows, np.inf))


def distance(field: Field, value: float, low: Array | float, high: Array | float) -> Floats:
    """How far a move goes, as a share of the column's range. One with no natural length counts as 1."""
    if field.kind is Kind.ORDERED and value >= 0:
        return np.abs(np.subtract(high, value)) / len(field.levels)
    if field.has_levels or math.isnan(value):
        return np.ones_like(high, np.float64)
    return np.nan_to_num(np.abs(np.clip(value, low, high) - value) / (_width(field) or 1), nan=1)


def tidy_value(tree: Tree, move: Move, value: float) -> float | None:
    """The nearest value to `value` that makes the move and that a person would type, if there is one."""
    if not move.is_range:
        return move.high
    field = tree.schema.features[move.column]
    start = sum(end / 2 for end in field.span or ()) if math.isnan(value) else value
    nearest = min(max(start, move.low), move.high)
    for step in _steps(field, nearest, _holds_whole_numbers(field, value, _thresholds(tree, move.column))):
        multiple = round(Fraction(nearest) / step)
        for candidate in (float((multiple + shift) * step) for shift in (0, 1, -1)):
            if move.low < candidate <= move.high:
                return candidate
    return None


def whole_value(tree: Tree, column: int, value: float, tidy: float) -> float:
    """In a column of whole numbers, the first one from `tidy` on, coming from `value`. Otherwise `tidy`."""
    if tidy % 1 > 0 and _holds_whole_numbers(tree.schema.features[column], value, _thresholds(tree, column)):
        return float(math.floor(tidy) if tidy < value else math.ceil(tidy))
    return tidy


def _thresholds(tree: Tree, column: int) -> Floats:
    nodes = tree.column == column
    higher = () if tree.higher_thresholds is None else tree.higher_thresholds[nodes].ravel()
    thresholds = np.union1d(tree.threshold[nodes], higher)
    return thresholds[np.isfinite(thresholds)]


def _width(field: Field) -> float:
    return 0.0 if field.span is None else min(field.span[1] - field.span[0], 1e308)


def _holds_whole_numbers(field: Field, value: float, thresholds: Floats) -> bool:
    """Whether the column seems to hold whole numbers: its ends are whole and it is cut at halves."""
    seen = np.array([*(field.span or ()), value])
    return not (seen % 1 > 0).any() and np.allclose(thresholds * 2, np.round(thresholds * 2), 0, 1e-3)


def _steps(field: Field, nearest: float, whole: bool) -> Iterator[Fraction]:
    """Ever finer units, from the one that the column seems to be measured in."""
    if field.kind is Kind.DATE:
        yield from map(Fraction, (SECONDS_A_DAY, 60, 1))
        return
    if field.clock and _width(field) > 600:
        yield Fraction(60)
    power = 0
    if not whole:
        written = Decimal(repr(float(nearest))).normalize()
        digits = len(written.as_tuple().digits)
        last_place = written.adjusted() - digits + 1 if digits <= _TIDY_DIGITS else 0
        power = min(0, last_place, Decimal(_width(field) or 1).adjusted() - 2)
    yield from (Fraction(10) ** finer for finer in range(power, -325, -1))
    yield Fraction(math.ulp(nearest))


@dataclass(frozen=True, eq=False)
class Suggestion:
    changes: dict[int, float]  # column -> its new value
    outputs: Floats  # what the tree then gives


@dataclass(frozen=True)
class WhatIf:
    suggestions: tuple[Suggestion, ...]  # nearest first; each changes the same number of columns
    proven: bool = True  # False where there were too many combinations to rule out every smaller one


@dataclass(frozen=True, eq=False)
class _Counterfactual:
    moves: tuple[Move, ...]
    outputs: Floats


def followed_output(tree: Tree) -> int | None:
    """The output whose every change counts as another answer; None where the predicted class must change.

    It is the amount, or the outcome's probability where that is so rare that every leaf predicts one class.
    """
    if tree.schema.is_regression:
        return 0
    return None if np.ptp(tree.answers[tree.is_leaf]) else tree.decision.outcome


def what_if(paths: Paths, values: Sequence[float], progress: Progress = NO_PROGRESS) -> WhatIf:
    """`values` has a code or number for each feature. See also `followed_output`."""
    search = _WhatIfSearch(paths, values, progress)
    found = search.nearest_rules()
    if not found or not search.may_blend():
        return WhatIf(search.best(found))
    most = len(found[0].moves)
    for count in range(1, most + 1):
        tried = search.combinations(count)
        if tried is None:
            return WhatIf(search.best(found), proven=count == most)
        if suggestions := search.best(tried + found * (count == most)):
            return WhatIf(suggestions)
    return WhatIf(())


def _meets(condition: Condition, value: float) -> bool:
    if not condition.field.has_levels:
        return condition.blank if math.isnan(value) else condition.low < value <= condition.high
    return {BLANK: condition.blank, NEW: condition.new}.get(int(value), int(value) in condition.levels)


def _moves_to_meet(condition: Condition, value: float) -> list[Move]:
    """A blank is suggested only where nothing else will do."""
    column, field = condition.column, condition.field
    if condition.levels:
        codes = np.sort(np.fromiter(condition.levels, np.float64))
        nearest = np.argsort(distance(field, value, codes, codes), kind="stable")[:MOST_SUGGESTIONS]
        return [Move.to(column, code) for code in codes[nearest].tolist()]
    if not field.has_levels and condition.takes_values:
        return [Move(column, condition.low, condition.high)]
    return [Move.to(column, field.blank_value)] * condition.blank


class _WhatIfSearch:
    def __init__(self, paths: Paths, values: Sequence[float], progress: Progress) -> None:
        self._paths, self._values, self._progress = paths, values, progress
        self._tree: Tree = paths.tree
        self._fields = self._tree.schema.features
        self._followed = followed_output(self._tree)
        self._reached = list(decision_path(self._tree, values))
        self._now = self._predict({}, 1)[0]
        self._budget = _BUDGET

    def nearest_rules(self) -> list[_Counterfactual]:
        """The leaves with another answer whose rules the case breaks in the fewest columns."""
        tree = self._tree
        differs = tree.is_leaf & (self._answers(tree.outputs) != self._answers(self._now))
        worth_visiting = tree.totals(differs.astype(np.float64)) > 0
        # A rule only tightens on the way down, so nodes are visited by how many columns they need.
        waiting: dict[int, list[tuple[int, list[Condition]]]] = {0: [(0, [])]}
        found: list[_Counterfactual] = []
        while waiting and not found:
            fewest = min(waiting)
            for node, broken in waiting[fewest]:
                self._progress.check()
                if differs[node]:
                    ways = product(*(_moves_to_meet(part, self._values[part.column]) for part in broken))
                    found += [
                        _Counterfactual(way, tree.outputs[node]) for way in islice(ways, MOST_SUGGESTIONS)
                    ]
                for child in filter(worth_visiting.__getitem__, tree.children(node)):
                    rule = self._paths.rule(child)
                    unmet = [part for part in rule if not _meets(part, self._values[part.column])]
                    waiting.setdefault(len(unmet), []).append((child, unmet))
            del waiting[fewest]
        return found

    def may_blend(self) -> bool:
        """Whether any split, on the case's path or off it, would blend one of the case's values."""
        tree, splits = self._tree, ~self._tree.is_leaf
        values = np.array(self._values)[tree.column[splits]]
        coded = np.array([field.has_levels for field in self._fields])[tree.column[splits]]
        blank, new = np.isnan(values) | coded & (values == BLANK), coded & (values == NEW)
        return bool((blank & (tree.blank_branch[splits] == BLEND) | new & (not tree.new_is_other)).any())

    def combinations(self, count: int) -> list[_Counterfactual] | None:
        """The nearest changes of `count` columns that give another answer; None if they are too many."""
        tree = self._tree
        moves = {column: Moves.of(tree, column, self._values[column]) for column in tree.used_columns}
        read = set(tree.column[self._reached].tolist())  # nothing changes unless one of these does
        visits = len(self._reached) + tree.depth
        groups = []
        for columns in combinations(moves, count):
            if read.isdisjoint(columns):
                self._budget -= 100
            else:
                groups.append([moves[column] for column in columns])
                self._budget -= _VISITS_A_CALL + visits * math.prod(map(len, groups[-1]))
            if self._budget < 0:
                return None
        step = max(1, _VISITS_AT_A_TIME // (visits + len(self._now)))
        found = []
        for group in groups:
            total = math.prod(map(len, group))
            for start in range(0, total, step):
                self._progress.check()
                found += self._try(group, np.arange(start, min(start + step, total)))
        return found

    def best(self, candidates: list[_Counterfactual]) -> tuple[Suggestion, ...]:
        """The nearest few, with each set of columns and answer shown once before any is shown twice."""
        firsts: dict[object, _Counterfactual] = {}
        variants: dict[object, _Counterfactual] = {}
        for candidate in sorted(candidates, key=self._rank):
            self._progress.check()
            moves = sorted(candidate.moves, key=lambda move: move.column)
            kind = (int(self._answers(candidate.outputs)), *(move.column for move in moves))
            firsts.setdefault(kind, candidate)
            variants.setdefault((kind, *(move.high for move in moves if not move.is_range)), candidate)
        ordered = dict.fromkeys([*firsts.values(), *variants.values()])
        return tuple(islice(self._suggestions(list(ordered)), MOST_SUGGESTIONS))

    def _suggestions(self, candidates: list[_Counterfactual]) -> Iterator[Suggestion]:
        for candidate in candidates:
            changes = {
                move.column: value
                for move in candidate.moves
                if (value := tidy_value(self._tree, move, self._values[move.column])) is not None
            }
            if len(changes) == len(candidate.moves):
                yield self._in_whole_numbers(Suggestion(changes, candidate.outputs))

    def _in_whole_numbers(self, suggestion: Suggestion) -> Suggestion:
        """Two branches may cut a count at 3 and at 3.5. Then 4 is better than 3.1, if it does as well."""
        whole = {
            column: whole_value(self._tree, column, self._values[column], value)
            for column, value in suggestion.changes.items()
        }
        if whole == suggestion.changes:
            return suggestion
        outputs = self._predict({column: np.array([value]) for column, value in whole.items()}, 1)[0]
        does_as_well = self._answers(outputs) == self._answers(suggestion.outputs)
        return Suggestion(whole, outputs) if does_as_well else suggestion

    def _rank(self, candidate: _Counterfactual) -> tuple[float, float]:
        """Nearer first, and then the surer answer, or the smaller change of value."""
        length = sum(
            float(distance(self._fields[move.column], self._values[move.column], move.low, move.high))
            for move in candidate.moves
        )
        return length, float(self._doubt(candidate.outputs))

    def _doubt(self, outputs: Floats) -> Floats:
        """The probability that the answer is wrong; or how far the predicted number moves."""
        if self._followed is not None:
            return np.abs(outputs[..., self._followed] - self._now[self._followed])
        return 1 - np.take_along_axis(outputs, self._answers(outputs)[..., None], -1)[..., 0]

    def _answers(self, outputs: Floats) -> Ints:
        """Class codes; or -1, 0 or 1 for a number that is below, at or above the present answer."""
        if self._followed is None:
            return self._tree.decision.predict(outputs)
        now = self._now[self._followed]
        change = outputs[..., self._followed] - now
        return (np.sign(change) * (np.abs(change) > 1e-9 * abs(now))).astype(np.int64)

    def _try(self, group: list[Moves], numbers: Ints) -> list[_Counterfactual]:
        """Route some of the numbered combinations of these columns' moves."""
        picks = list(zip(group, np.unravel_index(numbers, [len(moves) for moves in group]), strict=True))
        outputs = self._predict({moves.column: moves.samples[pick] for moves, pick in picks}, len(numbers))
        lengths = np.zeros(len(numbers))
        for moves, pick in picks:
            field, value = self._fields[moves.column], self._values[moves.column]
            lengths += distance(field, value, moves.lows[pick], moves.highs[pick])
        order = np.lexsort((self._doubt(outputs), lengths))
        answers = self._answers(outputs)[order]
        return [
            _Counterfactual(tuple(moves[pick[row]] for moves, pick in picks), outputs[row].copy())
            for answer in np.setdiff1d(answers, self._answers(self._now))
            for row in order[answers == answer][:MOST_SUGGESTIONS]
        ]

    def _predict(self, changed: dict[int, Floats], rows: int) -> Floats:
        """The tree's outputs for copies of the case, with some columns changed."""
        cases = [np.broadcast_to(np.nan, rows)] * len(self._fields)
        for column in self._tree.used_columns:
            cases[column] = np.broadcast_to(changed.get(column, self._values[column]), rows)
        return tree_proba(self._tree, cases, self._progress.quiet())
