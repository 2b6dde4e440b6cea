from dataclasses import replace

import numpy as np
import pytest
import sqlglot
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from engine.errors import UserError
from engine.export.sql import sql_text
from engine.export.sql_dialects import SqlDialect
from engine.learn.settings import Learner
from engine.table.parsing import encode_texts
from engine.table.schema import Field, Kind, Schema
from engine.table.table import Column
from engine.tree.decision import Decision
from engine.tree.routing import route
from engine.tree.shaping import Split, build_tree
from tests.exported import all_trees, answers_of, chain, grown, hostile_tree, rows_of
from tests.random_trees import probing_cases

TYPES = {Kind.NUMERIC: "DOUBLE", Kind.DATE: "TIMESTAMP"}


@settings(max_examples=12, phases=[Phase.generate])
@given(tree=all_trees)
def test_it_answers_as_the_model_does_or_null_where_that_blends(database, tree):
    cases = probing_cases(tree, 60)
    types = {field.name: TYPES.get(field.kind, "TEXT") for field in tree.schema.features}
    assume(database.dialect != "mysql" or "🌳" not in types)  # no column there can have such a name
    leaves, answers = route(tree, cases), answers_of(tree, cases)
    expected = [answer if leaf >= 0 else None for leaf, answer in zip(leaves, answers, strict=True)]
    assert database.answers(tree, types, [row.values() for row in rows_of(tree, cases)]) == expected


@given(value=st.floats(-1e200, 1e200).filter(lambda value: value == 0 or abs(value) > 1e-200))
def test_a_number_reaches_the_database_exactly(database, value):
    assert database.rows(f"SELECT {SqlDialect.named(database.dialect).number(value)}") == [(value,)]


def test_a_very_deep_tree_still_runs(database):
    assert database.answers(chain(1200), {"x": "DOUBLE"}, [[0.5], [7.5], [1199.5], [1200.5], [None]]) == [
        *"abba",
        None,
    ]


def test_one_leaf_is_still_a_case_expression(database):
    assert database.answers(grown({"x": [1, 2], "y": ["a", "a"]}), {"x": "DOUBLE"}, [[None]]) == ["a"]


@pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE", "TEXT", "NUMERIC(5, 2)", "NUMERIC(18, 9)"])
def test_digit_codes_match_in_a_column_of_any_type(database, kind):
    tree = grown({"x": [0, 1, 2] * 2, "y": list("abc") * 2}, Learner.ID3)
    assert database.answers(tree, {"x": kind}, [["2"], ["0"], ["7"], ["20"]]) == ["c", "a", None, None]


@pytest.mark.parametrize("words", [["FALSE", "TRUE"], ["no", "yes"], ["N", "Y"], ["nein", "ja"]])
def test_noes_and_yeses_match_a_boolean_column(database, words):
    tree = grown({"x": words, "y": list("ab")})
    assert database.answers(tree, {"x": "BOOLEAN"}, [[False], [True]]) == ["a", "b"]


def test_codes_that_differ_in_case_or_accent_stay_apart(database):
    tree = grown({"x": ["AA", "Aa", "Áa"], "y": list("abc")}, Learner.ID3)
    assert database.answers(tree, {"x": "TEXT"}, [["AA"], ["Aa"], ["Áa"], ["aa"]]) == [*"abc", None]


def with_field(tree, **changes):
    field = replace(tree.schema.features[0], **changes)
    return replace(tree, schema=replace(tree.schema, features=(field,)))


@pytest.mark.parametrize("changes", [{}, {"no_answer": (99.0,)}])
def test_numbers_imported_as_text_never_get_another_answer(database, changes):
    tree = with_field(grown({"x": [2.0, 4.0, 8.0, 12.0, None], "y": list("aabba")}), **changes)
    rows = [["3"], ["10"], [""], ["NA"], ["tall"], ["9,5"], ["99"]]
    if database.dialect in ("duckdb", "postgres"):
        with pytest.raises(Exception, match=r"Cannot compare|operator does not exist"):
            database.answers(tree, {"x": "TEXT"}, rows)
    else:
        assert database.answers(tree, {"x": "TEXT"}, rows) == [*"abaa", None, None, "a" if changes else "b"]


def test_a_point_that_may_have_stood_for_thousands_gives_null(database):
    tree = with_field(grown({"x": [1200.0, 4000.0, 6000.0, 9000.0], "y": list("aabb")}), point_groups=True)
    rows = [[3369.0], [7369.0], [7.369], [7.37], [7.0]]
    assert database.answers(tree, {"x": "DOUBLE"}, rows) == ["a", "b", None, None, None]
    small = with_field(grown({"x": [1.5, 2.5, 6.5, 9.0], "y": list("aabb")}), point_groups=True)
    assert database.answers(small, {"x": "DOUBLE"}, [[2.345], [7.369]]) == ["a", "b"]


@pytest.mark.parametrize("kind", ["TEXT", "TIME"])
def test_times_of_day_are_compared_as_seconds(database, kind):
    tree = with_field(grown({"x": [32_400.0, 39_600.0], "y": ["early", "late"]}), clock="h:mm")
    rows = [["9:05"], ["10:00:00"], ["10:00:01"], ["23:10"], [None]]
    assert database.answers(tree, {"x": kind}, rows) == ["early", "early", "late", "late", None]


def test_another_spelling_of_a_known_level_is_never_taken_for_a_new_one(database):
    tree = grown({"x": ["High", "Low", "Medium"], "y": list("abb")}, Learner.SKLEARN)
    rows = [[" High "], ["HIGH"], ["Huge"]]
    assert database.answers(tree, {"x": "TEXT"}, rows) == ["a", None, "b"]


@pytest.mark.parametrize(
    ("level", "other", "spelling"),
    [
        ("High", "Low", "High\t"),
        ("High", "Low", "High."),
        ("AA.", "Low", "AA"),
        ("Very high", "Low", "Very  high"),
        ("High", "Low", "\u00a0high\r\n"),
        ("High", "Low", "Hi\u200bgh"),
        ("High", "Low", '="High"'),
        ("élevé", "bas", "ÉLEVÉ"),
        ("élevé", "bas", "e\u0301leve\u0301"),
        ("5", "none at all", "$5"),
        ("-5", "none at all", "(5)"),
        ("0", "none at all", "$ -"),
    ],
)
def test_a_spelling_that_only_the_model_can_read_gives_null(database, level, other, spelling):
    field = Field("x", Kind.CATEGORICAL, (level, other))
    schema = Schema((field,), Field("y", Kind.CATEGORICAL, ("a", "b")))
    splits = [Split(0, branches={0: 0}, blank_branch=1, other_branch=1), None, None]
    tree = replace(build_tree(schema, splits, [[1, 1], [1, 0], [0, 1]]), new_is_other=True)
    assert encode_texts(field, [spelling]).tolist() == [0]
    assert database.answers(tree, {"x": "TEXT"}, [[level], [spelling], ["Huge"]]) == ["a", None, "b"]


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TEXT"])
def test_a_date_on_the_threshold_goes_the_way_the_edge_says(database, kind):
    days = Column(Field("day", Kind.DATE), 86_400.0 * np.array([19_000, 19_002]))
    tree = grown({"day": days, "y": ["early", "late"]})
    assert database.answers(tree, {"day": kind}, [["2022-01-09"], ["2022-01-10"]]) == ["early", "late"]


def test_a_time_in_another_zone_or_form_gives_null(database):
    days = Column(Field("day", Kind.DATE), 86_400.0 * np.array([19_000, 19_002]))
    tree = grown({"day": days, "y": ["early", "late"]})
    expected = {
        "2022-01-09T03:00:00+05:00": None,  # the evening before, in UTC
        "2022-01-10T03:00:00+05:00": "late",  # in any zone
        "2022-01-09 00:00Z": "early",
        "0000-00-00": None,
        "2022-01-09 12:00 am": None,
        "2022-01-09 0:00": None,
        "2022-01-09 00:00": "early",
        "2022-01-09T03:00:00.250Z": "late",
        "2022-01-09 03:00:00+00": "late",
        "2022-01-09 00:00:00.000+00:00": "early",
        "2022-01-09 00:00:00.010": "late",
    }
    assert database.answers(tree, {"day": "TEXT"}, [[text] for text in expected]) == list(expected.values())


def test_a_zoned_timestamp_is_read_in_utc_whatever_the_session_s_zone(database):
    if database.dialect not in ("duckdb", "postgres"):
        pytest.skip("it has no such type")
    days = Column(Field("day", Kind.DATE), 86_400.0 * np.array([19_000, 19_002]))
    query = "".join(sql_text(grown({"day": days, "y": ["early", "late"]}), dialect=database.dialect))
    database.cursor.execute("SET TimeZone = 'Asia/Kolkata'")
    database.load({"day": "TIMESTAMPTZ"}, [["2022-01-09 03:00:00+05"], ["2022-01-08 23:00:00-02"]])
    assert database.rows(f"SELECT {query} FROM cases ORDER BY place") == [("early",), ("late",)]


def test_the_common_form_is_an_error_where_it_would_be_misread(database):
    query = "".join(sql_text(grown({"income": [1.5, 9.5], "y": ["a", "b"]})))
    assert "For SQLite, DuckDB or PostgreSQL" in query
    database.load({"income": "DOUBLE"}, [[8.0]])
    if database.dialect == "mysql":
        with pytest.raises(
            Exception, match="near 'TEXT"
        ):  # as MySQL too must, though it knows the other casts
            database.rows(f"SELECT {query} FROM cases")
    else:
        assert database.rows(f"SELECT {query} FROM cases") == [("b",)]


def test_a_whole_query_leads_with_the_outcome_and_keeps_the_table_s_own_columns(database):
    tree = grown({"Rule": [1.5] * 4 + [9.5], "y": ["no", "no", "no", "yes", "no"]})
    tree = replace(tree, decision=Decision(outcome=1, cutoff=0.25))
    database.load({"Rule": "DOUBLE"}, [[2.0], [8.0], [None]])
    query = "".join(sql_text(tree, dialect=database.dialect, table="cases"))
    assert database.rows(query + "ORDER BY place") == [
        (0, 2, 1, "yes", 0.25, 0.75),
        (1, 8, 2, "no", 0, 1),
        (2, None, None, None, None, None),
    ]
    names = [column[0] for column in database.cursor.description]
    assert names[1:] == ["Rule", "rule (2)", "prediction", "probability of yes", "probability of no"]


@pytest.mark.parametrize("dialect", ["SQL Server", "bigquery", "oracle"])
def test_the_databases_that_cannot_be_run_here_get_sql_that_parses(dialect):
    named = SqlDialect.named(dialect)
    query = "".join(sql_text(hostile_tree(4, Learner.C45), dialect=dialect, table="sales.cases"))
    assert f"For {named.title}" in query
    assert sqlglot.parse_one(query, named.library_name).named_selects[1] == "prediction"


def test_what_sql_cannot_say_is_refused_with_the_reason():
    with pytest.raises(UserError, match="cannot tell the columns “Age” and “age” apart"):
        "".join(sql_text(grown({"Age": [1, 2], "age": [1, 1], "y": ["a", "b"]})))
    with pytest.raises(UserError, match="NUL character"):
        "".join(sql_text(grown({"x": ["a\0b", "c"], "y": ["a", "b"]})))
    fields = tuple(Field(f"x{column}", Kind.NUMERIC) for column in range(1000))
    splits = [
        Split(0, 1.0),
        *(node for column in range(1, 1000) for node in (None, Split(column, 1.0))),
        None,
        None,
    ]
    wide = build_tree(Schema(fields, Field("y", Kind.CATEGORICAL, ("a",))), splits, np.ones((len(splits), 1)))
    with pytest.raises(UserError, match="over 900 columns"):
        "".join(sql_text(wide))
