"""Read anybody's forecast file. `reader.read_forecast` shows the steps in order."""
