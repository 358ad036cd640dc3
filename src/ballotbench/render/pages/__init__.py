"""Charts and the HTML page."""

from ballotbench.render.pages.forecast_page import write_forecast_page
from ballotbench.render.pages.report_page import Report

__all__ = ["Report", "write_forecast_page"]
