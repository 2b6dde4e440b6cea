import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QWidget

from engine.diagram.chart import new_chart
from engine.messages import Message
from gui.widgets.buttons import Fold, Segmented, button, list_box
from gui.widgets.chart_view import ChartView
from gui.widgets.file_dialogs import ask_open_path, ask_save_path
from gui.widgets.grid import Grid
from gui.widgets.labels import ElidedLabel, Label, plain_tip
from gui.widgets.layouts import panel, row
from gui.widgets.notice_bar import NoticeBar, Offer
from gui.widgets.pages import LazyPage

LEFT = Qt.MouseButton.LeftButton
PICTURES = {"PNG picture": ["png"], "PDF document": ["pdf"]}


def test_the_users_text_is_never_markup_or_a_shortcut(qapp):
    text = "<b>R&D</b> <img src=x>"
    assert QTextDocumentFragment.fromHtml(plain_tip(text)).toPlainText() == text
    assert Label(text).sizeHint().width() > 2 * Label("R&D").sizeHint().width()
    assert button(text).shortcut().isEmpty()
    assert ElidedLabel(text * 1000).minimumSizeHint().width() == 0


def test_notices_fold_act_and_are_dismissed(show):
    bar, done = show(NoticeBar()), []

    def press(text):
        next(
            each for each in bar.findChildren(QAbstractButton) if each.text() == text and each.isVisible()
        ).click()
        QApplication.processEvents()

    def shown():
        return [label.text() for label in bar.findChildren(QLabel) if label.isVisible()]

    bar.show_notices(
        [Message("a"), Message("b", "warning"), Offer(Message("c", "error"), "Mend", lambda: done.append(1))]
    )
    QApplication.processEvents()
    assert shown() == ["a", "b"]
    press("1 more")
    press("Mend")
    press("Dismiss")
    assert (shown(), done) == (["b", "c"], [1])
    bar.clear()
    assert bar.isHidden()


@pytest.mark.parametrize(("count", "offer", "after"), [(18, "16 more", 18), (90, "24 more of 88", 26)])
def test_more_notices_shows_as_many_as_it_says(show, count, offer, after):
    bar = show(NoticeBar())
    bar.show_notices(Message(f"notice {number}") for number in range(count))
    next(each for each in bar.findChildren(QAbstractButton) if each.text() == offer).click()
    QApplication.processEvents()
    assert sum(label.isVisible() for label in bar.findChildren(QLabel)) == after
    assert bar.sizeHint().height() < 250


def test_a_fold_and_a_switch_work_from_the_keyboard(qtbot, show):
    content = Label("inside")
    fold = show(Fold("Advanced", content))
    assert not content.isVisible()
    qtbot.keyClick(fold.button, Qt.Key.Key_Space)
    assert content.isVisible()

    switch, chosen = show(Segmented(["Form", "File"], "Way")), []
    switch.chosen.connect(chosen.append)
    qtbot.keyClick(switch.buttons[0], Qt.Key.Key_Right)
    switch.choose(1)
    assert chosen == [1]


def test_a_page_refreshes_once_and_only_when_seen(workspace, show, settle):
    class Page(LazyPage):
        refreshes = 0

        def refresh(self):
            self.refreshes += 1

    page = Page()
    page.follow(workspace.table_changed, workspace.model_changed)
    workspace.open(None)
    settle()
    assert page.refreshes == 0
    assert show(page).refreshes == 1
    workspace.open(None)
    settle()
    assert page.refreshes == 2


def test_a_grid_reads_only_what_it_shows_and_copies_the_selection(qtbot, show):
    read, chosen = set(), []

    def text(row, column):
        read.add(row)
        return f"{row}\t!" if column else str(row)

    grid = Grid("Numbers")
    grid.row_chosen.connect(chosen.append)
    grid.show_cells(["n", "word"], 1_000_000, text, fill=lambda row, column: "#ff0000" if row == 0 else None)
    show(grid).setFocus()
    assert max(read) < 100
    unfocused = grid.visualRect(grid.model().index(0, 1))  # some styles tint the cell that has the focus
    assert grid.viewport().grab().toImage().pixelColor(unfocused.left() + 2, 4).name() == "#ff0000"
    qtbot.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(grid.model().index(3, 1)).center())
    qtbot.keyClick(grid, Qt.Key.Key_Down)
    qtbot.keyClick(grid, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert chosen == [3, 4]
    assert QApplication.clipboard().text() == 'n\tword\n4\t"4\t!"\n'


def whole_plot(colours):
    figure, axes = new_chart(colours)
    figure.set_layout_engine("none")
    axes.set(position=(0, 0, 1, 1), xlim=(0, 10), ylim=(0, 100))
    return figure


def test_a_chart_is_drawn_when_shown_then_clicked_saved_and_copied(
    qtbot, workspace, show, settle, answer_dialog, tmp_path
):
    view, clicks = ChartView(workspace, "Gain"), []
    view.clicked.connect(lambda x, y: clicks.append((x, y)))
    view.set_chart(whole_plot)
    settle()
    assert not view.is_drawn
    assert show(view).is_drawn
    qtbot.mouseClick(view, LEFT, pos=QPoint(540, 175))
    assert clicks == [pytest.approx((5, 75), abs=0.1)]

    answer_dialog(tmp_path / "gain.pdf")
    view.save_image()
    view.copy_image()
    settle()
    assert (tmp_path / "gain.pdf").read_bytes().startswith(b"%PDF")
    assert QApplication.clipboard().image().height() == 3 * view.height()

    view.set_chart(whole_plot)
    qtbot.mouseClick(view, LEFT, pos=QPoint(540, 175))
    assert len(clicks) == 1, "the picture of an earlier chart answers no clicks"


def test_a_dialog_remembers_the_folder_and_adds_the_suffix(qtbot, monkeypatch, answer_box, tmp_path):
    parent, offered = QWidget(), []
    qtbot.addWidget(parent)
    (tmp_path / "table.csv").touch()

    def answer_with(name):
        def run(dialog):
            offered.extend(dialog.selectedFiles())
            dialog.selectNameFilter(dialog.nameFilters()[-1])
            dialog.selectFile(str(tmp_path / name))
            return True

        monkeypatch.setattr(QFileDialog, "exec", run)

    answer_with("table.csv")
    assert ask_open_path(parent, "Open", {"Any file": ["*"]}) == tmp_path / "table.csv"
    answer_with("mine")
    assert ask_save_path(parent, "Save", "../cost/kg v1.2", PICTURES) == tmp_path / "mine.pdf"
    assert offered[-1] == (tmp_path / "cost kg v1.2").as_posix()

    (tmp_path / "mine.pdf").touch()
    for answer, path in (("Cancel", None), ("Replace", tmp_path / "mine.pdf")):
        answer_box(answer)
        assert ask_save_path(parent, "Save", "tree", PICTURES) == path


def test_short_notices_share_a_line_where_they_fit(show, settle):
    bar = show(NoticeBar())
    bar.show_notices([Message("“stalk-root” has 2,480 blanks."), Message("“veil-type” never varies.")])
    for width, shares_a_line in ((1000, True), (280, False), (1000, True)):
        bar.resize(width, 100)
        settle()
        first, second = (label.parent().geometry() for label in bar.findChildren(QLabel) if label.text())
        assert (first.top() == second.top()) == shares_a_line and bar.width() == width


def test_a_notice_keeps_its_control_when_another_is_dismissed(show, settle):
    bar = show(NoticeBar())
    bar.show_notices([Message("a"), Offer(Message("b"), control=lambda: Label("chooser"))])
    next(each for each in bar.findChildren(QAbstractButton) if each.text() == "Dismiss").click()
    settle()
    assert [label.text() for label in bar.findChildren(QLabel) if label.isVisible()] == ["b", "chooser"]


def test_a_long_drop_down_list_has_a_scroll_bar(show, settle):
    box = list_box("Columns")
    box.addItems([f"column {number}" for number in range(40)])
    view = box.view()
    shown = show(panel(row(box)))
    box.showPopup()
    settle()
    assert shown.isVisible() and view.verticalScrollBar().isVisible()
    box.hidePopup()
