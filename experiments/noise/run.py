"""How often does `ablate` say that a feature of pure noise helps?

Each trial adds synthetic columns of noise to a ridge regression on the poll figure and lean, and
backtests it on the real elections with and without each of them.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

import ballotbench as bb
from ballotbench.features.campaign import Feature
from ballotbench.models import Regressor

TRIALS = 40
NOISE_COLUMNS = 3
SETTINGS = [
    ("president", "loeo", "race"),
    ("president", "loeo", "election"),
    ("president", "forward", "race"),
    ("president", "forward", "election"),
    ("senate", "loeo", "race"),
    ("senate", "loeo", "election"),
]


def noise(number, seed, drawn_for):
    """Return a feature with a random value for each race, or for each election as GDP has."""

    def compute(campaign):
        generator = np.random.default_rng([*seed, number, campaign.election])
        return generator.normal(size=len(campaign.races.units) if drawn_for == "race" else None)

    return Feature(f"noise_{number}", compute)


rates = {}
for position, (office, validation, drawn_for) in enumerate(SETTINGS):
    tables = {}
    for trial in range(TRIALS):
        columns = [noise(number, [position, trial], drawn_for) for number in range(NOISE_COLUMNS)]
        model = Regressor(Ridge(), ["poll", "lean", *columns])
        tables[trial] = bb.ablate(model, features=columns, office=office, validation=validation)
    rows = pd.concat(tables, names=["trial", "row"])
    rates[office, validation, drawn_for] = {
        "p under 0.05": (rows["p_value"] < 0.05).mean(),
        "tables with a star": rows.groupby("trial")["significant"].any().mean(),
        "better without": (rows["change"] < 0).mean(),
        "two-sided p under 0.05": ((rows["low"] > 0) | (rows["high"] < 0)).mean(),
    }
table = pd.DataFrame(rates).T
print(f"{TRIALS} tables of {NOISE_COLUMNS} columns of noise in each setting")
print(table.round(3).to_string())
print(f"\nAll settings\n{table.mean().round(3).to_string()}")
