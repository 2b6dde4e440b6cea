"""Opening, saving, exporting and recovering the user's work."""

from gui.documents.documents import Documents

__all__ = ["Documents"]
