"""Results in a notebook: a short summary of each, and the report's charts one at a time."""
