"""From a Hydra config to a backtest to MLflow, one config or thousands."""
