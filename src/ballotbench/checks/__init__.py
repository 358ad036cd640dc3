"""The guards against leaks that every backtest passes, and the checks of `check-model`."""
