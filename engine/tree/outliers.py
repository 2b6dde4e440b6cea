"""Single rows that outweigh all the others, as an amount typed with an extra zero does."""

import numpy as np

from engine.arrays import Floats, Mask

FEWEST_ROWS = 20  # among fewer, any row may stand out
WILD_GAP = 1.5  # times the range of the other amounts


def _few(rows: int) -> int:
    """The most rows, of so many, that can count as outliers."""
    return min(rows // 10, 5 + rows // 1_000)


def wild_amounts(amounts: Floats) -> Mask:
    """(rows,) the few amounts, if any, that a wide gap parts from the rest."""
    if len(amounts) < FEWEST_ROWS:
        return np.zeros(len(amounts), np.bool_)
    few, rising = _few(len(amounts)), np.sort(amounts)
    spread = rising[-few - 1] - rising[few]

    def last_tame(outwards: Floats) -> float:
        wide = np.flatnonzero(np.diff(outwards) > WILD_GAP * (spread + outwards[:-1] - outwards[0]))
        return float(outwards[wide[0]]) if spread and len(wide) else np.inf

    return (amounts > last_tame(rising[-few - 1 :])) | (-amounts > last_tame(-rising[few::-1]))


def tamed(amounts: Floats) -> Floats:
    """(rows,) the amounts, with any wild ones drawn in to the range of the rest."""
    rest = amounts[~wild_amounts(amounts)]
    return amounts.clip(rest.min(), rest.max())


def dominating(losses: Floats) -> Mask:
    """(rows,) those few whose own loss is more than all the ordinary rows' together.

    Cross-validation leaves them out when it picks a size, or they alone would pick it. They are a wild row,
    and the neighbours that a tree answers with its value.
    """
    if len(losses) < FEWEST_ROWS:
        return np.zeros(len(losses), np.bool_)
    ordinary = np.sort(losses)[: -_few(len(losses))].sum()
    return (losses > ordinary) & (ordinary > 0)
