"""Inner loops over plain arrays, compiled by numba.

They allocate nothing and return to Python after a budget of work, which is where arrays grow, progress
is reported and Cancel is heard. They are also ordinary Python, so a tiny table never waits for numba.
"""
