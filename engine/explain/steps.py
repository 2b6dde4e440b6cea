"""How a tree came about, one step at a time: each split as it is grown, then each verdict of pruning.

A new pruning method is one function and its entry in `_PRUNINGS`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Ints, Mask
from engine.evaluate.model import Model
from engine.explain.context import NodeRows, TrainingContext
from engine.explain.criteria import weight_text
from engine.explain.document import (
    Block,
    Document,
    Equation,
    Fraction,
    Paragraph,
    Symbol,
    SymbolStyle,
    TableBlock,
)
from engine.kernels.raise_subtrees import MARGIN
from engine.learn import c45
from engine.learn.builder import grow
from engine.learn.description import PruningMethod
from engine.learn.learners import description_of, fixed_strength, learn_tree, unpruned
from engine.learn.settings import Settings
from engine.learn.validation_pruning import pre_pruned_nodes, reduced_error_nodes, validation_stats
from engine.tree.pruning import leaf_losses, leaves_order, penalties
from engine.tree.shaping import counterparts, cut, graft, subtree
from engine.tree.tree import COUNT, Tree
from engine.words import percent, short_number
from engine.work import NO_PROGRESS, Progress

MOST_GROWN = 1000  # splits before pruning; past this only those that are kept are played


@dataclass(frozen=True, eq=False)
class Step:
    """One frame: a tree of which only some splits are drawn, and the node that it is about."""

    model: Model  # until the last step of pruning, it holds the tree as grown
    splits: Ints
    node: int
    caption: str = ""
    pruning: Document = ()  # the verdict at the node with its figures, where this is a step of pruning


def growth_order(tree: Tree, settings: Settings) -> Ints:
    """The split nodes in the order to play them: depth first, or best first where leaves are limited."""
    splits = np.flatnonzero(~tree.is_leaf)
    if settings.max_leaves is not None or not description_of(settings.learner).is_greedy:
        return splits[np.argsort(leaves_order(tree)[splits], kind="stable")]
    return splits[np.argsort(tree.rule_numbers[splits], kind="stable")]


def growth_steps(model: Model) -> list[Step]:
    """The bare root, and then each of the tree's splits. It needs no rows."""
    assert model.tree is not None
    order = growth_order(model.tree, model.settings)
    return [
        Step(model, order[:0], 0, "Bare root"),
        *(
            Step(model, order[:made], node, f"Split {made:,} of {len(order):,}")
            for made, node in enumerate(order.tolist(), 1)
        ),
    ]


def all_steps(
    context: TrainingContext, progress: Progress = NO_PROGRESS, most: int = MOST_GROWN
) -> list[Step]:
    """Growth and then pruning. Where more than `most` splits are grown, only the kept ones' growth."""
    model, method = context.model, context.pruning
    if model.by_hand or method not in _PRUNINGS or not context.learner.learn_subtree:
        return growth_steps(model)
    settings = unpruned(context.settings)
    if _PRUNINGS[method] is _by_estimated_errors:  # even unpruned, C4.5 collapses
        tree = grow(context.encoded, context.policy, progress=progress.part(0, 0.5))
    else:
        tree = learn_tree(context.encoded, settings, progress=progress.part(0, 0.5))
    if not 0 < len(tree) - tree.leaf_count <= most:
        return growth_steps(model)
    grown = replace(model, predictor=tree, settings=settings)
    verdicts = list(_PRUNINGS[method](context, _Pruning(grown), progress.quiet()))
    steps = growth_steps(grown)
    if method is PruningMethod.PRE_PRUNING:  # it judges as it grows, so only the bare root comes before
        del steps[1:]
    steps += [
        replace(one, caption=f"Pruning {at:,} of {len(verdicts):,}") for at, one in enumerate(verdicts, 1)
    ]
    return (
        [*steps, Step(model, np.flatnonzero(~context.tree.is_leaf), 0, "Pruned tree")] if verdicts else steps
    )


class _Pruning:
    """A tree in the course of being pruned. Its nodes keep their numbers."""

    def __init__(self, model: Model) -> None:
        assert model.tree is not None
        self.model, self.tree = model, model.tree
        self.is_split: Mask = ~model.tree.is_leaf

    def leaves(self, top: int) -> list[int]:
        """Those that are now at or below a node."""
        found, waiting = [], [top]
        while waiting:
            node = waiting.pop()
            if self.is_split[node]:
                waiting += self.tree.children(node)
            else:
                found.append(node)
        return found

    def cut(self, top: int) -> None:
        self.is_split[list(self.tree.walk(top))] = False

    def bottom_up(self) -> list[int]:
        """The splits, the deepest first. Changing the tree at one renumbers none of those still to come."""
        return np.flatnonzero(self.is_split)[::-1].tolist()

    def step(self, node: int, verdict: str, *figures: Block) -> Step:
        return Step(self.model, np.flatnonzero(self.is_split), node, "", [Paragraph(verdict), *figures])


def _compared(
    rows: Sequence[Sequence[str]], headers: tuple[str, str] = ("As it is", "As a leaf")
) -> TableBlock:
    return TableBlock(["", *headers], rows)


def _loss_name(tree: Tree) -> str:
    return "squared error" if tree.schema.is_regression else "cost" if tree.decision.has_costs else "errors"


def _loss_text(loss: float) -> str:
    return weight_text(loss) if loss > 1e-9 else "0"


def _by_weakest_link(context: TrainingContext, pruning: _Pruning, progress: Progress) -> Iterator[Step]:
    """Cut the split that saves least for each leaf, until the tree is the learner's; then show the next."""
    tree, twins = pruning.tree, counterparts(pruning.tree, context.tree)
    stays = (twins >= 0) & ~context.tree.is_leaf[twins]
    losses, rows, name = leaf_losses(tree, tree.stats), float(tree.weight[0]), _loss_name(tree)
    is_fixed = context.pruning is PruningMethod.FIXED_STRENGTH
    strength = short_number(fixed_strength(context.settings), 6)
    why = f"no more than the pruning strength, {strength}" if is_fixed else "too little, by cross-validation"
    why_not = f"more than the pruning strength, {strength}" if is_fixed else "enough, by cross-validation"
    # Of equally weak links the highest goes first, and takes those below it along.
    for node in np.lexsort((np.round(penalties(tree) / (losses[0] / rows or 1), 9), stays)).tolist():
        if not pruning.is_split[node]:
            continue
        progress.check()
        leaves = pruning.leaves(node)
        before, after, whole = losses[leaves].sum(), losses[node], losses[pruning.leaves(0)].sum()
        alpha = short_number(max(round((after - before) / rows / (len(leaves) - 1), 12), 0))
        table = _compared(
            [
                ["Leaves here", f"{len(leaves):,}", "1"],
                [f"Training {name} here", _loss_text(before), _loss_text(after)],
                ["In the whole tree", _loss_text(whole), _loss_text(whole - before + after)],
            ]
        )
        saved = Fraction(
            f"{_loss_text(after)} − {_loss_text(before)}", f"{weight_text(rows)} × ({len(leaves):,} − 1)"
        )
        worth = Equation(
            (Symbol("α", SymbolStyle.VARIABLE),), [[(saved,)], [(Symbol(alpha, SymbolStyle.RESULT),)]]
        )
        legend = Paragraph("α is what each added leaf saves on an average training row.", aside=True)
        if stays[node]:
            verdict = f"Kept: the weakest link is now worth {alpha}, which is {why_not}. Pruning ends."
            yield pruning.step(node, verdict, table, legend, worth)
            return
        pruning.cut(node)
        yield pruning.step(
            node, f"Pruned: the weakest link is worth {alpha}, which is {why}.", table, legend, worth
        )


def _by_estimated_errors(context: TrainingContext, pruning: _Pruning, progress: Progress) -> Iterator[Step]:
    """C4.5: collapse what mends no training error, then judge each split by the errors expected of it."""
    tree, confidence, label = pruning.tree, context.settings.confidence, context.learner.label
    losses, collapsed = leaf_losses(tree, tree.stats), c45.collapse(tree, context.encoded.unit)
    twins = counterparts(tree, collapsed)
    for node in np.flatnonzero(pruning.is_split & (twins >= 0) & collapsed.is_leaf[twins]).tolist():
        leaves = pruning.leaves(node)
        errors = ["Training errors here", _loss_text(losses[leaves].sum()), _loss_text(losses[node])]
        pruning.cut(node)
        verdict = "Collapsed: this subtree makes no fewer training errors than a leaf."
        yield pruning.step(node, verdict, _compared([["Leaves here", f"{len(leaves):,}", "1"], errors]))
    if context.pruning is PruningMethod.COLLAPSE:
        return

    def figures(part: Tree) -> list[str]:
        ends = np.flatnonzero(part.is_leaf)
        expected = sum(c45.leaf_errors(part, end, confidence, context.encoded.unit) for end in ends.tolist())
        return [f"{len(ends):,}", _loss_text(leaf_losses(part, part.stats)[ends].sum()), f"{expected:,.2f}"]

    pruning = _Pruning(replace(context.model, predictor=collapsed))
    legend = Paragraph(
        f"{label} expects of each leaf the upper limit of its errors, at confidence {confidence:g}.",
        aside=True,
    )
    for node in pruning.bottom_up():
        now = cut(pruning.tree, ~pruning.is_split)
        here: NodeRows = replace(context, tree=now).node_rows(node)
        before = subtree(now, node)
        after = c45.prune(before, context.encoded, here.rows, here.parts, confidence, progress)
        columns, headers = [before, cut(before, ~before.is_leaf)], ["", "As it is", "As a leaf"]
        verdict = f"Kept: the subtree is expected to save more than {MARGIN} errors."
        if len(after) == 1:
            pruning.cut(node)
            verdict = f"Pruned: the subtree is not expected to save more than {MARGIN} errors."
        elif len(after) < len(before):
            pruning = _Pruning(replace(context.model, predictor=graft(now, node, after)))
            columns, headers = [*columns, after], [*headers, "Raised"]
            verdict = (
                "Raised: its largest branch is expected to do as well on all these rows, and takes its place."
            )
        rows = zip(["Leaves here", "Training errors", "Expected errors"], *map(figures, columns), strict=True)
        yield pruning.step(node, verdict, TableBlock(headers, list(rows)), legend)


def _by_marked_rows(context: TrainingContext, pruning: _Pruning, progress: Progress) -> Iterator[Step]:
    """Judge each split on the validation rows: before it is made, or from the leaves up."""
    tree, is_early = pruning.tree, context.pruning is PruningMethod.PRE_PRUNING
    stats = validation_stats(tree, context.encoded)
    losses, name = leaf_losses(tree, stats), _loss_name(tree)
    rows = stats[:, COUNT] if tree.schema.is_regression else stats.sum(axis=1)
    goes = (pre_pruned_nodes if is_early else reduced_error_nodes)(tree, stats)
    nodes = growth_order(tree, context.settings).tolist() if is_early else pruning.bottom_up()
    if is_early:
        pruning.cut(0)
    for node in nodes:
        if node and not pruning.is_split[tree.parent[node]]:
            continue
        progress.check()
        elsewhere = losses[pruning.leaves(0)].sum() - losses[pruning.leaves(node)].sum()
        pruning.is_split[node] = True
        sides = [("With the split", losses[pruning.leaves(node)].sum()), ("As a leaf", losses[node])]
        (before_name, before), (after_name, after) = sides[::-1] if is_early else sides
        whole = [f"The tree's {name}", *(_loss_text(elsewhere + loss) for loss in (before, after))]
        if not tree.schema.is_regression and not tree.decision.has_costs:
            whole = [
                "The tree's accuracy",
                *(percent(1 - (elsewhere + loss) / rows[0]) for loss in (before, after)),
            ]
        table = _compared(
            [[f"{name.capitalize()} here", _loss_text(before), _loss_text(after)], whole],
            (before_name, after_name),
        )
        if goes[node]:
            pruning.cut(node)
            verdict = "Not made" if is_early else "Pruned"
        else:
            verdict = "Made" if is_early else "Kept"
        column = tree.schema.features[tree.column[node]].name
        does = "does no better" if goes[node] else "does better"
        verdict += f": on the validation rows, the split on {column} {does} than a leaf."
        reach = Paragraph(
            f"Validation rows here: {weight_text(rows[node])} of {weight_text(rows[0])}.", aside=True
        )
        yield pruning.step(node, verdict, reach, table)


_PRUNINGS: Mapping[PruningMethod, Callable[[TrainingContext, _Pruning, Progress], Iterator[Step]]] = {
    PruningMethod.COLLAPSE: _by_estimated_errors,
    PruningMethod.ESTIMATED_ERRORS: _by_estimated_errors,
    PruningMethod.CROSS_VALIDATED: _by_weakest_link,
    PruningMethod.FIXED_STRENGTH: _by_weakest_link,
    PruningMethod.PRE_PRUNING: _by_marked_rows,
    PruningMethod.REDUCED_ERROR: _by_marked_rows,
}
