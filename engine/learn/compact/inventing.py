"""Invented rows that lie among the real ones."""

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.learn.compact.binning import Binned

NEIGHBOURS = 150
STRAYING = 0.4  # the spread of an invented number, as a part of the gap between its two parents


def _places(cells: Array, known: Array) -> Floats:
    """Where each cell stands in its column, from 0 to 1. A blank stands in the middle."""
    ends = np.searchsorted(known, cells) + np.searchsorted(known, cells, side="right")
    return np.where(cells > 0, ends / (2 * len(known)), 0.5)


def _neighbours(bins: Array, features: list[Binned], places: Floats) -> Ints:
    """Each row's nearest other rows, nearest first."""
    # Whole numbers, so that the distances are exact and every machine finds the same order.
    parts = [
        (places[:, [column]] * 20).round()
        if feature.is_ordered
        else 7 * (bins[:, [column]] == np.arange(feature.count))
        for column, feature in enumerate(features)
    ]
    points = np.hstack(parts, dtype=np.float32)
    distances = ((points**2).sum(axis=1) - 2 * points @ points.T).astype(np.int16)  # less a constant a row
    np.fill_diagonal(distances, np.iinfo(np.int16).max)
    return np.argsort(distances, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(bins) - 1)]


def invent(bins: Array, features: list[Binned], count: int, random: np.random.Generator) -> Array:
    """Each new row is a cross of a real row and one of its neighbours, most often a close one."""
    known = [np.sort(cells[cells > 0] if cells.any() else cells) for cells in bins.T]
    places = np.column_stack([_places(*pair) for pair in zip(bins.T, known, strict=True)])
    near = _neighbours(bins, features, places)
    own = np.resize(random.permutation(len(bins)), count)
    other = near[own, (near.shape[1] * random.random(count) ** 3).astype(np.intp)]
    invented = np.where(random.random((count, len(features))) < 0.5, bins[own], bins[other])
    between = random.normal((places[own] + places[other]) / 2, STRAYING * np.abs(places[own] - places[other]))
    for column, feature in enumerate(features):
        if feature.is_ordered:
            drawn = known[column].take((between[:, column] * len(known[column])).astype(np.intp), mode="clip")
            invented[:, column] = np.where(invented[:, column] > 0, drawn, 0)
    return invented
