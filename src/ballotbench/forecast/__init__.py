"""A forecast, its error distribution, and the Electoral College."""
