"""Why a split was chosen, and why a case got its answer."""
