import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.io.arrow import FEW_TEXTS, are_among, strings, to_numpy


@given(st.lists(st.booleans(), max_size=40), st.integers(0, 40), st.integers(0, 40))
def test_any_slice_of_truth_values_converts(values, first, count):
    found = to_numpy(pa.array(values, pa.bool_())[first : first + count])
    assert found.dtype == bool and found.tolist() == values[first : first + count]


@pytest.mark.parametrize("copies", [1, FEW_TEXTS])
@pytest.mark.parametrize("wanted", ["=é", ["=", "é"]])
def test_few_texts_and_many_are_looked_up_alike(copies, wanted):
    texts = strings(["=", "", "=é", "é", "É"] * copies)
    assert are_among(texts, wanted).tolist() == [True, False, False, True, False] * copies
