"""The public name of the page of one forecast."""

from ballotbench.render.pages import write_forecast_page

__all__ = ["write_forecast_page"]
