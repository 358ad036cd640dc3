"""A dataset and a forecast date in; one row per election and unit out."""
