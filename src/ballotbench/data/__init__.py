"""The layout of each table, the `Dataset` that holds the tables, and the bundled data."""
