"""Moved to gui.writer."""

from gui.writer import source_refusal

__all__ = ["source_refusal"]
