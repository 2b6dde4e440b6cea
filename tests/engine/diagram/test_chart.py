import io

import pytest
from PIL import Image

from engine.diagram.chart import add_legend, chart_bytes, new_chart, render_chart, save_chart
from engine.diagram.palette import DARK, LIGHT
from engine.errors import UserError


def bars(*labels):
    def chart(colours):
        figure, axes = new_chart(colours, (3, 2))
        drawn = axes.bar(range(len(labels)), 1, color="#ff0000")
        axes.set_xticks(range(len(labels)), labels)
        chart.legend = add_legend(axes, drawn, labels)
        return figure

    return chart


def test_dollars_and_underscores_stay_literal():
    labels = [r"$\nonsense{$", "_hidden"]
    chart = bars(*labels)
    assert chart_bytes(chart, "svg").decode().count(labels[0]) == 2
    assert [text.get_text() for text in chart.legend.get_texts()] == labels


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_every_script_finds_a_font_in_every_kind_of_file(tmp_path, kind, start):
    save_chart(bars("年龄", "한글", "возраст ≤ 2"), tmp_path / f"chart.{kind}")
    assert (tmp_path / f"chart.{kind}").read_bytes().startswith(start)


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"\.png, \.svg or \.pdf"):
        save_chart(bars("a"), tmp_path / "chart.doc")
    assert not list(tmp_path.iterdir())


def test_pixels_map_back_to_the_data_they_show():
    rendered = render_chart(bars("a", "b"), DARK, (4, 3), 192)
    picture = Image.frombytes("RGBA", (rendered.width, rendered.height), rendered.rgba)
    assert picture.size == (768, 576)
    assert rendered.data_at(1, 1) is None
    for x in range(150, 700, 37):
        across, up = rendered.data_at(x, 400)
        assert 0 < up < 0.5
        assert (picture.getpixel((x, 400))[:3] == (255, 0, 0)) == (abs(across - round(across)) < 0.4)


def test_a_file_is_light_by_default():
    corner = Image.open(io.BytesIO(chart_bytes(bars("a"), "png"))).getpixel((0, 0))
    assert "#" + bytes(corner[:3]).hex() == LIGHT.surface
