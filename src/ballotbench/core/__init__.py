"""The types that forecasting and judging share: races, forecasts and seats."""
