"""Charts and the HTML page."""

from ballotbench.report.pages import Report, write_forecast_page

__all__ = ["Report", "write_forecast_page"]
