"""What a model says about one case: its answer and reason, its next question, and each value's influence."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.evaluate.model import Model
from engine.io.cells import quoted
from engine.learn.learners import predict_proba
from engine.messages import Message
from engine.predict.case import Case
from engine.predict.notes import FEWEST_FOR_RANGE, PROVISIONAL, find_notes
from engine.table.computed_options import is_tick
from engine.table.schema import NEW, Schema
from engine.tree.conditions import Condition, Paths
from engine.tree.decision import TIE
from engine.tree.routing import decision_path
from engine.tree.tree import SPREAD, Tree
from engine.words import count_text, counted, listed, percent
from engine.work import NO_PROGRESS, Progress

_MOST_CLAUSES = 8
MOST_WEIGHED = 2_000  # values; each costs a whole case


@dataclass(frozen=True, eq=False)
class Answer:
    predicted: float  # a class code, chosen by the model's decision rule, or a number
    text: str  # that class's name, or that number
    outputs: Floats  # class probabilities, or one number
    notes: tuple[Message, ...]
    reason: str
    # The rest is empty for a model that is not a tree.
    reached: Mapping[int, float]  # node -> the part of the case that gets there
    wanted: tuple[int, ...] = ()  # the blank columns that the tree asked for, nearest the root first
    support: str = ""  # the training rows behind the answer, in words

    @property
    def is_provisional(self) -> bool:
        return any(note.code == PROVISIONAL for note in self.notes)


def answer_text(schema: Schema, predicted: float) -> str:
    """A class code as its name, or a predicted number in few digits."""
    return schema.target.show_rounded(predicted) if schema.is_regression else schema.classes[int(predicted)]


def answer(model: Model, case: Case) -> Answer:
    if model.paths is None:
        cases = [case.inputs[column].values for column in range(len(case.values))]
        missing = [column for column, given in case.inputs.items() if given.is_missing[0]]
        return _decided(model, case, predict_proba(model.predictor, cases)[0], missing)

    tree = model.paths.tree
    reached = decision_path(tree, case.values)
    nodes, weights = np.fromiter(reached, np.int64), np.fromiter(reached.values(), np.float64)
    ends = tree.is_leaf[nodes]
    leaves, outputs = nodes[ends], tree.blend(nodes[ends], weights[ends])
    read = set(tree.column[nodes].tolist())
    asked = [column for column in tree.used_columns if column in read]
    wanted = [column for column in asked if case.inputs[column].is_missing[0]]
    found = _decided(model, case, outputs, wanted, tree.rows[leaves].sum(keepdims=True))
    return replace(
        found,
        reached=reached,
        wanted=tuple(wanted),
        support=_support(model, tree, leaves.tolist()),
        reason=f"{_reason(model.paths, case, reached, asked)} {found.reason}".strip(),
    )


def _decided(
    model: Model, case: Case, outputs: Floats, wanted: list[int], support: Floats | None = None
) -> Answer:
    """The part of an answer that any model has. `wanted` are the blank columns that it read."""
    schema, decision = model.schema, model.decision
    predicted = float(decision.predict(outputs))
    text, reason = answer_text(schema, predicted), ""
    if not schema.is_regression and outputs[int(predicted)] < outputs.max() - TIE:
        rule = "the cost of each mistake" if decision.cutoff is None else "the cut-off"
        likelier = schema.classes[int(outputs.argmax())]
        reason = f"{quoted(likelier)} is more probable, but {rule} makes {quoted(text)} the answer."
    blanks = dict.fromkeys(wanted, np.ones(1, bool))
    notes = find_notes(model, case.inputs, blanks, outputs[None], np.zeros(1, np.int64), support)
    return Answer(predicted, text, outputs, tuple(note.message(0) for note in notes), reason, {})


def _support(model: Model, tree: Tree, leaves: list[int]) -> str:
    rows, about = float(tree.rows[leaves].sum()), ""
    if rows > 0 and not math.isclose(model.rows_per_weight, 1):  # sampling weights are no number of cases
        rows, about = max(round(rows * model.rows_per_weight), 1), "about "
    if len(leaves) > 1:
        return f"A blend of {len(leaves):,} rules, with {about}{counted(rows, 'training case')}"
    (leaf,) = leaves
    rule = f"rule {tree.rule_numbers[leaf]:,}"
    if rows <= 0:
        return f"No similar training cases · {rule}"
    similar = about + counted(rows, "similar training case")
    if tree.schema.is_regression:
        spread = f"give or take {tree.schema.target.show_rounded(tree.stats[leaf, SPREAD], 3)}"
        if model.leaf_ranges is not None and rows >= FEWEST_FOR_RANGE:
            low, high = map(tree.schema.target.show_rounded, model.leaf_ranges[leaf])
            spread = f"of which 80% lie between {low} and {high}"
        return f"The mean of {similar}, {spread} · {rule}"
    counted_class = int(tree.answers[leaf]) if model.decision.outcome is None else model.decision.outcome
    if about:
        return f"By weight, {percent(tree.outputs[leaf, counted_class])} of {similar} · {rule}"
    return f"{count_text(tree.stats[leaf, counted_class])} of {similar} · {rule}"


def _reason(paths: Paths, case: Case, reached: Mapping[int, float], asked: list[int]) -> str:
    tree, node = paths.tree, 0
    if not asked:
        return "The tree has one leaf, so every case gets this answer."
    while len(onward := [child for child in tree.children(node) if child in reached]) == 1:
        node = onward[0]
    # Down to the first blend the case has one path, whose conditions are the reason.
    conditions = {condition.column: condition for condition in paths.rule(node)}
    parents, branches = np.unique(tree.parent[list(reached)], return_counts=True)
    blended = set(tree.column[parents[branches > 1]].tolist())
    clauses = [
        _clause(case, column, conditions.get(column))
        for column in dict.fromkeys([*conditions, *asked])
        if column not in blended
    ]
    because = f"Because {listed(clauses, 'and', _MOST_CLAUSES)}" if clauses else ""
    if not blended:
        return f"{because}."
    names = listed([case.inputs[column].field.name for column in asked if column in blended], "and", 4)
    spread = f"branch of {names} is followed, in proportion to its training cases."
    return f"{because}; every {spread}" if because else f"Every {spread}"


def _clause(case: Case, column: int, condition: Condition | None) -> str:
    """One part of the reason: "age ≤ 30" for a number, and "odor is foul" for a category."""
    given = case.inputs[column]
    if is_tick(given.field) and case.values[column] != NEW:
        return f"{given.field.name} is {'not ' * (column in case.blanks)}ticked"
    if column in case.blanks:
        return f"{given.field.name} is blank"
    if condition and not given.field.has_levels:
        worked_out = f" (it is {given.field.show_rounded(given.values[0])})" if given.sources else ""
        return replace(condition, blank=False).sentence() + worked_out
    return f"{given.field.name} is {case.shown(column)}"


@dataclass(frozen=True)
class Question:
    """The column that a tree asks for next."""

    column: int
    reached: dict[int, float]  # how far the replies so far lead
    outputs: Floats  # among the training cases that got as far


def next_question(tree: Tree, case: Case, told: Collection[int]) -> Question | None:
    """The next column to ask for, given those in `told`; None once the case reaches only leaves.

    "I don't know" is a blank, which can blend several branches. The column that most of the case is
    then waiting on comes first.
    """
    reached: dict[int, float] = {}
    waiting = np.zeros(len(case.values))
    passed = {-1}
    for node, weight in decision_path(tree, case.values).items():
        if tree.parent[node] in passed:
            reached[node] = weight
            if tree.column[node] in told:
                passed.add(node)
            elif not tree.is_leaf[node]:
                waiting[tree.column[node]] += weight
    if not waiting.any():
        return None
    ends = [node for node in reached if node not in passed]
    return Question(
        int(waiting.argmax()), reached, tree.blend(ends, np.array([reached[node] for node in ends]))
    )


@dataclass(frozen=True, eq=False)
class Influence:
    """What one value does to the answer of a model that has no path to show."""

    column: int
    answer_without: int  # the class that is answered with this value left blank
    probability_without: float  # of that class
    pull: float  # what the value adds to the answer's probability


def influences(model: Model, case: Case, progress: Progress = NO_PROGRESS) -> list[Influence]:
    """Leave each filled value blank in turn, and see how the answer changes. The strongest comes first."""
    filled = [column for column in case.inputs if column not in case.blanks][:MOST_WEIGHED]
    cases = [np.repeat(given.values, len(filled) + 1) for given in case.inputs.values()]
    for row, column in enumerate(filled):
        cases[column][row] = case.inputs[column].field.blank_value
    *others, whole = predict_proba(model.predictor, cases, progress)
    code = int(model.decision.predict(whole))
    found = []
    for column, without in zip(filled, others, strict=True):
        other = int(model.decision.predict(without))
        found.append(Influence(column, other, float(without[other]), float(whole[code] - without[code])))
    return sorted(found, key=lambda influence: -abs(influence.pull))
