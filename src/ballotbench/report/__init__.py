"""Charts and the HTML page."""

from ballotbench.report.pages import Report, write_forecast_page, write_report

__all__ = ["Report", "write_forecast_page", "write_report"]
