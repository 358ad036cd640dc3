"""Honest code runs as it was written, and a model that was trained beforehand is stopped."""

import json
import pickle
from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import BayesianRidge, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ballotbench as bb
from ballotbench.forecasts.joint import Draws
from ballotbench.models import Ensemble, PollAverage, PollsOLS, Regressor, Tuned

YEARS = [2012, 2016, 2020]


@cache
def polls_and_results():
    rows = bb.backtest(PollAverage()).forecast.of_units("states").table
    return rows.assign(poll=rows["share"]).dropna(subset="actual")


def fitted_line(through=2024):
    rows = polls_and_results().query("election <= @through")
    return LinearRegression().fit(rows[["poll"]], rows["actual"])


def bringing(way, folder):
    """A model that uses a line which was fitted to every election. It is no better than polls."""
    line, path = fitted_line(), folder / "line.joblib"
    joblib.dump(line, path)

    class Brings(bb.Model):
        features = ("poll",)
        on_class = line if way == "class" else None

        def __init__(self):
            self.loaded = joblib.load(path) if way == "constructor" else None

        def fit(self, X, y):
            self.line_ = joblib.load(path) if way == "fit" else self.loaded or self.on_class
            return self

        def predict(self, X):
            return self.line_.predict(X)

    class InClosure(bb.Model):
        features = ("poll",)

        def predict(self, X):
            return line.predict(X)

    @bb.feature()
    def level(campaign):
        return float(line.predict(pd.DataFrame({"poll": [campaign.election % 7]}))[0])

    frozen = Regressor(FrozenEstimator(line), ["poll"])
    return {
        "frozen": frozen,
        "pipeline": Regressor(make_pipeline(FrozenEstimator(line)), ["poll"]),
        "ensemble": Ensemble({"a": PollAverage(), "b": frozen}),
        "closure": InClosure(),
        "feature": Regressor(Ridge(), ["poll", level]),
    }.get(way, Brings())


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "way", ["frozen", "pipeline", "ensemble", "closure", "feature", "class", "constructor", "fit"]
)
def test_an_estimator_that_was_fitted_beforehand_is_stopped(way, tmp_path):
    with pytest.raises(bb.UserError, match=r"fitted beforehand.*pretrained_through"):
        bb.backtest(bringing(way, tmp_path), elections=YEARS)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_model_that_states_its_training_is_scored_on_later_elections_only():
    line = fitted_line(through=2000)
    model = Regressor(FrozenEstimator(line), ["poll"]).with_params({"pretrained_through": 2000})
    made = bb.backtest(model)
    assert made.forecast.elections == list(range(2004, 2025, 4))
    assert "trained beforehand" in made.left_out[2000]
    later = polls_and_results().query("election > 2000")
    errors = line.predict(later[["poll"]]) - later["actual"]
    assert made.metrics["rmse"] == pytest.approx(np.sqrt(np.square(errors).mean()))
    # The errors that size its intervals are those of the five other later elections.
    assert max(made.inner_errors["n"]) <= 5 * 51


def test_a_fitted_estimator_that_each_fold_fits_afresh_is_honest():
    template = fitted_line()

    class Refits(bb.Model):
        features = ("poll",)

        def fit(self, X, y):
            self.line_ = clone(template).fit(X, y)
            return self

        def predict(self, X):
            return self.line_.predict(X)

    expected = bb.backtest(Regressor(LinearRegression(), ["poll"]), elections=2020).metrics["rmse"]
    for model in (Regressor(template, ["poll"]), Refits()):
        assert bb.backtest(model, elections=2020).metrics["rmse"] == pytest.approx(expected)


class PlusThree:
    def predict(self, X):
        return super().predict(X) + 3


@pytest.mark.parametrize(
    ("parent", "arguments"), [(PollsOLS, ()), (PollAverage, ()), (Regressor, (Ridge(), ["poll"]))]
)
def test_a_mixins_predict_is_asked(parent, arguments):
    class Mixed(PlusThree, parent):
        pass

    plain, mixed = (bb.backtest(kind(*arguments), elections=2020) for kind in (parent, Mixed))
    assert mixed.metrics["bias"] == pytest.approx(plain.metrics["bias"] + 3)


@pytest.mark.parametrize(
    ("parent", "arguments"),
    [(Ensemble, ({"a": PollsOLS()},)), (Tuned, (PollsOLS(), {"days": [1]}))],
)
def test_a_combinations_own_predict_is_refused_by_name(parent, arguments):
    class Mixed(PlusThree, parent):
        pass

    with pytest.raises(bb.UserError, match="Mixed has its own predict"):
        bb.backtest(Mixed(*arguments), elections=2020)


def test_a_method_that_is_assigned_to_one_model_is_refused_by_name():
    model = PollsOLS()
    model.predict = lambda X: X["poll"]
    with pytest.raises(bb.UserError, match="predict was assigned"):
        bb.backtest(model, elections=2020)


def test_what_a_model_and_a_feature_log_is_kept_and_holds_only_real_fits(data):
    results_seen, horizons_seen = {"mine": None}, []

    @bb.feature()
    def logged(campaign):
        horizons_seen.append(campaign.horizon)
        return 0

    class Logs(bb.Model):
        features = ("poll", logged)

        def __init__(self, horizon):
            self.horizon = horizon

        def fit(self, X, y):
            results_seen.setdefault(self.horizon, []).append(y)
            return self

        def predict(self, X):
            return X["poll"]

    for horizon in (1, 2):
        bb.backtest(Logs(horizon), elections=2020, horizon=horizon)
    assert list(results_seen) == ["mine", 1, 2] and set(horizons_seen) == {1, 2}
    seen = pd.concat(results_seen[1] + results_seen[2])
    np.testing.assert_allclose(seen, data.outcomes["actual"].loc[seen.index])


def test_a_cache_that_forgets_a_parameter_is_stopped_and_left_as_it_is():
    forecasts = {}

    class Cached(bb.Model):
        features = ("poll",)

        def __init__(self, shift):
            self.shift = shift

        def predict(self, X):
            return forecasts.setdefault(tuple(X.index), X["poll"] + self.shift)

    bb.backtest(Cached(0), elections=2020)
    entries = dict(forecasts)
    with pytest.raises(bb.UserError, match="from one fit to the next"):
        bb.backtest(Cached(1), elections=2020)
    assert entries.keys() == forecasts.keys()


GENERATOR = np.random.default_rng(0)


class Counts(bb.Model):
    features = ("poll",)
    calls = 0

    def __init__(self, noise):
        self.noise = noise

    def fit(self, X, y):
        Counts.calls += 1
        self.forest_ = RandomForestRegressor(1, max_depth=3).fit(X, y)
        return self

    def predict(self, X):
        generator = GENERATOR if self.noise == "module" else np.random.default_rng()
        return self.forest_.predict(X) + generator.normal(0, 0.1 if self.noise else 0, len(X))


@pytest.mark.parametrize("noise", [None, "module", "unseeded"])
def test_a_random_model_with_a_call_counter_runs(noise):
    assert bb.backtest(Counts(noise), elections=2020).metrics["n"] == 51


def test_a_random_model_that_remembers_is_stopped():
    bias = {}

    class Remembers(bb.Model):
        features = ("poll",)

        def fit(self, X, y):
            bias.update((y - X["poll"]).groupby("election").mean())
            return self

        def predict(self, X):
            noise = np.random.default_rng().normal(0, 0.5, len(X))
            return X["poll"] + bias.get(X.index[0][0], 0) + noise

    with pytest.raises(bb.UserError, match="from one fit to the next, in bias"):
        bb.backtest(Remembers(), elections=YEARS)
    assert not bias


def test_a_model_that_pickles_itself_runs(home, ballotbench):
    (home / "conf/model").mkdir(parents=True)
    (home / "conf/model/saves.yaml").write_text("_target_: saves_itself.Saves")
    (home / "saves_itself.py").write_text(
        "import pickle, pathlib, ballotbench\n"
        "class Saves(ballotbench.Model):\n"
        "    features = ['poll']\n"
        "    def fit(self, X, y):\n"
        "        pathlib.Path('saved').write_bytes(pickle.dumps(self))\n"
        "    def predict(self, X):\n"
        "        return X['poll']\n"
    )
    done = ballotbench("run", "model=saves", "elections=2020", "--config-dir", "conf")
    assert done.returncode == 0, done.stderr
    assert type(pickle.loads((home / "saved").read_bytes())).__name__ == "Saves"


@pytest.mark.parametrize("last_step", [Ridge, BayesianRidge])
def test_metadata_routing_hands_the_weights_to_the_steps_that_ask(last_step):
    def forecasts(*steps):
        model = Regressor(make_pipeline(*steps), ["poll", "lean"]).with_params({"train.decay": 1})
        return bb.backtest(model, elections=2020).forecasts[["share", "sd"]]

    expected = forecasts(StandardScaler(), last_step())
    with sklearn.config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        routed = forecasts(scaler, last_step().set_fit_request(sample_weight=True))
    np.testing.assert_allclose(routed, expected)


def test_a_figure_can_be_supposed_for_a_model_whose_own_feature_reads_it():
    @bb.feature()
    def net_approval(campaign):
        polls = campaign.table("approval")
        return float((polls["approve"] - polls["disapprove"]).iloc[-1])

    model = Regressor(LinearRegression(), ["lean", net_approval])
    low, high = (bb.forecast_election(model, election=2024, approval=net) for net in (-30, 30))
    assert abs(low.summary["national_share"] - high.summary["national_share"]) > 0.1
    with pytest.raises(bb.UserError, match="does not read growth"):
        bb.forecast_election(model, election=2024, growth=2)


def test_a_config_that_is_not_recursive_reaches_the_model_unbuilt(home, ballotbench):
    (home / "conf/model").mkdir(parents=True)
    (home / "conf/model/lazy.yaml").write_text(
        "_target_: builds_late.Lazy\n_recursive_: false\n"
        "line: {_target_: sklearn.linear_model.Ridge, alpha: 2}"
    )
    (home / "builds_late.py").write_text(
        "import ballotbench, hydra.utils\n"
        "class Lazy(ballotbench.Model):\n"
        "    features = ['poll']\n"
        "    def __init__(self, line):\n"
        "        self.line = line\n"
        "    def fit(self, X, y):\n"
        "        self.line_ = hydra.utils.instantiate(self.line, alpha=self.line.alpha).fit(X, y)\n"
        "    def predict(self, X):\n"
        "        return self.line_.predict(X)\n"
    )
    arguments = "model=lazy", "elections=2020", "hydra.run.dir=out", "--config-dir", "conf"
    assert (done := ballotbench("run", *arguments)).returncode == 0, done.stderr
    expected = bb.backtest(Regressor(Ridge(2), ["poll"]), elections=2020).metrics["rmse"]
    assert json.loads((home / "out/metrics.json").read_text())["rmse"] == pytest.approx(expected)


def test_a_part_of_a_forecast_knows_its_own_kinds():
    table = pd.DataFrame({"election": [2020, 2024], "unit": "PA", "share": 50.5})
    whole = bb.Forecast(table, {2020: Draws(("PA",), np.array([[50.0], [51.0]]))})
    assert "draws" in whole.kinds and "draws" not in whole.of_elections(2024).kinds


def test_an_election_with_no_polled_race_is_left_out_for_a_model_built_on_polls(home, ballotbench):
    averages = bb.load_data(office="governor")["poll_averages"]
    day = pd.to_datetime(averages["election"].map(bb.core.calendar.election_day))
    early = averages[averages["date"] <= day - pd.Timedelta(days=120)]
    made = bb.backtest(PollAverage(), office="governor", horizon=120)
    assert made.forecast.elections == sorted(set(early["election"]))
    assert "no race has polls" in made.left_out[2016]
    scored = made.scores.dropna(subset="actual")[["election", "unit"]]
    polled = len(scored.merge(early[["election", "unit"]].drop_duplicates()))
    assert made.polled() == polled < made.metrics["n"]
    done = ballotbench("run", "office=governor", "model=poll_average", "horizon=120")
    assert f"{polled} of the {made.metrics['n']} had a poll" in done.stdout
    assert "Left out 1998-2016" in done.stderr


def test_a_column_of_old_results_is_stopped_when_their_own_election_is_scored(data, tmp_path):
    old = data.outcomes["actual"].loc[1964].dropna().rename("x").reset_index()
    rows = pd.concat(old.assign(election=year, date=f"{year}-01-01") for year in data.elections)
    rows.query("election >= 1964").to_csv(tmp_path / "features.csv", index=False)
    model, mine = Regressor(Ridge(), ["x"]), bb.load_data(tmp_path)
    with pytest.raises(bb.UserError, match="'x' holds the result"):
        bb.backtest(model, mine, elections=1964)
