from string import Template

from engine.export import pieces


def test_gathering_keeps_the_text_and_bounds_each_piece(monkeypatch):
    monkeypatch.setattr(pieces, "_GATHERED", 10)
    words = [str(number) for number in range(500)] + ["long" * 30]
    gathered = pieces.gathered(words)
    assert "".join(gathered) == "".join(words)
    assert all(10 <= len(piece) < 20 for piece in gathered[:-1])


def test_a_template_is_filled_as_it_would_be_whole_and_values_are_never_read_as_template():
    template = "$$ $name: [$items] $items_name"
    items, short = ["$name", "$items", "$$"], {"name": "$items", "items_name": "x"}
    filled = pieces.filled(template, {"items": pieces.between(", ", items)}, **short)
    assert "".join(filled) == Template(template).substitute(short, items=", ".join(items))
