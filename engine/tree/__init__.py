"""The Tree value: splits, routing, pruning and rules."""
