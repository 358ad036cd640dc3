"""What a hurried user does in a notebook gives the right figures, or is stopped."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ballotbench as bb
from ballotbench.models import PollAverage, Regressor

YEARS = [2008, 2012, 2016]


def repeating(feature):
    return Regressor(DummyRegressor(), [feature], offset=feature.name)


def test_a_feature_sees_a_variable_change():
    @bb.feature(lags=[1])
    def mix(campaign):
        return (weight * campaign.result(1) + (1 - weight) * 50).fillna(50)

    errors = []
    for weight in (0.9, 0.1):  # noqa: B007
        errors.append(bb.backtest(repeating(mix)).metrics["rmse"])
    assert errors == pytest.approx([7.53, 10.54], abs=0.005)


def test_editing_what_was_returned_changes_nothing_later():
    before = bb.backtest(PollAverage(), horizon=3)
    expected = dict(before.metrics)
    loaded = bb.load_data()
    polls = loaded.tables["poll_averages"]
    polls["dem"] = 1.0
    for table in (before.baseline.forecasts, before.baseline.scores, loaded.outcomes):
        table.loc[:, table.select_dtypes("number").columns] = 1
    before.baseline.metrics["rmse"] = 0
    for horizon in (3, 4):
        after = bb.backtest(PollAverage(), horizon=horizon)
        assert after.baseline.forecasts.equals(after.forecasts)
        assert after.baseline.metrics["rmse"] == pytest.approx(expected["rmse"], abs=0.05)


def test_a_backtest_is_scored_on_its_own_results_and_elections(data):
    results = data["results"]
    mine = data.replace(results=results.assign(rep=results["rep"] * 0.9))
    made = bb.backtest(PollAverage(), mine, elections=[2020, 2024])
    assert bb.score(made).scores["rmse"] == pytest.approx(made.metrics["rmse"])
    one = bb.score(made, elections=[2020]).scores["rmse"]
    assert one == pytest.approx(made.by_election.loc[2020, "rmse"])
    for keywords in ({"eletion": 2020}, {"party": "rep"}, {"horizon": 30}, {"elections": [2016]}):
        with pytest.raises(bb.UserError):
            bb.score(made, **keywords)


def careless(kind):
    """A new class each time, which keeps each election's bias where every fold can see it."""
    shared, table, series = {}, np.zeros(3000), pd.Series(dtype=float)

    class Careless(bb.Model):
        features = ("poll",)
        log = []  # noqa: RUF012

        def fit(self, X, y, default={}):  # noqa: B006
            bias = (y - X["poll"]).groupby("election").mean().to_dict()
            if kind == "first fit":
                Careless.first = getattr(Careless, "first", bias)
            self.log.append(bias)
            for year, value in bias.items():
                table[year] = series[year] = shared[year] = default[year] = value
            self.default_ = default
            return self

        def predict(self, X):
            year = X.index[0][0]
            known = {
                "closure": shared.get(year, 0),
                "array": table[year],
                "series": series.get(year, 0),
                "default": self.default_.get(year, 0),
                "list": next((bias[year] for bias in self.log if year in bias), 0),
                "first fit": getattr(Careless, "first", {}).get(year, 0),
            }
            return X["poll"] + known.get(kind, 0)

    return Careless()


@pytest.mark.parametrize("kind", ["closure", "array", "series", "default", "list", "first fit"])
def test_a_model_that_remembers_is_stopped_every_time(kind):
    model = careless(kind)
    for _ in range(2):
        with pytest.raises(bb.UserError, match="from one fit to the next"):
            bb.backtest(model, elections=YEARS)


def test_a_model_that_was_fitted_by_hand_first_is_stopped(data):
    model, actual = careless("closure"), data.outcomes["actual"].dropna()
    model.fit(actual.to_frame("poll") + 1, actual)
    with pytest.raises(bb.UserError, match="from one fit to the next"):
        bb.backtest(model, elections=YEARS)


def test_a_model_that_remembers_in_a_file_is_stopped(tmp_path):
    class OnDisk(bb.Model):
        features = ("poll",)

        def fit(self, X, y):
            for year, bias in (y - X["poll"]).groupby("election").mean().items():
                (tmp_path / str(year)).write_text(str(bias))
            return self

        def predict(self, X):
            path = tmp_path / str(X.index[0][0])
            return X["poll"] + (float(path.read_text()) if path.exists() else 0)

    with pytest.raises(bb.UserError, match="a file"):
        bb.backtest(OnDisk(), elections=YEARS)


def test_a_log_and_unseeded_noise_are_no_leak():
    class Noisy(bb.Model):
        features = ("poll",)

        def predict(self, X):
            return X["poll"] + np.random.default_rng().normal(0, 0.01, len(X))

    polls, logging = bb.backtest(PollAverage(), elections=YEARS).metrics["rmse"], careless("none")
    assert bb.backtest(logging, elections=YEARS).metrics["rmse"] == polls
    assert 2008 not in logging.log[0] and len(logging.log) > 30
    assert bb.backtest(Noisy(), elections=YEARS).metrics["rmse"] == pytest.approx(polls, abs=0.01)


def test_a_features_cache_lasts_one_call():
    @cache
    def level():
        return current

    @bb.feature()
    def flat(campaign):
        return level()

    model = Regressor(DummyRegressor(strategy="constant", constant=0), [flat], offset="flat")
    for current in (40, 60):  # noqa: B007
        made = bb.backtest(model, elections=2016)
    assert set(made.forecasts["share"].round(9)) == {60}


def folder_with(tmp_path, column, header="x", lag=0):
    rows = column.dropna().rename(header).reset_index().query("election >= 1960")
    rows["election"] += 4 * lag
    (tmp_path / "mine").mkdir(exist_ok=True)
    dated = rows.assign(date=rows["election"].astype(str) + "-01-01")
    dated.to_csv(tmp_path / "mine/features.csv", index=False)
    return bb.load_data(tmp_path / "mine")


def forms_of(outcomes):
    share = outcomes["actual"]
    nation = share.xs("US", level="unit").reindex(share.index, level="election")
    before = share.rename(lambda year: year + 4, level="election")
    return {
        "share": share,
        "rounded": share.round(),
        "republican fraction": 1 - share / 100,
        "margin of all votes": outcomes["dem_share"] - outcomes["rep_share"],
        "lean": (share - nation).round(1),
        "swing": share - before,
        "logit": np.log(share / (100 - share)),
        "winner": (share > 50).where(share.notna()).astype(float),
        "nation": nation,
        "seven states": share[
            share.index.isin(["AZ", "GA", "MI", "NC", "NV", "PA", "WI"], level="unit")
        ],
    }


FORMS = list(forms_of(bb.load_data().outcomes))


class Reader(bb.Model):
    """Its forecast moves with every value of the column that it is trained on."""

    features = ("poll", "x")

    def fit(self, X, y):
        self.years_ = set(X.index.get_level_values("election"))
        return self

    def predict(self, X):
        return X["poll"]

    def coefficients(self):
        return {str(year): 1 for year in self.years_}


def trained_on(data):
    return {int(year) for year in bb.backtest(Reader(), data, elections=2008).coefficients}


@pytest.mark.parametrize("form", FORMS)
def test_a_column_that_is_the_result_is_stopped(data, tmp_path, form):
    mine = folder_with(tmp_path, forms_of(data.outcomes)[form])
    with pytest.raises(bb.UserError, match="'x' holds the result"):
        bb.backtest(Regressor(Ridge(), ["poll", "x"]), mine)


@pytest.mark.parametrize("form", FORMS)
def test_a_column_that_is_the_last_result_is_purged_as_a_lag(data, tmp_path, form):
    years = trained_on(folder_with(tmp_path, forms_of(data.outcomes)[form], lag=1))
    assert years & {2004, 2008, 2012, 2020} == {2004, 2020}


def test_a_file_can_declare_lags_and_honest_columns_have_none(data, tmp_path):
    polls = bb.backtest(PollAverage()).forecasts.set_index(["election", "unit"])["share"]
    assert trained_on(folder_with(tmp_path, polls)) >= {2012, 2016, 2020}
    assert trained_on(folder_with(tmp_path, polls, "x (lags 1, 3)")) & {2012, 2016, 2020} == {2016}


def test_results_that_are_disguised_are_stopped_by_their_score(data, tmp_path):
    class Decoding(bb.Model):
        features = ("x",)

        def predict(self, X):
            return X["x"].fillna(50) % 100

    mine = folder_with(tmp_path, data.outcomes["actual"] + 100 * (data.outcomes["dem"] % 7))
    with pytest.raises(bb.UserError, match="no honest forecast"):
        bb.backtest(Decoding(), mine, elections=YEARS)


def scaled_line():
    return make_pipeline(StandardScaler(), LinearRegression())


WRAPPERS = {
    "search": lambda line: GridSearchCV(line(), {}, cv=2),
    "voting": lambda line: VotingRegressor([("a", Ridge()), ("b", line())]),
    "stacking": lambda line: StackingRegressor([("a", line())], line(), cv=2),
    "target": lambda line: TransformedTargetRegressor(line(), transformer=StandardScaler()),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_an_estimator_inside_another_gets_the_weights(name):
    class ByHand(bb.Model):
        """Scaling changes no least-squares line, and scikit-learn weighs a bare one itself."""

        features = ("poll",)

        def fit(self, X, y, sample_weight):
            self.fitted_ = WRAPPERS[name](LinearRegression).fit(X, y, sample_weight=sample_weight)
            return self

        def predict(self, X):
            return self.fitted_.predict(X)

    ours, theirs = (
        bb.backtest(model.with_params({"train.decay": 2}), elections=1984, validation="forward")
        for model in (Regressor(WRAPPERS[name](scaled_line), ["poll"]), ByHand())
    )
    np.testing.assert_allclose(ours.forecasts["share"], theirs.forecasts["share"])


def test_an_estimator_that_takes_no_weights_is_named():
    model = Regressor(GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [5]}), ["poll"])
    with pytest.raises(bb.UserError, match="KNeighborsRegressor takes no weights"):
        bb.backtest(model.with_params({"train.decay": 1}))
