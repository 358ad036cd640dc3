"""The map of 435 districts, and the size of its page."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from house import YEAR, live_house
from pages import page_data

from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws
from ballotbench.offices.house import HOUSE
from ballotbench.render.pages import write_forecast_page
from ballotbench.render.pages.tiles import layout


@pytest.mark.parametrize("election", [1998, 2002, 2012, 2022])
def test_every_apportionment_has_435_tiles_that_look_like_the_country(election):
    drawn = layout(bundled(HOUSE).races, election, frozenset())
    tiles, labels = (pd.DataFrame(drawn.tables[name]) for name in ("tiles", "labels"))
    assert tiles["unit"].nunique() == len(tiles) == 435 and len(labels) == 50
    corners = np.vstack([tiles[["x", "y"]], labels[["x", "y"]] - [0, 1]])
    apart = np.abs(corners[:, None] - corners).max(axis=-1)
    assert apart[np.triu_indices(len(corners), 1)].min() > 0.99
    assert tiles["x"].max() + 1 <= drawn.shape.columns and drawn.shape.rows < drawn.shape.columns

    centres = tiles.groupby(tiles["unit"].str[:2])[["x", "y"]].mean()
    for north_to_south in ("ME NY PA VA NC SC FL", "MI OH GA FL", "ND NE OK TX", "WA OR CA"):
        assert centres["y"][north_to_south.split()].is_monotonic_increasing
    assert centres["x"][["CA", "NV", "CO", "MO", "IL", "OH", "PA", "NJ"]].is_monotonic_increasing


def test_a_live_page_is_under_4_mb_even_if_every_race_is_a_toss_up(tmp_path):
    live = live_house()
    units = tuple(live.forecast["unit"])
    coins = np.random.default_rng(0).integers(50, 52, (100_000, len(units)), np.int8)
    forecast = Forecast(live.forecast.table, {YEAR: Draws(units, coins)}, live.forecast.races)
    write_forecast_page("Coins", replace(live, forecast=forecast), tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 4_000_000
    assert page_data(tmp_path / "page.html")["whatIf"]["draws"] > 30_000
