"""How every column scores at a node, straight from the grower, so that no chart can disagree with a tree."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.kernels import layout
from engine.kernels.scan import SLACK
from engine.learn.builder import Growth, counts_in_average, grow
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded
from engine.tree.tree import Tree
from engine.work import NO_PROGRESS, Progress


@dataclass(frozen=True, eq=False)
class ColumnScores:
    """One entry for each feature. Gain and merit are minus infinity where there is no admissible split."""

    gain: Floats  # for C4.5, after the known share and the threshold's penalty
    split_info: Floats  # in bits, blanks being one more branch unless they join a side
    merit: Floats  # what the choice maximises: the gain or its ratio, where the column competes
    in_average: Mask  # the gains that C4.5 averages
    chosen: int | None

    @property
    def valid(self) -> Mask:
        return np.isfinite(self.gain)

    @property
    def ratio(self) -> Floats:
        return np.divide(
            self.gain,
            self.split_info,
            out=np.zeros(len(self.gain)),
            where=self.valid & (self.split_info > SLACK),
        )

    @property
    def average_gain(self) -> float:
        return float(self.gain[self.in_average].mean()) if self.in_average.any() else 0.0


def _one_split(policy: Policy) -> Policy:
    return replace(policy, max_depth=1, min_split=0, min_gain=0.0)


def rank_columns(
    encoded: Encoded,
    policy: Policy,
    rows: Ints | None = None,
    weights: Floats | None = None,
    progress: Progress = NO_PROGRESS,
) -> ColumnScores:
    """Score every feature on these rows, whatever the limits on depth, rows to split and gain."""
    scoring_only = replace(_one_split(policy), min_gain=np.inf)
    growth = Growth(encoded, scoring_only, rows, weights)
    growth.run(progress)
    gain, split_info, merit = (
        growth.last_scores[:, place] for place in (layout.GAIN, layout.SPLIT_INFO, layout.MERIT)
    )
    winner = int(growth.nodes.links[0, layout.COLUMN])
    chosen = growth.columns[winner] if winner >= 0 else None
    in_average = np.isfinite(gain) & np.array(counts_in_average(encoded))
    return ColumnScores(gain, split_info, merit, in_average, chosen)


def best_split(
    encoded: Encoded, policy: Policy, column: int, rows: Ints | None = None, weights: Floats | None = None
) -> Tree:
    """One feature's best split of these rows, as a tree of depth 1; a lone leaf if it has none."""
    return grow(encoded, _one_split(policy), rows, weights, columns=[column])
