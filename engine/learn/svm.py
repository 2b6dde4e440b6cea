"""A trained support vector machine, as plain numbers."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats, Ints, Mask
from engine.cached import cached_property
from engine.table.cases import Cases
from engine.table.one_hot import labeller, one_hot_columns
from engine.table.schema import Schema
from engine.tree.decision import Decision
from engine.work import NO_PROGRESS, Progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

THE_REST = -1  # in `Svm.pairs`
BLOCK_CELLS = 500_000  # worked on between two looks at Cancel


@dataclass(frozen=True, eq=False)
class Scaling:
    """Turns cases into inputs: one-hot categories and standardised numbers, then a flag for each blank."""

    centres: Floats  # (features,); a blank number is taken to be the centre
    scales: Floats  # (features,)
    flagged: Mask  # (features,): the numbers that had blanks in training

    def inputs(self, schema: Schema, cases: Cases) -> csr_array:
        """(rows, inputs). Sparse, since a category sets only one of its inputs, however many it has."""
        from scipy.sparse import csr_array

        flags = [np.isnan(values) for values in compress(cases, self.flagged)]
        shape = len(cases[0]), len(cases) + len(flags)
        amounts, places, width = np.empty(shape, order="F"), np.empty(shape, np.int32, order="F"), 0
        for at, (field, values) in enumerate(zip(schema.features, cases, strict=True)):
            if field.has_levels:
                labels = labeller(field)(values)  # NaN for a blank or a new category, which sets no input
                amounts[:, at] = is_known = ~np.isnan(labels)
                places[:, at] = np.where(is_known, width + labels, 0)
            else:
                amounts[:, at] = np.nan_to_num((values - self.centres[at]) / self.scales[at])
                places[:, at] = width
            width += len(field.levels) if field.has_levels else 1
        for at, flag in enumerate(flags, len(cases)):
            amounts[:, at], places[:, at] = flag, width
            width += 1
        starts = np.arange(shape[0] + 1, dtype=np.int32) * shape[1]
        inputs = csr_array((amounts.clip(-1e100, 1e100).ravel(), places.ravel(), starts), (shape[0], width))
        inputs.eliminate_zeros()
        return inputs

    def input_names(self, schema: Schema) -> list[str]:
        fields = schema.features
        names = [
            fields[feature].name
            if code is None
            else f"{fields[feature].name} is {fields[feature].words[code]}"
            for feature, code in one_hot_columns(fields)
        ]
        return names + [f"{fields[feature].name} is blank" for feature in np.flatnonzero(self.flagged)]


@dataclass(frozen=True, eq=False)
class Svm:
    """Several two-class machines, each of which gives a margin that is positive for its first class."""

    schema: Schema
    method: str  # in the user's words
    scaling: Scaling
    known: Mask  # (classes,): those that training saw
    pairs: Ints  # (machines, 2): a class, and the class that it is set against or THE_REST
    weights: Floats  # (machines, inputs), or (machines, support vectors) with an RBF kernel
    intercepts: Floats  # (machines,)
    support: Floats  # (support vectors, inputs): scaled training rows. It has no rows if linear.
    gamma: float
    sharpness: float  # turns class scores into probabilities
    class_weights: Floats  # (classes,): those it was trained with
    decision: Decision

    @property
    def is_linear(self) -> bool:
        return len(self.support) == 0

    @cached_property
    def _sides(self) -> Floats:
        """(machines, 2, classes): `pairs` one-hot, where THE_REST is all zeros."""
        return np.eye(len(self.known) + 1, len(self.known))[self.pairs]

    def class_scores(self, inputs: csr_array) -> Floats:
        """(rows, classes): votes, with the margins to break ties. The highest is the answer."""
        margins = (inputs if self.is_linear else self._kernel(inputs.toarray())) @ self.weights.T
        margins += self.intercepts
        sides = self._sides
        scores = margins @ (sides[:, 0] - sides[:, 1])
        if len(self.pairs) > 1 and (self.pairs != THE_REST).all():
            scores = (
                (margins >= 0) @ sides[:, 0]
                + (margins < 0) @ sides[:, 1]
                + scores / (3 * (np.abs(scores) + 1))
            )
        return np.where(self.known, scores, -np.inf)

    def _kernel(self, inputs: Floats) -> Floats:
        """(rows, support vectors) the RBF kernel."""
        squares = (
            (inputs**2).sum(axis=1)[:, None] - 2 * inputs @ self.support.T + (self.support**2).sum(axis=1)
        )
        return np.exp(-self.gamma * squares.clip(min=0))

    def probabilities(self, scores: Floats, sharpness: float) -> Floats:
        """(rows, classes) true rates: the class weights are divided out, and the decision puts them back."""
        return softmax(sharpness * scores - np.log(self.class_weights))

    def outputs(self, cases: Cases, progress: Progress = NO_PROGRESS) -> Floats:
        count = len(cases[0])
        outputs = np.empty((count, len(self.known)))
        widest = max(len(self.weights), len(cases), *(() if self.is_linear else self.support.shape))
        size = max(BLOCK_CELLS // widest, 1)
        for start in range(0, count, size):
            progress.step(start / count)
            inputs = self.scaling.inputs(self.schema, [values[start : start + size] for values in cases])
            outputs[start : start + size] = self.probabilities(self.class_scores(inputs), self.sharpness)
        return outputs

    def class_input_weights(self) -> Floats:
        """(classes, inputs) for a linear machine: how strongly each input speaks for each class."""
        signs = (self._sides[:, 0] - self._sides[:, 1]).T
        return signs @ self.weights / np.abs(signs).sum(axis=1, keepdims=True).clip(min=1)


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)
