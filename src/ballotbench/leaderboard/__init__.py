"""Ranking and paired comparison of scored forecasts."""
