import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.arrays import rising_order

ANY = st.floats(allow_infinity=False)
CLOSE = st.integers(0, 40).map(lambda step: 1e15 + step / 8)  # these differ in their last bits alone


@settings(derandomize=True, max_examples=200)
@given(st.lists(ANY | CLOSE | CLOSE.map(float.__neg__), max_size=60))
@example([0.0, -0.0, 5e-324, -5e-324, 0.0, np.nan, np.finfo(float).max, np.finfo(float).min])
def test_rising_order_sorts_the_known_values_and_marks_each_new_one(numbers):
    values = np.array(numbers, float)
    order, starts = rising_order(values)
    known = [at for at, number in enumerate(numbers) if number == number]
    assert sorted(order.tolist()) == known
    assert values[order].tolist() == sorted(numbers[at] for at in known)
    assert values[order[starts]].tolist() == sorted({numbers[at] for at in known})
