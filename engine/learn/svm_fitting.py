"""Training scikit-learn's support vector machines, by a method that finishes on the table at hand."""

from __future__ import annotations

import warnings
from bisect import bisect_left
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from engine import child
from engine.arrays import Array, Floats, Ints
from engine.errors import UserError
from engine.learn.description import Fit, LearnerDescription, Parameter, Range, Sweep
from engine.learn.parameters import SEED
from engine.learn.policy import two_way_policy
from engine.learn.ranked import Encoded
from engine.learn.settings import Learner, Settings
from engine.learn.svm import BLOCK_CELLS, THE_REST, Scaling, Svm
from engine.table.schema import Schema
from engine.words import short_number
from engine.work import Progress

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_EXACT_ROWS = 10_000  # SVC's time grows with the square of the rows
MOST_EXACT_CLASSES = 100  # and it keeps a machine for every pair of classes
MOST_EXACT_NUMBERS = 40_000  # rows x number columns: on noisy measurements a linear SVC takes seconds
MOST_INPUTS = 10_000
MOST_CELLS = 50_000_000
QUICK_ROWS, QUICK_CELLS = 2000, 100_000  # small enough to finish in this process
QUICK_PRIMAL_CELLS = 1_000_000  # the same for LinearSVC, in cells that are not 0, summed over its machines
STEPS_A_ROW = 1000  # after which a linear SVC is taken to be stuck
CALIBRATION_ROWS = 2000
C_VALUES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)

# What `SVC` or `LinearSVC` found: pairs, weights, intercepts and support vectors, as in `Svm`.
Machines = tuple[Ints, Floats, Floats, Floats]

# Whether a solver finished is read from the fitted estimator instead.
warnings.filterwarnings("ignore", "Solver terminated early|Liblinear failed to converge")


def _solve_exactly(
    inputs: Floats, labels: Array, weights: Floats, settings: Settings, gamma: float
) -> Machines | None:
    from sklearn.svm import SVC

    is_linear = settings.kernel == "linear"
    most_steps = STEPS_A_ROW * max(len(inputs), 1000) if is_linear else -1
    machine = SVC(kernel=settings.kernel, C=settings.svm_c, gamma=gamma, max_iter=most_steps)
    machine.fit(inputs, labels, sample_weight=weights)
    if machine.fit_status_:
        return None
    owners = np.repeat(np.arange(len(machine.classes_)), machine.n_support_)
    pairs = np.array(list(combinations(range(len(machine.classes_)), 2)))
    duals = np.array(
        [
            machine.dual_coef_[second - 1] * (owners == first)
            + machine.dual_coef_[first] * (owners == second)
            for first, second in pairs
        ]
    )
    # With two classes scikit-learn turns the signs round, so that positive means the second.
    pairs = machine.classes_[pairs if len(pairs) > 1 else pairs[:, ::-1]]
    if is_linear:
        return pairs, duals @ machine.support_vectors_, machine.intercept_, inputs[:0]
    return pairs, duals, machine.intercept_, machine.support_vectors_


def _solve_in_the_primal(inputs: csr_array, labels: Array, weights: Floats, settings: Settings) -> Machines:
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=settings.svm_c, dual=False).fit(inputs, labels, sample_weight=weights)
    classes = machine.classes_
    pairs = (
        classes[None, ::-1]
        if len(classes) == 2
        else np.column_stack([classes, np.full(len(classes), THE_REST)])
    )
    return pairs, machine.coef_, machine.intercept_, np.empty((0, inputs.shape[1]))


def _scaling(encoded: Encoded, progress: Progress) -> Scaling:
    count = len(encoded.ranked)
    scaling = Scaling(np.zeros(count), np.ones(count), np.zeros(count, np.bool_))
    for position, (feature, values) in enumerate(zip(encoded.ranked, encoded.cases, strict=True)):
        progress.check()
        if not feature.field.has_levels and len(feature.distinct):
            size = np.abs(feature.distinct).max() or 1  # so that squares cannot overflow
            scaling.centres[position] = np.nanmean(values / size) * size
            scaling.scales[position] = np.nanstd(values / size) * size if len(feature.distinct) > 1 else 1
            scaling.flagged[position] = feature.has_blanks
    return scaling


def _sample(outcomes: Array, most: int, seed: int) -> Ints:
    """About `most` rows, with every class among them."""
    if len(outcomes) <= most:
        return np.arange(len(outcomes))
    shuffled = np.random.default_rng(seed).permutation(len(outcomes))
    return np.union1d(shuffled[:most], shuffled[np.unique(outcomes[shuffled], return_index=True)[1]])


def _sharpness(svm: Svm, inputs: csr_array, labels: Array, sizes: Floats, progress: Progress) -> float:
    """The factor on the class scores that makes these rows' labels likeliest, allowing for a miss or so."""
    scores = svm.class_scores(inputs)
    doubt = 1 / (len(labels) + 2)
    wanted = (1 - doubt) * np.eye(len(svm.known))[labels] + doubt * svm.known / svm.known.sum()
    wanted *= sizes[:, None]
    factors = np.geomspace(0.05, 20, 40)

    @cache
    def likelihood(place: int) -> float:
        progress.check()
        return float((wanted * np.log(svm.probabilities(scores, factors[place]).clip(min=1e-300))).sum())

    # The log-likelihood is concave in the factor, so its peak is where it first stops rising.
    peak = bisect_left(range(len(factors) - 1), True, key=lambda at: likelihood(at + 1) <= likelihood(at))
    return float(factors[peak])


def _inputs(scaling: Scaling, encoded: Encoded, rows: Ints, progress: Progress) -> csr_array:
    from scipy.sparse import vstack

    blocks = []
    for start in range(0, len(rows), size := BLOCK_CELLS // len(encoded.cases) + 1):
        progress.check()
        block = rows[start : start + size]
        blocks.append(scaling.inputs(encoded.schema, [values[block] for values in encoded.cases]))
    return vstack(blocks, "csr")


def _suits_svc(rows: int, schema: Schema) -> bool:
    """Whether a linear SVC finishes on so many rows of these columns, about as soon as LinearSVC would.

    Up to two rows for each number column mostly lie either side of a plane, where LinearSVC stalls.
    """
    numbers = sum(not field.has_levels for field in schema.features)
    return rows <= MOST_EXACT_ROWS and (rows * numbers <= MOST_EXACT_NUMBERS or rows <= 2 * numbers)


def fit_svm(encoded: Encoded, settings: Settings, progress: Progress) -> Svm:
    schema, scaling = encoded.schema, _scaling(encoded, progress)
    known = np.bincount(encoded.outcomes, minlength=len(schema.classes)) > 0
    width, is_linear = len(scaling.input_names(schema)), settings.kernel == "linear"
    if known.sum() < 2:
        raise UserError(
            f"An SVM needs two classes, and the training rows have only one “{schema.target.name}”."
        )
    if not 0 < width <= MOST_INPUTS:
        raise UserError(f"These columns make {width:,} inputs; an SVM takes 1 to {MOST_INPUTS:,}.")
    if not is_linear and known.sum() > MOST_EXACT_CLASSES:
        raise UserError(f"An RBF SVM takes at most {MOST_EXACT_CLASSES} classes. Use the linear kernel.")

    most_rows = MOST_CELLS // width if is_linear else min(MOST_CELLS // width, MOST_EXACT_ROWS)
    rows = _sample(encoded.outcomes, most_rows, settings.seed)
    inputs, labels = _inputs(scaling, encoded, rows, progress), encoded.outcomes[rows]
    sizes = encoded.sizes(rows)
    sizes = np.ones(len(rows)) if sizes is None else sizes
    problem = (labels, encoded.class_weights[labels] * sizes, settings)

    machines, gamma, method = None, 1.0, f"SVC with {'a linear' if is_linear else 'an RBF'} kernel"
    if not is_linear or (_suits_svc(len(rows), schema) and known.sum() <= MOST_EXACT_CLASSES):
        dense = inputs.toarray()
        gamma = 1.0 if is_linear else float(1 / (width * (dense.var() or 1)))  # scikit-learn's "scale"
        is_quick = len(rows) <= QUICK_ROWS and dense.size <= QUICK_CELLS and settings.svm_c <= 10
        machines = child.call(_solve_exactly, (dense, *problem, gamma), progress, is_quick=is_quick)
    if machines is None:
        is_quick = inputs.nnz * (1 if known.sum() == 2 else int(known.sum())) <= QUICK_PRIMAL_CELLS
        machines = child.call(_solve_in_the_primal, (inputs, *problem), progress, is_quick=is_quick)
        method = "LinearSVC (squared hinge loss), since SVC would take too long here"
    if len(rows) < len(encoded):
        method += f", on a random {len(rows):,} of the {len(encoded):,} training rows"
    svm = Svm(schema, method, scaling, known, *machines, gamma, 1.0, encoded.class_weights, encoded.decision)
    some = _sample(labels, CALIBRATION_ROWS, settings.seed)
    return replace(svm, sharpness=_sharpness(svm, inputs[some], labels[some], sizes[some], progress))


KERNEL = Parameter(
    "kernel",
    "Kernel",
    "Linear parts the classes with a flat boundary, and has weights that you can read. RBF can curve.",
    {"Linear": "linear", "RBF": "rbf"},
    flag="--kernel",
    in_name=lambda kernel: "RBF" if kernel == "rbf" else kernel,
)
C = Parameter(
    "svm_c",
    "C",
    "How hard it tries to get every training row right. Lower gives a smoother boundary.",
    Range(1e-9, 10**9, 0.5, lowest_step=0.5),
    flag="--cost",
    sweep=Sweep(lambda _: C_VALUES, "C", "C"),
    in_name=lambda value: f"C {short_number(value)}",
)

DESCRIPTION = LearnerDescription(
    key=Learner.SVM,
    about="A support vector machine: no tree, but often a strong rival.",
    parameters=(KERNEL, C, SEED),
    fit=lambda encoded, settings, progress: Fit(fit_svm(encoded, settings, progress)),
    imports=("sklearn.svm",),
    makes_tree=False,
    needs_two_classes=True,
    uses_kernels=False,
    is_slow=True,
    encodes_categories=True,
    policy=two_way_policy,
)
