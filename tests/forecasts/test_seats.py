import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats
from support import backtest, backtester, electors_of, model_of, plain_tipping

from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws
from ballotbench.forecasts.seats import Seats, simulate
from ballotbench.offices.races import Races
from ballotbench.uncertainty.settings import Uncertainty


def forecast_with(kind):
    return backtester().run(model_of("poll_average"), Uncertainty(kind)).forecast


def draws_of(forecast, election, count=200_000):
    joint = forecast.joint[election]
    return pd.DataFrame(np.concatenate([*joint.chunks(count, 0)]), columns=joint.units, dtype=float)


@pytest.mark.parametrize("kind", ["independent", "win_rate"])
def test_independent_states_give_the_exact_convolution(kind):
    forecast = forecast_with(kind)
    states = forecast.of_elections(2000).of_units("states").table.set_index("unit")
    # Without the districts, which move with their states.
    centre = forecast.joint[2000].centre.copy()
    centre[51:] = np.nan
    alone = Forecast(
        forecast.table, {2000: replace(forecast.joint[2000], centre=centre)}, forecast.races
    )
    exact = np.ones(1)
    for electors, chance in zip(states["electors"].astype(int), states["win_prob"], strict=True):
        exact = np.convolve(exact, [1 - chance, *[0] * (electors - 1), chance])
    simulated = simulate(alone, 2000, draws=400_000).chances
    assert np.abs(simulated.cumsum() - exact.cumsum()).max() < 0.003


@pytest.mark.parametrize(
    ("election", "electors"),
    [
        *zip(range(2000, 2025, 4), [267, 252, 365, 332, 232, 306, 226], strict=True),
        (1948, 331),
        (1960, 317),
    ],
)
def test_the_results_themselves_give_the_real_electors(data, election, electors):
    awarded = electors_of(data, election)
    shares = data.outcomes.loc[election, "actual"].reindex(awarded.index).fillna(0)
    table = awarded.reset_index().assign(election=election, share=shares.to_numpy())
    joint = {election: Draws(tuple(awarded.index), shares.to_numpy()[None])}
    assert simulate(Forecast(table, joint), election).chances[electors] == 1


@pytest.mark.parametrize("election", [1976, 2000, 2024])
def test_the_draws_agree_with_the_closed_forms(election):
    forecast = forecast_with("correlated")
    table = forecast.of_elections(election).table.set_index("unit")
    draws = draws_of(forecast, election)
    draws["US"] = draws @ table["voters"].drop("US").fillna(0)
    np.testing.assert_allclose((draws > 50).mean(), table["win_prob"], atol=0.004)
    np.testing.assert_allclose(draws.quantile(0.1), table["lo80"], atol=0.08)
    scale = table["sd"] * np.sqrt(1 - 2 / table["df"])
    np.testing.assert_allclose(
        stats.t.sf(50, table["df"], table["share"], scale), table["win_prob"]
    )


def test_districts_average_to_their_state_in_every_draw():
    draws = draws_of(forecast_with("correlated"), 2020, 1000)
    for state in ("ME", "NE"):
        np.testing.assert_allclose(
            draws.filter(like=f"{state}-").mean(axis=1), draws[state], atol=1e-4
        )


def test_the_summary_equals_a_plain_count_over_the_same_draws():
    forecast = forecast_with("correlated")
    table = forecast.of_elections(2024).of_units("all").table.set_index("unit")
    draws, college = draws_of(forecast, 2024, 2000), simulate(forecast, 2024, draws=2000)
    won = (draws > 50) @ table["electors"]
    tipping = []
    for (_, draw), electors in zip(draws.iterrows(), won, strict=True):
        safest_first = table["electors"][draw.sort_values(ascending=electors < 269).index]
        tipping += [(safest_first.cumsum() >= 270).idxmax()] * (electors != 269)
    popular = draws @ table["voters"].fillna(0)
    expected = [(won >= 270).mean(), (won == 269).mean(), (won < 269).mean()]
    assert [college.win, college.tie, college.loss] == pytest.approx(expected)
    assert college.split == pytest.approx(((popular - 50) * (won - 269) < 0).mean())
    assert college.tipping.to_dict() == pytest.approx(
        (pd.Series(tipping).value_counts() / 2000).to_dict()
    )


def test_maine_splits_from_1972_and_nebraska_from_1992():
    table = backtest("poll_average").forecast.of_units("districts").table
    assert table.groupby("unit")["election"].min().tolist() == [1972, 1972, 1992, 1992, 1992]


def test_the_same_seed_gives_the_same_numbers_and_another_does_not():
    forecast = forecast_with("correlated")
    first, again, other = (simulate(forecast, 2020, draws=999, seed=s).chances for s in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_memory_does_not_grow_with_the_draws():
    forecast, peaks = forecast_with("correlated"), []
    # Both are too many for their random numbers to be kept, whichever tests ran before.
    for draws in (110_000, 550_000):
        tracemalloc.start()
        simulate(forecast, 2020, draws=draws)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


@given(st.integers(2, 200), st.integers(1, 60), st.none() | st.floats(0, 1), st.integers(0, 999))
@example(200, 60, None, 0)
@example(128, 1, 0.9, 0)
@example(64, 3, 0.1, 0)
def test_tipping_points_equal_a_plain_argsort_for_any_seats_and_majority(count, most, part, seed):
    random = np.random.default_rng(seed)
    units, seats = tuple(f"OH-{at}" for at in range(count)), random.integers(1, most + 1, count)
    total = int(seats.sum())
    dem = total // 2 + 1 if part is None else 1 + round(part * (total - 1))
    table = pd.DataFrame({"election": 2020, "unit": units, "state": "OH", "seats": seats})
    races = Races(table, "synthetic", None if part is None else {2020: dem})
    # Quarter points from 0 to 100, so that landslides and exact ties both occur.
    draws = (random.normal(50, 15, (30, 1)) + random.normal(0, 15, (30, count))).clip(0, 100)
    draws = (4 * draws).round() / 4
    forecast = Forecast(table.assign(share=50, electors=seats), {2020: Draws(units, draws)}, races)
    rep = dem if part is None else total - dem + 1
    expected = plain_tipping(draws, units, seats, dem, rep)
    assert simulate(forecast, 2020).tipping.to_dict() == pytest.approx(expected)


def test_the_interval_leaves_the_same_chance_in_each_tail():
    seats = Seats(stats.binom.pmf(range(101), 100, 0.4), (51, 51), 0)
    for level in (50, 80, 95):
        assert seats.interval(level) == stats.binom.interval(level / 100, 100, 0.4)


def test_a_forecast_of_winners_alone_has_no_popular_vote_and_no_tipping_point():
    seats = simulate(forecast_with("win_rate"), 2020, draws=100)
    assert np.isnan(seats.split) and seats.tipping.empty
