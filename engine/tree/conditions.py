"""What an edge asks of a value, and what a whole path asks, in the user's words."""

import math
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from engine.table.computed_options import is_tick
from engine.table.schema import Field, Kind
from engine.tree.tree import Tree
from engine.words import exact_number, listed

LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
MOST_NAMED = 12  # levels spelt out on an edge before "or 7 more"


class LevelSet(Set[int]):
    """A set of category codes that stays small when it is "all but a few" of very many."""

    def __init__(self, codes: Iterable[int] = (), out_of: int | None = None) -> None:
        """These codes or, given `out_of`, all the codes below it but these."""
        self._codes, self._out_of = frozenset(codes), out_of

    def __contains__(self, code: object) -> bool:
        if self._out_of is None:
            return code in self._codes
        return code in range(self._out_of) and code not in self._codes

    def __len__(self) -> int:
        return len(self._codes) if self._out_of is None else self._out_of - len(self._codes)

    def __iter__(self) -> Iterator[int]:
        """In rising order."""
        if self._out_of is None:
            return iter(sorted(self._codes))
        return (code for code in range(self._out_of) if code not in self._codes)

    def __hash__(self) -> int:
        return self._hash()

    def both(self, other: "LevelSet") -> "LevelSet":
        """The intersection."""
        if self._out_of is None:
            return LevelSet(
                self._codes & other._codes if other._out_of is None else self._codes - other._codes
            )
        if other._out_of is None:
            return other.both(self)
        return LevelSet(self._codes | other._codes, self._out_of)

    def others(self, level_count: int) -> "LevelSet":
        """The complement, among the codes below `level_count`."""
        return LevelSet(self._codes, level_count if self._out_of is None else None)


NO_LEVELS = LevelSet()


@dataclass(frozen=True)
class Condition:
    """The values of one column that take a branch outright. Blended values belong to no condition."""

    column: int
    field: Field
    low: float = -math.inf  # numbers and dates: low < value <= high
    high: float = math.inf
    levels: LevelSet = NO_LEVELS  # categories: these codes
    blank: bool = False  # blanks come this way
    new: bool = False  # so do categories that the model has never seen
    float32: bool = False  # the bounds are scikit-learn's, and are worded to its precision

    @property
    def takes_values(self) -> bool:
        """False where only blanks come this way."""
        return bool(self.levels or self.new) if self.field.has_levels else self.low < self.high

    def both(self, other: "Condition") -> "Condition":
        """The values that meet this condition and another on the same column."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        levels = self.levels.both(other.levels) if self.field.has_levels else NO_LEVELS
        blank, new = self.blank and other.blank, self.new and other.new
        return Condition(self.column, self.field, low, high, levels, blank, new, self.float32)

    def label(self, most: int | None = MOST_NAMED) -> str:
        """For an edge: `reduced`, `≤ 2.45`, `almond, anise or none`, `> 30 or blank`."""
        if is_tick(self.field) and bool(self.levels) != self.blank:
            return "ticked" if self.levels else "not ticked"
        if not self.takes_values:
            return "blank" if self.blank else "nothing"
        if self.field.has_levels:
            return self._level_words(most)
        parts = []
        if math.isfinite(self.low):
            text, goes_below = self._bound(self.low)
            parts.append(f"{'after' if self.field.kind is Kind.DATE else '>' if goes_below else '≥'} {text}")
        if math.isfinite(self.high):
            text, goes_below = self._bound(self.high)
            parts.append(f"{'up to' if self.field.kind is Kind.DATE else '≤' if goes_below else '<'} {text}")
        if not parts:
            return "anything" if self.blank else "not blank"
        return " and ".join(parts) + " or blank" * self._names_blank

    def sentence(self, most: int | None = None) -> str:
        """For a rule: `odor is none`, `30 < age ≤ 45`, `age is blank`."""
        name, ends = self.field.name, math.isfinite(self.low) + math.isfinite(self.high)
        if self.field.kind is not Kind.NUMERIC or not self.takes_values or not ends:
            return f"{name} is {self.label(most)}"
        if ends == 1:
            return f"{name} {self.label()}"
        (low, low_is_out), (high, high_is_in) = self._bound(self.low), self._bound(self.high)
        between = f"{low} {'<' if low_is_out else '≤'} {name} {'≤' if high_is_in else '<'} {high}"
        return between + " or blank" * self._names_blank

    @property
    def _names_blank(self) -> bool:
        """scikit-learn has a side for blanks at every split; that is noise on a column that had none."""
        return self.blank and self.field.had_blanks

    def _bound(self, threshold: float) -> tuple[str, bool]:
        """A threshold's text, and whether that very number goes to the lower branch."""
        is_plain = self.field.kind is not Kind.DATE and not self.field.clock
        if not self.float32 or not is_plain or abs(threshold) >= LARGEST_FLOAT32:
            return self.field.show(threshold), True
        below = np.float32(threshold)
        ends = [exact_number(float(str(end))) for end in (below, np.nextafter(below, np.float32(np.inf)))]
        shorter = min(ends, key=len)
        return shorter, shorter == ends[0]

    def _level_words(self, most: int | None) -> str:
        words = self.field.words
        left_out = len(words) - len(self.levels)
        if not left_out and (len(words) > 1 or self.new):
            return "anything" if self.blank else "not blank"

        def named(codes: LevelSet, blank: bool) -> str:
            count = len(codes) + blank
            if count == 1 and not blank:
                return words[next(iter(codes))]
            if most is None or count <= most:
                return listed([_listable(words[code]) for code in codes] + ["blank"] * blank)
            first = ["blank"] * blank + [_listable(words[code]) for code in islice(codes, most - 1 - blank)]
            return listed([*first, f"{count - len(first):,} more"])

        others = self.levels.others(len(words))
        if self.new:  # the open side of a split names all that it refuses
            return f"anything but {named(others, self.field.had_blanks and not self.blank)}"
        if left_out and len(self.levels) > max(6, 2 * left_out):
            return "blank, or " * self._names_blank + f"anything but {named(others, False)}"
        return named(self.levels, self._names_blank)


def _listable(word: str) -> str:
    """Quoted where it holds a comma, which in a list would make two values of it."""
    return f"“{word}”" if "," in word else word


def branch_condition(tree: Tree, node: int, branch: int) -> Condition:
    """The condition of one branch of a split alone, without those above it."""
    column = tree.column.item(node)
    field, threshold = tree.schema.features[column], tree.threshold.item(node)
    blank = int(branch) == tree.blank_branch.item(node)
    if not field.has_levels:
        ends = [-math.inf, *tree.thresholds(node), math.inf, math.inf]
        return Condition(
            column, field, ends[branch], ends[branch + 1], blank=blank, float32=tree.float32_thresholds
        )

    is_other = int(branch) == tree.other_branch.item(node)
    if not math.isnan(threshold):
        levels = LevelSet(code for code in range(len(field.levels)) if (code > threshold) == branch)
    elif is_other:
        codes, branches = tree.listed_levels(node)
        levels = LevelSet(codes[branches != branch].tolist(), len(field.levels))
    else:
        levels = LevelSet(tree.levels_into(tree.first_child.item(node) + branch).tolist())
    return Condition(column, field, levels=levels, blank=blank, new=tree.new_is_other and is_other)


class Paths:
    """The conditions along a tree's paths, worked out as they are asked for and then remembered."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._merged: dict[int, dict[int, Condition]] = {0: {}}

    def __del__(self) -> None:
        """Free the conditions node by node: freeing a large tree's at once would stall other threads."""
        while self._merged:
            self._merged.popitem()

    def _own_condition(self, node: int) -> Condition:
        parent = self.tree.parent.item(node)
        return branch_condition(self.tree, parent, node - self.tree.first_child.item(parent))

    def _merge(self, node: int) -> dict[int, Condition]:
        """By column, all that the path to a node asks."""
        unknown = []
        while node not in self._merged:
            unknown.append(node)
            node = self.tree.parent.item(node)
        merged = self._merged[node]
        for node in reversed(unknown):
            asked = self._own_condition(node)
            earlier = merged.get(asked.column)
            merged = self._merged[node] = merged | {asked.column: earlier.both(asked) if earlier else asked}
        return merged

    def edge(self, node: int) -> Condition:
        """The condition on the edge into a node, less the levels that cannot get that far."""
        tree, parent = self.tree, self.tree.parent.item(node)
        column = tree.column.item(parent)
        reachable = self._merge(node)[column] if tree.schema.features[column].has_levels else None
        if reachable is None or not reachable.takes_values:
            return self._own_condition(node)
        blank = int(node) - tree.first_child.item(parent) == tree.blank_branch.item(parent)
        return reachable if reachable.blank == blank else replace(reachable, blank=blank)

    def rule(self, node: int) -> list[Condition]:
        """One merged condition for each column on the way to a node, in the order first asked."""
        return list(self._merge(int(node)).values())

    def rule_text(self, node: int, most: int | None = None) -> str:
        conditions = self.rule(node)
        sentences = [condition.sentence(most) for condition in conditions]
        if len(sentences) > 1:  # so that "a or b and c" has one reading
            sentences = [f"({text})" if " or " in text else text for text in sentences]
        return " and ".join(sentences) or "every row"
