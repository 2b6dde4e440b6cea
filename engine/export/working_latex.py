from engine.export.latex import document_latex as latex

__all__ = ["latex"]
