"""Each way in which a text file is untidy gives the same table as the tidy file, or names the cause."""

import pytest

from engine import topics
from engine.errors import Cancelled, UserError
from engine.io import charset, limits
from engine.io.options import ALIGNED, Source
from engine.table.reading import read_pasted, read_source, read_table
from engine.work import Progress
from tests.reading import contents, read_file, told

HEADER = "city,size,rent,sold\n"
ROWS = "Oslo,3,1200.5,yes\nRome,1,800,no\nOslo,2,950.25,no\nBern,4,2100,yes\nRome,2,700,no\nBern,5,3000,yes\n"
TIDY = HEADER + ROWS
EXPECTED = {
    "city": ["Oslo", "Rome", "Oslo", "Bern", "Rome", "Bern"],
    "size": [3, 1, 2, 4, 2, 5],
    "rent": [1200.5, 800, 950.25, 2100, 700, 3000],
    "sold": ["yes", "no", "no", "yes", "no", "yes"],
}
LINES = TIDY.splitlines()


def each_line(change):
    return "".join(change(line.split(",")) + "\n" for line in LINES)


def with_line(position, text):
    return "\n".join([*LINES[:position], text, *LINES[position:]])


SAME_WITHOUT_A_WORD = {
    "tidy": TIDY,
    "tabs": TIDY.replace(",", "\t"),
    "semicolons": TIDY.replace(",", ";"),
    "bars": TIDY.replace(",", "|"),
    "doubled tabs": TIDY.replace(",", "\t").replace("Rome", "Rome\t"),
    "single spaces": TIDY.replace(",", " "),
    "aligned": each_line(lambda cells: "".join(f"{cell:>10}" for cell in cells)),
    "decimal commas": TIDY.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": TIDY.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_line(lambda cells: ",".join(f'"{cell}"' for cell in cells)).replace(
        ".", ","
    ),
    "thousands commas": TIDY.replace("1200.5", '"1,200.5"').replace("2100", '"2,100"'),
    "thousands points": TIDY.replace(",", ";")
    .replace(".", ",")
    .replace("1200", "1.200")
    .replace("2100", "2.100"),
    "thousands spaces": TIDY.replace("2100", "2\u202f100").replace("3000", "3'000"),
    "single quotes": each_line(lambda cells: ",".join(f"'{cell}'" for cell in cells)),
    "padding": each_line(lambda cells: " , ".join(cells) + "\xa0"),
    "padded quotes": each_line(lambda cells: ", ".join(f'"{cell}"' for cell in cells)),
    "trailing separators on the rows": HEADER + ROWS.replace("\n", ",\n"),
    "windows line ends": TIDY.replace("\n", "\r\n"),
    "doubled returns": TIDY.replace("\n", "\r\r\n"),
    "old mac line ends": TIDY.replace("\n", "\r"),
    "byte order mark": "\ufeff" + TIDY,
    "utf-16": TIDY.encode("utf-16"),
    "end-of-file mark": TIDY + "\x1a",
    "blank lines around": "\n\n" + TIDY + "\n\n",
    "numpy's header": "# " + TIDY,
    "numpy's header between spaces": "# " + TIDY.replace(",", " "),
    "wide digits": TIDY.replace("950.25", "９５０．２５"),
}


@pytest.mark.parametrize("content", SAME_WITHOUT_A_WORD.values(), ids=SAME_WITHOUT_A_WORD)
def test_other_ways_of_saving_give_the_same_table(tmp_path, content):
    table = read_file(tmp_path, content, "table.whatever").table
    assert contents(table) == EXPECTED
    assert told(table) == ""


SAME_WITH_A_NOTICE = {
    "title": ("Flats in 2024\n\n" + TIDY, "Flats in 2024"),
    "padded title": ("Flats,,,\n,,,\n" + TIDY, "1 line above"),
    "title with commas": ("Flats, houses, rooms, huts\n\n" + TIDY, "1 line above"),
    "facts above": ("Made by:,Ann\nOn:,2024-01-05\n" + TIDY, "2 lines above"),
    "comments": ("# one, two, three, four\n# five\n" + TIDY, "2 lines above"),
    "grouping header": ("Place,,Money,\n" + TIDY, "1 line above"),
    "excel's separator line": ("sep=;\n" + TIDY.replace(",", ";"), "sep="),
    "empty rows": (with_line(3, ",,,\n,,,"), "2 empty rows"),
    "repeated header": (with_line(4, HEADER.strip()), "repeated header on line 5"),
    "second title": (with_line(4, "\nThe south\n" + HEADER.strip()), "The south"),
    "units": (with_line(1, ",rooms,EUR,"), "units on line 2"),
    "total": (TIDY + "Total,17,8750.75,\n", "total row on line 8"),
    "total and mean": (TIDY + "Sum,17,8750.75,\nAverage,2.83,1458.46,\n", "2 total rows"),
    "total with no label": (TIDY + ",17,8750.75,\n", "total row"),
    "subtotal": (with_line(3, "Subtotal,4,2000.5,"), "total row on line 4"),
    "footnote": (TIDY + "\nSource: the town hall\n", "Source"),
    "whole lines in quotes": (each_line(lambda cells: f'"{",".join(cells)}"'), "in quotes as a whole"),
    "prose": (TIDY.replace(",", " ") + "\nAll figures are rough\nand rounded\n", "2 notes on lines 9 and 10"),
    "footnote with a comma": (TIDY + "\nSource: the town hall, 2024\n", "1 note on line 9"),
    "title of as many words as columns": ("Flats in the town\n" + TIDY.replace(",", "\t"), "1 line above"),
    "margins and a second header": (
        "".join(f",{line},\n" for line in with_line(4, HEADER.strip()).split("\n")),
        "repeated header",
    ),
    "database console": (
        each_line(lambda cells: f"| {' | '.join(cells)} |") + "+--+--+--+--+\n6 rows in set (0.00 sec)\n",
        "2 empty columns",
    ),
    "padded footnote": (TIDY + "Source: the town hall,,,\n", "Source"),
    "trailing separators": (TIDY.replace("\n", ",,\n"), "2 empty columns"),
    "markdown": (
        "".join(f"| {line.replace(',', ' | ')} |\n" for line in with_line(1, "---,--:,:-:,---").split("\n")),
        "ruled line",
    ),
    "case": (TIDY.replace("Oslo,2", "OSLO,2"), "“OSLO” as “Oslo”"),
    "full stop": (TIDY.replace("700,no", "700,no."), "“no.” as “no”"),
    "currency": (TIDY.replace("800", "$800").replace("2100", '"$2,100"'), "without the $ sign"),
}


@pytest.mark.parametrize(("content", "words"), SAME_WITH_A_NOTICE.values(), ids=SAME_WITH_A_NOTICE)
def test_what_is_dropped_or_changed_is_told(tmp_path, content, words):
    table = read_file(tmp_path, content).table
    assert contents(table) == EXPECTED
    assert words in told(table)


@pytest.mark.parametrize(
    ("content", "has_header"),
    [
        (ROWS, False),
        ("a,x,yes\nb,y,no\na,y,no\nb,x,yes\n", False),
        ("Rare,x,yes\nb,y,no\nb,y,no\nb,x,yes\nb,x,no\n", False),
        ("1,2,3\n2,2,1\n3,1,1\n", False),
        ("?,5,yes\n2,?,no\n3,1,yes\n", False),
        ("Oslo,,,\n" + ROWS, False),
        ("colour,shape\nred,round\nblue,flat\nred,flat\n", True),
        ("A,B,C\n0,0,1\n0,1,0\n", True),
        ("country,2019,2020,2021\nPeru,4.5,5,6\nChad,1,2,3\n", True),
        ("n,2024-01-01,2024-02-01\na,4.5,5\nb,1,2\n", True),
        ("0,1,2\n0.5,1.5,7\n0.25,3,9\n", True),
        (",colour,size\nr1,pink,tiny\n" + "".join(f"r{row},red,big\n" for row in range(2, 40)), True),
    ],
)
def test_the_header_is_found_and_no_row_is_lost(tmp_path, content, has_header):
    reading = read_file(tmp_path, content)
    assert reading.decided.header is has_header
    assert reading.table.row_count == content.count("\n") - has_header


def test_a_blank_line_under_the_header_does_not_make_it_a_title(tmp_path):
    table = read_file(tmp_path, "sky,wind,play\n\nrare,odd,yes\n" + "sun,calm,no\n" * 9).table
    assert (list(contents(table)), table.row_count) == (["sky", "wind", "play"], 10)


def test_a_doubtful_header_is_said_to_be_so_and_can_be_overruled(tmp_path):
    content = "cat,fur\ndog,fur\nhen,feathers\n"
    assert "Line 1 is read as" in told(
        read_file(tmp_path, "cat,fur\ndog,hair\nhen,down\n").table, topics.AMBIGUOUS
    )
    assert read_file(tmp_path, content, header=True).table.row_count == 2
    assert read_file(tmp_path, content, header=False).table.row_count == 3


def test_r_row_names_are_kept_and_ignored(tmp_path):
    content = '"size" "sold"\n' + "".join(f'"{row}" {row % 3} "{"ab"[row % 2]}"\n' for row in range(1, 9))
    table = read_file(tmp_path, content).table
    assert list(contents(table)) == ["column 1", "size", "sold"]
    assert list(table.why_ignored) == ["column 1"]


def test_repeated_and_missing_names_become_unique(tmp_path):
    table = read_file(tmp_path, "a,a,,a (2),b\n1,2,3,4,5\n6,7,8,9,0\n").table
    assert list(contents(table)) == ["a", "a (3)", "column 3", "a (2)", "b"]
    assert "“a (3)”" in told(table) and "“column 3”" in told(table)


def test_quoted_cells_keep_separators_quotes_and_line_breaks(tmp_path):
    content = 'note,n\n"a, b",1\n"say ""hi""",2\n"two\nlines",3\nsize 6",4\n'
    assert contents(read_file(tmp_path, content).table)["note"] == [
        "a, b",
        'say "hi"',
        "two\nlines",
        'size 6"',
    ]
    escaped = 'note,n\n"say \\"hi\\", Bo",1\nplain,2\n'
    assert contents(read_file(tmp_path, escaped).table)["note"] == ['say "hi", Bo', "plain"]


def test_aligned_columns_may_hold_spaces_and_gaps(tmp_path):
    content = (
        "home town   age   pet\nNew York    31    big dog\nRome              cat\nSan Jose    45    cat\n"
    )
    reading = read_file(tmp_path, content)
    assert reading.decided.separator == ALIGNED
    assert contents(reading.table) == {
        "home town": ["New York", "Rome", "San Jose"],
        "age": [31, None, 45],
        "pet": ["big dog", "cat", "cat"],
    }


@pytest.mark.parametrize(
    "content",
    [
        "grade,score\ngood,9\npoor,2\ngood,8\naverage,5\n",
        "grade,hue,score\naverage,?,4\ngood,red,9\naverage,red,5\npoor,blue,2\n",
        "sex,count\nmale,4\nTotal,1\nfemale,3\nTotal,9\n",
        "name,age,city\nAnn,3,Rome\nBo,,\nCy,5,Oslo\n",
    ],
)
def test_rows_that_only_look_like_totals_or_notes_stay(tmp_path, content):
    assert read_file(tmp_path, content).table.row_count == content.count("\n") - 1


def test_every_choice_can_be_overruled(tmp_path):
    content = "x;y\nЖук:1,500\nЁж:2,250\nTotal:3,750\n".encode("cp1251")
    options = {"encoding": "cp1251", "separator": ":", "skip_rows": 1, "header": False, "keep_all_rows": True}
    table = read_file(tmp_path, content, decimal=",", **options).table
    assert contents(table) == {"column 1": ["Жук", "Ёж", "Total"], "column 2": [1.5, 2.25, 3.75]}
    assert contents(read_file(tmp_path, 'a,b\n"x,1\ny,2\n', quote="").table)["a"] == ['"x', "y"]


@pytest.mark.parametrize(
    ("text", "codec"), [("Málaga", "cp1252"), ("青绿色的西瓜", "gb18030"), ("今天的天氣很晴朗", "big5")]
)
def test_older_encodings_are_read_and_named(tmp_path, text, codec):
    table = read_file(tmp_path, TIDY.replace("Oslo", text).encode(codec)).table
    assert contents(table)["city"][0] == text
    assert "encoding" in told(table)


def test_a_short_row_is_filled_up_and_named(tmp_path):
    table = read_file(tmp_path, TIDY + "Rome,3").table
    assert [cells[-1] for cells in contents(table).values()] == ["Rome", 3, None, None]
    assert "line 8" in told(table, topics.STRAY)


def test_long_rows_can_be_left_out(tmp_path):
    table = read_file(tmp_path, with_line(2, "Rome, Italy,1,5,no"), skip_long_rows=True).table
    assert contents(table) == EXPECTED
    assert "line 3" in told(table, topics.STRAY)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "no rows"),
        (HEADER, "names but no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "is a picture"),
        (bytes(range(256)) * 9, "binary file"),
        ("name\nAnn\nBo\n", "only one column"),
        ("name\nAnn Lee\nBo Diddley\nCy Young\nDi Ross\n", "only one column"),
        ("weight\n1,5\n2,25\n3,5\n", "only one column"),
        ("{\\rtf1\\ansi a,b\\\n1,2\\\n3,4}", "rich text"),
        (with_line(2, "Rome, Italy,1,5,no"), "Line 3 of table.csv has 5 cells where 4"),
        (with_line(2, "Rome, Italy,1,5,no").replace("\n", ",\n"), "Line 3 of"),
        (with_line(3, '"Rome,1,5,no'), "Line 4 of table.csv has a quote left open"),
        (TIDY + 'Rome,1,5,"no', "Line 8 of table.csv has a quote left open"),
        (TIDY.replace("Rome", '"Rome'), "Line 3 of table.csv has a quote left open"),
        (TIDY + "x" * 200_000 + ",1,2,no", "Line 8 of table.csv has a cell of over"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read_file(tmp_path, content)


def test_a_missing_file_a_folder_and_a_wrong_encoding_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"Cannot open gone\.csv"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(UserError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(UserError, match="Choose its encoding"):
        read_file(tmp_path, "é,b\n1,2\n".encode("cp1252"), encoding="utf-8")


def test_limits_give_a_refusal(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1_000_000)
    with pytest.raises(UserError, match="2,001 MB; the limit is 2,000 MB"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(UserError, match="20,001 columns; the limit is 20,000"):
        read_file(tmp_path, ("1," * limits.MOST_COLUMNS + "1\n") * 2)
    monkeypatch.setattr(limits, "MOST_ROWS", 5)
    with pytest.raises(UserError, match="6 rows; the limit is 5"):
        read_file(tmp_path, TIDY)


def test_reading_can_be_cancelled():
    with pytest.raises(Cancelled):
        read_source(Source.pasted(TIDY), progress=Progress(cancelled=lambda: True))


def test_a_paste_from_a_spreadsheet():
    assert contents(read_pasted(TIDY.replace(",", "\t").replace("\n", "\r\n")).table) == EXPECTED


def test_a_paste_from_a_web_page_follows_its_table():
    html = """<style>td {color: red}</style><table><caption>Pets</caption>
        <tr><th>kind<th>legs<sup><a>[1]</a></sup><th>note
        <tr><td rowspan=2>R&amp;D<br>cat<td>4<td></tr><tr><td>3<td><b>m<sup>2</sup></b>
        <tr><td colspan=2>hen</td><td>x</table>"""
    assert contents(read_pasted("kind legs note", html).table) == {
        "kind": ["R&D cat", "R&D cat", "hen"],
        "legs": [4, 3, None],
        "note": [None, "m2", "x"],
    }


def test_a_paste_of_formatted_text_with_no_table_is_read_as_text():
    assert contents(read_pasted(TIDY, f"<pre>{TIDY}</pre>").table) == EXPECTED


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_an_accent_on_the_last_line_of_a_large_file_is_read_right(tmp_path, monkeypatch, codec):
    monkeypatch.setattr(charset, "_PIECE", 250)
    monkeypatch.setattr(charset, "_SAMPLE", 1_000)
    content = "town,note\n" + f"Oslo,{'x' * 500}\n" * 1_000 + "Málaga,y\n"
    assert read_file(tmp_path, content.encode(codec)).table.column("town").field.levels == ("Málaga", "Oslo")


def test_a_title_with_a_comma_is_not_the_first_row_of_a_table_without_a_header(tmp_path):
    table = read_file(tmp_path, "Made on Monday, by Ann\n\n" + ROWS).table
    assert list(contents(table).values()) == list(EXPECTED.values())


def test_lists_inside_cells_do_not_decide_the_separator(tmp_path):
    table = read_file(tmp_path, "tags,y\na;b;c,p\nd;e;f,q\na;b;c,p\n").table
    assert contents(table) == {"tags": ["a;b;c", "d;e;f", "a;b;c"], "y": ["p", "q", "p"]}


def test_what_a_web_page_hides_is_not_read():
    html = '<tr><th>n<th>y<tr><td><span style="display:none">0003</span>3<td>a<tr><td>12<td>b'
    assert contents(read_pasted("n y", html).table) == {"n": [3, 12], "y": ["a", "b"]}


def test_short_rows_under_a_late_title_are_kept(tmp_path):
    table = read_file(tmp_path, TIDY + "\nRegion: the south, mostly\nRome,2,900\n").table
    assert [cells[-1] for cells in contents(table).values()] == ["Rome", "2", 900, None]
