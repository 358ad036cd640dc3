import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import backtest

import ballotbench as bb
from ballotbench.core.states import STATES
from ballotbench.features.panel import Panel
from ballotbench.models import PollsOLS, Regressor, TimeForChange
from ballotbench.models.least_squares import estimates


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
    ).assign(incumbent_party=party, lean=0)
    fitted = TimeForChange().fit(X, 50 + party * (rows["incvote"] - 50))
    assert [*fitted.coefficients().values()] == pytest.approx([47.449, 0.1, 0.552, 4.22], abs=5e-4)


def jackknifed(design, y, weights, elections):
    """CR3 by its sandwich formula, with no refit."""
    X = np.column_stack([np.ones(len(y)), design]) * np.sqrt(weights)[:, None]
    y, bread = y * np.sqrt(weights), np.linalg.inv(X.T @ X)
    residuals, meat = y - X @ bread @ X.T @ y, 0
    for year in (years := np.unique(elections)):
        own = X[elections == year]
        leverage = np.eye(len(own)) - own @ bread @ own.T
        score = own.T @ np.linalg.solve(leverage, residuals[elections == year])
        meat = meat + np.outer(score, score)
    return np.sqrt(np.diag(bread @ meat @ bread) * (len(years) - 1) / len(years))


def test_standard_errors_are_the_cluster_sandwich_with_leverage():
    rng = np.random.default_rng(0)
    elections, weights = rng.integers(6, size=80), rng.uniform(0.2, 1, 80)
    design, y = rng.normal(size=(80, 2)), rng.normal(size=80) + rng.normal(size=6)[elections]
    found = estimates(["a", "b"], design, y, weights, elections)
    assert found["se"].tolist() == pytest.approx(jackknifed(design, y, weights, elections))
    low, high = stats.t.interval(0.95, 5, found["estimate"], found["se"])
    assert pytest.approx(np.array([low, high])) == found[["low", "high"]].to_numpy().T


def test_intervals_hold_the_truth_when_five_elections_each_err_together():
    rng, elections, held = np.random.default_rng(0), np.repeat(np.arange(5), 20), []
    for _ in range(400):
        x, error = rng.normal(size=(2, 100)) + rng.normal(size=(2, 5))[:, elections]
        slope = estimates(["x"], x[:, None], x + error, None, elections).loc["x"]
        held.append(slope["low"] < 1 < slope["high"])
    assert np.mean(held) > 0.92


@pytest.mark.parametrize("elections", [[0, 0, 0, 0], [0, 0, 0, 1]])
def test_a_term_that_one_election_determines_has_no_standard_error(elections):
    x = np.array([[0.0], [0], [0], [1]])
    found = estimates(["x"], x, np.arange(4.0), None, np.array(elections))
    assert found["se"].isna().all()
    assert found["estimate"].tolist() == pytest.approx([1, 2])


def test_a_backtests_estimates_are_those_of_all_its_elections(data):
    X = Panel(data, 1).frame([Panel(data, 1).block(name) for name in ("poll", "polled")])
    rows = X.join(data.outcomes["actual"]).dropna().query("polled == 1")
    rows = rows[rows.index.isin(STATES, level="unit")]
    years = rows.index.get_level_values("election").to_numpy()
    found = bb.backtest(PollsOLS()).estimates
    assert found["estimate"].tolist() == pytest.approx(
        np.polyfit(rows["poll"], rows["actual"], 1)[::-1]
    )
    expected = jackknifed(rows[["poll"]], rows["actual"].to_numpy(), np.ones(len(rows)), years)
    assert found["se"].tolist() == pytest.approx(expected)


def test_scikit_learns_least_squares_has_estimates_and_a_penalised_fit_has_none():
    def backtest(estimator):
        return bb.backtest(Regressor(estimator, ["national_poll"], units="nation"), elections=2024)

    plain = backtest(LinearRegression()).estimates
    scaled = backtest(make_pipeline(StandardScaler(), LinearRegression())).estimates
    assert scaled["p_value"].iloc[1] == pytest.approx(plain["p_value"].iloc[1])
    assert backtest(Ridge()).estimates.empty
