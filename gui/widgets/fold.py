"""Moved to gui.widgets.buttons."""

from gui.widgets.buttons import Fold

__all__ = ["Fold"]
