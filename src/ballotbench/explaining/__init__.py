"""Why a model forecast what it did: its inputs, and the parts that add up to each forecast."""
