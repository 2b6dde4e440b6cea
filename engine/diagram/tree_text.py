"""What each card and edge of a tree's picture says, and finding nodes by those words."""

import math
from enum import Flag, auto

import numpy as np

from engine.arrays import Array, Floats, Ints, Mask
from engine.cached import cached_property
from engine.evaluate.headline import class_name
from engine.tree.conditions import MOST_NAMED, Condition, LevelSet, Paths
from engine.tree.impurity import node_gain, node_impurity
from engine.tree.tree import SPREAD, Criterion, Tree
from engine.words import count_text, counted, percent, short_number
from engine.work import NO_PROGRESS, Progress

MOST_CLASSES_NAMED = 5
NAMED_OF_MANY = 4
_LONGEST_REPEATED = 9  # letters of an outcome's name
_IMPURITY_NAMES = {Criterion.GINI: "Gini", Criterion.SD: "SD"}  # the others go by their values


class CardDetail(Flag):
    """What a card says under its title."""

    COUNTS = auto()
    CLASSES = auto()
    SHARES = auto()
    IMPURITY = auto()
    GAIN = auto()
    NUMBER = auto()
    RULE = auto()  # on leaves, as the rules and segments are numbered


class TreeText:
    """Where a class is the outcome that matters, cards give its rate in place of the commonest class."""

    def __init__(self, tree: Tree, details: CardDetail = CardDetail.COUNTS) -> None:
        self.tree = tree
        self.paths = Paths(tree)
        self.outcome = tree.decision.outcome
        self._regression = tree.schema.is_regression
        self._counts = CardDetail.COUNTS in details
        self._extras = list(details & ~CardDetail.COUNTS)

    def title(self, node: int, as_leaf: bool) -> str:
        if not as_leaf:
            return self.tree.schema.features[self.tree.column.item(node)].name
        if self.outcome is None or self.tree.rows.item(node) <= 0:
            return self.tree.answer_text(node)
        return self.rate(node)

    def rate(self, node: int, in_full: bool = False) -> str:
        """The outcome's share of a node's rows, such as "39% yes". Only the root's card has a long name."""
        rate, name = percent(self.scale_values.item(node)), self.outcome_name
        return f"{rate} {name}" if in_full or not node or len(name) <= _LONGEST_REPEATED else rate

    def verdict(self, node: int) -> str:
        """The tag on a leaf whose answer is the outcome that matters; empty for any other."""
        return f"answers {self.tree.answer_text(node)}" if self.answers_outcome[node] else ""

    def support(self, leaf: int) -> str:
        """The figures to put after a leaf's answer in a line of text: "12 of 14", "39% yes, 95 of 243"."""
        has_rate = self.outcome is not None and self.tree.rows.item(leaf) > 0
        return ", ".join(
            ([self.rate(leaf, in_full=True)] if has_rate else []) + self._count_notes(leaf, True)
        )

    def notes(self, node: int, as_leaf: bool) -> list[str]:
        notes = self._count_notes(node, as_leaf) if self._counts else []
        if (
            self.outcome is not None
            and as_leaf
            and len(self.tree.schema.classes) > 2
            and not self.answers_outcome[node]
        ):
            notes.append(f"answers {self.tree.answer_text(node)}")
        if not as_leaf and self.tree.p_values is not None and not math.isnan(p := self.tree.p_values[node]):
            notes.append("p < 0.001" if p < 0.001 else f"p = {p:.3f}")
        for detail in self._extras:
            notes += self._extra_notes(detail, node, as_leaf)
        return notes

    def card_inputs(self, nodes: Ints, as_leaf: Mask, folded: Mask) -> list[Array]:
        """Arrays with an entry for each of these nodes. Nodes that agree in all have the same card."""
        tree = self.tree
        if self._extras or self._regression:
            return [nodes]
        answers = tree.answers[nodes].astype(np.intp)
        counts = tree.stats[nodes, answers if self.outcome is None else self.outcome]
        return [
            np.where(as_leaf, -1 - answers, tree.column[nodes]),
            tree.rows[nodes],
            counts * (as_leaf | self.has_scale),
            tree.leaves_below[nodes] * folded,
            nodes == 0,
            *([] if tree.p_values is None else [np.nan_to_num(tree.p_values[nodes], nan=-1)]),
        ]

    def hidden(self, node: int) -> str:
        """The note on a folded node, such as "+ 12 leaves"."""
        return "+ " + counted(self.tree.leaves_below.item(node), "leaf", "leaves")

    def edge(self, node: int) -> str:
        """The label of the edge into a node. Of a list too long to give in full, only a few are named."""
        condition = self.paths.edge(node)
        taken = len(condition.levels)
        refused = len(condition.field.words) - taken
        if not condition.new and taken < MOST_NAMED:
            return condition.label()
        is_whole = min(taken, refused) <= MOST_NAMED and condition.label() == condition.label(MOST_NAMED + 1)
        return condition.label(MOST_NAMED if is_whole else NAMED_OF_MANY)

    def thresholds(self, node: int) -> str:
        """Each threshold of a split on a number or a date, as the branch below it words it."""
        tree, column = self.tree, self.tree.column.item(node)
        field, float32 = tree.schema.features[column], tree.float32_thresholds
        return " ".join(
            Condition(column, field, high=high, float32=float32).label() for high in tree.thresholds(node)
        )

    def caption(self, top: int) -> str:
        """The rule that leads to a subtree, as "where ..."; empty for the root."""
        return f"where {self.paths.rule_text(top, MOST_NAMED)}" if top else ""

    def summary(self, node: int) -> str:
        """A node in full, for a tooltip or a screen reader."""
        as_leaf = bool(self.tree.is_leaf[node])
        title = self.tree.answer_text(node) if as_leaf else self.title(node, False)
        rule = self.caption(node) or "all training rows"
        lines = [f"{'Answers' if as_leaf else 'Asks about'} {title}", rule[0].upper() + rule[1:]]
        return "\n".join([*lines, *self._count_notes(node, False), *self._class_notes(node)])

    @cached_property
    def outcome_name(self) -> str:
        return class_name(self.tree.schema.target, self.outcome or 0)

    @property
    def rate_name(self) -> str:
        """What the rates are of, for a legend."""
        schema = self.tree.schema
        return f"{schema.target.name}: share of “{schema.classes[self.outcome or 0]}”"

    @cached_property
    def answers_outcome(self) -> Mask:
        """(nodes,) whether the answer there is the outcome that matters."""
        return (
            np.zeros(len(self.tree), np.bool_) if self.outcome is None else self.tree.answers == self.outcome
        )

    @property
    def has_scale(self) -> bool:
        """Whether leaves are shaded by a figure, which is a mean or a rate, and not by their class."""
        return self._regression or self.outcome is not None

    @cached_property
    def scale_values(self) -> Floats:
        """(nodes,) that figure."""
        return self.tree.each_node(lambda nodes: self.tree.outputs_at(nodes)[:, self.outcome or 0].copy())

    @cached_property
    def scale_span(self) -> tuple[float, float]:
        """The lowest and highest mean, or from 0 to the highest rate, rounded up to one digit."""
        low, high = float(self.scale_values.min()), float(self.scale_values.max())
        if self._regression:
            return low, high
        unit = 10.0 ** math.floor(math.log10(high or 1))
        return 0.0, math.ceil(round(high / unit, 9)) * unit or 1.0

    def scale_places(self, nodes: Ints) -> Floats:
        """Where these nodes lie in that span, from 0 to 1."""
        low, high = self.scale_span
        return (self.scale_values[nodes] - low) / (high - low) if high > low else np.full(len(nodes), 0.5)

    @cached_property
    def _is_weighted(self) -> bool:
        """Sharing out blanks leaves the root's counts whole; sampling weights do not."""
        counts = self.tree.rows[:1] if self._regression else self.tree.stats[0]
        return bool((np.abs(counts - counts.round()) > 1e-6).any())

    def _count(self, rows: float) -> str:
        """Two decimals for checking against a book, and three digits where nobody will."""
        if 0 < rows < 0.005:
            return "<0.01"
        return short_number(rows, 3) if self._is_weighted or self.outcome is not None else count_text(rows)

    def _rows(self, node: int) -> str:
        rows = self.tree.rows.item(node)
        return f"{self._count(rows)} {'weighted ' * (self._is_weighted and not node)}row{'s' * (rows != 1)}"

    def _count_notes(self, node: int, as_leaf: bool) -> list[str]:
        tree = self.tree
        rows = tree.rows.item(node)
        if rows <= 0:
            return ["no rows"]
        if self._regression:
            if as_leaf and rows == 1 and not tree.stats.item(node, SPREAD):
                return [self._rows(node)]
            about = f"± {tree.schema.target.show_rounded(tree.stats.item(node, SPREAD), 3)}"
            return [about if as_leaf else f"{self.title(node, True)} {about}", self._rows(node)]
        if as_leaf:
            code = int(tree.answers.item(node)) if self.outcome is None else self.outcome
            return [f"{self._count(tree.stats.item(node, code))} of {self._count(rows)}"]
        return [self._rows(node)] if self.outcome is None else [self.rate(node), self._rows(node)]

    def _class_notes(self, node: int) -> list[str]:
        if self._regression:
            return []
        counts, classes = self.tree.stats[node], self.tree.schema.classes
        present = np.flatnonzero(counts > 0)
        named = present
        if len(present) > MOST_CLASSES_NAMED:
            named = np.argsort(-counts, kind="stable")[: MOST_CLASSES_NAMED - 1]
        notes = [f"{classes[code]}: {self._count(counts[code])}" for code in named]
        if others := len(present) - len(named):
            notes.append(f"{others:,} others: {self._count(counts.sum() - counts[named].sum())}")
        return notes

    def _extra_notes(self, detail: CardDetail, node: int, as_leaf: bool) -> list[str]:
        tree = self.tree
        if detail is CardDetail.NUMBER:
            return [f"node {node + 1}"]
        if detail is CardDetail.RULE:
            return [f"rule {tree.rule_numbers[node]:,}"] if tree.is_leaf[node] else []
        if tree.rows[node] <= 0:
            return []
        if detail is CardDetail.CLASSES:
            return self._class_notes(node)
        if detail is CardDetail.SHARES:
            notes = [f"{percent(tree.rows[node] / tree.rows[0])} of rows"]
            if not self.has_scale:
                answer = int(tree.answers[node])
                share = percent(tree.stats[node, answer] / tree.rows[node])
                notes.append(f"{share} {tree.schema.classes[answer]}")
            return notes
        if detail is CardDetail.IMPURITY:
            return [
                f"{_IMPURITY_NAMES.get(tree.criterion, tree.criterion)} {self._score(self._impurity[node])}"
            ]
        return [] if as_leaf else [f"gain {self._score(self._gain[node])}"]

    def _score(self, value: float) -> str:
        return short_number(value, 3) if self._regression else f"{value:.3f}"

    @cached_property
    def _impurity(self) -> Floats:
        return node_impurity(self.tree)

    @cached_property
    def _gain(self) -> Floats:
        return node_gain(self.tree)


def find_nodes(tree_text: TreeText, query: str, progress: Progress = NO_PROGRESS) -> list[int]:
    """Splits on a matching column, leaves of a matching class and nodes under an edge that takes a matching
    value, nearest the root first. A whole name hides the names that only contain it: `male`, not `female`."""
    tree, schema = tree_text.tree, tree_text.tree.schema
    query = query.strip().casefold()
    if not query:
        return []
    fields = {column: schema.features[column] for column in tree.used_columns}
    names = [*schema.classes, *(word for field in fields.values() for word in (field.name, *field.words))]
    whole = any(name.casefold() == query for name in names)

    def matches(text: str) -> bool:
        return query == text.casefold() if whole else query in text.casefold()

    found = np.isin(tree.column, [column for column, field in fields.items() if matches(field.name)])
    has_digits = any(character.isdigit() for character in query)
    if not schema.is_regression:
        classes = [code for code, name in enumerate(schema.classes) if matches(name)]
        found |= tree.is_leaf & np.isin(tree.answers, classes)
    elif has_digits:
        for leaf in np.flatnonzero(tree.is_leaf).tolist():
            found[leaf] = tree_text.title(leaf, True).startswith(query)

    for column, field in fields.items():
        codes = LevelSet(code for code, word in enumerate(field.words) if matches(word))
        if not (codes if field.has_levels else has_digits):
            continue
        for split in np.flatnonzero(tree.column == column).tolist():
            progress.check()
            if field.has_levels:
                for child in tree.children(split):
                    found[child] |= bool(codes.both(tree_text.paths.edge(child).levels))
            else:
                found[split] |= f" {query}" in tree_text.thresholds(split)
    return np.flatnonzero(found).tolist()
