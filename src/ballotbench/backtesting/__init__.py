"""Folds, the backtest, and the checks that a model keeps the guarantee."""
