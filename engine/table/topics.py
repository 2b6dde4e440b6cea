"""What a notice can be about, so that the window can offer the matching remedy."""

AMBIGUOUS = "ambiguous"  # a number or date that reads two ways
STRAY = "stray"  # text among numbers or dates, or a row that does not fit
OUTSIDE = "outside"  # values that a codebook does not allow
GIVEAWAY = "giveaway"
NO_TARGET = "no target"
NA = "na"
CASE = "case"
IGNORED = "ignored"
LAYOUT = "layout"  # rows, columns and names that were dropped or changed

BY_URGENCY = (AMBIGUOUS, STRAY, GIVEAWAY, NO_TARGET, NA, CASE, IGNORED, LAYOUT, "")
