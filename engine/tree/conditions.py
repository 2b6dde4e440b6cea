"""What an edge asks of a value, and what a whole path asks, in the user's words."""

import math
from dataclasses import dataclass, replace

from engine.table.schema import Field, Kind
from engine.tree.tree import Tree
from engine.words import listed

MOST_NAMED = 12  # levels spelt out on an edge before "or 7 more"


@dataclass(frozen=True)
class Condition:
    """The values of one column that take a branch outright. Blended values belong to no condition."""

    column: int
    field: Field
    low: float = -math.inf  # numbers and dates: low < value <= high
    high: float = math.inf
    levels: frozenset[int] = frozenset()  # categories: these codes
    blank: bool = False  # blanks come this way
    new: bool = False  # so do categories that the model has never seen

    @property
    def takes_values(self) -> bool:
        """False where only blanks come this way."""
        return bool(self.levels or self.new) if self.field.has_levels else self.low < self.high

    def both(self, other: "Condition") -> "Condition":
        return replace(
            self,
            low=max(self.low, other.low),
            high=min(self.high, other.high),
            levels=self.levels & other.levels,
            blank=self.blank and other.blank,
            new=self.new and other.new,
        )

    def label(self, most: int | None = MOST_NAMED) -> str:
        """For an edge: `reduced`, `≤ 2.45`, `almond, anise or none`, `> 30 or blank`."""
        if not self.takes_values:
            return "blank" if self.blank else "nothing"
        if self.field.has_levels:
            return self._level_words(most)
        low, high = self._bounds()
        if self.field.kind is Kind.DATE:
            parts = [low and f"after {low}", high and f"on or before {high}"]
        else:
            parts = [low and f"> {low}", high and f"≤ {high}"]
        if not (low or high):
            return "anything" if self.blank else "not blank"
        return " and ".join(filter(None, parts)) + " or blank" * self.blank

    def sentence(self, most: int | None = None) -> str:
        """For a rule: `odor is none`, `30 < age ≤ 45`, `age is blank`."""
        name = self.field.name
        if self.field.kind is Kind.NUMERIC and self.takes_values:
            low, high = self._bounds()
            if low and high:
                return f"{low} < {name} ≤ {high}" + " or blank" * self.blank
            if low or high:
                return f"{name} {self.label()}"
        return f"{name} is {self.label(most)}"

    def _bounds(self) -> tuple[str, str]:
        low, high = (self.field.show(end) if math.isfinite(end) else "" for end in (self.low, self.high))
        return low, high

    def _level_words(self, most: int | None) -> str:
        words = self.field.words
        left_out = len(words) - len(self.levels)
        if not left_out and len(words) > 1:
            return "anything" if self.blank else "not blank"
        if left_out and (self.new or len(self.levels) > max(6, 2 * left_out)):
            others = [word for code, word in enumerate(words) if code not in self.levels]
            if self.new:  # the open side of a split names all that it refuses, blanks too
                return f"anything but {listed(others + ['blank'] * (not self.blank), 'or', most)}"
            return "blank, or " * self.blank + f"anything but {listed(others, 'or', most)}"
        named = [words[code] for code in sorted(self.levels)]
        return listed(
            ["blank"] * self.blank + named if most and len(named) >= most else named + ["blank"] * self.blank,
            "or",
            most,
        )


def branch_conditions(tree: Tree, node: int) -> list[Condition]:
    """What each branch of a split asks, whatever was asked above it."""
    column = int(tree.column[node])
    field = tree.schema.features[column]
    threshold, other = float(tree.threshold[node]), int(tree.other_branch[node])
    blank = int(tree.blank_branch[node])
    branches = range(tree.child_count[node])
    if not field.has_levels:
        ends = [-math.inf, threshold, math.inf, math.inf]
        return [Condition(column, field, ends[b], ends[b + 1], blank=b == blank) for b in branches]

    levels: list[set[int]] = [set() for _ in branches]
    if math.isnan(threshold):
        entries = slice(tree.level_start[node], tree.level_start[node + 1])
        codes = tree.level_codes[entries].tolist()
        for code, branch in zip(codes, tree.level_branches[entries].tolist(), strict=True):
            levels[branch].add(code)
        if other >= 0:
            levels[other] |= set(range(len(field.levels))).difference(codes)
    else:
        for code in range(len(field.levels)):
            levels[code > threshold].add(code)
    return [
        Condition(
            column, field, levels=frozenset(levels[b]), blank=b == blank, new=tree.new_is_other and b == other
        )
        for b in branches
    ]


class Paths:
    """The conditions along a tree's paths, worked out as they are asked for and then remembered."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._branches: dict[int, list[Condition]] = {}
        self._merged: dict[int, dict[int, Condition]] = {0: {}}

    def _asked(self, node: int) -> Condition:
        parent = int(self.tree.parent[node])
        if parent not in self._branches:
            self._branches[parent] = branch_conditions(self.tree, parent)
        return self._branches[parent][node - self.tree.first_child[parent]]

    def _merge(self, node: int) -> dict[int, Condition]:
        unknown = []
        while node not in self._merged:
            unknown.append(node)
            node = int(self.tree.parent[node])
        merged = self._merged[node]
        for node in reversed(unknown):
            asked = self._asked(node)
            earlier = merged.get(asked.column)
            merged = self._merged[node] = merged | {asked.column: earlier.both(asked) if earlier else asked}
        return merged

    def edge(self, node: int) -> Condition:
        """The condition on the edge into a node, less the levels that cannot get that far."""
        asked = self._asked(node)
        if not asked.field.has_levels:
            return asked
        reachable = self._merge(node)[asked.column]
        return replace(reachable, blank=asked.blank) if reachable.takes_values else asked

    def rule(self, node: int) -> list[Condition]:
        """One merged condition for each column on the way to a node, in the order first asked."""
        return list(self._merge(int(node)).values())

    def rule_text(self, node: int, most: int | None = None) -> str:
        conditions = self.rule(node)
        sentences = [condition.sentence(most) for condition in conditions]
        if len(sentences) > 1:  # so that "a or b and c" has one reading
            sentences = [
                f"({text})" if " or " in text.replace("on or before", "") else text for text in sentences
            ]
        return " and ".join(sentences) or "every row"
