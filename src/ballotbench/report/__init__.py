"""Charts and the HTML page."""

from ballotbench.report.forecast_page import write_forecast_page
from ballotbench.report.report_page import Report

__all__ = ["Report", "write_forecast_page"]
