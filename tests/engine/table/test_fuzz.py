"""Any file gives a sound table or a one-line refusal. FUZZ_RUNS makes a longer run."""

import io
import os
import random
import zipfile

import numpy as np
import pytest
import xlsxwriter

from engine.errors import UserError
from engine.io import arrow, delimited, text
from engine.io.formats import glimpse
from engine.io.options import ReadOptions, Source
from engine.io.writing import write_csv
from engine.table.parsing import encode_cells
from engine.table.reading import read_raw, read_source
from engine.table.schema import BLANK, Field, Kind, Schema

RUNS = int(os.environ.get("FUZZ_RUNS", "80"))
SCHEMA = Schema((Field("a", Kind.NUMERIC),), Field("b", Kind.CATEGORICAL, ("x",)))
SAMPLES = {
    "text": 'Title\n\na,b,c,d\n1,x,2024-01-05,"1,5"\n2,"y, z",01/02/2024,NA\n3,X,,7%\n4,x,,8\nTotal,,,16\n',
    "long": "a;b;c\n" + '1,5;"x";21/09/35\n2.500;X.;"two\nlines"\n\n3%;"NA"\n' * 12,
    "spaces": "a b c\n 1  x 2.5\n2 y\t3 \n3 x 4\n",
    "padded": 'a, b\n1, "x, \\"y"\n2, "x"\n',
    "aligned": "a    b      c\n1    x y    2,5\n2           3\n",
    "arff": "@relation r\n@attribute a numeric\n@attribute b {x,'y z'}\n@attribute c date\n"
    "@data\n1,x,?\n{0 2}\n",
    "orange": "a\tb\tc\nc\tx y\tt\n\tclass\tmeta\n1\tx\t2024-01-05\n2\ty\t?\n",
    "html": "<table><tr><th>a<th colspan=2>b<tr><td rowspan=2>1<td>x<sup>[1]</sup><td>2<tr><td>y</table>",
    "nothing": "",
}
PIECES = [
    *",;\t|\n\n\r \"'#%{}?\\\0-<>",
    *[
        "  ",
        "NA",
        '"NA"',
        "Total",
        "1e999",
        "1e308",
        "-1e308",
        "007",
        "²",
        "٣",
        "é",
        "\ufdd0",
        "9" * 30,
        "1.234",
    ],
    *[
        "0000-00-00",
        "01/01/0001",
        "29/02/00",
        "5%",
        "31/02/2024 25:00",
        "@data",
        "@attribute",
        "class",
        "<tr>",
        "<td>",
        "</table>",
        "<![",
        "cD#",
    ],
]
CHOICES = {
    "separator": [",", " ", "  ", "\t", "，"],
    "quote": ["", "'"],
    "header": [True, False],
    "skip_rows": [0, 1, 3, 50],
    "decimal": [","],
    "encoding": ["utf-16", "cp1252"],
    "skip_long_rows": [True],
    "keep_all_rows": [True],
    "kinds": [dict.fromkeys("abc", kind) for kind in Kind],
}


def mutated(content, chance):
    for _ in range(chance.choice([1, 2, 5, 12])):
        start = chance.randint(0, len(content))
        piece = chance.choice(
            [chance.choice(PIECES).encode()] * 6 + [b"", chance.randbytes(1), content[start : start + 30]]
        )
        content = content[:start] + piece + content[start + chance.choice([0, 0, 0, 1, 4, 25]) :]
    return content


def check(path, chance):
    chosen = chance.sample(list(CHOICES), chance.choice([0, 0, 1, 3]))
    source, options = Source.of(path), ReadOptions(**{name: chance.choice(CHOICES[name]) for name in chosen})
    try:
        raw = read_raw(source, SCHEMA, options)
        assert {len(cells.tolist()) for cells in raw.columns} == {raw.row_count}
        write_csv(io.StringIO(), raw.names, raw.columns)
        for field in (*SCHEMA.features, SCHEMA.target, Field("c", Kind.DATE)):
            encode_cells(raw.field_for(field, 0), raw.columns[0])
    except UserError as refusal:
        assert "\n" not in str(refusal)
    try:
        table = read_source(source, options).table
    except UserError as refusal:
        assert path.name in str(refusal) and "\n" not in str(refusal)
        glimpse(source, options, 1)
        return
    assert table.row_count and len(table.positions) == len(table.columns) > 1 and all(table.positions)
    for column in table.columns:
        assert len(column.values) == table.row_count
        assert len(set(column.field.levels)) == len(column.field.levels)
        if column.field.has_levels:
            assert BLANK <= column.values.min() <= column.values.max() < len(column.field.levels)
        else:
            assert not np.isinf(column.values).any()


@pytest.mark.parametrize("sample", SAMPLES)
def test_damaged_text(tmp_path, monkeypatch, sample):
    # So small that these files cross every border that a large one does.
    monkeypatch.setattr(text, "_PIECE", 200)
    monkeypatch.setattr(delimited, "_BATCH_BYTES", 1)
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    monkeypatch.setattr(delimited, "_SAMPLE_ROWS", 3)
    monkeypatch.setattr(arrow, "_BATCH", 2)
    chance, path = random.Random(sample), tmp_path / "fuzzed.tab"
    for _ in range(RUNS):
        path.write_bytes(mutated(SAMPLES[sample].encode(), chance))
        check(path, chance)


def test_damaged_workbooks(tmp_path):
    chance, path = random.Random(1), tmp_path / "fuzzed.xlsx"
    with xlsxwriter.Workbook(whole := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["a", "b"], [1.5, "x"], [2, True]]):
            sheet.write_row(number, 0, row)
    with zipfile.ZipFile(whole) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(RUNS // 2):
        path.write_bytes(mutated(whole.getvalue(), chance))
        check(path, chance)
        damaged = chance.choice(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/sharedStrings.xml"])
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, mutated(part, chance) if name == damaged else part)
        check(path, chance)
