"""Getting the compiled kernels ready before the user needs them."""

import numpy as np

from engine.kernels.compiler import compiled_only
from engine.learn.builder import grow
from engine.learn.learners import LEARNERS, encode, fit
from engine.learn.policy import Policy
from engine.learn.settings import Learner, Settings
from engine.table.schema import Field, Kind
from engine.table.table import Column, Table
from engine.tree.routing import tree_proba
from engine.work import NO_PROGRESS, Progress


def warm_up(progress: Progress = NO_PROGRESS, only: Learner | None = None) -> None:
    """Load every learner's kernels, or one's, compiling them on the first run, by training on a toy table."""
    rows = np.arange(12)
    columns = (
        Column(Field("x", Kind.NUMERIC), rows.astype(np.float64)),
        Column(Field("y", Kind.CATEGORICAL, ("a", "b")), (rows // 6).astype(np.int8)),
    )
    table = Table("toy", columns, "y")
    with compiled_only():
        for description in LEARNERS:
            if description.uses_kernels and only in (None, description.key):
                fit(table, rows, Settings(description.key), progress.quiet())
        if only is None:  # a blank in a case is blended
            tree = grow(encode(table, rows, Settings()), Policy())
            tree_proba(tree, [np.array([np.nan])])
