"""Charts and the HTML pages."""
