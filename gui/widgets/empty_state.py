"""Moved to gui.widgets.pages."""

from gui.widgets.pages import EmptyState

__all__ = ["EmptyState"]
