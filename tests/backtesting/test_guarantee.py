"""Change what a fold must not see, and its forecast must not move."""

from functools import cache
from random import Random
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from support import MODELS, model_of

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.checks.scrambling import scramble
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.features.aggregator import Averaging
from ballotbench.features.campaign import feature
from ballotbench.features.panel import Panel
from ballotbench.models import Model, PollsOLS
from ballotbench.uncertainty.settings import Uncertainty

YEAR, HORIZON = 2012, 30


@cache
def folds(scheme, scrambled, year=YEAR, horizon=HORIZON):
    data = bundled()
    if scrambled:
        data = scramble(data, year, horizon, later=scheme == "forward")
    return Backtester(Panel(data, horizon), scheme, [year])


def movement(model, scheme, uncertainty=None, year=YEAR, horizon=HORIZON):
    before, after = (
        folds(scheme, scrambled, year, horizon).run(model, uncertainty)
        for scrambled in (False, True)
    )
    assert not np.allclose(before.forecasts["actual"], after.forecasts["actual"])
    numbers = [
        np.concatenate(
            [
                result.forecasts.drop(columns=["unit", "region", "actual"])
                .fillna(0)
                .replace(np.inf, 0),
                *(next(joint.chunks(4, 0)) for joint in result.forecast.joint.values()),
                result.coefficients,
            ],
            axis=None,
        )
        for result in (before, after)
    ]
    return np.abs(numbers[0] - numbers[1]).max()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("scheme", ["loeo", "forward"])
def test_no_shipped_model_moves(name, scheme):
    assert movement(model_of(name), scheme) < 1e-9


def drawn_settings():
    """Elections from each era, at horizons from the eve to the spring."""
    random = Random(0)
    eras = [(1972, 1976, 1980), (1984, 1988, 1992, 1996, 2000), (2008, 2016, 2020), (2024,)]
    horizons = [(1, 7), (45, 100), (150, 240), (2, 90)]
    schemes = ["loeo", "forward", "loeo", "forward"]
    return [
        (random.choice(years), random.randint(*days), scheme)
        for years, days, scheme in zip(eras, horizons, schemes, strict=True)
    ]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("year", "horizon", "scheme"), drawn_settings())
def test_no_shipped_model_moves_in_other_elections_or_at_other_horizons(
    name, year, horizon, scheme
):
    day = pd.Timestamp(election_day(year)) - pd.Timedelta(days=horizon)
    prices = bundled()["markets"].query("election == @year")
    if "markets" in name and not (prices["date"] <= day).any():
        with pytest.raises(UserError, match="no market prices"):
            movement(model_of(name), scheme, None, year, horizon)
    elif name == "fundamentals" and year < 2000:
        with pytest.raises(UserError, match="no generic ballot"):
            movement(model_of(name), scheme, None, year, horizon)
    else:
        assert movement(model_of(name), scheme, None, year, horizon) < 1e-9


@pytest.mark.parametrize(
    "config",
    [
        ("ensemble", "model.weights=fitted", "model.models=[polls_ols,last_election]"),
        ("polls_ols", "model.days=30", "model.tune.train.window=[2,5]"),
        ("elastic_net", "model.train.window=3", "model.fixed_effects=true"),
        ("elastic_net", "model.polls=false", "model.train.only=incumbency"),
    ],
)
def test_no_option_moves_it(config):
    assert movement(model_of(*config), "loeo") < 1e-9


@pytest.mark.parametrize("kind", ["independent", "win_rate"])
def test_no_error_model_moves_it(kind):
    assert movement(model_of("polls_ols"), "loeo", Uncertainty(kind, voters="last")) < 1e-9


@feature(lags=[1], reading=lambda campaign: np.zeros(57, bool))
def smuggled(campaign):
    """Reads the last result while claiming that no row does, so that nothing is purged."""
    return campaign.result(1).fillna(50)


class Leaky(Model):
    features = (smuggled,)

    def fit(self, X, y):
        self.level_ = X["smuggled"].mean()
        return self

    def predict(self, X):
        return (X["smuggled"] + self.level_) / 2


def test_a_leaky_model_does_move():
    assert movement(Leaky(), "loeo") > 0.01


def test_scrambling_changes_all_that_is_hidden_and_nothing_else(data):
    noisy = scramble(data, 2016, 90, later=False)
    for name in ("results", "poll_averages", "markets", "approval", "economy"):
        table = data[name]
        changed = table.index.isin(table.compare(noisy[name]).index)
        late = table["date"] > "2016-08-10" if "date" in table else True
        assert (changed == ((table["election"] == 2016) & late)).all(), name


class Spy(Model):
    features = ("poll", "polled")
    seen: ClassVar[list] = []

    def fit(self, X, y):
        self.seen.append(X)
        return self

    def predict(self, X):
        return X["poll"]


def test_exactly_the_rows_that_read_the_held_out_result_are_purged(data):
    Backtester(Panel(data), "loeo", [1976]).run(Spy())
    rows = Spy.seen[0].groupby("election")["polled"].agg(["size", "sum"])
    assert 1976 not in rows.index
    # Unpolled states fall back on lean, which reads two elections back.
    assert rows.loc[[1972, 1980, 1984, 1988], "size"].tolist() == [51, 42, 30, 51]
    assert rows.loc[[1980, 1984], "sum"].tolist() == [42, 30]


def test_a_feature_cannot_read_a_result_that_it_did_not_declare(data):
    for lag in (0, 2):
        with pytest.raises(UserError, match="without declaring"):
            Panel(data).block(feature(lags=[1])(lambda campaign, lag=lag: campaign.result(lag)))
    with pytest.raises(UserError, match="Unknown campaign table"):
        Panel(data).block(lambda campaign: campaign.table("results"))


def test_graded_polls_of_later_elections_are_purged_since_grades_carry_results(data):
    synthetic = {"election": 2020, "unit": "PA", "date": "2020-10-01", "dem": 50, "rep": 45}
    graded = data.replace(polls=pd.DataFrame([synthetic | {"grade": 3}]))
    for weight, purged in ((0, False), (1, True)):
        panel = Panel(graded, 1, Averaging(grade=weight))
        years = panel.years.tolist()
        assert panel.block("poll").reads[years.index(2020), :, years.index(2000)].all() == purged


class Mean(Model):
    features = ("poll",)

    def predict(self, X):
        return X["poll"].to_numpy()


class Noisy(Mean):
    def predict(self, X):
        return super().predict(X) + np.random.default_rng().uniform(size=len(X))


class Sorting(Mean):
    def predict(self, X):
        return super().predict(X.sort_index())


class Fractions(Mean):
    def predict(self, X):
        return super().predict(X) / 100


def test_fractions_are_refused():
    with pytest.raises(UserError, match="in points"):
        folds("loeo", False).run(Fractions())


class Pooling(Mean):
    def predict(self, X):
        return 0.9 * X["poll"] + 0.1 * X["poll"].mean()


def test_a_model_that_pools_its_rows_is_not_shown_the_purged_ones():
    plain = Backtester(Panel(bundled(), HORIZON), "loeo", [2008]).run(Pooling()).forecasts
    noisy = Panel(scramble(bundled(), 2008, HORIZON, later=False), HORIZON)
    assert plain["sd"].equals(Backtester(noisy, "loeo", [2008]).run(Pooling()).forecasts["sd"])


def test_a_feature_that_edits_its_table_changes_no_other(data):
    def vandal(campaign):
        rows = campaign.table("poll_averages")
        rows["dem"] -= 3
        return 0

    panel = Panel(data)
    panel.block(vandal)
    assert panel.frame(["poll"]).equals(Panel(data.replace()).frame(["poll"]))


class Extreme(Mean):
    def predict(self, X):
        return 50 + 2 * (super().predict(X) - 50)


class Peeking(Mean):
    def predict(self, X):
        return bundled().outcomes["actual"].loc[X.index]


@pytest.mark.parametrize(
    ("model", "failed"),
    [
        (PollsOLS(), []),
        (Leaky(), ["ignores scrambled hidden data (validation=loeo)"]),
        (Noisy(), ["repeats with the same seed"]),
        (Sorting(), ["ignores the order of rows"]),
        (Extreme(), ["stays within 0-100"]),
        (Peeking(), ["is not so accurate that it must have leaked"]),
    ],
)
def test_the_checker_fails_a_model_for_its_own_fault_alone(data, model, failed):
    assert [check.name for check in bb.check_model(model, data) if not check.passed] == failed
