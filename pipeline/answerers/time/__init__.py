"""Questions about time: a period that narrows the search, and timelines."""
