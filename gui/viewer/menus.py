"""What the viewer offers on a right click."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from gui import theme

if TYPE_CHECKING:
    from gui.viewer.view import TreeView


def add_node_actions(menu: QMenu, view: TreeView, node: int) -> None:
    if (diagram := view.canvas.diagram) is None:
        return
    menu.addSeparator()
    if not diagram.tree.is_leaf[node]:
        if diagram.slot_of(diagram.tree.children(node)[0]) < 0:
            menu.addAction(theme.icon("expand"), "Unfold", lambda: view.toggle(node))
        else:
            menu.addAction(theme.icon("collapse"), "Fold", lambda: view.toggle(node))
        menu.addAction("Unfold all below", lambda: view.unfold_below(node))
        if node != diagram.top:
            menu.addAction(theme.icon("target"), "Focus on this subtree", lambda: view.focus_on(node))
    rule = diagram.cards.wording.paths.rule_text
    menu.addAction(theme.icon("copy"), "Copy rule", lambda: QGuiApplication.clipboard().setText(rule(node)))


def add_tree_actions(menu: QMenu, view: TreeView, depth: int) -> None:
    menu.addAction(theme.icon("fit"), "Fit to the view", view.fit)
    menu.addAction(theme.icon("expand"), "Unfold all", lambda: view.show_depth(depth))


def add_picture_actions(menu: QMenu, view: TreeView) -> None:
    menu.addSeparator()
    menu.addAction(theme.icon("image"), "Save image…", view.save_image)
    menu.addAction("Copy image", view.copy_image)
    menu.addAction(theme.icon("print"), "Print…", view.print_image)
