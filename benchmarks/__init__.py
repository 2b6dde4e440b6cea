"""Speed and memory, as ratios to a peer in the same run."""

import engine  # noqa: F401  Before NumPy, as in the program, so that BLAS keeps to one thread.
