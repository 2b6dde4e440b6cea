"""Why a node was split as it was, left a leaf or pruned, in plain words.

Every reason follows from the policy and the learner's description. A new pruning method is one function and
its entry in `PRUNING_REASONS`.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from engine.explain.context import NodeRows, TrainingContext
from engine.explain.criteria import is_noise
from engine.explain.significance import adjusted_text
from engine.explain.split_ranking import SplitCandidate, SplitRanking
from engine.explain.splits import min_side_rows, offered_split
from engine.kernels.raise_subtrees import MARGIN
from engine.kernels.scan import SLACK
from engine.learn import c45
from engine.learn.builder import grow
from engine.learn.description import PruningMethod
from engine.learn.learners import fixed_strength, unpruned, uses_setting
from engine.learn.policy import Blanks
from engine.tree.decision import TIE
from engine.tree.routing import rows_at
from engine.tree.shaping import subtree
from engine.tree.tree import Tree
from engine.words import count_text, counted, listed, short_number
from engine.work import NO_PROGRESS, Progress

MOST_NAMED_COLUMNS = 4


def reason(ranking: SplitRanking, progress: Progress = NO_PROGRESS) -> str:
    """A sentence or two on why the learner made the node's split, or left it a leaf."""
    node_rows = ranking.node_rows
    if not len(node_rows.rows):
        is_leaf = node_rows.tree.is_leaf[node_rows.node]
        return "No training row comes this way" + (
            ", so this leaf answers as its parent." if is_leaf else "."
        )
    return _why_split(ranking, ranking.made) if ranking.made else _why_leaf(ranking, progress)


def score_text(ranking: SplitRanking, candidate: SplitCandidate) -> str:
    """`a gain of 0.420 bits`, `a gain ratio of 0.156`."""
    if candidate.test:
        return f"an adjusted p-value of {adjusted_text(candidate.test)}"
    if ranking.context.policy.by_ratio:
        return f"a gain ratio of {ranking.figure(candidate.ratio)}"
    formula = ranking.context.formula
    if ranking.whole:
        return f"a gain of {ranking.gain_text(candidate.gain)} of the {formula.name}"
    name = "gain" if formula.unit else formula.gain_name  # the unit says which gain
    return f"a {name} of {ranking.figure(candidate.gain)}{formula.unit}"


def names(candidates: list[SplitCandidate]) -> str:
    return listed([candidate.name for candidate in candidates], "and", MOST_NAMED_COLUMNS)


def _why_split(ranking: SplitRanking, made: SplitCandidate) -> str:
    context, winner = ranking.context, ranking.winner
    learner = context.learner
    leads = any(made is leader for leader in ranking.leaders)
    greedy = learner.label if learner.is_greedy else "A greedy learner"
    choice = f"split on {winner.name}, with {score_text(ranking, winner)}" if winner else "not split here"
    if winner and winner.column == made.column:
        choice = f"split {winner.name} another way, with {score_text(ranking, winner)}"
    compared = f"This split has {score_text(ranking, made)}. {greedy} would {choice}."
    if context.model.by_hand:
        if leads:
            compared = f"{greedy} agrees with the split on {made.name}. {_why_best(ranking, made)}"
        return f"This tree was changed by hand. {compared}"
    if not learner.is_greedy:
        if leads or winner is None:
            alone = "no column gains more"
        elif winner.column == made.column:
            alone = f"another split on {made.name} gains more"
        else:
            alone = f"{winner.name} gains more"
        return (
            f"{learner.label} splits on {made.name}, to bring the whole tree close to a stronger model's "
            f"{_aim(context)}. At this node alone, {alone}."
        )
    if leads and (made is winner or learner.ties_by_seed):
        return f"{learner.label} splits on {made.name}. {_why_best(ranking, made)}"
    if context.pruning is PruningMethod.ESTIMATED_ERRORS:
        return (
            f"This split on {made.name} was chosen on fewer rows, lower in the tree. Pruning then raised a "
            f"subtree that holds it. On the rows that are here now, {learner.label} would {choice}."
        )
    if cause := _why_splits_are_missed(context):
        return f"With {score_text(ranking, made)}, this is not {learner.label}'s best split: {cause}."
    return compared


def _why_best(ranking: SplitRanking, made: SplitCandidate) -> str:
    """How one of the leading candidates stands against the other columns."""
    context, score = ranking.context, score_text(ranking, made)
    rivals = [leader for leader in ranking.leaders if leader is not made]
    valid = [candidate for candidate in ranking.ranked if candidate.is_valid]
    if len(valid) == 1:
        text = f"It has {score}, and no other column can split these rows."
    elif rivals:
        tie_rule = (
            "it comes first in your order" if context.settings.tie_columns else "the earliest column wins"
        )
        if context.learner.ties_by_seed:
            tie_rule = f"{context.learner.label} settles a tie by its seed"
        elif context.model.by_hand:
            tie_rule = "any of them is right"
        text = f"With {score}, it ties for best with {names(rivals)}; {tie_rule}."
    else:
        all_compete = all(candidate.competes for candidate in valid)
        text = f"With {score}, it " + ("beats every other column." if all_compete else "wins.")
    if context.policy.c45_corrections:
        return text + _average_rule(ranking, made)
    if not made.test and is_noise(made.gain, ranking.working.decimals):
        text += " A split that gains nothing is still made, since the splits below it may gain."
    return text


def _average_rule(ranking: SplitRanking, made: SplitCandidate) -> str:
    """A sentence on the columns whose gain is too low for their ratio to count; empty if there are none."""
    barred = [one for one in ranking.ranked if one.is_valid and not one.competes]
    if not barred:
        return ""
    text = (
        f" Only columns whose gain is at least the average, {ranking.figure(ranking.average_gain)}, compete"
    )
    higher = [one for one in barred if one.ratio > made.ratio]
    text += f", which rules out {names(higher)} despite a higher ratio." if higher else "."
    if ranking.unaveraged:
        left_out = listed(ranking.unaveraged, "and", MOST_NAMED_COLUMNS)
        text += f" The average leaves out {left_out}, for having so many values."
    return text


def _why_splits_are_missed(context: TrainingContext) -> str:
    """A clause on what keeps a greedy learner from its policy's best split; empty if nothing does."""
    settings = context.settings
    causes = [
        ("splitter", settings.splitter == "random", "its splitter draws thresholds at random"),
        ("max_features", settings.max_features, "it looks at only a random few of the columns at each node"),
        (
            "min_weight_fraction_leaf",
            settings.min_weight_fraction_leaf,
            "each leaf must hold a minimum fraction of the weight",
        ),
    ]
    if applying := [cause for name, is_set, cause in causes if is_set and uses_setting(settings, name)]:
        return listed(applying, "and")
    return "it cannot tell apart numbers as close as these" if context.tree.float32_thresholds else ""


def _why_leaf(ranking: SplitRanking, progress: Progress) -> str:
    node_rows, context, winner = ranking.node_rows, ranking.context, ranking.winner
    if exhausted := _why_exhausted(ranking, progress):
        return exhausted
    best = f" The best split would be on {winner.name}, with {score_text(ranking, winner)}." if winner else ""
    if context.model.by_hand:
        return f"This tree was changed by hand, and this node is left as a leaf.{best}"
    if not context.learner.is_greedy:
        return _why_this_size(context) + best
    if (why := why_stopped(ranking, progress)) or winner is None:
        return why if _gains_too_little(ranking) else why + best
    return (why_pruned(node_rows, progress) or _why_not_grown(node_rows, winner, progress)) + best


def why_stopped(ranking: SplitRanking, progress: Progress = NO_PROGRESS) -> str:
    """Why the policy grows nothing at the node; empty where it splits."""
    node_rows, policy, winner = ranking.node_rows, ranking.context.policy, ranking.winner
    rows = float(node_rows.sizes.sum())
    if exhausted := _why_exhausted(ranking, progress):
        return exhausted
    if policy.max_depth is not None and node_rows.depth >= policy.max_depth:
        return f"Growth stopped at the maximum depth, {policy.max_depth:,}."
    if rows < policy.min_split - SLACK and not (policy.min_split <= 2 and ranking.context.encoded.is_sampled):
        return f"Too few rows to split: {count_text(rows)}, where the minimum is {policy.min_split:,}."
    if winner is None:
        return _why_none_allowed(ranking)
    if _gains_too_little(ranking) and winner.test:
        score, level = score_text(ranking, winner), ranking.context.settings.alpha_split
        return f"No column is significant: the best, {winner.name}, has {score}, which is above {level:g}."
    if _gains_too_little(ranking):
        gain, least = ranking.figure(winner.gain), short_number(policy.min_gain, 6)
        return f"The best split, on {winner.name}, gains {gain}, which is below the minimum gain of {least}."
    return ""


def _why_exhausted(ranking: SplitRanking, progress: Progress) -> str:
    """Why no learner could split the node; empty if one could."""
    node_rows = ranking.node_rows
    if node_rows.is_pure:
        same = "value" if node_rows.tree.schema.is_regression else "class"
        return f"This leaf is pure: every row has the same {same}, so there is nothing to split."
    if ranking.winner is None and not any(varies(node_rows, one.column, progress) for one in ranking.ranked):
        return "No column is left to split on: these rows agree in every column, yet their answers differ."
    return ""


def _gains_too_little(ranking: SplitRanking) -> bool:
    context, winner = ranking.context, ranking.winner
    if winner and winner.test:
        return winner.test.adjusted_p > context.settings.alpha_split
    least = context.policy.min_gain - TIE * ranking.node_rows.impurity
    return winner is not None and uses_setting(context.settings, "min_gain") and winner.gain < least


def _aim(context: TrainingContext) -> str:
    return "amounts" if context.tree.schema.is_regression else "probabilities"


def _why_this_size(context: TrainingContext) -> str:
    """For a leaf of a learner that fits a whole tree of a given size."""
    label, limit = context.learner.label, context.settings.leaves
    if limit is None:
        size = counted(context.tree.leaf_count, "leaf", "leaves")
        return f"{label} chose {size}: more did not clearly give better {_aim(context)}."
    size = counted(limit, "leaf", "leaves")
    return f"{label} may use {size}, and a split here does less for the whole tree than those it made."


def varies(node_rows: NodeRows, column: int, progress: Progress = NO_PROGRESS) -> bool:
    """Whether the column tells any of the rows apart. A blank does so unless blanks are shared out."""
    progress.check()
    values, blank = node_rows.values(column), node_rows.is_blank(column)
    known, blank_counts = values[~blank], node_rows.policy.blanks is not Blanks.SHARED_OUT
    return bool((known != known[:1]).any() or (len(known) and blank.any() and blank_counts))


def _why_none_allowed(ranking: SplitRanking) -> str:
    policy, learner = ranking.context.policy, ranking.context.learner.label
    least = counted(policy.min_leaf, "row")
    if not policy.c45_corrections:
        return f"Every possible split would leave a branch with fewer than the minimum of {least} per leaf."
    if any(candidate.is_valid for candidate in ranking.ranked):
        return (
            f"No column passes {learner}'s test: a gain of at least the average, and a gain ratio above zero."
        )
    return (
        f"{learner} allows no split here. It needs two branches of at least {least}, and a number's gain "
        "must also outweigh the charge for trying its thresholds."
    )


def _why_not_grown(leaf: NodeRows, winner: SplitCandidate, progress: Progress) -> str:
    """The reason for a leaf that the policy would split, and that pruning did not make."""
    context, settings = leaf.context, leaf.context.settings
    decrease = winner.gain * leaf.tree.weight[leaf.node] / leaf.tree.weight[0]
    if uses_setting(settings, "min_impurity_decrease") and decrease < settings.min_impurity_decrease:
        return (
            f"The best gain times this node's share of the rows is {short_number(decrease)}, which is "
            f"below the minimum impurity decrease of {short_number(settings.min_impurity_decrease, 6)}."
        )
    cause, unlimited = _why_splits_are_missed(context), replace(unpruned(settings), max_leaves=None)
    if settings.max_leaves and (not cause or context.splits_under(unlimited, leaf.node, progress)):
        most = counted(settings.max_leaves, "leaf", "leaves")
        return f"The limit of {most} left no room: the splits that remove the most impurity are made first."
    return f"{context.learner.label} found no split that its settings allow" + (
        f": {cause}." if cause else "."
    )


def why_barred(ranking: SplitRanking, candidate: SplitCandidate) -> str:
    """Why the learner would not pick a column, whatever the others score; empty if it might."""
    node_rows, policy, learner = ranking.node_rows, ranking.context.policy, ranking.context.learner.label
    if candidate.competes:
        return ""
    if candidate.is_valid:
        average = ranking.figure(ranking.average_gain)
        return f"Its gain is below the average, {average}, so {learner} passes it over."
    split = offered_split(node_rows, candidate.column)
    if split is None:
        return f"These rows do not have two different values of {candidate.name}, so it cannot split them."
    if not policy.c45_corrections:
        return f"Not allowed: a branch would be below the minimum of {counted(policy.min_leaf, 'row')}."
    if np.isnan(split.threshold):
        return f"Not allowed: {learner} needs two branches of at least {counted(policy.min_leaf, 'row')}."
    least = counted(min_side_rows(node_rows, candidate.column), "row")
    return f"Not allowed: {learner} needs {least} on each side, and a gain above zero after its charge."


def why_pruned(leaf: NodeRows, progress: Progress) -> str:
    """For a leaf that the policy would split: why pruning removed its subtree, or "" if it did not."""
    return PRUNING_REASONS[leaf.context.pruning](leaf, progress)


def _was_grown(leaf: NodeRows, progress: Progress) -> bool:
    """Whether the leaf had a subtree before pruning, where any limit on leaves is applied first."""
    context = leaf.context
    if context.settings.max_leaves is None and context.learner.learn_subtree:
        return True  # the grower stops only where the policy says, so there is no need to train again
    return context.splits_under(unpruned(context.settings), leaf.node, progress)


def _by_cross_validation(leaf: NodeRows, progress: Progress) -> str:
    if not _was_grown(leaf, progress):
        return ""
    label = leaf.context.learner.label
    return f"Pruned: {label} grew a subtree here, but by cross-validation it did not clearly help."


def _by_fixed_strength(leaf: NodeRows, progress: Progress) -> str:
    if not _was_grown(leaf, progress):
        return ""
    strength = short_number(fixed_strength(leaf.context.settings), 6)
    return f"Pruned: the subtree grown here did not repay the pruning strength of {strength} for each leaf."


def _by_estimated_errors(leaf: NodeRows, progress: Progress) -> str:
    """Grow and prune below the leaf again, to give the figures that the learner went by."""
    context, policy = leaf.context, leaf.policy
    settings, label = context.settings, context.learner.label
    if settings.max_leaves and context.splits_under(replace(settings, max_leaves=None), leaf.node, progress):
        return ""  # the subtree outlived pruning, and fell to the limit on leaves, which is applied last
    if policy.max_depth is not None:
        policy = replace(policy, max_depth=policy.max_depth - leaf.depth)
    grown = c45.collapse(grow(context.encoded, policy, leaf.rows, leaf.parts, progress), context.encoded.unit)
    if len(grown) == 1:
        return (
            f"Collapsed: the subtree that {label} grows here makes no fewer training errors than this leaf."
        )

    as_leaf = c45.leaf_errors(grown, 0, settings.confidence, context.encoded.unit)
    as_subtree = sum(_pruned_errors(leaf, grown, child, progress) for child in grown.children(0))
    if as_leaf <= as_subtree + MARGIN:
        return (
            f"Pruned: at confidence {settings.confidence:g}, {label} expects {as_leaf:,.2f} errors from this "
            f"leaf and {as_subtree:,.2f} from a subtree, which must save more than {MARGIN} to stay."
        )
    if len(c45.prune(grown, context.encoded, leaf.rows, leaf.parts, settings.confidence, progress)) == 1:
        return f"Pruned: {label} raised the heaviest branch of a subtree here, and then pruned that as well."
    return f"This leaf gained rows when pruning raised a subtree above it, and {label} does not grow again."


def _pruned_errors(leaf: NodeRows, grown: Tree, child: int, progress: Progress) -> float:
    """The estimated errors below one child of the root of `grown`, once that branch is pruned."""
    encoded, confidence = leaf.context.encoded, leaf.context.settings.confidence
    branch = subtree(grown, child)
    if len(branch) > 1:
        # Only the root's column is read on the way to its child, so it stands for them all.
        places, parts = rows_at(grown, child, [leaf.values(grown.column[0])] * len(encoded.ranked))
        rows, weights = leaf.rows[places], leaf.parts[places] * parts
        branch = c45.prune(branch, encoded, rows, weights, confidence, progress)
    return sum(
        c45.leaf_errors(branch, end, confidence, encoded.unit)
        for end in np.flatnonzero(branch.is_leaf).tolist()
    )


def _by_marked_rows(leaf: NodeRows, progress: Progress) -> str:
    if not _was_grown(leaf, progress):
        return ""
    what = "the best split" if leaf.context.pruning is PruningMethod.PRE_PRUNING else "the subtree that grew"
    return f"Pruned: on the validation rows, {what} here does no better than this leaf."


PRUNING_REASONS: Mapping[PruningMethod, Callable[[NodeRows, Progress], str]] = {
    PruningMethod.NONE: lambda leaf, progress: "",
    PruningMethod.COLLAPSE: _by_estimated_errors,  # which begins by collapsing
    PruningMethod.ESTIMATED_ERRORS: _by_estimated_errors,
    PruningMethod.CROSS_VALIDATED: _by_cross_validation,
    PruningMethod.FIXED_STRENGTH: _by_fixed_strength,
    PruningMethod.PRE_PRUNING: _by_marked_rows,
    PruningMethod.REDUCED_ERROR: _by_marked_rows,
}
