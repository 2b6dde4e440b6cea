"""The tree with its inspector, its growth step by step, building by hand, and its rules."""
