"""Small helpers that every other package uses: arrays, dates, errors, files and text."""
