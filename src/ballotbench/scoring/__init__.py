"""Pure functions: a forecast and the results in, scores out."""
