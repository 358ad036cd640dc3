"""From point forecasts to distributions: error sizes, wider intervals and joint forecasts."""
