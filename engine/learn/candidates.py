"""How every column scores at a node, straight from the grower, so that no chart can disagree with a tree."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.kernels import layout
from engine.kernels.scan import SLACK
from engine.learn.builder import Growth, counts_in_average, grow
from engine.learn.id3 import id3_policy
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded, encode_features
from engine.learn.settings import Settings
from engine.table.table import Column, Table
from engine.tree.tree import Criterion, Tree
from engine.work import NO_PROGRESS, Progress, in_parallel

BATCH_CELLS = 1_000_000  # ranked at a time for the gain chart, to keep its memory small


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
    return ColumnScores(
        gain, split_info, merit, np.isfinite(gain) & np.array(counts_in_average(encoded)), chosen
    )


def best_split(
    encoded: Encoded, policy: Policy, column: int, rows: Ints | None = None, weights: Floats | None = None
) -> Tree:
    """One feature's best split of these rows, as a tree of depth 1; a lone leaf if it has none."""
    return grow(encoded, _one_split(policy), rows, weights, columns=[column])


def column_gains(
    table: Table,
    rows: Ints | None = None,
    criterion: Criterion = Criterion.ENTROPY,
    progress: Progress = NO_PROGRESS,
    columns: tuple[Column, ...] | None = None,
) -> dict[str, tuple[float, float]]:
    """Each column's (gain, gain ratio) as ID3 would split on it, the features' unless others are given.

    For a numeric target the gain is the variance that the split removes, unless the criterion is SD.
    """
    columns = table.features if columns is None else columns
    rows = table.labelled_rows if rows is None else rows
    regresses = table.is_regression
    if regresses and not criterion.is_for_amounts:
        criterion = Criterion.VARIANCE
    policy = replace(id3_policy(Settings(), regresses), criterion=criterion)
    size = max(BATCH_CELLS // max(table.row_count, 1), 1)

    def score(batch: tuple[Column, ...]) -> dict[str, tuple[float, float]]:
        encoded = encode_features(
            table, batch, rows, Settings(), progress.quiet(), codes_as_categories=not regresses
        )
        ranking = rank_columns(encoded, policy, progress=progress.quiet())
        pairs = zip(ranking.gain.clip(min=0).tolist(), ranking.ratio.tolist(), strict=True)
        return dict(zip((column.name for column in batch), pairs, strict=True))

    batches = [columns[start : start + size] for start in range(0, len(columns), size)]
    return {name: pair for scores in in_parallel(score, batches, progress) for name, pair in scores.items()}
