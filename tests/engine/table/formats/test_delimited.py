"""A large file is cut into blocks for pandas. With tiny blocks, it must read as it does whole."""

import random

import numpy as np
import pytest

from engine.errors import UserError
from engine.table import packed
from engine.table.formats import regular, text
from tests.reading import contents, read_file, told

RANDOM = random.Random(1)
LINES = ["n,size,code,kind,day,y"] + [
    f"{row},{RANDOM.random() * 100!r},{row % 7:04},{RANDOM.choice(['a b', 'None', 'TRUE'])},"
    f"2024-01-{row % 28 + 1:02},{row % 2}"
    for row in range(300)
]


def changed(line):
    return "\n".join([*LINES[:200], line, *LINES[200:]])


@pytest.fixture
def cut_small(monkeypatch):
    def cut():
        monkeypatch.setattr(text, "_BLOCK", 3_000)
        monkeypatch.setattr(regular, "_FIRST_CELLS", 100)

    return cut


@pytest.mark.parametrize(
    "content",
    [
        "Title\n\n" + "\n".join(LINES) + "\nTotal,1,,,,\n",
        "\n".join(LINES).replace(",", ";").replace(".", ","),
        "\n".join(LINES).replace("a b", "ab").replace(",", "  "),
        "\n".join(LINES).replace(",", " , "),
        changed(""),
        changed(",,,,,"),
        changed(LINES[0]),
        changed("5,NA,0001,NA,,1"),
        changed('5,NA,0001,"NA",,1'),
        changed("5,twelve,0001,Zürich,,more"),
        changed("5,inf,0001,a b,,1"),
        changed('5,1,0001,"two\nlines, even",,1'),
        changed('5,1,0001,size 6",,1'),
        changed("5,1,0001"),
        changed("5,1,0001,exactly8,,1"),
        changed("5,1,0001,1234567ü,,1"),
        changed(f"5,1,0001,{'far longer ' * 9},,1"),
        changed('5,"NA",0001,NA,,1\n5,NA,0001,"NA",,1\n5,1,0001,"null",,1'),
        "\r\n".join('"' + line.replace(",", '","') + '"' for line in LINES).replace("None", "NA"),
    ],
    ids=range(19),
)
def test_blocks_read_as_the_whole_does(tmp_path, cut_small, content):
    whole = read_file(tmp_path, content).table
    cut_small()
    table = read_file(tmp_path, content).table
    assert contents(table) == contents(whole)
    assert told(table) == told(whole)
    assert table.column("size").field == whole.column("size").field


def test_texts_that_share_a_hash_stay_apart(tmp_path, cut_small, monkeypatch):
    whole = contents(read_file(tmp_path, "\n".join(LINES)).table)
    cut_small()
    monkeypatch.setattr(packed, "_MIXERS", np.zeros_like(packed._MIXERS))
    assert contents(read_file(tmp_path, "\n".join(LINES)).table) == whole


@pytest.mark.parametrize("line", ["1,2,3,4,5,6,7", '1,2,"3,4,5,6'])
def test_damage_in_a_later_block_names_its_line(tmp_path, cut_small, line):
    cut_small()
    with pytest.raises(UserError, match="Line 201 "):
        read_file(tmp_path, changed(line))


def test_a_column_of_very_many_texts_keeps_each_row_s_own(tmp_path, cut_small, monkeypatch):
    content = (
        "key,y\n"
        + "".join(f"k{row % 299},{row % 2}\n" for row in range(300))
        + "".join(f"z{row},1\n" for row in range(900))
    )
    whole = (
        contents(read_file(tmp_path, content.replace("k0,0", "k,0", 1)).table),
        contents(read_file(tmp_path, content).table),
    )
    cut_small()
    for module in ("cells", "spelling"):
        monkeypatch.setattr(f"engine.table.{module}.MANY_TEXTS", 100)
    assert contents(read_file(tmp_path, content.replace("k0,0", "k,0", 1)).table) == whole[0]
    assert contents(read_file(tmp_path, content).table) == whole[1]
