"""Anybody's forecast file, and the published forecasts among the source files."""

from ballotbench.sources.forecasts.forecast_file import ForecastFile
from ballotbench.sources.forecasts.published import Published, published_forecasts
from ballotbench.sources.forecasts.reader import read_forecast

__all__ = ["ForecastFile", "Published", "published_forecasts", "read_forecast"]
