"""A user's column that is made from results is stopped or purged, and an honest one is not."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.models import PollAverage

FIRST = {"president": 1976, "senate": 1998, "governor": 1998}
GROUPINGS = [("president", "unit"), ("senate", "seat"), ("senate", "state"), ("governor", "unit")]
SEVEN = ["AZ", "GA", "MI", "NC", "NV", "PA", "WI"]
TO_DATE = {
    "rolling": lambda values: values.rolling(3).mean(),
    "exponential": lambda values: values.ewm(span=4).mean(),
    "expanding": lambda values: values.expanding().mean(),
}
AHEAD = {
    "centred": lambda values: values.rolling(3, center=True).mean(),
    "all years": lambda values: values.mean(),
    "next": lambda values: values.shift(-1),
}


class Reader(bb.Model):
    """It reports the elections that it is trained on."""

    features = ("x",)

    def fit(self, X, y):
        self.years_ = set(X.index.get_level_values("election"))
        return self

    def predict(self, X):
        return np.full(len(X), 50.0)

    def coefficients(self):
        return {str(year): 1 for year in self.years_}


@cache
def results(office):
    data = bb.load_data(office=office)
    rows = data.outcomes.reset_index().query("unit != 'US'")
    if office == "president":
        rows = rows[rows["unit"].str.len() == 2]
    else:
        rows = rows.merge(data["races"][["election", "unit", "seat"]])
    return rows.sort_values("election", kind="stable").assign(
        state=rows["unit"].str[:2],
        share=100 * rows["dem"] / (rows["dem"] + rows["rep"]),
        margin=rows["dem_share"] - rows["rep_share"],
        lean=rows["actual"] - rows.groupby("election")["actual"].transform("mean"),
    )


def made(office, make, measure="share", by="unit", decimals=2):
    rows = results(office)
    return rows.assign(x=rows.groupby(by)[measure].transform(make).round(decimals))


@pytest.fixture
def trained_on(tmp_path):
    """Save the column `x`, and give the elections that train the forecast of one."""

    def backtest(rows, office="president", election=2008, first=None):
        rows = rows[rows["election"] >= (first or FIRST[office])].dropna(subset="x")
        rows = rows[["election", "unit", "x"]].assign(date=rows["election"].astype(str) + "-01-01")
        folder = tmp_path if office == "president" else tmp_path / office
        folder.mkdir(exist_ok=True)
        rows.to_csv(folder / "features.csv", index=False)
        result = bb.backtest(Reader(), bb.load_data(tmp_path, office=office), elections=election)
        return {int(year) for year in result.coefficients}

    return backtest


def stopped():
    return pytest.raises(bb.UserError, match=r"feature '?x\b")


@pytest.mark.parametrize(("office", "by"), GROUPINGS)
@pytest.mark.parametrize("name", [*TO_DATE, *AHEAD])
def test_a_forgotten_shift_is_stopped(trained_on, office, by, name):
    with stopped():
        trained_on(made(office, (TO_DATE | AHEAD)[name], by=by), office)


@pytest.mark.parametrize("name", ["centred", "all years"])
def test_a_shift_does_not_mend_a_window_that_looks_ahead(trained_on, name):
    with stopped():
        trained_on(made("governor", lambda values: AHEAD[name](values.shift())), "governor")


@pytest.mark.parametrize("name", TO_DATE)
def test_a_slip_is_stopped_in_any_form(trained_on, name):
    make, rng = TO_DATE[name], np.random.default_rng(0)
    plain = made("president", make)
    for rows in (
        made("president", make, "margin", decimals=0),
        made("president", make, "lean", decimals=1),
        made("president", lambda values: make(values.diff())),
        plain[plain["unit"].isin(SEVEN)],
        plain[rng.random(len(plain)) > 0.3],
    ):
        with stopped():
            trained_on(rows)


def test_a_shift_by_state_must_skip_the_other_senate_race_of_the_year(trained_on):
    with stopped():
        trained_on(made("senate", pd.Series.shift, by="state"), "senate")
    rows = results("senate")
    last = rows.groupby(["state", "election"])["share"].mean().groupby("state").shift()
    assert trained_on(rows.join(last.rename("x"), on=["state", "election"]), "senate")


def test_a_mean_of_presidential_results_is_stopped_in_the_senate(trained_on):
    means = made("president", TO_DATE["rolling"])[["election", "state", "x"]]
    with stopped():
        trained_on(results("senate").merge(means), "senate")


@pytest.mark.parametrize(
    ("make", "purged"),
    [
        (lambda values: values.shift().rolling(3).mean(), {1992, 1996, 2000}),
        (lambda values: values.shift().rolling(6).mean(), set(range(1992, 2013, 4))),
        (lambda values: values.shift(2) - values.shift(7), {1996, 2016}),
        (lambda values: values.shift().ewm(span=4).mean(), set(range(1992, 2025, 4))),
        (lambda values: values.shift().expanding().mean(), set(range(1992, 2025, 4))),
    ],
)
@pytest.mark.parametrize("measure", ["share", "lean"])
def test_exactly_the_lags_that_a_column_reads_are_purged(trained_on, make, purged, measure):
    years = trained_on(made("president", make, measure, decimals=1), election=1988)
    assert years == set(range(1976, 2025, 4)) - {1988} - purged


@pytest.mark.parametrize(
    ("office", "by"), [("senate", "seat"), ("senate", "unit"), ("governor", "unit")]
)
def test_a_shifted_mean_of_a_seats_results_is_purged(office, by):
    class Spy(Reader):
        def fit(self, X, y):
            self.rows_ = X.index.tolist()
            return self

        def coefficients(self):
            return {f"{year} {unit}": 1 for year, unit in self.rows_}

    def column(rows):
        means = rows.groupby(by)["share"].transform(
            lambda values: values.shift().ewm(span=4).mean()
        )
        return rows.assign(x=means.round(2))

    rows = results(office)
    before = column(rows).query("election >= 1998").dropna(subset="x")
    after = column(rows.assign(share=rows["share"] + 10 * (rows["election"] == 2010)))
    moved = before[before["x"] != after["x"][before.index]]
    table = before[["election", "unit"]].assign(
        date=pd.Timestamp("1990"), name="x", value=before["x"]
    )
    data = bb.load_data(office=office).replace(features=table)
    trained = set(bb.backtest(Spy(), data, elections=2010).coefficients)
    assert len(moved) > 50 and len(trained) > 100
    assert trained.isdisjoint(moved["election"].astype(str) + " " + moved["unit"])


@pytest.mark.parametrize("office", FIRST)
def test_honest_columns_are_not_stopped(trained_on, office):
    rows, rng = results(office), np.random.default_rng(0)
    polls = bb.backtest(PollAverage(), office=office).forecasts.set_index(["election", "unit"])
    polls = rows.join(polls["share"].rename("poll"), on=["election", "unit"])["poll"]
    states = rows["state"].unique()
    area = rows["state"].map(dict(zip(states, rng.lognormal(4, 1, len(states)), strict=True)))
    for column in (area, (area > 60) * 1.0, rng.normal(size=len(rows))):
        assert (
            len(trained_on(rows.assign(x=column), office))
            == len(set(rows.query(f"election >= {FIRST[office]}")["election"])) - 1
        )
    assert trained_on(rows.assign(x=area).query("state in @SEVEN"), office)
    last = rows.groupby("unit")["share"].shift()
    for column in (polls.round(), 0.3 * polls + 0.7 * last):
        assert trained_on(rows.assign(x=column), office)


def test_a_lean_that_is_fixed_on_old_elections_is_honest(trained_on):
    rows = results("president")
    old = rows.query("1960 <= election <= 1968").groupby("unit")["lean"].mean()
    years = trained_on(rows.assign(x=rows["unit"].map(old)), first=1960)
    assert years == set(range(1960, 2025, 4)) - {2008}
