"""The publishers' files on House races: candidates, incumbents, districts and forecasts."""
