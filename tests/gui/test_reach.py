"""Every control can be reached by keyboard, and read in the smallest window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QPushButton,
    QSpinBox,
    QTabBar,
)

from gui.training.tree.mode import Mode
from tests.gui.clicking import cells

PLACES = ["dataset", "tree", "rules", "scores", "tuning", "compare", "prediction"]


@pytest.fixture
def go_to(window, settle):
    window.resize(window.minimumSizeHint())
    window.dataset.open_example("mushrooms")
    settle()
    window.commands["train"].trigger()

    def go(place):
        settle()
        (window.show_tab if place in ("dataset", "prediction") else window.training.show_page)(place)
        settle()

    return go


def tab_stops(window):
    window.tab_bar.setFocus()
    stops = []
    while window.tab_bar not in stops:
        assert len(stops) < 100
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        stops.append(QApplication.focusWidget())
    return stops


def on_offer(window, *kinds):
    found = (each for kind in kinds for each in window.findChildren(kind))
    return [each for each in found if each.isVisible() and each.isEnabled()]


def name(widget):
    return widget.accessibleName() or widget.text()


def cut_short(window):
    captioned = [each for each in on_offer(window, QPushButton) if each.text()] + on_offer(window, QTabBar)
    return [name(each) for each in captioned if each.width() < each.sizeHint().width()]


def test_tab_reaches_every_control(window, go_to):
    for place in PLACES:
        go_to(place)
        stops = tab_stops(window)
        controls = on_offer(window, QAbstractButton, QAbstractSpinBox, QComboBox)
        wanted = [each for each in controls if each.focusPolicy() & Qt.FocusPolicy.TabFocus]
        assert [name(each) for each in wanted if each not in stops] == [], place


def test_tab_meets_a_notice_and_the_filter_where_they_stand(window, go_to):
    go_to("dataset")
    names = [name(each) for each in tab_stops(window)]
    in_order = ["Train", "Ignore it", "All", "Filter the rows", "Rows of the table", "Measure"]
    assert [each for each in names if each in in_order] == in_order


def test_tab_stops_at_the_chosen_segment_and_the_arrows_move_on(window, go_to):
    go_to("tree")
    page = window.training.tree_page
    page.modes.choose(Mode.HAND)
    (stop,) = (each for each in tab_stops(window) if each in page.modes.buttons)
    assert stop.text() == "By hand"
    stop.setFocus()
    QTest.keyClick(stop, Qt.Key.Key_Left)
    assert page.mode is Mode.STEPS


def test_enter_saves_the_picture(window, go_to, settle, own_folders):
    go_to("tree")
    window.commands["save_image"].trigger()
    settle()
    QTest.keyClick(QApplication.activeModalWidget().focusWidget(), Qt.Key.Key_Return)
    settle()
    assert (own_folders / "class tree.png").exists()


def test_no_caption_is_cut_short_in_the_smallest_window(window, go_to):
    for place in PLACES:
        go_to(place)
        assert cut_short(window) == [], place


def test_the_form_makes_room_for_a_long_row_number(window, go_to, settle, tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("size,class\n" + "small,no\nlarge,yes\n" * 50_000)
    settle()
    window.dataset.open_table(path)
    settle()
    window.commands["train"].trigger()
    go_to("prediction")
    assert [box.maximum() for box in on_offer(window, QSpinBox) if "Row" in name(box)] == [100_000]
    assert cut_short(window) == []


def test_the_figures_make_room_for_long_rules_only_in_a_narrow_window(window, go_to, settle):
    go_to("rules")
    view = window.training.rules_page.view
    assert cells(view)[0][3] == "49\n0.9%"
    window.resize(1400, 800)
    settle()
    assert cells(view)[0][3] == "49 · 0.9%"
