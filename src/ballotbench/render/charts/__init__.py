"""Every chart, as the Vega-Lite that both the page and the saved images draw."""
