"""The tables' layouts, the dataset and the bundle."""
