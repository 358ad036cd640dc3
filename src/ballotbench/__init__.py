"""Backtest, score and compare forecasts of US presidential elections."""
