"""Users' files: cells, one vocabulary, then forecasts, results, polls and folders."""
