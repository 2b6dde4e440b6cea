"""The grower, and the learners built on it."""

import warnings

# scikit-learn would ask on standard error whether a target with many small classes is a mistake.
warnings.filterwarnings("ignore", "The number of unique classes is greater than", UserWarning)
