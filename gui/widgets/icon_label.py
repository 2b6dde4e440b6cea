"""Moved to gui.widgets.labels."""

from gui.widgets.labels import IconLabel

__all__ = ["IconLabel"]
