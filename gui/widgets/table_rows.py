"""Moved to gui.widgets.grid."""

from gui.widgets.grid import show_rows

__all__ = ["show_rows"]
