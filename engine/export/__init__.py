"""A model as text, code or a web page."""
