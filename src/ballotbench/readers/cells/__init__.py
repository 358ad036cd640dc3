"""Cells: headers, numbers, dates, places and names, as people spell them."""
