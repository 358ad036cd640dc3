import numpy as np
import pandas as pd
import pytest

from ballotbench.core.states import STATES
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.entry import Entry


def _forecast(errors, actual=52.0, **columns):
    errors = np.atleast_2d(np.asarray(errors, float))
    years, units = errors.shape
    table = pd.DataFrame(
        {
            "election": np.repeat(1972 + 4 * np.arange(years), units),
            "unit": STATES[:units] * years,
            "actual": np.broadcast_to(actual, errors.shape).ravel(),
        }
    )
    extra = {key: np.broadcast_to(value, errors.shape).ravel() for key, value in columns.items()}
    table = table.assign(share=table["actual"] + errors.ravel(), **extra)
    return Forecast(table.dropna(subset=["share", *extra], how="all"))


@pytest.fixture
def entry():
    """Makes a synthetic entry from its errors, with a row for each election from 1972."""

    def make(name, errors, baseline=None, facts=None, **columns):
        baseline = None if baseline is None else _forecast(baseline)
        facts = {"validation": "loeo"} | (facts or {})
        return Entry.of(name, _forecast(errors, **columns), baseline, **facts)

    return make
