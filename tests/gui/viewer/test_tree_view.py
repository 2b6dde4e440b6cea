from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QImage,
    QInputMethodEvent,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtPrintSupport import QPrintDialog
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QToolButton, QToolTip

from engine.diagram.layout import LEGIBLE, READABLE
from engine.diagram.palette import class_colour
from engine.diagram.tree_text import CardDetail, TreeText
from engine.tree.shaping import cut
from gui.viewer import canvas as canvas_module
from gui.viewer.figure_dialog import FigureDialog
from gui.viewer.view import TreeView
from gui.widgets.buttons import tool_button
from tests.drawn_trees import chain, fan, full_tree, learnt, lenses
from tests.gui.clicking import click, press
from tests.tables import make_table

LEFT, PLAIN, Key = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.Key


@pytest.fixture
def viewing(show, workspace, settle, monkeypatch):
    monkeypatch.setattr(canvas_module, "GLIDE_MILLISECONDS", 0)
    monkeypatch.setattr("gui.viewer.view.RESIZE_PAUSE_MILLISECONDS", 0)

    def view_of(tree):
        view = show(TreeView(workspace))
        view.resize(480, 600)
        view.set_tree(tree)
        settle()
        return view

    return view_of


def shown(view):
    scene = view.canvas.scene_painter.scene
    return scene.diagram.nodes[scene.present].tolist()


def in_view(view, node):
    return QRectF(view.canvas.rect()).contains(view.canvas.card_box(node))


def middle(view, node):
    return view.canvas.card_box(node).center().toPoint()


def colours_in(view):
    image = view.canvas.grab().toImage().convertToFormat(QImage.Format.Format_ARGB32)
    return {QColor(value).name() for value in np.unique(np.frombuffer(image.constBits(), np.uint32)).tolist()}


def test_a_small_tree_arrives_whole_and_fitted(viewing):
    view = viewing(lenses())
    assert shown(view) == list(range(15))
    assert all(in_view(view, node) for node in range(15))
    assert view.canvas.camera.zoom >= READABLE and not view.minimap.isVisible()
    assert view.legend.accessibleDescription() == "lenses, hard, no lenses, soft"
    assert view.minimumSizeHint().width() <= 480


@pytest.mark.parametrize("tree", [full_tree(11), chain(2999)], ids=["wide", "deep"])
def test_a_large_tree_arrives_folded_and_unfolds_to_an_overview(viewing, settle, tree):
    view = viewing(tree)
    assert 3 <= len(shown(view)) < 40 and view.canvas.camera.zoom >= READABLE
    assert view.depth_box.text() == f"Depth {view.canvas.diagram.depth} of {tree.depth}"
    view.depth_box.setValue(tree.depth)
    settle()
    assert len(shown(view)) == len(tree) and in_view(view, 0) and in_view(view, len(tree) - 1)
    assert {class_colour(0), class_colour(1)} <= colours_in(view)
    view.select(len(tree) - 1)
    assert view.canvas.camera.zoom == 1 and in_view(view, len(tree) - 1) and view.minimap.isVisible()
    view.grab()


def test_the_depth_follows_the_size_of_the_view_until_the_user_chooses(viewing, settle):
    view = viewing(full_tree(8))
    narrow = view.canvas.diagram.depth
    view.resize(1900, 900)
    settle()
    assert view.canvas.diagram.depth > narrow
    view.depth_box.setValue(2)
    view.resize(1000, 900)
    settle()
    assert view.canvas.diagram.depth == 2


def test_lowering_the_depth_while_scrolled_far_right_keeps_the_tree_in_view(viewing, settle):
    view = viewing(full_tree(9))
    view.depth_box.setValue(9)
    settle()
    view.actual_size()
    view.canvas.pan(-1e7, -1e7)
    assert not in_view(view, 0)
    view.depth_box.setValue(2)
    assert all(in_view(view, node) for node in range(7))


def test_cancelling_a_layout_keeps_the_picture(viewing, workspace, settle):
    view = viewing(full_tree(11))
    before, depth = shown(view), view.depth_box.value()
    view.depth_box.setValue(11)
    workspace.jobs.cancel_all()
    settle()
    assert (shown(view), view.depth_box.value()) == (before, depth)


def test_another_trees_picture_is_never_left_on_show(viewing, settle):
    view = viewing(lenses())
    view.set_tree(full_tree(11))
    assert view.canvas.diagram is None
    view.set_tree(None)
    settle()
    assert view.canvas.diagram is None and not view.save_button.isEnabled()


def test_a_hidden_view_waits_and_then_catches_up(viewing, workspace, settle):
    view = viewing(None)
    view.hide()
    view.set_tree(full_tree(9))
    view.select(700)
    assert view.canvas.diagram is None and not workspace.jobs.running
    view.show()
    settle()
    assert in_view(view, 700)


def test_clicking_selects_and_double_clicking_folds(viewing, qtbot):
    view, heard = viewing(lenses()), []
    view.node_selected.connect(heard.append)
    qtbot.mouseClick(view.canvas, LEFT, pos=middle(view, 3))
    qtbot.mouseClick(view.canvas, LEFT, pos=QPoint(2, 2))
    assert heard == [3, -1]
    qtbot.mouseDClick(view.canvas, LEFT, pos=middle(view, 1))
    assert shown(view) == [0, 1, 2]
    strip = middle(view, 1)
    strip.setY(round(view.canvas.card_box(1).bottom()) - 6)
    qtbot.mouseClick(view.canvas, LEFT, pos=strip)
    assert len(shown(view)) == 15


def test_the_wheel_zooms_about_the_pointer_and_dragging_pans(viewing, qtbot):
    view = viewing(lenses())
    view.canvas.zoom_by(2)
    place, zoom = QPointF(middle(view, 1)), view.canvas.camera.zoom
    wheel = QWheelEvent(
        place,
        place,
        QPoint(),
        QPoint(0, 120),
        Qt.MouseButton.NoButton,
        PLAIN,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(view.canvas, wheel)
    assert view.canvas.camera.zoom > zoom and (middle(view, 1) - place.toPoint()).manhattanLength() <= 2
    before = middle(view, 1)
    qtbot.mousePress(view.canvas, LEFT, pos=QPoint(200, 200))
    qtbot.mouseMove(view.canvas, QPoint(230, 160))
    qtbot.mouseRelease(view.canvas, LEFT, pos=QPoint(230, 160))
    assert middle(view, 1) - before == QPoint(30, -40) and view.selected == -1


def test_the_minimap_moves_the_view(viewing, qtbot):
    view = viewing(full_tree(5))
    view.depth_box.setValue(5)
    view.actual_size()
    qtbot.mouseClick(view.minimap, LEFT, pos=view.minimap.rect().bottomRight() - QPoint(4, 4))
    assert in_view(view, 62) and not in_view(view, 31)


def test_arrow_keys_walk_the_tree_in_either_direction(viewing, qtbot):
    view = viewing(full_tree(8))

    def walk(*keys):
        for key in keys:
            qtbot.keyClick(view.canvas, key)
        return view.selected

    assert walk(Key.Key_Down) == 0
    assert walk(Key.Key_Down, Key.Key_Right, Key.Key_Right) == 2
    assert walk(*[Key.Key_Down] * 9) == 383 and in_view(view, 383)
    assert "Answers" in view.canvas.accessibleDescription()
    assert walk(Key.Key_Up, Key.Key_Space) == 191 and 383 not in shown(view)
    view.sideways_button.click()
    assert walk(Key.Key_Home, Key.Key_Right, Key.Key_Down) == 2
    assert walk(Key.Key_Left, Key.Key_Escape) == -1


def test_search_reaches_folded_nodes(viewing, qtbot, settle):
    view = viewing(full_tree(9))
    press(view, "Find in the tree")
    qtbot.keyClicks(view.search.box, "30")
    settle()
    assert (view.selected, view.search.count.text()) == (30, "1 of 11")
    qtbot.keyClick(view.search.box, Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert view.selected == 309 and in_view(view, 309)
    qtbot.keyClick(view.search.box, Key.Key_Escape)
    assert not view.search.isVisible() and not len(view.canvas.found)


def test_the_menu_focuses_on_a_subtree_and_the_breadcrumb_leads_back(viewing, settle):
    view = viewing(lenses())
    place = middle(view, 3)
    QApplication.sendEvent(view.canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place))
    menu = view.findChild(QMenu)
    actions = {action.text(): action for action in menu.actions()}
    actions["Copy rule"].trigger()
    assert QApplication.clipboard().text() == "tearRate is normal and astigmatic is no"
    actions["Focus on this subtree"].trigger()
    menu.close()
    settle()
    assert shown(view) == sorted(view.tree.walk(3))
    press(view.breadcrumb, "tearRate is normal")
    assert shown(view)[0] == 1
    view.select(2)
    assert shown(view)[0] == 0 and not view.breadcrumb.isVisible()


def test_a_page_can_take_over_the_node_menu(viewing):
    view, asked = viewing(lenses()), []
    view.node_menu_requested.connect(lambda node, place: asked.append((node, view.selected)))
    place = middle(view, 4)
    QApplication.sendEvent(view.canvas, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place))
    assert asked == [(4, 4)] and view.findChild(QMenu) is None


def test_a_tooltip_is_literal(viewing):
    view = viewing(learnt(make_table({"R&D": ["<b>x</b>", "y"], "class": ["a", "b"]})))
    QApplication.sendEvent(view.canvas, QHelpEvent(QHelpEvent.Type.ToolTip, middle(view, 1), QPoint()))
    tip = QTextDocument()
    tip.setHtml(QToolTip.text())
    QToolTip.hideText()
    assert "Where R&D is <b>x</b>" in tip.toPlainText()


def test_a_lit_path_unfolds_while_it_is_lit_and_stays_in_view(viewing):
    tree = full_tree(7)
    view = viewing(tree)
    arrived = shown(view)
    for leaf in (127, 254):
        view.light(dict.fromkeys(tree.path_to(leaf), 1.0))
        assert all(in_view(view, node) for node in tree.path_to(leaf)) and view.canvas.camera.zoom >= LEGIBLE
    scene = view.canvas.scene_painter.scene
    assert scene.diagram.nodes[~scene.faded].tolist() == tree.path_to(254) and 127 not in shown(view)
    view.light(None)
    assert shown(view) == arrived and not view.canvas.scene_painter.scene.faded.any()


def test_a_step_unfolds_only_the_way_to_its_own_node(viewing):
    tree = full_tree(9)
    view = viewing(tree)
    depth = view.canvas.diagram.depth
    view.show_splits([node for node in range(511) if node != 1], focus=1)
    assert view.canvas.diagram.depth == depth < tree.depth


def test_growth_plays_on_a_steady_layout(viewing):
    view = viewing(lenses())
    view.show_splits([])
    assert shown(view) == [0] and view.canvas.scene_painter.scene.as_leaf[0]
    root = view.canvas.card_box(0)
    view.show_splits([0, 1])
    assert shown(view) == [0, 1, 2, 3, 4] and view.canvas.card_box(0) == root
    view.show_splits(None)
    assert len(shown(view)) == 15


@pytest.mark.parametrize("depth", [4, 9])
def test_a_change_by_hand_keeps_the_view_and_the_selection(viewing, settle, depth):
    tree = full_tree(depth)
    view = viewing(tree)
    view.depth_box.setValue(depth)
    settle()
    view.select(11)
    view.canvas.zoom_by(2.5 / view.canvas.camera.zoom, middle(view, 11).toTuple())
    before = middle(view, 11)
    view.set_tree(cut(tree, np.arange(len(tree)) == 3), keep_view=True)
    settle()
    assert view.selected == 9 and view.canvas.camera.zoom == pytest.approx(2.5)
    assert (middle(view, 9) - before).manhattanLength() <= 2
    view.set_tree(cut(tree, np.arange(len(tree)) == 2), keep_view=True)
    assert view.selected == 2


def test_a_new_split_shows_its_branches(viewing):
    tree = lenses()
    view = viewing(cut(tree, np.arange(15) == 0))
    view.select(0)
    view.set_tree(cut(tree, np.arange(15) == 1), keep_view=True)
    assert shown(view) == [0, 1, 2] and all(in_view(view, node) for node in range(3))


def test_many_levels_turn_sideways_and_many_classes_fit_the_legend(viewing):
    view = viewing(fan(41, 300))
    assert view.canvas.diagram.sideways and view.sideways_button.isChecked()
    assert view.legend.height() < 80 and view.legend.accessibleDescription().endswith("more")


def test_a_split_with_dozens_of_branches_arrives_readable_and_can_still_be_fitted(viewing):
    view = viewing(fan(41, 2))
    assert view.canvas.camera.zoom >= READABLE and in_view(view, 0) and view.minimap.isVisible()
    assert sum(in_view(view, node) for node in range(1, 42)) >= 6
    view.fit()
    assert all(in_view(view, node) for node in range(42))


def open_dialog(view, settle):
    view.save_button.click()
    settle()
    return view.findChild(FigureDialog)


def test_save_says_where_it_writes_and_replaces_nothing(viewing, settle, own_folders):
    (own_folders / "lenses tree.png").write_bytes(b"earlier")
    dialog = open_dialog(viewing(lenses()), settle)
    facts = dialog.facts.text()
    assert dialog.destination.text() == f"Saves “lenses tree 2.png” in {own_folders}"
    dialog.save_button.click()
    settle()
    assert "{:,} × {:,} pixels".format(*QImage(own_folders / "lenses tree 2.png").size().toTuple()) in facts
    assert (own_folders / "lenses tree.png").read_bytes() == b"earlier"


def test_a_picture_still_being_written_keeps_its_name(viewing, workspace, settle, own_folders):
    view = viewing(lenses())
    for _ in range(2):
        FigureDialog(view, workspace, view.tree, view.as_shown(), -1).save_button.click()
    settle()
    assert sorted(path.name for path in own_folders.glob("*.png")) == ["lenses tree 2.png", "lenses tree.png"]


def test_the_options_change_the_preview_and_the_file(viewing, settle, answer_dialog, tmp_path):
    view = viewing(lenses())
    view.select(4)
    dialog = open_dialog(view, settle)
    first = dialog.preview.image
    dialog.form.part.setCurrentText("Selected subtree")
    dialog.form.details[CardDetail.GAIN].click()
    dialog.form.legend.click()
    press(dialog, "SVG")
    settle()
    assert dialog.preview.image != first and dialog.facts.text().startswith("6 nodes")
    answer_dialog(tmp_path / "tree.svg")
    dialog.save_as_button.click()
    settle()
    words = {text.strip() for text in ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()}
    assert {"prescript", "gain 0.459"} <= words and not {"tearRate", "soft"} & words


def test_the_look_and_size_chosen_in_the_dialog_reach_the_file(viewing, settle, own_folders):
    view = viewing(lenses())
    view.light({0: 1.0, 2: 1.0})
    dialog = open_dialog(view, settle)
    form = dialog.form
    form.direction.setCurrentText("Left to right")
    form.sizing.setCurrentText("Pixels")
    form.pixels.setValue(900)
    form.dpi.setValue(254)
    press(dialog, "Greyscale")
    press(dialog, "Transparent")
    assert form.options.sideways and form.options.lit == {0: 1.0, 2: 1.0}
    dialog.save_button.click()
    settle()
    saved = QImage(own_folders / "lenses tree.png")
    assert (saved.width(), saved.dotsPerMeterX(), saved.pixelColor(0, 0).alpha()) == (900, 10_000, 0)
    assert saved.allGray()


def test_save_image_keeps_its_choices_and_title(viewing, workspace, settle, own_folders):
    view = viewing(lenses())
    dialog = open_dialog(view, settle)
    for text in ("SVG", "Gain", "Legend"):
        press(dialog, text)
    dialog.form.sizing.setCurrentText("Slide, 16:9")
    dialog.form.direction.setCurrentText("Top down")
    QApplication.sendEvent(dialog.form.title, typed("Lentes <según> R&D"))
    chosen = dialog.form.options
    dialog.save_button.click()
    settle()
    assert "Lentes <según> R&D" in ElementTree.parse(own_folders / "lenses tree.svg").getroot().itertext()

    def form():
        return FigureDialog(view, workspace, view.tree, view.as_shown(), -1).form

    assert (form().kind, form().options) == ("svg", chosen)
    workspace.open(None)
    assert form().options == replace(chosen, title="")
    freed = form()
    freed.direction.setCurrentText("Whichever suits")
    freed.remember()
    assert form().options.sideways is None


def test_the_dialog_saves_latex_and_refuses_too_many_leaves(viewing, settle, own_folders):
    dialog = open_dialog(viewing(full_tree(8)), settle)
    press(dialog, "LaTeX")
    dialog.form.part.setCurrentText("Whole tree")
    settle()
    assert "256 leaves" in dialog.notices.texts[0] and not dialog.save_button.isEnabled()
    dialog.form.levels.setValue(2)
    settle()
    dialog.save_button.click()
    settle()
    assert (own_folders / "y tree.tex").read_text().count("+ 64 leaves") == 4


@pytest.mark.parametrize(("kind", "sign"), [("LaTeX", r"\begin{forest}"), ("DOT", "digraph")])
def test_the_dialog_copies_source_as_text(viewing, settle, kind, sign):
    dialog = open_dialog(viewing(lenses()), settle)
    press(dialog, kind)
    settle()
    click(dialog.copy_button)
    settle()
    assert sign in QApplication.clipboard().text()


def test_a_narrow_tool_row_sheds_captions_and_spare_tools_and_crushes_nothing(viewing, settle):
    view = viewing(lenses())
    view.add_tool(tool_button("regions", "Regions", show_text=True))
    for width in (900, 420, 310, 900):
        view.resize(width, 500)
        settle()
        tools = [view.depth_box, *(tool for tool in view.findChildren(QToolButton) if tool.isVisible())]
        assert view.width() == width and all(tool.width() >= tool.sizeHint().width() for tool in tools)
        assert width < 400 or len(tools) >= 7
    assert len(tools) == 8 and view.save_button.width() > 60


def test_a_search_may_end_after_its_view_has_gone(workspace, settle):
    view = TreeView(workspace)
    view.set_tree(lenses())
    view.search.box.setText("age")
    assert workspace.jobs.running
    shiboken6.delete(view)
    settle()
    assert not workspace.jobs.running


def typed(text):
    """What an input method sends once a dead key has been followed by its letter."""
    event = QInputMethodEvent()
    event.setCommitString(text)
    return event


def test_the_search_takes_letters_from_an_input_method(viewing, settle):
    view = viewing(learnt(make_table({"clima": ["árido", "húmedo"], "y": ["a", "b"]})))
    view.find()
    QApplication.sendEvent(view.search.box, QInputMethodEvent("´", []))
    QApplication.sendEvent(view.search.box, typed("á"))
    settle()
    assert [TreeText(view.tree).edge(node) for node in view.search.matches] == ["árido"]


@pytest.mark.parametrize("offer", ["Use a PDF", "Stop at depth"])
def test_a_png_that_would_be_unreadable_offers_what_works(viewing, settle, offer):
    dialog = open_dialog(viewing(full_tree(11)), settle)
    assert dialog.form.part.currentText() == "As shown" and dialog.save_button.isEnabled()
    dialog.form.part.setCurrentText("Whole tree")
    settle()
    assert "unreadable" in dialog.notices.texts[0] and not dialog.save_button.isEnabled()
    click(
        next(each for each in dialog.notices.findChildren(QAbstractButton) if each.text().startswith(offer))
    )
    settle()
    assert dialog.notices.texts == [] and dialog.save_button.isEnabled()
    dialog.reject()


def test_copying_and_printing(viewing, settle, workspace, monkeypatch, tmp_path):
    def choose_a_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return True

    monkeypatch.setattr(QPrintDialog, "exec", choose_a_file)
    view, failures = viewing(lenses()), []
    workspace.jobs.failed.connect(failures.append)
    view.copy_image()
    view.print_image()
    settle()
    assert QApplication.clipboard().image().width() > 1000
    assert b"/Font" in (tmp_path / "printed.pdf").read_bytes()
    view.set_tree(full_tree(8))
    view.show_depth(8)
    settle()
    view.print_image()
    settle()
    assert len(failures) == 1 and "unreadable on paper" in failures[0]
