"""What the search learns from: the training rows and, where those are few, a forest's view around them."""

import numpy as np
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from engine.arrays import Array, Floats, Ints
from engine.kernels.refit import Lessons
from engine.learn.compact.binning import Binned
from engine.learn.encoding import Encoded
from engine.learn.settings import TAUGHT_BELOW
from engine.work import Watch, in_parallel

MOST_ROWS = 60_000  # a sample of this size pins down a tree of 32 leaves
MOST_REWARDS = 2_000_000  # rows times classes
TAUGHT_ROWS = 6000  # a small table is filled up to this size with invented rows
MOST_COPIES = 30  # of each real row
NEIGHBOURS = 150
STRAYING = 0.4  # the spread of an invented number, as a part of the gap between its two parents
FOREST_WORK = 2_500_000  # each forest's trees, times the rows, times its inputs and classes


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


def _invent(bins: Array, features: list[Binned], count: int, random: np.random.Generator) -> Array:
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


def _forest_outputs(
    real: Array,
    invented: Array,
    features: list[Binned],
    encoded: Encoded,
    random: np.random.Generator,
    watch: Watch,
) -> Floats:
    """Class probabilities, or one number, for each invented row."""

    def inputs(bins: Array) -> Array:
        parts = [
            bins[:, [column]] if feature.is_ordered else bins[:, [column]] == np.unique(real[:, column])
            for column, feature in enumerate(features)
        ]
        return np.hstack(parts, dtype=np.float32)

    learnt, asked, classes = inputs(real), inputs(invented), len(encoded.class_weights)
    trees = int(np.clip(FOREST_WORK / (len(real) * (learnt.shape[1] + classes)), 4, 80))
    kinds = (
        (RandomForestClassifier, ExtraTreesClassifier)
        if classes
        else (RandomForestRegressor, ExtraTreesRegressor)
    )

    def teach(forest: RandomForestClassifier) -> Floats:
        forest.fit(learnt, encoded.outcomes)
        watch.check()
        if not classes:
            return forest.predict(asked)[:, None]
        outputs = np.zeros((len(asked), classes))
        outputs[:, forest.classes_] = forest.predict_proba(asked)
        return outputs

    forests = [kind(trees, max_features=0.3, random_state=random.integers(2**31)) for kind in kinds]
    return np.mean(in_parallel(teach, forests, watch), axis=0)


def lessons_for(
    encoded: Encoded, features: list[Binned], random: np.random.Generator, watch: Watch
) -> Lessons:
    regresses, classes = encoded.schema.is_regression, len(encoded.class_weights)
    most = int(np.clip(MOST_REWARDS / max(classes, 1), TAUGHT_ROWS, MOST_ROWS))
    rows = np.sort(random.permutation(len(encoded))[:most])
    bins = np.column_stack([feature.bins[rows] for feature in features])
    outputs = encoded.outcomes[rows, None] if regresses else np.eye(classes)[encoded.outcomes[rows]]
    if 1 < len(rows) < TAUGHT_BELOW:
        invented = _invent(bins, features, min(TAUGHT_ROWS - len(rows), MOST_COPIES * len(rows)), random)
        outputs = np.vstack([outputs, _forest_outputs(bins, invented, features, encoded, random, watch)])
        bins = np.vstack([bins, invented])

    if regresses:
        targets = (outputs[:, 0] - outputs.mean()) / (outputs.std() or 1)
        rewards = np.column_stack([targets, np.ones(len(bins))]) / len(bins)
    else:
        rewards = outputs * encoded.class_weights
        rewards /= rewards.sum()
    counts = np.array([feature.count for feature in features], np.int64)
    is_ordered = np.array([feature.is_ordered for feature in features])
    return Lessons(np.ascontiguousarray(bins), counts, is_ordered, rewards, regresses)
