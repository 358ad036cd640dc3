"""Folds, purging and fitting: a model forecasts each election without its results."""
