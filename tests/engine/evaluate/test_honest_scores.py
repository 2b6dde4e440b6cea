import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from data.examples import load_example
from engine import topics
from engine.errors import UserError
from engine.evaluate import diagnostics, grouping
from engine.evaluate.copies import copy_groups, relabelled_copy_groups
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.model import Method, Validation
from engine.evaluate.overlap import training_overlap
from engine.evaluate.training import train_model, without_rows
from engine.evaluate.validation import STRATIFIED, split_rows
from engine.learn.settings import Learner, Settings
from engine.table.cases import cases_of, outcomes_of
from engine.table.edits import keep_rows, mark_validation_rows, rename_column
from engine.table.schema import Field, Kind
from engine.table.table import REPEATING_IDENTIFIER, Column
from engine.tree.outliers import dominating, wild_amounts
from tests.engine.evaluate.samples import dated_walk, noisy_table, rare_table
from tests.tables import make_table

FULL = Settings(Learner.CART, prune=False)
AT_RANDOM = Validation(random_split=True)


def notes(model):
    return [note.code for note in model.estimate.split_notes]


def noise(rows, seed=0):
    random = np.random.default_rng(seed)
    return make_table(
        {name: random.random(rows) for name in "abc"} | {"y": random.choice(["p", "q"], rows).tolist()}
    )


@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_copied_noise_scores_as_noise(method):
    table = keep_rows(noise(200), np.random.default_rng(0).permutation(np.arange(800) % 200))
    honest, fooled = (
        train_model(table, FULL, replace(each, method=method)) for each in (Validation(), AT_RANDOM)
    )
    assert honest.estimate.score < 0.65 < 0.9 < fooled.estimate.score
    assert (notes(honest), notes(fooled)) == ([grouping.COPIES], [])
    low, high = honest.estimate.interval  # as wide as for the different rows alone
    assert high - low > 3.5 * np.sqrt(0.25 / (honest.estimate.rows / 4))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("rows", "columns", "levels"), [(80, 3, 3), (2000, 3, 3), (600, 5, 4), (900, 12, 2)])
def test_chance_twins_are_ordinary_rows(seed, rows, columns, levels):
    random = np.random.default_rng(seed)
    kind = random.integers(0, levels, rows)
    features = [
        np.where(random.random(rows) < 0.3 * (seed % 3), kind, random.integers(0, levels, rows))
        for _ in range(columns)
    ]
    outcomes = (features[0] + features[1]) % 2
    if seed >= 3:
        features = [(values == level).astype(float) for values in features for level in range(levels)]
    assert copy_groups(features, outcomes) is None


@pytest.mark.parametrize("name", ["mushrooms", "penguins", "iris"])
def test_an_example_keeps_its_split_until_it_is_doubled_or_oversampled(name):
    table = load_example(name).table
    rows = table.labelled_rows
    assert (
        split_rows(table, Validation()).test_rows.tolist()
        == train_test_split(rows, test_size=1 / 3, random_state=1)[1].tolist()
    )
    is_first = table.outcome.values[rows] == 0
    few = rows[is_first][:30]
    oversampled = np.concatenate([rows[~is_first], np.random.default_rng(0).choice(few, 120)])
    for origins in (np.tile(rows, 2), oversampled):
        split = split_rows(keep_rows(table, origins), Validation())
        assert not set(origins[split.train_rows]) & set(origins[split.test_rows])


def test_a_row_that_many_truly_share_is_not_one_group():
    random = np.random.default_rng(0)
    x = np.concatenate([np.tile(random.random(200), 2), np.zeros(300)])
    groups = copy_groups([x, x * 2], (x > 0.5).astype(np.int8))
    assert (groups[:200] == groups[200:400]).all() and len(set(groups[400:])) == 300


def test_one_patients_visits_stay_together():
    random, patients = np.random.default_rng(0), np.arange(600) // 6
    weight, ill = random.random(100)[patients], random.choice(["no", "yes"], 100)[patients]
    table = make_table({"id": patients, "weight": weight, "pulse": random.random(600), "ill": ill.tolist()})
    found = train_model(replace(table, ignored=(("id", REPEATING_IDENTIFIER),)), FULL, Validation())
    named = train_model(replace(table, ignored=(("id", ""),)), FULL, Validation(group="id"))
    evaluation = found.evaluation
    assert not set(patients[evaluation.train_rows]) & set(patients[evaluation.test_rows])
    assert (
        found.estimate == named.estimate and found.estimate.score < 0.7 and notes(found) == [grouping.GROUPS]
    )


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_rows_in_date_order_are_scored_on_the_future(step, method):
    table = keep_rows(dated_walk(), np.arange(300)[::step])
    model, fooled = (
        train_model(table, FULL, replace(each, method=method)) for each in (Validation(), AT_RANDOM)
    )
    days, split = table.column("day").values, split_rows(table, model.validation)
    assert days[model.evaluation.test_rows].min() >= np.sort(days)[200 if split.folds is None else 100]
    for fold in range(split.folds.count if split.folds else 0):
        assert days[split.folds.seen(fold)].max() < days[split.folds.rows[split.folds.unseen(fold)]].min()
    assert notes(model) == [grouping.LATEST] and model.estimate.score > 1.5 * fooled.estimate.score


def beside(table, name, values, kind=Kind.NUMERIC):
    return replace(table, columns=(Column(Field(name, kind), np.asarray(values, float)), *table.columns))


def days(numbers):
    return 1.6e9 + 86_400.0 * np.asarray(numbers)


def is_parted(table, origins):
    split = split_rows(table, Validation())
    return not set(origins[split.train_rows]) & set(origins[split.test_rows])


@pytest.mark.parametrize("kind", [Kind.NUMERIC, Kind.DATE])
@pytest.mark.parametrize("is_in_order", [True, False])
def test_copies_are_found_though_each_has_its_own_number_or_date(kind, is_in_order):
    random = np.random.default_rng(0)
    origins, own = random.permutation(np.arange(600) % 200), random.permutation(600)
    table = beside(keep_rows(noise(200), origins), "x", days(np.sort(own) if is_in_order else own), kind)
    assert is_parted(table, origins)


def test_copies_join_the_groups_that_they_fall_in():
    origins = np.concatenate([np.arange(300), np.arange(100)])
    table = with_identifier(keep_rows(noise(300), origins), np.arange(400) // 2)
    assert is_parted(table, origins) and is_parted(table, np.arange(400) // 2)


def with_identifier(table, numbers):
    return replace(beside(table, "id", numbers), ignored=(("id", REPEATING_IDENTIFIER),))


def visits(random, patients):
    """Each patient has one weight, height and outcome, and a new pulse at each visit."""
    weight, height = random.random((2, patients.max() + 1))[:, patients]
    ill = random.choice(["no", "yes"], patients.max() + 1)[patients].tolist()
    return make_table({"weight": weight, "height": height, "pulse": random.random(len(patients)), "ill": ill})


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS])
def test_copies_scattered_over_the_groups_score_as_noise(method, is_exact):
    random = np.random.default_rng(0)
    origins = random.permutation(np.arange(1200) % 300)
    table = with_identifier(keep_rows(noise(300), origins), random.integers(0, 150, 1200))
    table = table if is_exact else beside(table, "shop", random.integers(0, 4, 1200) + random.random(1200))
    assert train_model(table, FULL, Validation(method)).estimate.score < 0.62
    assert is_parted(table, origins)


@pytest.mark.parametrize(("rows", "times", "shops"), [(300, 4, 8), (300, 2, 100), (12, 2, 8)])
def test_copies_are_found_though_they_differ_in_a_label_that_is_a_feature(rows, times, shops):
    random, origins = np.random.default_rng(0), np.arange(rows * times) % rows
    columns = {f"x{n}": random.choice(list("abcde"), rows).tolist() for n in range(8)} if rows > 12 else {}
    table = make_table(columns | {"y": random.choice(["p", "q"], rows).tolist()}) if columns else noise(rows)
    table = beside(keep_rows(table, origins), "shop", random.integers(0, shops, len(origins)))
    groups, (note,) = (found := grouping.dependence_of(table, Validation())).grouping.groups, found.notes
    assert (groups == groups[origins]).all() and "but for “shop”" in note.text


@pytest.mark.parametrize("rule", [lambda a, b, c, d: a > b, lambda a, b, c, d: (a + b + c) % 3])
def test_a_table_of_every_combination_holds_no_relabelled_copies(rule):
    features = list(np.indices((4, 4, 3, 9)).reshape(4, -1))
    assert relabelled_copy_groups(features, rule(*features).astype(np.int8)) is None


def test_a_copy_under_another_identifier_does_not_draw_its_original_from_its_patient():
    random, patients = np.random.default_rng(0), np.arange(600) // 4
    origins = np.concatenate([random.integers(0, 600, 400), np.arange(600)])
    numbers = np.concatenate([random.integers(0, 150, 400), patients])
    table = keep_rows(visits(random, patients), origins)
    table = replace(with_identifier(table, numbers), ignored=(("id", REPEATING_IDENTIFIER), ("height", "")))
    assert is_parted(table, patients[origins])


def test_visits_stay_together_in_a_table_that_was_also_doubled():
    random, patients, origins = np.random.default_rng(0), np.arange(600) // 4, np.arange(1200) % 600
    assert is_parted(keep_rows(visits(random, patients), origins), patients[origins])


@pytest.mark.parametrize(
    ("table", "origins"),
    [
        (noise(12), np.arange(24) % 12),
        (noise(9), np.arange(27) % 9),
        (noise(16), np.arange(22) % 16),
        (keep_rows(load_example("lenses").table, np.arange(0, 24, 2)), np.arange(24) % 12),
    ],
)
def test_copies_in_a_small_table_share_a_fold(table, origins):
    fold_of = split_rows(keep_rows(table, origins), Validation()).fold_of
    assert all(len(set(fold_of[origins == origin])) == 1 for origin in origins)


@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_one_column_decides_makes_no_copies(seed):
    city = np.random.default_rng(seed).integers(0, 12, 600)
    assert copy_groups([city], city // 2) is None and copy_groups([city], city) is None


def test_chance_twins_in_an_exercise_are_ordinary_rows():
    random = np.random.default_rng(0)
    for rows, columns, levels in random.integers((10, 1, 2), (30, 6, 5), (500, 3)):
        features = list(random.integers(0, levels, (columns, rows)))
        assert copy_groups(features, (features[0] + features[-1] // 2) % 2) is None


@pytest.mark.parametrize("is_amount", [False, True])
def test_visits_stay_together_where_no_column_is_known_to_name_the_patient(is_amount):
    random = np.random.default_rng(0)
    patients = random.permutation(np.arange(900) // 6)
    outcomes = random.random(150) if is_amount else random.choice(["no", "yes"], 150)
    code, age = random.choice(10**6, 150)[patients], random.integers(20, 90, 150)[patients]
    table = make_table({"x": code, "age": age, "pulse": random.random(900), "y": outcomes[patients].tolist()})
    assert is_parted(table, patients)


@pytest.mark.parametrize("rule", [lambda age, luck: age > 50, lambda age, luck: luck > 0.5])
def test_two_columns_that_say_the_same_make_no_groups(rule):
    random = np.random.default_rng(0)
    age, luck = random.integers(20, 90, 900), random.random(900)
    answers = np.where(rule(age, luck), "yes", "no").tolist()
    table = make_table({"age": age, "year": 2020 - age, "luck": luck, "y": answers})
    assert split_rows(table, Validation()).notes == ()


@pytest.mark.parametrize(
    ("name", "numbers", "found"),
    [
        ("Date of Birth", np.arange(400), []),
        ("day", np.arange(400) // 40, [grouping.LATEST]),
        ("day", np.arange(400) % 5, [grouping.LATEST]),
        ("day", np.random.default_rng(0).integers(0, 5, 400), []),
    ],
)
def test_which_dates_are_an_order_of_events(name, numbers, found):
    split = split_rows(beside(noise(400), name, days(numbers), Kind.DATE), Validation())
    assert [note.code for note in split.notes] == found


def test_customers_who_all_start_at_once_are_held_out_by_class_and_not_by_their_place():
    customers = np.arange(720) // 12
    table = make_table({"id": customers, "y": np.where(customers < 30, "p", "q").tolist()})
    table = beside(table, "month", days(np.arange(720) % 12), Kind.DATE)
    split = split_rows(replace(table, ignored=(("id", REPEATING_IDENTIFIER),)), Validation())
    assert [note.code for note in split.notes] == [grouping.GROUPS]
    assert np.mean(customers[split.test_rows] < 30) == 0.5


def test_the_chosen_group_and_time_follow_a_rename_and_let_go_of_a_deleted_column():
    table, chosen = dated_walk(), Validation(group="promo", time="day")
    renamed = grouping.after_edit(chosen, table, rename_column(table, "day", "when"))
    assert renamed == Validation(group="promo", time="when")
    assert grouping.after_edit(chosen, table, replace(table, columns=table.columns[1:])).time is None


def test_shuffled_dates_are_no_order_unless_the_user_says_so():
    table = keep_rows(dated_walk(), np.random.default_rng(0).permutation(300))
    assert split_rows(table, Validation()).notes == ()
    days = table.column("day").values
    split = split_rows(table, Validation(time="day"))
    assert days[split.train_rows].max() < days[split.test_rows].min()
    for name, problem in (("promo", "no dates or numbers"), ("sales", "the column to predict")):
        with pytest.raises(UserError, match=problem):
            split_rows(table, Validation(time=name))


def test_a_row_with_no_date_goes_with_the_row_before():
    table = dated_walk()
    days = table.column("day").values.copy()
    days[[0, 250]] = np.nan
    table = replace(table, columns=(Column(Field("day", Kind.DATE), days), *table.columns[1:]))
    assert split_rows(table, Validation()).test_rows.tolist() == list(range(200, 300))


def test_a_rare_class_is_stratified_as_scikit_learn_would():
    table = rare_table()
    rows, classes = table.labelled_rows, table.outcome.values
    for validation, stratify in ((Validation(), classes), (Validation(stratified=False), None)):
        split = split_rows(table, validation)
        expected = train_test_split(rows, test_size=1 / 3, random_state=1, stratify=stratify)[1]
        assert split.test_rows.tolist() == expected.tolist()
        assert [note.code for note in split.notes] == [STRATIFIED] * (stratify is not None)


def test_marked_rows_are_the_ones_scored():
    table = mark_validation_rows(noisy_table(20), np.array([3, 4, 7]), True)
    model = train_model(table, FULL, Validation())
    assert (model.evaluation.test_rows.tolist(), model.tree.rows[0]) == ([3, 4, 7], 17)
    assert model.estimate.source == "3 validation rows" and model.estimate.messages == ()
    pruned = train_model(table, replace(FULL, validation_pruning="post"), Validation())
    assert "optimistic" in pruned.estimate.messages[0].text


@pytest.mark.parametrize("method", [Method.HOLD_OUT, Method.FOLDS, Method.LEAVE_ONE_OUT])
@pytest.mark.parametrize("table", [rare_table(60), noisy_table(60), noisy_table(60, regression=True)])
def test_a_single_leaf_scores_exactly_as_guessing_and_is_not_called_lucky(table, method):
    model = train_model(table, replace(FULL, max_depth=0), Validation(method))
    assert model.estimate.score == pytest.approx(model.estimate.baseline)
    assert model.estimate.auc in (None, pytest.approx(0.5))
    codes = [message.code for message in diagnose(model)]
    assert diagnostics.NO_BETTER in codes and diagnostics.COULD_BE_LUCK not in codes


def test_a_column_that_gives_the_target_away_is_named():
    table = noisy_table(200)
    table = replace(
        table,
        columns=(*table.columns, Column(replace(table.outcome.field, name="paid"), table.outcome.values)),
    )
    (found,) = diagnose(train_model(table, FULL, Validation()))
    assert (found.code, found.column) == (topics.GIVEAWAY, "paid")


def test_a_wild_amount_is_pointed_out_with_its_row_but_not_saved():
    area = np.random.default_rng(0).uniform(30, 120, 200).round()
    price = 2 * area
    price[41] = 1800
    model = train_model(make_table({"area": area, "price": price}), FULL, Validation())
    found = diagnose(model)[0]
    assert found.values == {"row": 41} and "“price” is 1800 in row 42" in found.text
    assert found not in diagnose(without_rows(model))


@pytest.mark.parametrize("seed", range(5))
def test_ordinary_tails_are_not_wild(seed):
    random = np.random.default_rng(seed)
    for amounts in (random.normal(size=30), random.exponential(size=500), random.random(300) > 0.99):
        assert not wild_amounts(amounts + 0.0).any()
    losses = random.normal(size=200) ** 2
    assert not dominating(losses).any()
    assert np.flatnonzero(dominating(np.append(losses, [1e4, 9e3]))).tolist() == [200, 201]
    assert np.flatnonzero(wild_amounts(np.append(losses, [-90, 90, 95]))).tolist() == [200, 201, 202]


def test_training_rows_are_known_again_and_a_saved_model_knows_its_whole_table():
    table = noisy_table(300, blanks=0.1)
    model = train_model(table, FULL, Validation())

    def said(model, other):
        found = training_overlap(model, cases_of(other, model.schema), outcomes_of(other, model.schema))
        return found and found.text

    saved, shuffled = without_rows(model), keep_rows(table, np.random.default_rng(0).permutation(300))
    assert said(model, shuffled).startswith("200 of the 300 rows scored are also training rows")
    assert said(saved, shuffled).startswith("This is the table that the model was trained on")
    for other in (noisy_table(300, seed=1), keep_rows(table, model.evaluation.test_rows)):
        assert said(model, other) is None and said(saved, other) is None


def test_honest_splits_need_neither_pandas_nor_scikit_learn():
    script = """
import sys
from engine.evaluate.diagnostics import diagnose
from engine.evaluate.model import Validation
from engine.evaluate.training import train_model
from engine.learn.settings import Learner, Settings
from tests.engine.evaluate.samples import rare_table
diagnose(train_model(rare_table(120), Settings(Learner.ID3), Validation()))
print(sorted({"pandas", "sklearn", "scipy.stats"} & set(sys.modules)))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "[]"
