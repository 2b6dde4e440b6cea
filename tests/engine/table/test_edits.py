from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import topics
from engine.errors import UserError
from engine.messages import Message
from engine.table import edits
from engine.table.entry import block_of, fill_cells, put_block
from engine.table.inference import column_from_texts, retype
from engine.table.remarks import remarks
from engine.table.schema import Kind
from engine.table.table import Table
from engine.table.views import View, rows_on_show
from tests.tables import make_table


def texts(table):
    return [
        [column.field.show(column.values[row]) for column in table.columns] for row in range(table.row_count)
    ]


def typed(table, row, column, text):
    return put_block(table, np.array([row]), column, [[text]])


@pytest.fixture
def people():
    return make_table({"age": [30, 4, None, 52], "sex": ["male", "female", "male", None], "y": list("abab")})


def test_a_cell_edit_shares_the_other_columns_and_leaves_the_old_table_alone(people):
    before = texts(people)
    after = typed(people, 1, 0, " 5.5 ")
    assert texts(after)[1] == ["5.5", "female", "b"]
    assert after.columns[1:] == people.columns[1:]
    assert texts(people) == before


def test_a_pasted_block_adds_the_rows_and_columns_that_it_needs(people):
    after = put_block(people, np.array([3, 4]), 2, block_of("c\t1\r\na\t2\r\n"))
    assert texts(after)[2:] == [["", "male", "a", ""], ["52", "", "c", "1"], ["", "", "a", "2"]]
    assert after.columns[3].field.kind is Kind.NUMERIC
    assert after.target == "y"


@pytest.mark.parametrize(
    ("text", "block"),
    [
        ('"a\nb"\tc\n', [["a\nb", "c"]]),
        ('"6 inch\tx', [['"6 inch', "x"]]),
        ("a\n\nb\tc", [["a", ""], ["", ""], ["b", "c"]]),
    ],
)
def test_copied_text_becomes_a_rectangle(text, block):
    assert block_of(text) == block


def test_the_kind_follows_the_typing_there_and_back():
    table = edits.new_table()
    for row, text in enumerate(["1.5", "2", "3x"]):
        table = typed(table, row, 0, text)
        assert table.columns[0].field.kind is (Kind.CATEGORICAL if text == "3x" else Kind.NUMERIC)
    assert typed(table, 2, 0, "3").columns[0].values.tolist() == [1.5, 2, 3]
    assert typed(table, 0, 1, "x").target == "column 2"
    assert typed(edits.new_table(), 0, 0, "2024-03-01").columns[0].field.kind is Kind.DATE


def test_a_typed_column_of_names_is_ignored_until_the_user_says_otherwise():
    table = edits.insert_column(edits.new_table(), 2)
    table = put_block(
        table, np.arange(6), 0, [[f"D{row}", "ab"[row % 2], "yn"[row // 3]] for row in range(6)]
    )
    assert list(table.why_ignored) == ["column 1"]
    assert "“column 1” is ignored" in remarks(table)[0].text
    table = typed(typed(edits.use_columns(table, ["column 1"], True), 6, 0, "D6"), 6, 1, "a")
    assert (table.ignored, remarks(table)) == ((), [])


def test_a_typed_word_is_never_dropped_as_a_stray():
    table = make_table({"x": np.arange(50) + 0.5, "y": ["a"] * 50})
    assert texts(typed(table, 3, 0, "tall"))[3][0] == "tall"


def test_a_word_in_a_long_column_of_numbers_is_refused():
    table = make_table({"x": np.arange(500.0), "y": ["a"] * 500})
    with pytest.raises(UserError, match="needs a number, not “1o”"):
        typed(table, 3, 0, "1o")


def test_numbers_made_categories_stay_categories(people):
    table = edits.with_columns(people, [retype(people.columns[0], Kind.CATEGORICAL)[0]])
    assert typed(table, 2, 0, "7").columns[0].field.levels == ("4", "7", "30", "52")


def test_a_typed_point_is_decimal_even_if_the_file_grouped_thousands_with_it():
    table = Table("t", (column_from_texts("x", ["1.234,5", "2,25"]),))
    assert typed(table, 1, 0, "2.251").columns[0].values.tolist() == [1234.5, 2.251]
    assert typed(table, 1, 0, "2,5").columns[0].values.tolist() == [1234.5, 2.5]


def test_a_slip_leaves_no_category_behind(people):
    mended = typed(typed(people, 0, 2, "typo"), 0, 2, "a")
    assert mended.outcome.field.levels == ("a", "b")
    assert edits.delete_rows(people, np.array([1, 3])).outcome.field.levels == ("a",)


def test_a_new_value_goes_last_in_the_users_order(people):
    table = edits.with_columns(people, [retype(people.columns[1], Kind.ORDERED)[0]])
    assert typed(table, 3, 1, "asked").columns[1].field.levels == ("female", "male", "asked")


def test_a_category_can_outgrow_its_code_type():
    table = make_table({"x": [f"v{row:03}" for row in range(127)] * 2})
    assert [row[0] for row in texts(typed(table, 254, 0, "zz"))][-2:] == ["v126", "zz"]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 4), st.integers(0, 2), st.sampled_from(["", "1", "2.5", "red", "<b>", "色泽"])
        )
    )
)
def test_the_table_shows_whatever_was_typed(entries):
    table, expected = edits.new_table(), {}
    for row, column, text in entries:
        table = typed(table, row, column, text)
        expected[row, column] = text
    shown = {
        (row, column): text
        for row, line in enumerate(texts(table))
        for column, text in enumerate(line)
        if text
    }
    assert shown == {cell: text for cell, text in expected.items() if text}


def test_filling_and_emptying(people):
    assert texts(fill_cells(people, np.array([0, 2]), ["age", "sex"], ""))[0] == ["", "", "a"]
    assert [row[0] for row in texts(fill_cells(people, np.array([0, 2]), ["age"], "9"))] == [
        "9",
        "4",
        "9",
        "52",
    ]


def test_rows_are_inserted_and_reordered(people):
    assert texts(edits.insert_rows(people, 1, 1))[:3] == [
        ["30", "male", "a"],
        ["", "", ""],
        ["4", "female", "b"],
    ]
    assert texts(edits.keep_rows(people, np.array([3, 0]))) == [["52", "", "b"], ["30", "male", "a"]]


def test_a_renamed_column_keeps_its_role_and_notices(people):
    table = replace(people, ignored=(("age", "why"),), notices=(Message("About “age”.", column="age"),))
    table = edits.rename_column(edits.rename_column(table, "age", "years"), "y", "class")
    assert (table.target, table.ignored) == ("class", (("years", "why"),))
    assert table.notices == (Message("About “years”.", column="years"),)
    for name, complaint in (("sex", "already"), (" ", "needs a name")):
        with pytest.raises(UserError, match=complaint):
            edits.rename_column(table, "years", name)


def test_deleting_columns(people):
    assert edits.delete_columns(people, ["y"]).target is None
    with pytest.raises(UserError, match="at least one column"):
        edits.delete_columns(people, list(people.positions))


def test_the_target_is_never_ignored(people):
    assert edits.use_columns(people, list(people.positions), False).ignored == (("age", ""), ("sex", ""))


@pytest.mark.parametrize(
    ("view", "rows"),
    [
        (View("FEM"), [1]),
        (View("52"), [3]),
        (View("sex = male"), [0, 2]),
        (View("Sex is not male"), [1, 3]),
        (View("age>=30 and y = b"), [3]),
        (View("age < 30"), [1]),
        (View("age is blank"), [2]),
        (View("age >"), [0, 1, 2, 3]),
        (View(sort_by="age"), [1, 0, 3, 2]),
        (View(sort_by="age", descending=True), [3, 0, 1, 2]),
        (View("male", "sex", True), [0, 2, 1]),
    ],
)
def test_views(people, view, rows):
    assert rows_on_show(people, view).tolist() == rows


@pytest.mark.parametrize(
    ("query", "complaint"), [("sex > male", "no order"), ("sex = x", "no value"), ("age > x", "number")]
)
def test_a_filter_that_cannot_work_says_why(people, query, complaint):
    with pytest.raises(UserError, match=complaint):
        rows_on_show(people, View(query))


def test_remarks_follow_the_edits():
    table = make_table({"same": ["k"] * 4, "gap": [1, None, 2, 1], "y": ["a", "b", None, "a"]})
    said = " ".join(notice.text for notice in remarks(table))
    assert all(part in said for part in ("“same” never varies", "“gap” has 1 blank", "1 row with no “y”"))
    assert remarks(typed(typed(typed(table, 0, 0, "j"), 1, 1, "3"), 2, 2, "b")) == []


def test_a_notice_that_quotes_cells_goes_when_rows_are_deleted():
    notice = Message("Left blank: “call Mrs Quill”.", code=topics.STRAY, column="x")
    table = replace(make_table({"x": [1, None, 3], "y": list("aba")}), notices=(notice,))
    assert edits.keep_rows(table, np.array([2, 1, 0])).notices == (notice,)
    assert edits.delete_rows(table, np.array([1])).notices == ()
