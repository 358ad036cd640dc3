"""Features: from a dataset and a forecast date, a row of model inputs for each election and unit.

Start with `campaign.py`, which defines what a feature is and what it may see, and `panel.py`,
which builds features for all elections. `catalog.py` lists the modules of built-in features.
"""
