"""The grower, and the learners built on it."""
