import numpy as np
import pytest

from gui.viewer.pages import TypesetLine, in_columns


def line(height, **others):
    return TypesetLine(ascent=height, **others)


@pytest.mark.parametrize("seed", range(20))
def test_columns_hold_every_line_in_order_and_never_overflow(seed):
    random = np.random.default_rng(seed)
    lines = [
        line(
            random.uniform(1, 60),
            width=number,
            space_above=random.uniform(0, 9),
            keeps_next=random.random() < 0.7,
        )
        for number in range(80)
    ]
    columns = in_columns(lines, 100)
    assert [each.width for column in columns for each in column] == list(range(80))
    assert all(0 < sum(each.height for each in column) <= 100 for column in columns)


def test_a_heading_moves_with_its_text_and_loses_its_space_at_the_top():
    _, (heading, text) = in_columns([line(75), line(10, space_above=8, keeps_next=True), line(10)], 100)
    assert (heading.height, text.height) == (10, 10)


def test_a_table_repeats_its_header():
    header = [line(5, keeps_next=True)]
    columns = in_columns([*header, *(line(30, header=header) for _ in range(5))], 100)
    assert [[each.height for each in column] for column in columns] == [[5, 30, 30, 30], [5, 30, 30]]
