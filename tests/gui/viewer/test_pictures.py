import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.diagram.figure import LONGEST_SIDE, FigureOptions, FigureSize
from engine.diagram.palette import DARK, LIGHT, class_colour, contrast
from engine.diagram.text import LABEL, NOTE, TITLE
from engine.diagram.tree_colours import PRINT, TreeColours
from engine.diagram.tree_text import CardDetail, TreeText
from engine.errors import Cancelled, UserError
from engine.tree.routing import decision_path
from engine.work import Progress
from gui.viewer import image_files
from gui.viewer import marks as marks_module
from gui.viewer.canvas import rect_of
from gui.viewer.image_files import paper_of, picture_image, save_picture, svg_text
from gui.viewer.marks import TextLine, font_and_metrics, text_width
from gui.viewer.painter import PaperPainter, legend_marks
from tests.drawn_trees import WORDS, awkward_trees, chain, churn, fan, full_tree, learnt, lenses, with_outcome
from tests.random_trees import AWKWARD, trees
from tests.tables import make_table

pytestmark = pytest.mark.usefixtures("qapp")
SVG = "{http://www.w3.org/2000/svg}"
SCREEN = FigureOptions(dpi=96)


def texts(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def box_of(words):
    """From the font's own measure of the very text, and not from the room that the layout gave it."""
    size = words.style.size
    return QRectF(
        words.start - QPointF(0, 0.8 * size),
        words.start + QPointF(text_width(words.text, words.style), 0.2 * size),
    )


def overlaps(boxes):
    low, high = boxes[:, None, :2], boxes[None, :, 2:]
    meets = (low < high - 1e-6).all(axis=2)
    return np.argwhere(np.triu(meets & meets.T, 1)).tolist()


@pytest.mark.parametrize("sideways", [False, True])
@given(
    awkward_trees | trees, st.integers(0, 63), st.integers(0, 99), st.sampled_from(FigureSize), st.booleans()
)
def test_nothing_overlaps_and_nothing_is_clipped(sideways, tree, details, number, size, growing):
    options = FigureOptions(
        top=min(number % 7 // 5, len(tree) - 1),
        folded=frozenset([number % len(tree)]),
        splits=frozenset(range(number % 9)) if growing else None,
        sideways=sideways,
        details=CardDetail(details),
        size=size,
        title=WORDS[number % len(WORDS)] * (number % 3),
    )
    if number % 2 and not tree.schema.is_regression:
        tree = with_outcome(tree, number % len(tree.schema.classes))
    paper = paper_of(tree, options)
    diagram, painter = paper.diagram, PaperPainter(paper)
    boxes = np.vstack((diagram.boxes, diagram.labels[diagram.labels[:, 2] > diagram.labels[:, 0]]))
    boxes += paper.origins[0] * 2
    legend = [
        box_of(m).translated(*paper.origins[1])
        for m in legend_marks(paper.legend, painter.tree_colours)
        if isinstance(m, TextLine)
    ]
    title = [np.array(box_of(m).getCoords()) * paper.title_scale / paper.scale for m in painter.title_marks()]
    boxes = np.vstack((boxes, [box.getCoords() for box in legend], *title))
    assert overlaps(boxes) == []
    assert (boxes[:, :2] >= 0).all() and (boxes[:, 2:] * paper.scale <= paper.size).all()

    node_marks = painter.tree_painter.node_marks(painter.scene, painter.slots)
    for slot, (corner, marks) in zip(painter.slots, node_marks, strict=True):
        label_box = rect_of(diagram.labels[slot].tolist()).translated(-corner)
        for holder, contents in ((marks.card[0].box, marks.card), (label_box, marks.label)):
            lines = [box_of(mark) for mark in contents if isinstance(mark, TextLine) and mark.text]
            assert all(holder.contains(line) for line in lines)
            assert overlaps(np.array([line.getCoords() for line in lines]).reshape(-1, 4)) == []
        if marks.edge:  # it ends at its own label, and runs through no label or card
            points = [(marks.edge.pointAtPercent(step / 10) + corner).toTuple() for step in range(1, 10)]
            others = np.vstack((diagram.boxes, diagram.labels))[:, None]
            assert not ((others[..., :2] < points) & (points < others[..., 2:])).all(axis=2).any()


def test_svg_holds_each_nodes_words_as_real_text():
    root = ElementTree.fromstring(svg_text(lenses()))
    cards, edges = (
        {int(g.get(name)): texts(g) for g in root.iterfind(f".//*[@{name}]")}
        for name in ("data-node", "data-edge")
    )
    assert len(cards) == 15
    assert cards[0] == ["tearRate", "24 rows"]
    assert (edges[2], cards[2]) == (["reduced"], ["no lenses", "12 of 12"])
    assert texts(root)[-4:] == ["lenses", "hard", "no lenses", "soft"]


def test_svg_and_png_show_the_same_picture():
    tree = lenses()
    image = picture_image(tree, SCREEN)
    drawn = QImage(image.size(), image.format())
    drawn.fill(QColor("red"))
    renderer = QSvgRenderer(svg_text(tree).encode())
    with QPainter(drawn) as painter:
        renderer.render(painter, renderer.viewBoxF())
    differs = np.abs(pixels(image).astype(int) - pixels(drawn)).max(axis=2) > 100
    assert differs.mean() < 0.02


def test_awkward_words_stay_literal_in_svg():
    words = [*AWKWARD, '<g font-style="normal"></g>', "bell\x07"]
    tree = learnt(make_table({"<i>": words, "R&D": words}))
    root = ElementTree.fromstring(svg_text(tree))
    edges = [" ".join(texts(group)) for group in root.iterfind(".//*[@data-edge]")]
    assert sorted(edges[1:]) == sorted([*words[:-1], "bell"])


@pytest.mark.parametrize("tree", [fan(41, 26), full_tree(0)], ids=["41 levels and 26 classes", "one leaf"])
def test_every_format_saves(tree, tmp_path):
    starts = {"png": b"\x89PNG", "svg": b"<svg", "pdf": b"%PDF", "dot": b"digraph"}
    for kind, start in starts.items():
        save_picture(tree, tmp_path / f"tree.{kind}", SCREEN)
        assert (tmp_path / f"tree.{kind}").read_bytes().startswith(start)
    shown = {tuple(colour) for colour in pixels(QImage(tmp_path / "tree.png")).reshape(-1, 4)[::3].tolist()}
    assert all(QColor(class_colour(code)).getRgb() in shown for code in range(len(tree.schema.classes)))
    assert b"nan" not in (tmp_path / "tree.svg").read_bytes()
    pdf = (tmp_path / "tree.pdf").read_bytes()
    assert b"/Font" in pdf and b"/Subtype /Image" not in pdf


def test_a_very_wide_tree_turns_sideways_unless_told():
    tree = fan(41, 2)
    assert paper_of(tree, FigureOptions()).diagram.sideways
    assert not paper_of(tree, FigureOptions(sideways=False)).diagram.sideways
    assert not paper_of(lenses(), FigureOptions()).diagram.sideways


def test_a_tree_2999_deep_saves_with_exact_places(tmp_path):
    tree = chain(2999)
    paper = paper_of(tree, FigureOptions())
    place = re.search(r'data-node="5998" transform="translate\((\S+) (\S+)\)', svg_text(tree))
    assert [float(part) for part in place.groups()] == pytest.approx(paper.diagram.boxes[-1, :2], abs=0.01)
    save_picture(tree, tmp_path / "deep.pdf")
    page = re.search(rb"/MediaBox \[0 0 (\S+) (\S+)\]", (tmp_path / "deep.pdf").read_bytes())
    assert max(map(float, page.groups())) <= 14_401


def test_4000_nodes_are_refused_as_png_with_a_depth_that_works(tmp_path):
    tree, path = full_tree(11), tmp_path / "tree.png"
    path.write_bytes(b"earlier")
    with pytest.raises(UserError, match=r"4,095 nodes would be unreadable.*PDF or SVG") as refusal:
        save_picture(tree, path)
    assert path.read_bytes() == b"earlier"
    depth = int(re.search(r"depth (\d+)", str(refusal.value))[1])
    fitting, deeper = (paper_of(tree, FigureOptions(depth=d)) for d in (depth, depth + 1))
    assert not fitting.png_problem and deeper.png_problem
    assert max(fitting.pixels) <= LONGEST_SIDE


def test_sizes(tmp_path):
    tree = lenses()
    assert picture_image(tree, FigureOptions(size=FigureSize.SLIDE, dpi=144)).size().toTuple() == (1920, 1080)
    assert picture_image(tree, FigureOptions(size=FigureSize.PAGE, dpi=100)).size().toTuple() == (827, 1169)
    save_picture(tree, tmp_path / "tree.png", FigureOptions(size=FigureSize.PIXELS, pixels=900, dpi=254))
    saved = QImage(tmp_path / "tree.png")
    assert (saved.width(), saved.dotsPerMeterX()) == (900, 10_000)
    with pytest.raises(UserError, match="unreadable in a PNG of this size"):
        picture_image(tree, FigureOptions(size=FigureSize.PIXELS, pixels=100))
    with pytest.raises(UserError, match="too large for a PNG"):
        picture_image(tree, FigureOptions(size=FigureSize.PIXELS, pixels=30_000))


def test_greyscale_and_transparency():
    tree = lenses()
    grey = pixels(
        picture_image(tree, replace(SCREEN, greyscale=True, lit=decision_path(tree, [1, -1, 1, 0])))
    )
    assert np.ptp(grey[..., :3], axis=2).max() == 0 and grey[..., 3].min() == 255
    clear = pixels(picture_image(tree, replace(SCREEN, transparent=True)))
    assert clear[0, 0, 3] == 0 and clear[..., 3].max() == 255


def test_a_subtree_says_how_it_is_reached_and_a_blend_gives_its_weights():
    tree = lenses()
    assert "where tearRate is normal" in texts(ElementTree.fromstring(svg_text(tree, FigureOptions(top=1))))
    lit = FigureOptions(lit=decision_path(tree, [1, -1, 1, 0]))
    assert texts(ElementTree.fromstring(svg_text(tree, lit))).count("50%") == 2


def test_bad_names_missing_folders_and_cancelling_leave_no_file(tmp_path):
    with pytest.raises(UserError, match=r"end its name with \.png"):
        save_picture(lenses(), tmp_path / "tree.bmp")
    with pytest.raises(UserError, match=r"Cannot save tree\.svg"):
        save_picture(lenses(), tmp_path / "absent" / "tree.svg")
    with pytest.raises(Cancelled):
        save_picture(lenses(), tmp_path / "tree.pdf", progress=Progress(cancelled=lambda: True))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(image_files.graphviz_program() is None, reason="Graphviz is not installed")
def test_the_classic_picture_comes_from_graphviz():
    content = image_files.classic_bytes(lenses(), "svg", FigureOptions(), Progress())
    assert b"Generated by graphviz" in content and b"tearRate" in content
    with pytest.raises(UserError, match="at most 2,000 nodes"):
        picture_image(full_tree(11), FigureOptions(classic=True))


def test_only_the_classic_picture_needs_graphviz(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    save_picture(lenses(), tmp_path / "tree.dot")
    with pytest.raises(UserError, match="needs Graphviz"):
        save_picture(lenses(), tmp_path / "tree.png", FigureOptions(classic=True))


def test_saving_needs_no_display_or_application(tmp_path):
    script = (
        "import sys, pathlib, gui.viewer.image_files as files, tests.drawn_trees as trees;"
        "files.save_picture(trees.full_tree(2), pathlib.Path(sys.argv[1]))"
    )
    bare = {name: text for name, text in os.environ.items() if not re.search("DISPLAY|QT_QPA", name)}
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "t.png"],
        check=True,
        env=bare,
        cwd=Path(__file__).parents[3],
    )
    assert not QImage(tmp_path / "t.png").isNull()


@pytest.mark.parametrize(("colours", "greyscale"), [(LIGHT, False), (DARK, False), (PRINT, True)])
@pytest.mark.parametrize("outcome", [0, 1])
def test_leaves_are_shaded_by_the_rate_and_stay_readable(colours, greyscale, outcome):
    tree = with_outcome(churn(), outcome)
    tree_colours = TreeColours(TreeText(tree), colours, greyscale)
    rising = 1 + np.argsort(tree.outputs[1:, outcome])
    fills = [tree_colours.leaf(node)[0] for node in rising]
    depths = [contrast(fill, colours.surface) for fill in fills]
    assert (np.diff(depths) > 0.15).all()
    assert all(contrast(fill, colours.text) >= 4.5 for fill in fills)


def test_every_picture_gives_the_rates_and_marks_the_leaves_acted_on(tmp_path):
    tree = with_outcome(churn(), 1, weights=(1.0, 5.0))
    root = ElementTree.fromstring(svg_text(tree))
    assert [texts(card) for card in root.iterfind(".//*[@data-node]")] == [
        ["plan", "34.4% yes", "250 rows"],
        ["7% yes", "7 of 100"],
        ["39% yes", "39 of 100", "answers yes"],
        ["80% yes", "40 of 50", "answers yes"],
    ]
    assert texts(root)[-3:] == ["left: share of “yes”", "0%", "80%"]
    for kind in ("dot", "tex"):
        save_picture(tree, tmp_path / f"tree.{kind}", FigureOptions(title="Who leaves"))
        source = (tmp_path / f"tree.{kind}").read_text("utf-8").replace("\\%", "%")
        assert "39% yes" in source and "Who leaves" in source and source.count("answers yes") == 2


@pytest.mark.parametrize("tree", [churn(), full_tree(2), lenses(), chain(5), full_tree(4)])
def test_a_slide_is_filled(tree):
    paper = paper_of(tree, FigureOptions(size=FigureSize.SLIDE, title="A title"))
    shares = np.array(paper.content) * paper.scale / paper.room
    assert shares.min() > 0.75 and shares.max() < 1.001


def test_an_svg_never_names_a_hidden_system_font(monkeypatch):
    hidden = {
        style: (QFont(".AppleSystemUIFont"), font_and_metrics(style)[1]) for style in (TITLE, LABEL, NOTE)
    }
    monkeypatch.setattr(marks_module._fonts, "made", hidden)
    families = {
        text.get("font-family") for text in ElementTree.fromstring(svg_text(lenses())).iter(f"{SVG}text")
    }
    assert families == {"Helvetica, Arial, sans-serif"}


@pytest.mark.skipif(sys.platform == "win32", reason="programs there have a suffix")
def test_graphviz_is_found_in_homebrews_folder(monkeypatch, tmp_path):
    (tmp_path / "dot").touch(0o755)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(image_files, "_MAC_FOLDERS", (str(tmp_path),))
    assert image_files.graphviz_program() == str(tmp_path / "dot")
