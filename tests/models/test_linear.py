import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from support import backtest

from ballotbench.core.states import STATES
from ballotbench.models import TimeForChange


@pytest.fixture(scope="module")
def polled(data):
    """The last poll figure and the result of each polled state, straight from the tables."""
    polls = data["poll_averages"].query("date > '2024-07-21' or election < 2024")
    last = polls.sort_values("date").groupby(["election", "unit"]).last()
    votes = data["results"].set_index(["election", "unit"])
    rows = pd.DataFrame({"poll": 100 * last.dem / (last.dem + last.rep)}).join(
        (100 * votes.dem / (votes.dem + votes.rep)).rename("result"), how="inner"
    )
    return rows[rows.index.isin(STATES, level="unit")]


def shares(result, index):
    return result.forecasts.set_index(["election", "unit"])["share"].loc[index]


def test_polls_ols_equals_scikit_learn_leaving_one_group_out(polled):
    groups = polled.index.get_level_values("election")
    expected = cross_val_predict(
        LinearRegression(), polled[["poll"]], polled["result"], groups=groups, cv=LeaveOneGroupOut()
    )
    assert len(polled) == 592
    np.testing.assert_allclose(
        shares(backtest("polls_ols"), polled.index), expected, atol=1e-8, rtol=0
    )
    assert np.sqrt(np.mean((expected - polled["result"]) ** 2)) == pytest.approx(2.88, abs=0.01)


RUNNING = (1972, 1976, 1980, 1984, 1992, 1996, 2004, 2012, 2020)


@pytest.mark.parametrize(
    ("override", "validation", "weight"),
    [
        ("window=3", "loeo", lambda year: year in (1992, 1996, 2004)),
        ("window=3", "forward", lambda year: year in (1988, 1992, 1996)),
        ("since=1992", "loeo", lambda year: year >= 1992),
        ("decay=0.5", "loeo", lambda year: np.exp(-0.5 * abs(year - 2000) / 4)),
        ("only=incumbency", "loeo", lambda year: year not in RUNNING),
    ],
)
def test_a_restriction_trains_on_the_elections_that_it_names(polled, override, validation, weight):
    train, test = polled.drop(index=2000), polled.loc[[2000]]
    weights = [float(weight(year)) for year, _ in train.index]
    line = LinearRegression().fit(train[["poll"]], train["result"], weights)
    result = backtest("polls_ols", f"model.train.{override}", validation=validation)
    np.testing.assert_allclose(shares(result, test.index), line.predict(test[["poll"]]), atol=1e-8)


def test_an_unpolled_state_gets_the_fitted_line_at_the_uniform_swing_and_a_wider_interval():
    result = backtest("polls_ols")
    table = result.forecasts.set_index(["election", "unit"])
    intercept, slope = result.coefficients.loc[2024]
    fallback = shares(backtest("uniform_swing"), (2024, "OR"))
    assert table.loc[(2024, "OR"), "share"] == pytest.approx(intercept + slope * fallback)
    assert table.loc[(2024, "OR"), "sd"] > table.loc[(2024, "NY"), "sd"]


@pytest.mark.parametrize(("form", "terms"), [("probit", 3), ("raw", 3), ("cubic", 5)])
def test_each_form_of_the_price_has_its_own_terms(form, terms):
    assert backtest("polls_markets", f"model.price={form}").coefficients.shape == (5, terms)


def test_time_for_change_on_the_published_inputs_gives_the_known_coefficients(sources):
    rows = pd.read_csv(sources / "results/time_for_change_inputs.csv").query("year <= 2012")
    party = 2 * rows["deminc"] - 1
    X = pd.DataFrame(
        {"june_approval": rows.juneapp, "quarter_gdp": rows.q2gdp, "first_term": rows.inc1}
    ).assign(incumbent_party=party)
    fitted = TimeForChange().fit(X, 50 + party * (rows["incvote"] - 50))
    assert [*fitted.coefficients().values()] == pytest.approx([47.449, 0.1, 0.552, 4.22], abs=5e-4)
