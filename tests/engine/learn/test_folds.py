import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split

from engine.errors import UserError
from engine.learn.folds import hold_out, make_folds
from tests.random_trees import seeds


@given(seeds, st.integers(2, 10), st.booleans(), st.booleans())
def test_folds_are_scikit_learns(seed, count, shuffled, classes):
    random = np.random.default_rng(seed)
    outcomes = random.integers(0, 3, 150) if classes else random.normal(size=53)
    peer = (StratifiedKFold if classes else KFold)(
        count, shuffle=shuffled, random_state=seed if shuffled else None
    )
    theirs = [test.tolist() for _, test in peer.split(outcomes, outcomes)]
    assert [test.tolist() for _, test in make_folds(outcomes, count, shuffled, seed)] == theirs


@given(seeds, st.floats(0.1, 0.9), st.booleans())
def test_the_hold_out_is_scikit_learns(seed, share, stratified):
    outcomes = np.random.default_rng(seed).integers(0, 3, 101)
    theirs = train_test_split(
        np.arange(101), test_size=share, random_state=seed, stratify=outcomes if stratified else None
    )
    assert [part.tolist() for part in hold_out(outcomes, share, seed, stratified)] == [
        part.tolist() for part in theirs
    ]


def test_small_classes_and_small_tables():
    assert sorted(test[0] for _, test in make_folds(np.array([0, 1, 2]), 10)) == [0, 1, 2]
    assert 8 in hold_out(np.array([0, 0, 0, 0, 1, 1, 1, 1, 2]), 0.4, 1, stratified=True)[0]
    with pytest.raises(UserError, match="leaves none"):
        hold_out(np.array([0, 1]), 0.9, 1)
