import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import UserError
from engine.table.codebook import blank_outside, codebook_text, outside_values, parse_codebook, with_codebook
from engine.table.parsing import encode_texts
from engine.table.recoding import blank_levels, merge_levels, move_levels
from engine.table.schema import BLANK, Field, Kind
from tests.tables import make_column


def shown(column):
    return [column.field.show(value) for value in column.values]


def labelled(column, text):
    return with_codebook(column, parse_codebook(text, column.field))


@pytest.fixture
def odor():
    return make_column("odor", ["a", "n", "x", None, "n"])


@pytest.mark.parametrize(
    "text",
    [
        "almond=a,none=n",
        "  5. odor:  almond=a,\n      none=n",
        "a = almond; n = none",
        "almond=a\r\nnone=n\r\n",
        "almond=a\tnone=n",
    ],
)
def test_pairs_are_read_as_people_write_them(odor, text):
    assert parse_codebook(text, odor.field) == {"a": "almond", "n": "none"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("almond=a, anise=a", "two labels"),
        ("nut=a, nut=n", "labels both"),
        ("almond=a\nnone=", "Line 2"),
        ("a=b=c", "Line 1"),
        ("n=a, none=n", "both a code and the word"),
    ],
)
def test_a_faulty_codebook_says_why(odor, text, complaint):
    with pytest.raises(UserError, match=complaint):
        parse_codebook(text, odor.field)


def test_values_outside_are_listed_and_kept_until_blanked(odor):
    column = labelled(odor, "none=n, almond=a, foul=f, missing=?")
    assert shown(column) == ["almond", "none", "x", "", "none"]
    assert outside_values(column) == {"x": 1}
    column = blank_outside(column)
    assert shown(column) == ["almond", "none", "", "", "none"]
    assert column.field.words == ("none", "almond", "foul")
    assert encode_texts(column.field, ["n", "none", "x"]).tolist() == [0, 0, BLANK]


def test_numbers_take_labels():
    column = with_codebook(make_column("survived", [0, 1, 1]), {"0": "died", "1": "lived"})
    assert shown(column) == ["died", "lived", "lived"]


def test_a_cell_that_spells_the_word_out_joins_its_code():
    assert labelled(make_column("c", ["p", "poisonous", "e"]), "poisonous=p, edible=e").values.tolist() == [
        0,
        0,
        1,
    ]


def test_an_empty_codebook_removes_the_labels(odor):
    assert shown(labelled(labelled(odor, "almond=a, foul=f"), "")) == shown(odor)


@given(st.dictionaries(*[st.text('ab=,;" \n', min_size=1).filter(lambda text: text == text.strip())] * 2))
def test_a_codebook_reads_back_as_it_is_shown(book):
    book = {
        code: word for word, code in {word: code for code, word in book.items()}.items() if word not in book
    }
    field = Field("c", Kind.CATEGORICAL, tuple(book), declared=True, labels=book)
    assert parse_codebook(codebook_text(field), field) == book


def test_merged_values_still_read_by_their_old_spellings(odor):
    column = merge_levels(merge_levels(odor, ["a", "x"], "some"), ["some"], "smell")
    assert shown(column) == ["smell", "n", "smell", "", "n"]
    assert encode_texts(column.field, ["a", "x", "some"]).tolist() == [0, 0, 0]
    assert encode_texts(blank_levels(column, ["smell"]).field, ["a", "smell"]).tolist() == [BLANK, BLANK]


def test_renaming_to_a_word_in_use_merges(odor):
    assert shown(merge_levels(labelled(odor, "almond=a, none=n"), ["x"], "none"))[1:3] == ["none", "none"]


def test_renaming_a_labelled_value_keeps_its_code(odor):
    assert merge_levels(labelled(odor, "almond=a"), ["a"], "nut").field.labels == {"a": "nut"}


def test_moving_values_orders_the_column_and_leaves_its_cells(odor):
    column = move_levels(odor, ["x"], -1)
    assert (column.field.kind, column.field.levels) == (Kind.ORDERED, ("a", "x", "n"))
    assert move_levels(odor, ["a", "x"], 1).field.levels == ("n", "a", "x")
    assert shown(column) == shown(odor)
