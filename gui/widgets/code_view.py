"""Moved to gui.widgets.labels."""

from gui.widgets.labels import code_view

__all__ = ["code_view"]
