"""Training with honest scores, parameter search and comparison."""
