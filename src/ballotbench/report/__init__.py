"""Charts and the HTML page."""

from ballotbench.report.pages import write_forecast_page

__all__ = ["write_forecast_page"]
