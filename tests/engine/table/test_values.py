"""Values as people write them: units, multipliers, bounds, times, codes for no answer and scales."""

import datetime

import numpy as np
import openpyxl
import pytest

from engine import topics
from engine.errors import UserError
from engine.io.times import plainest_time
from engine.table.output import write_table
from engine.table.parsing import encode_texts
from engine.table.reading import read_table
from engine.table.schema import Kind
from tests.reading import cells_in, contents, read_file, told

AGES = [*range(18, 80, 3)]


@pytest.fixture
def read(tmp_path):
    def read(texts, name="x", **options):
        rows = "".join(f"{text}\t{'ab'[row % 2]}\n" for row, text in enumerate(texts))
        return read_file(tmp_path, f"{name}\tclass\n{rows}", header=True, **options).table

    return read


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ("125K|1.2M|900|70k", [125_000, 1_200_000, 900, 70_000]),
        ("$1.5m|$20k|$3 bn", [1_500_000, 20_000, 3e9]),
        ("1,5 M€|2,25 M€|300 k€", [1_500_000, 2_250_000, 300_000]),
        ("7.8/10|10/10|6 out of 10", [7.8, 10, 6]),
        ("72 kg|80.5kg|65|1,200 KG", [72, 80.5, 65, 1200]),
        ("1 bedroom|2 bedrooms|4 bedrooms", [1, 2, 4]),
        ("1.2 million|3 Million|900,000", [1_200_000, 3_000_000, 900_000]),
        ("125 K|80 K|900", [125_000, 80_000, 900]),
        ("20|30|41|52|60|65 years or older", [20, 30, 41, 52, 60, 65]),
        ("1,5 Mio.|230 Tsd.|4 Mio.", [1_500_000, 230_000, 4_000_000]),
        ("1.2万|3万|8000", [12_000, 30_000, 8000]),
        ("3M|6M|18M", [3, 6, 18]),
        ("3M|6M|500K", [3e6, 6e6, 5e5]),
        ("2700K|3000K|4000K", [2700, 3000, 4000]),
        ("5+|10+|50+|100+|500+|1000+", [5, 10, 50, 100, 500, 1000]),
        ("5m|7m|12m", [5, 7, 12]),
        ("290 K|300 K|310 K", [290, 300, 310]),
        ("40 m2|55 m2|70 m2", [40, 55, 70]),
        ("30|41|52|65 or more", [30, 41, 52, 65]),
        ("0|1|2|3+", [0, 1, 2, 3]),
        ("< 1 year|1 year|2 years|5 years|10+ years", [0, 1, 2, 5, 10]),
        ("<0.05|0.3|1.2|7.5|over 89", [0.05, 0.3, 1.2, 7.5, 90]),
        ("45 min|90 min|120 min", [45, 90, 120]),
    ],
)
def test_an_amount_reads_the_same_in_training_and_alone(read, texts, values):
    table = read(texts.split("|"))
    assert contents(table)["x"] == values
    assert told(table, "unit")
    assert [encode_texts(table.columns[0].field, [text])[0] for text in texts.split("|")] == values


@pytest.mark.parametrize(
    "texts",
    [
        "<=50K|>50K",
        "<=30|31..40|>40",
        "18-24|25-34|35-44|45+",
        "2WD|4WD",
        "12A|14A|15A",
        "12B|14B|15B",
        "4th|5th|6th",
        "5 Jan|6 Jan|9 Jan",
        "5 kg|6 lb|7 oz|8 g",
        "120/80|130/85|110/70",
        "120/80|130/80|110/80",
        "1/2|3/2|5/2",
        "2|3|3+|4|4+",
    ],
)
def test_bands_and_codes_stay_categories(read, texts):
    assert contents(read(texts.split("|") * 3))["x"] == texts.split("|") * 3


def test_another_unit_is_never_read_as_the_column_s(read):
    table = read([*(f"{age} kg" for age in AGES), "160 lb"])
    assert contents(table)["x"][-1] is None
    assert "“160 lb”" in told(table, topics.STRAY)
    with pytest.raises(UserError, match="needs a number in kg"):
        encode_texts(table.columns[0].field, ["160 lb"])
    assert contents(read([*AGES, "6 months"]))["x"][-1] is None
    with pytest.raises(UserError):
        encode_texts(read(AGES).columns[0].field, ["5M"])


@pytest.mark.parametrize(
    ("texts", "seconds", "shown"),
    [
        ("07:30|9:05|23:59:30", [27_000, 32_700, 86_370], "07:30|09:05|23:59:30"),
        ("12:15 AM|9am|1:30 p.m.", [900, 32_400, 48_600], "00:15|09:00|13:30"),
        ("9:30 a. m.|1:30\u202fPM", [34_200, 48_600], "09:30|13:30"),
        ("59:30|1:02:03|48:00", [3570, 3723, 2880], "59:30|1:02:03|48:00"),
        ("1:23.45|0:59.9|2:00.00", [83.45, 59.9, 120], "1:23.45|0:59.9|2:00"),
        ("2h 22min|1h|45min", [8520, 3600, 2700], "02:22|01:00|00:45"),
        ("1 day, 2:00:00|0 days 00:10:00|-0:30:00", [93_600, 600, -1800], "26:00|00:10|-00:30"),
    ],
)
def test_times_are_seconds_that_show_as_times(read, texts, seconds, shown):
    column = read(texts.split("|")).columns[0]
    assert cells_in(column) == seconds
    assert [*map(column.field.show, seconds)] == shown.split("|")
    assert encode_texts(column.field, [*texts.split("|"), *shown.split("|")]).tolist() == seconds * 2
    with pytest.raises(UserError, match="needs a time"):
        encode_texts(column.field, ["9"])


def test_a_ratio_or_a_score_is_no_time(read):
    texts = ["1:10", "1:20", "1:40"]
    assert contents(read(texts, "Dilution"))["Dilution"] == texts
    assert contents(read(texts, "time to score"))["time to score"] == [4200, 4800, 6000]


def test_a_moment_as_sas_and_a_spanish_form_write_it(read):
    texts = ["05JAN2024:15:04:05", "2024/01/05 3:04:05 p. m."]
    assert contents(read(texts))["x"] == ["2024-01-05 15:04:05"] * 2


def test_the_user_can_say_what_a_time_s_parts_are(read):
    assert contents(read(["3:45", "4:10"], kinds={"x": "m:ss"}))["x"] == [225, 250]


def test_a_workbook_s_times_survive_saving(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["at", "took"])
    for hours in (7, 26):
        book.active.append([datetime.time(hours % 24, 30), datetime.timedelta(hours=hours, seconds=5)])
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx").table
    assert contents(table) == {"at": [27_000, 9000], "took": [25_205, 93_605]}
    write_table(tmp_path / "t.csv", table)
    assert contents(read_table(tmp_path / "t.csv").table) == contents(table)


def test_a_threshold_between_times_is_a_plain_one():
    low, high = np.array([[32_400, 32_460], [32_400, 36_000], [32_400, 54_000], [83.45, 83.5], [61, 65]]).T
    assert plainest_time(low, high).tolist() == [32_400, 34_200, 43_200, 83.47, 63]


@pytest.mark.parametrize(
    ("usual", "codes"),
    [
        ([*AGES, 98, 99], [999, 9999]),
        ([1, 2, 3, 4, 5], [98, 99]),
        ([*range(-20, 35)], [-99]),
        ([*range(0, 5000, 70)], [-99]),
        ([0.5, 2.5, 11.9], [-200]),
        (AGES, [-9, 999]),
    ],
)
def test_a_code_far_outside_the_rest_is_blank_until_the_user_keeps_it(read, usual, codes):
    texts = [*usual, *codes, *codes]
    table = read(texts)
    assert contents(table)["x"] == [*usual, *[None] * 2 * len(codes)]
    assert f"“{codes[0]}”" in told(table, topics.NO_ANSWER)
    assert np.isnan(encode_texts(table.columns[0].field, [f"{codes[0]}.0"])).all()
    assert contents(read(texts, na_is_blank={"x": False}))["x"] == texts


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [*range(100, 900, 40), 999, 999]),
        ("x", [9, 19, 29, 49, 999, 999]),
        ("price", [15, 40, 120, 999, 999]),
        ("x", [*AGES, 99, 99]),
        ("x", [*AGES, 9999]),
        ("x", [-1, -1, -1, 90, 180, 365]),
        ("x", [-100, -100, 5, 10, 20]),
        ("x", [-200, -200, -150, 30, 80]),
        ("balance", [-500, -500, 0, 400, 900]),
        ("min_temp", [-9, -9, 0, 12, 30]),
        ("x", [0, 0, 999, 999]),
    ],
)
def test_real_values_are_never_taken_for_codes(read, name, values):
    assert contents(read(values, name))[name] == values
    assert contents(read(values * 3, name))[name] == values * 3


def test_a_code_that_one_column_proves_counts_in_the_others(tmp_path):
    content = "co,nox,y\n1.5,2,a\n2.5,1400,b\n-200,-200,a\n-200,-200,b\n"
    assert contents(read_file(tmp_path, content).table)["nox"] == [2, 1400, None, None]
    content = "co,temp,y\n1.5,2,a\n2.5,14,b\n-999,-999,a\n-999,20,b\n"
    assert contents(read_file(tmp_path, content).table)["temp"] == [2, 14, None, 20]
    content = "rating,wed,age,y\n1,15,18,a\n5,60,90,b\n99,99,99,a\n99,99,99,b\n"
    read = contents(read_file(tmp_path, content).table)
    assert (read["wed"], read["age"]) == ([15, 60, None, None], [18, 90, 99, 99])


def test_a_dash_among_categories_is_blank_but_not_beside_a_plus(read):
    table = read(["red", "blue", "-"])
    assert contents(table)["x"] == ["red", "blue", None]
    assert encode_texts(table.columns[0].field, ["-"]).tolist() == [-1]
    assert contents(read(["red", "blue", "-"], na_is_blank={"x": False}))["x"][2] == "-"
    for texts in (["+", "-", "o"], ["x", "-", "x"]):
        assert contents(read(texts))["x"] == texts


def test_a_word_among_numbers_is_quoted_and_can_be_given_a_value(read):
    texts = [*AGES, *["None"] * 20, "NA"]
    table = read(texts)
    assert [notice.values["words"] for notice in table.notices if notice.code == topics.STRAY] == [("None",)]
    assert "“NA”" in told(table, topics.BLANK_MARKS)
    table = read(texts, meanings={"x": {"None": 0}})
    assert contents(table)["x"][-2:] == [0, None]
    assert encode_texts(table.columns[0].field, ["NONE"]).tolist() == [0]


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "low risk|mid risk|high risk",
        "Very_Low|Low|Medium|High",
        "Stimme nicht zu|Teils/teils|Stimme zu",
        "Pas d'accord|Neutre|D'accord",
        "Never|Rarely|Sometimes|Always",
    ],
)
def test_a_scale_starts_out_ordered(read, scale):
    steps = scale.split("|")
    texts = sorted(steps * 2)
    column = read([*texts, ""]).columns[0]
    assert (column.field.kind, list(column.field.levels)) == (Kind.ORDERED, steps)
    assert cells_in(column) == [*texts, None]
    assert read([*texts, "purple"]).columns[0].field.kind is Kind.CATEGORICAL
    assert read(texts, kinds={"x": "categorical"}).columns[0].field.kind is Kind.CATEGORICAL


def test_a_scale_with_a_non_answer_is_listed_in_order_but_not_cut(read):
    texts = ["Good", "Don't know", "Poor", "Fair"]
    column = read(texts).columns[0]
    assert (column.field.kind, column.field.levels) == (
        Kind.CATEGORICAL,
        ("Poor", "Fair", "Good", "Don't know"),
    )
    assert cells_in(column) == texts


@pytest.mark.parametrize("mark", ["k.A.", "n/d", ":", "#¡DIV/0!", "keine Angabe", "tbd", "*"])
def test_common_marks_for_no_value_are_blank_among_numbers(read, mark):
    table = read([*AGES, *[mark] * 9])
    assert contents(table)["x"] == [*AGES, *[None] * 9]
    assert f"“{mark}”" in told(table)


def test_999_with_a_currency_sign_is_a_price(read):
    assert contents(read(["$15", "$40", "$120", "$999", "$999"]))["x"][-1] == 999
