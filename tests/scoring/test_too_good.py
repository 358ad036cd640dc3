"""A forecast that needs the results is refused, and a lucky one is not."""

from functools import cache

import numpy as np
import pytest
from scipy.special import ndtr

import ballotbench as bb
from ballotbench.models import PollAverage, StateSpace
from ballotbench.scoring.too_good import why_too_good

SEVEN = ["AZ", "GA", "MI", "NC", "NV", "PA", "WI"]


@cache
def polls(office="president", horizon=1):
    return bb.backtest(PollAverage(), office=office, horizon=horizon).forecast


def rows_of(query):
    return polls().table.query(query).dropna(subset="actual")


def judge(rows, baseline=None, **columns):
    forecast = bb.Forecast(rows[["election", "unit", "actual"]].assign(**columns))
    return why_too_good(forecast, baseline or polls())


@pytest.mark.parametrize("horizon", [1, 30, 120])
def test_a_model_that_half_knows_the_results_is_stopped(data, horizon):
    actual = data.outcomes["actual"]

    class Informed(bb.Model):
        features = ("poll",)

        def predict(self, X):
            return X["poll"] + 0.6 * (actual.reindex(X.index) - X["poll"]).fillna(0)

    with pytest.raises(bb.UserError, match="no honest forecast"):
        bb.backtest(Informed(), horizon=horizon)


@pytest.mark.parametrize(
    ("query", "noise"),
    [
        ("election > 0", 2),
        ("election == 2024", 0.5),
        ("unit in @SEVEN", 1),
        ("unit in @SEVEN and election == 2024", 0.03),
        ("unit == 'US'", 0.3),
        ("unit == 'US' and election == 2024", 0),
    ],
)
def test_results_with_noise_are_too_good(query, noise):
    rows = rows_of(query)
    shares = rows["actual"] + np.random.default_rng(0).normal(0, noise, len(rows))
    assert "far below the poll average's" in judge(rows, share=shares)


def test_honest_elections_do_not_hide_a_copied_one():
    rows = rows_of("election > 0")
    assert "in 2020" in judge(
        rows, share=rows["share"].where(rows["election"] != 2020, rows["actual"])
    )


def test_probabilities_and_calls_that_come_from_the_results_are_too_good():
    rows = rows_of("election >= 2000")
    assert "Brier" in judge(rows, win_prob=np.where(rows["actual"] > 50, 0.97, 0.03))
    assert "Brier" in judge(rows, call=np.sign(rows["actual"] - 50))
    rows = rows_of("election == 2024")
    assert "imply" in judge(rows, win_prob=ndtr((rows["actual"] - 50) / 4).round(3))


def test_the_baseline_may_cover_other_races_or_be_absent():
    exact = polls().assign(share=polls()["actual"].copy())
    assert "RMSE is 0.00" in why_too_good(exact, polls().of_elections(2024))
    assert "RMSE is 0.00" in why_too_good(exact, None)
    assert why_too_good(polls(), None) is None


def test_luck_in_one_election_is_honest():
    for year in polls().elections:
        rows = rows_of(f"election == {year}")
        shared_miss = (rows["share"] - rows["actual"]).mean()
        assert judge(rows, share=rows["share"] - shared_miss) is None
        assert judge(rows, win_prob=(rows["actual"] > 50).astype(float)) is None


def test_where_the_polls_are_nearly_exact_a_model_may_be_too():
    rows = rows_of("election > 0")
    nearly = rows["actual"] + np.random.default_rng(0).normal(0, 0.1, len(rows))
    columns = {"share": nearly, "win_prob": (nearly > 50).astype(float)}
    baseline = bb.Forecast(rows[["election", "unit", "actual"]].assign(**columns))
    assert judge(rows, baseline, **columns) is None


def test_the_best_honest_model_passes_in_every_run_of_elections():
    best = bb.backtest(StateSpace(), horizon=120).forecast
    years = best.elections
    for first in range(len(years)):
        for last in range(first, len(years)):
            part = best.of_elections(*years[first : last + 1])
            assert why_too_good(part, polls(horizon=120)) is None
