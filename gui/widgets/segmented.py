"""Moved to gui.widgets.buttons."""

from gui.widgets.buttons import Segmented

__all__ = ["Segmented"]
