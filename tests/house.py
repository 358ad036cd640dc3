"""A forecast of the House that needs no model: the results of 2022, with made-up errors."""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, summary_of
from ballotbench.forecasts.seats import simulate
from ballotbench.live.live_forecast import LiveForecast
from ballotbench.offices.house import HOUSE

YEAR = 2022


@cache
def uncontested():
    """The party of each such district, straight from the calendar."""
    calendar = bundled(HOUSE)["races"].query(f"election == {YEAR}")
    return calendar.set_index("unit")["settled"].dropna()


@cache
def drawn_shares():
    """Draws by contested districts. Their number fills no whole word of 32 bits."""
    results = bundled(HOUSE)["results"].query(f"election == {YEAR}").set_index("unit")
    results = results.drop(uncontested().index)
    centre = (100 * results["dem"] / (results["dem"] + results["rep"])).clip(25, 75)
    random = np.random.default_rng(0)
    errors = random.normal(0, 2, (3001, 1)) + random.normal(0, 3, (3001, len(centre)))
    return pd.DataFrame(centre.to_numpy() + errors, columns=centre.index)


def seats_in(shares):
    """The Democrats' seats in each draw."""
    return (shares > 50).sum(axis=1) + (uncontested() == "D").sum()


@cache
def live_house():
    shares = drawn_shares()
    table = pd.DataFrame({"election": YEAR, "unit": shares.columns, "electors": 1})
    table = table.assign(**summary_of(shares.to_numpy()))
    joint = {YEAR: Draws(tuple(shares.columns), shares.to_numpy())}
    forecast = Forecast(table, joint, bundled(HOUSE).races)
    return LiveForecast(YEAR, date(YEAR, 11, 7), forecast, simulate(forecast, YEAR), [])
