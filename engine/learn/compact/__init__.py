"""Compact: the most accurate tree of each small size.

The rows are put in bins and, where they are few, multiplied and labelled by a teacher. A search then regrows,
prunes and refits small trees on them. Last, each tree is restated on the real rows alone.
"""
