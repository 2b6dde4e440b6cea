"""Every learner behind one set of calls. A new one is a module, a key in `Learner` and an entry here."""

import time
from dataclasses import fields, replace

from engine.arrays import Floats, Ints
from engine.errors import UserError
from engine.learn import c45, cart, chaid, id3, sklearn_tree, svm_fitting
from engine.learn.compact import learner as compact
from engine.learn.description import Fit, LearnerDescription, Parameter
from engine.learn.folds import INDEPENDENT, Grouping
from engine.learn.parameters import CLASS_WEIGHT, SEED
from engine.learn.policy import Policy
from engine.learn.ranked import Encoded, check_predictable, encode_features
from engine.learn.settings import GENERAL_LEARNER, Learner, Settings, default_settings
from engine.learn.svm import Svm
from engine.table.cases import Cases
from engine.table.table import Table
from engine.tree.routing import tree_proba
from engine.tree.tree import Tree
from engine.words import listed
from engine.work import NO_PROGRESS, Progress, import_modules

Predictor = Tree | Svm

LEARNERS: tuple[LearnerDescription, ...] = tuple(
    module.DESCRIPTION for module in (id3, c45, cart, chaid, compact, sklearn_tree, svm_fitting)
)


def description_of(key: str) -> LearnerDescription:
    """The learner with this key. An unknown one is refused."""
    for description in LEARNERS:
        if description.key == key:
            return description
    raise UserError(f"There is no learner “{key}”. Choose from {', '.join(each.key for each in LEARNERS)}.")


def learners_for(is_regression: bool) -> list[LearnerDescription]:
    """The learners that can predict a number, or else those that can predict classes."""
    return [description for description in LEARNERS if description.regresses or not is_regression]


def check_target(table: Table, learner: Learner) -> None:
    """Refuse a target that this learner cannot predict."""
    check_predictable(table)
    if table.is_regression and not description_of(learner).regresses:
        name, others = table.outcome.name, listed([each.label for each in learners_for(True)])
        raise UserError(f"“{name}” is a number, and {learner.label} predicts classes. Use {others}.")


def check_settings(settings: Settings) -> None:
    """Refuse an unknown learner, or a setting that is out of range, by its name in the window."""
    for parameter in (*description_of(settings.learner).parameters, SEED):
        parameter.check(getattr(settings, parameter.name))
    for level, weight in settings.class_weights:
        CLASS_WEIGHT.check(f"The weight of “{level}”", weight)
    settings.goal.check()


def uses_setting(settings: Settings, name: str) -> bool:
    """Whether this field counts, for this learner and with the other fields as they are."""
    return any(parameter.name == name for parameter in description_of(settings.learner).applying(settings))


def fixed_strength(settings: Settings) -> float:
    """The strength of the learner's fixed cost-complexity pruning, on its own scale; 0 if it has none."""
    parameter = description_of(settings.learner).strength_parameter
    return getattr(settings, parameter.name) if parameter and parameter.applies(settings) else 0.0


def policy_of(settings: Settings, encoded: Encoded) -> Policy:
    return description_of(settings.learner).policy(settings, encoded.schema.is_regression)


def model_name(settings: Settings) -> str:
    """The learner, and the settings that most often tell its models apart: switches, then the others."""
    description = description_of(settings.learner)
    parameters = sorted(description.applying(settings), key=lambda each: each.values is not None)
    details = [each.in_name(getattr(settings, each.name)) for each in parameters if each.in_name]
    weighted = settings.balance_classes or any(weight != 1 for _, weight in settings.class_weights)
    return ", ".join(filter(None, [description.label, *details, "weighted" * weighted]))


def with_value(settings: Settings, parameter: Parameter, value: float | None) -> Settings:
    """The settings with a parameter at a value and in force, in place of the learner's own tuning."""
    settings = description_of(settings.learner).for_search(settings)
    return replace(settings, **{**parameter.needs, parameter.name: value})


def with_learner(settings: Settings, learner: Learner, table: Table | None) -> Settings:
    """The settings for another learner. What the user changed stays, if that learner can take it."""
    before, after = default_settings(table, settings.learner), default_settings(table, learner)
    changes = {
        each.name: getattr(after, each.name)
        for each in fields(Settings)
        if getattr(settings, each.name) == getattr(before, each.name)
    }
    for parameter in description_of(learner).parameters:
        try:
            parameter.check(getattr(settings, parameter.name))
        except UserError:
            changes[parameter.name] = getattr(after, parameter.name)
    return replace(settings, **changes)


def unpruned(settings: Settings) -> Settings:
    """The settings with every kind of pruning turned off."""
    return replace(settings, prune=False, pruning_strength=0.0, ccp_alpha=0.0, validation_pruning="none")


def subtree_settings(settings: Settings) -> Settings:
    """Settings for `learn_tree`: these, or the general learner's if theirs cannot start mid-tree."""
    description = description_of(settings.learner)
    if description.learn_subtree:
        return settings
    return replace(
        description.stand_in(settings), learner=GENERAL_LEARNER, share_blanks=False, validation_pruning="none"
    )


def encode(
    table: Table,
    rows: Ints,
    settings: Settings,
    progress: Progress = NO_PROGRESS,
    grouping: Grouping = INDEPENDENT,
) -> Encoded:
    """These rows of the table's features, as this learner takes them. `grouping` is of the whole table."""
    check_target(table, settings.learner)
    as_categories = description_of(settings.learner).codes_as_categories
    return encode_features(
        table, table.features, rows, settings, progress, grouping, codes_as_categories=as_categories
    )


def learn_tree(
    encoded: Encoded,
    settings: Settings,
    rows: Ints | None = None,
    weights: Floats | None = None,
    progress: Progress = NO_PROGRESS,
) -> Tree:
    """Grow and prune on all the encoded rows, or on some. `weights` go with `rows`."""
    learn = description_of(settings.learner).learn_subtree
    if learn is None:
        raise ValueError(f"{settings.learner.label} cannot grow on part of a tree's rows.")
    return learn(encoded, settings, rows, weights, progress)


def fit(
    table: Table,
    rows: Ints,
    settings: Settings,
    progress: Progress = NO_PROGRESS,
    grouping: Grouping = INDEPENDENT,
    *,
    with_sizes: bool = True,
) -> Fit:
    """Learn from these rows of the table, and from no others. `grouping` is of the whole table.

    Without `with_sizes` the predictor is the same and comes sooner, but `Fit.sizes` is empty.
    """
    check_settings(settings)
    description = description_of(settings.learner)
    import_modules(description.imports, progress)
    start = time.perf_counter()
    encoded = encode(table, rows, settings, progress.part(0, 0.1), grouping)
    if own_fit := (description.fit_sizes if with_sizes else None) or description.fit:
        fitted = own_fit(encoded, settings, progress.part(0.1, 1))
    else:
        fitted = Fit(learn_tree(encoded, settings, progress=progress.part(0.1, 1)))
    return replace(fitted, seconds=time.perf_counter() - start)


def predict_proba(predictor: Predictor, cases: Cases, progress: Progress = NO_PROGRESS) -> Floats:
    """(rows, classes) probabilities, or (rows, 1) values. The predictor's `decision` gives the answers."""
    return (
        tree_proba(predictor, cases, progress)
        if isinstance(predictor, Tree)
        else predictor.outputs(cases, progress)
    )
