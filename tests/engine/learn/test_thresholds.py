import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.learn.thresholds import readable_between
from engine.table.schema import Field, Kind

NUMBER, DATE = Field("x", Kind.NUMERIC), Field("when", Kind.DATE)
finite = st.floats(allow_nan=False, allow_infinity=False)


def between(field, low, high):
    return readable_between(field, np.array([low], float), np.array([high], float))[0]


@pytest.mark.parametrize(
    ("low", "high", "text"),
    [
        (1.9, 3.0, "2.45"),
        (0.000001, 0.000003, "0.000002"),
        (22, 23, "22.5"),
        (1000, 1537, "1270"),
        (-1, 1, "0"),
        (0.1, 0.2, "0.15"),
    ],
)
def test_a_threshold_is_short_and_near_the_middle(low, high, text):
    assert NUMBER.show(between(NUMBER, low, high)) == text


@given(finite, finite, st.booleans())
def test_the_printed_threshold_parts_its_neighbours(one, other, touching):
    low, high = sorted([one, np.nextafter(one, 0) if touching else other])
    if low < high:
        assert low <= float(NUMBER.show(between(NUMBER, low, high))) < high


def test_dates_are_cut_at_a_day_where_one_lies_between():
    assert DATE.show(between(DATE, 0, 86_400)) == "1970-01-01"
    assert DATE.show(between(DATE, 3600, 7200)) == "1970-01-01 01:30:00"
