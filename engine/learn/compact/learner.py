"""Compact as a learner: its steps from start to end, and its description."""

from functools import partial

import numpy as np

from engine.learn.compact.conversion import RealNode, one_leaf, to_tree
from engine.learn.compact.sample import sample_of
from engine.learn.compact.search import grow_rivals
from engine.learn.compact.size import choose_size
from engine.learn.compact.teacher import fit_teacher
from engine.learn.description import Fit, LearnerDescription, Parameter, Range, Sweep
from engine.learn.parameters import SEED
from engine.learn.policy import two_way_policy
from engine.learn.ranked import Encoded
from engine.learn.settings import COMPACT_LEAVES, Learner, Settings
from engine.work import Progress

# How much right answers count beside good probabilities. A tree that the user cuts down to FEW_LEAVES or less
# has no room for both, and puts the answers first.
ACCURACY, CRAMPED_ACCURACY, FEW_LEAVES = 0.6, 16.0, 8


def fit_compact(encoded: Encoded, settings: Settings, progress: Progress, with_sizes: bool = False) -> Fit:
    """The tree for `settings.leaves` or of its own choice, and if asked the best of each size."""
    random = np.random.default_rng(settings.seed)
    root = RealNode(encoded, np.arange(len(encoded), dtype=np.int32))
    sample = sample_of(encoded, random, progress.part(0, 0.1))
    if sample is None:
        leaf = one_leaf(root)
        return Fit(leaf, sizes=(leaf,) * len(COMPACT_LEAVES) if with_sizes else ())
    progress.step(0.1)
    teacher = fit_teacher(sample, random, progress.part(0.1, 0.6))
    progress.step(0.6)
    rivals = grow_rivals(sample, teacher, random, progress.quiet())
    progress.step(0.9)
    binned, gains = rivals.best(ACCURACY)
    own_choice = choose_size(sample, teacher, binned, gains, random, progress.quiet())
    chosen = settings.leaves - 1 if settings.leaves else own_choice
    cramped = min(FEW_LEAVES, own_choice)
    if sample.are_rates and cramped > 1 and (with_sizes or chosen < cramped):
        binned[:cramped] = rivals.best(CRAMPED_ACCURACY)[0][:cramped]
    wanted = [binned[chosen], *(binned[1:] if with_sizes else ())]
    distinct = {id(links): links for links in wanted}  # a smaller tree stands in for a size that has none
    trees = {key: to_tree(links, sample, root, progress) for key, links in distinct.items()}
    tree, *sizes = (trees[id(links)] for links in wanted)
    return Fit(tree, sizes=tuple(sizes))


LEAVES = Parameter(
    "leaves",
    "Leaves",
    "The most leaves, and so the most rules, that the tree may have. Automatic keeps those that pay.",
    Range(COMPACT_LEAVES[0], COMPACT_LEAVES[-1], empty="Automatic", style="slider"),
    flag="--max-leaves",
    sweep=Sweep(lambda _: COMPACT_LEAVES, "Leaves", "number of leaves"),
    in_name=lambda leaves: f"up to {leaves} leaves" if leaves else "",
)


DESCRIPTION = LearnerDescription(
    key=Learner.COMPACT,
    about="A small tree to read and act on, which chooses its own size.",
    parameters=(LEAVES, SEED),
    fit=fit_compact,
    regresses=True,
    is_greedy=False,
    policy=two_way_policy,
    size_parameter=LEAVES,
    fit_sizes=partial(fit_compact, with_sizes=True),
)
