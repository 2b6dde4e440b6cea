"""A tree as plain text: numbered rules, or the nested dictionary that textbooks print."""

from collections.abc import Iterator
from dataclasses import dataclass

from engine.diagram.tree_text import TreeText
from engine.errors import UserError
from engine.tree.tree import Tree
from engine.words import counted
from engine.work import NO_PROGRESS, Progress

DEEPEST = 99  # Python reads at most 200 nested brackets, and each level opens two
ONE_LINE = 110


@dataclass(frozen=True)
class RuleText:
    number: int
    leaf: int
    conditions: list[str]
    answer: str
    support: str  # "12 of 12", or "± 2.5, 40 rows"


def rules_of(
    tree: Tree, progress: Progress = NO_PROGRESS, most_named: int | None = None
) -> Iterator[RuleText]:
    tree_text, sentences = TreeText(tree), dict[int, str]()
    for number, leaf in enumerate(tree.rule_leaves.tolist(), 1):
        progress.step(number / tree.leaf_count)
        # A rule shares most of its conditions with the one before it. `Paths` keeps them alive.
        sentences = {
            id(condition): sentences.get(id(condition)) or condition.sentence(most_named)
            for condition in tree_text.paths.rule(leaf)
        }
        yield RuleText(number, leaf, [*sentences.values()], tree.answer_text(leaf), tree_text.support(leaf))


def rules_text(tree: Tree, progress: Progress = NO_PROGRESS) -> Iterator[str]:
    target = tree.schema.target.name
    verb = "is about" if tree.schema.is_regression else "is"
    yield f"{counted(tree.leaf_count, 'rule')} for {target}, from {counted(tree.rows[0], 'training row')}\n"
    for rule in rules_of(tree, progress):
        yield f"\nRule {rule.number}\n"
        yield from (f"  {'AND ' if place else 'IF  '} {text}\n" for place, text in enumerate(rule.conditions))
        yield f"  {'THEN' if rule.conditions else 'ALWAYS'} {target} {verb} {rule.answer}  ({rule.support})\n"


def dictionary_text(tree: Tree, progress: Progress = NO_PROGRESS) -> Iterator[str]:
    """The dictionary's lines: one if it is short, and otherwise one for each branch."""
    if tree.depth > DEEPEST:
        raise UserError(
            f"This tree is {tree.depth:,} levels deep, and Python cannot read a dictionary nested more than "
            f"{DEEPEST} levels. The Python function has no such limit."
        )
    tree_text = TreeText(tree)
    keys: dict[int, str] = {}
    short, long = [], []
    for done, node in enumerate(tree.walk()):
        progress.step(done / len(tree))
        depth = tree.node_depth.item(node)
        is_first = node == 0 or node == tree.first_child[tree.parent[node]]
        piece = f"{keys.pop(node)!r}: " if node else ""
        if tree.is_leaf[node]:
            piece += repr(tree.answers.item(node) if tree.schema.is_regression else tree.answer_text(node))
        else:
            piece += f"{{{tree_text.title(node, False)!r}: {{"
            keys |= _branch_keys(tree_text, node)
        short.append(piece if is_first else ", " + piece)
        long.append("    " * depth + piece + "," * bool(node and tree.is_leaf[node]))
        for closed in _splits_ending_at(tree, node):
            short.append("}}")
            long.append("    " * tree.node_depth.item(closed) + "}}" + "," * bool(closed))
    fits = sum(map(len, short)) <= ONE_LINE
    yield from (line + "\n" for line in (["".join(short)] if fits else long))


def _branch_keys(tree_text: TreeText, node: int) -> dict[int, str]:
    """A distinct key for each child. Brackets tell a level spelt "blank" from the branch for blanks."""
    children: dict[str, int] = {}
    for child in tree_text.tree.children(node):
        key = tree_text.paths.edge(child).label(most=None)
        while key in children:
            key = f"({key})"
        children[key] = child
    return {child: key for key, child in children.items()}


def _splits_ending_at(tree: Tree, node: int) -> list[int]:
    """The splits whose last leaf this is, deepest first."""
    splits: list[int] = []
    if tree.is_leaf[node]:
        while node and node == tree.children(parent := tree.parent.item(node))[-1]:
            splits.append(node := parent)
    return splits
