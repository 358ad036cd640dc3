"""Models that give their own uncertainty, or forecast the nation alone."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import VotingClassifier
from sklearn.linear_model import BayesianRidge, LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from support import backtest

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.features.panel import Panel
from ballotbench.forecasts.seats import simulate
from ballotbench.models import Classifier, Ensemble, PollAverage, Regressor, Tuned
from ballotbench.runs.store.store import Store

YEARS = [2020, 2024]
KINDS = ["sd", "quantiles", "chances", "disagreeing", "covariance", "draws"]


class Own(bb.Model):
    features = ("poll",)
    trained = False
    weighs_evidence = True  # So its figures stand even in 1968, which has no state polls.

    def __init__(self, kind="sd", width=3.0):
        self.kind, self.width = kind, width

    def predict(self, X):
        poll, width = X["poll"].clip(15, 85), self.width
        chance = stats.logistic.cdf(poll, 50, width)
        together = width**2 * (0.9 + 0.1 * np.eye(len(X)))
        if self.kind == "covariance":
            return bb.Prediction({"share": poll, "df": 6}, together)
        if self.kind == "draws":
            random = np.random.default_rng(0)
            return bb.Prediction(draws=random.multivariate_normal(poll, together, 300))
        columns = {
            "sd": {"share": poll, "sd": width, "df": 5},
            "quantiles": {"q10": poll - width, "q50": poll, "q90": poll + 2 * width},
            "chances": {"win_prob": chance},
            "disagreeing": {"share": poll, "lo80": poll - 1, "hi80": poll + 2, "win_prob": chance},
        }
        return pd.DataFrame(columns[self.kind], X.index).iloc[::-1]


def since_1968(model, last):
    """On the elections that train a model. With no state polls, 1968 is in no backtest."""
    return Backtester(Panel(bb.load_data()), "loeo", range(1968, last + 1, 4), live=True).run(model)


def run(model, **settings):
    return bb.backtest(model, **{"elections": YEARS} | settings)


def states(result):
    return result.forecast.of_units("states").table


@pytest.fixture(scope="module")
def poll():
    return states(run(PollAverage()))["share"].clip(15, 85)


@pytest.mark.parametrize(
    ("kind", "blank"),
    [
        ("sd", []),
        ("quantiles", ["brier", "crps", "coverage_95"]),
        ("chances", ["rmse", "crps", "coverage_80", "coverage_95"]),
        ("draws", []),
    ],
)
def test_what_a_model_cannot_support_stays_blank(kind, blank):
    metrics = pd.Series(run(Own(kind)).metrics)[
        ["rmse", "brier", "crps", "coverage_80", "coverage_95"]
    ]
    assert metrics.index[metrics.isna()].tolist() == blank


def test_an_sd_gives_the_intervals_and_chances_of_its_student_t(poll):
    table, t = states(run(Own())), stats.t(5, poll, 3 * np.sqrt(3 / 5))
    np.testing.assert_allclose(table["hi80"], t.ppf(0.9))
    np.testing.assert_allclose(table["win_prob"], t.sf(50))


@pytest.mark.parametrize("kind", KINDS)
def test_the_simulation_keeps_each_units_own_distribution(kind):
    result = run(Own(kind))
    joint = result.forecast.joint[2024]
    table = result.forecast.of_elections(2024).table.set_index("unit").loc[list(joint.units)]
    draws = np.concatenate([*joint.chunks(40_000, 0)])
    if "win_prob" in table:
        np.testing.assert_allclose((draws > 50).mean(axis=0), table["win_prob"], atol=0.012)
    if kind not in ("chances", "disagreeing"):
        np.testing.assert_allclose((draws < table["lo80"].to_numpy()).mean(axis=0), 0.1, atol=0.012)
    between_states = np.corrcoef(draws[:, :51].T)[np.triu_indices(51, 1)]
    if kind in ("covariance", "draws"):
        assert between_states.mean() == pytest.approx(0.9, abs=0.02)
        assert not result.notes
    else:
        assert 0.45 < between_states.mean() < 0.65
        assert "half of each state's variance" in result.notes[0]


@pytest.mark.parametrize("kind", KINDS)
def test_it_comes_back_unchanged_and_scores_the_same_from_its_file(kind, home, ballotbench):
    (home / "conf/model").mkdir(parents=True)
    (home / "conf/model/own.yaml").write_text(f"_target_: {__name__}.Own\nkind: {kind}\n")
    done = ballotbench("run", "model=own", "name=own", f"elections={YEARS}", "--config-dir", "conf")
    assert done.returncode == 0, done.stderr
    made, (stored, _) = run(Own(kind)), Store().find("own").load()
    pd.testing.assert_frame_equal(stored.forecasts, made.forecasts)
    chances = (simulate(one.forecast, 2024, draws=2000).chances for one in (stored, made))
    np.testing.assert_array_equal(*chances)

    (path,) = home.rglob("outputs/**/forecasts.csv")
    done = ballotbench("score", path, "--format", "json")
    assert done.returncode == 0, done.stderr
    scores = json.loads(done.stdout)
    for name in ("rmse", "brier", "coverage_80", "coverage_95", *["crps"] * (kind != "draws")):
        ours = made.metrics[name]
        assert scores.get(name) == (None if np.isnan(ours) else pytest.approx(ours)), name


def test_naming_an_uncertainty_puts_the_harnesss_errors_on_the_same_means():
    own, named = run(Own(width=9)), run(Own(width=9), uncertainty="correlated")
    np.testing.assert_array_equal(states(own)["share"], states(named)["share"])
    assert (states(named)["df"] == 10).all() and states(named)["sd"].median() < 4
    with pytest.raises(bb.UserError, match="no shares to put errors on"):
        run(Own("chances"), uncertainty="independent")


def test_an_ensemble_has_the_chances_mean_and_variance_of_the_mixture():
    members = {"own": Own(width=6), "polls": PollAverage()}
    a, b = (states(run(member)) for member in members.values())
    pool = states(run(Ensemble(members)))
    np.testing.assert_allclose(pool["win_prob"], (a["win_prob"] + b["win_prob"]) / 2)
    second_moment = sum(one["sd"] ** 2 + one["share"] ** 2 for one in (a, b)) / 2
    np.testing.assert_allclose(pool["sd"] ** 2 + pool["share"] ** 2, second_moment)


@pytest.mark.parametrize(("kind", "by"), [("sd", "crps"), ("sd", "brier"), ("chances", None)])
def test_tuning_takes_the_best_score_on_the_earlier_elections(kind, by):
    widths, settings = [0.2, 1.5, 3.5, 12.0], {"validation": "forward", "elections": [2024]}
    earlier = [since_1968(Own(kind, w), 2020).metrics[by or "brier"] for w in widths]
    best = widths[np.argmin(earlier)]
    assert best not in (widths[0], widths[-1])
    tuned = run(Tuned(Own(kind), {"width": widths}, by), **settings)
    pd.testing.assert_frame_equal(tuned.forecasts, run(Own(kind, best), **settings).forecasts)


@pytest.fixture(scope="module")
def before_2024():
    table = states(since_1968(PollAverage(), 2024)).dropna(subset="actual")
    past = table["election"] < 2024
    return table.loc[past, ["share"]], table.loc[past, "actual"], table.loc[~past, ["share"]]


def test_scikit_learns_own_chances_and_sds_come_through(before_2024):
    X, y, wanted = before_2024
    settings = {"validation": "forward", "elections": [2024]}
    logistic = make_pipeline(StandardScaler(), LogisticRegression())
    ours = states(run(Classifier(logistic, ["poll"]), **settings))["win_prob"]
    np.testing.assert_allclose(ours, logistic.fit(X, y > 50).predict_proba(wanted)[:, 1], rtol=1e-6)
    ridge = make_pipeline(StandardScaler(), BayesianRidge())
    ours = states(run(Regressor(ridge, ["poll"]), **settings))["sd"]
    np.testing.assert_allclose(ours, ridge.fit(X, y).predict(wanted, return_std=True)[1])


def test_a_classifier_without_probabilities_gives_calls_and_a_vote_takes_weights():
    calls = run(Classifier(LinearSVC(), ["poll"]))
    assert calls.forecast.kinds == {"calls"} and calls.metrics["accuracy"] > 0.9
    members = [("a", make_pipeline(StandardScaler(), LogisticRegression()))]
    vote = Classifier(VotingClassifier(members, voting="soft"), ["poll"])
    alone = Classifier(members[0][1], ["poll"])
    chances = (
        states(run(model.with_params({"train.decay": 1}), elections=[2024]))["win_prob"]
        for model in (vote, alone)
    )
    np.testing.assert_allclose(*chances)


class Gives(bb.Model):
    features = ("poll",)
    trained = False

    def __init__(self, make=None):
        self.make = make

    def predict(self, X):
        return self.make(X["poll"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda p: 100 * stats.norm.cdf(p, 50, 4), "win_prob"),
        (lambda p: stats.norm.cdf(p, 50, 4), "model=classifier"),
        (lambda p: pd.DataFrame({"win_prob": p}), "win_prob outside 0 to 1"),
        (lambda p: pd.DataFrame({"share": p, "std": 3}), "column 'std'"),
        (lambda p: pd.DataFrame({"share": p, "sd": 0}), "sd of 0"),
        (lambda p: pd.DataFrame({"q10": p + 1, "q50": p, "q90": p + 2}), "q10 above its q50"),
        (lambda p: pd.DataFrame({"q10": p - 1, "q90": p + 2}), "no share"),
        (lambda p: pd.DataFrame({"share": p, "lo80": p - 1}), "one end"),
        (lambda p: bb.Prediction({"share": p}, -np.eye(len(p))), "no covariance"),
        (lambda p: bb.Prediction(draws=np.tile(p, (9, 1)).T), "shape"),
        (lambda p: p.mean(), "units = 'nation'"),
    ],
)
def test_a_careless_prediction_is_refused_with_its_fix(make, message):
    with pytest.raises(bb.UserError, match=message):
        run(Gives(make))


def test_a_national_model_is_a_regression_on_the_nations_rows():
    nation = since_1968(PollAverage(), 2024).forecast.of_units("nation")
    model = Regressor(LinearRegression(), ["horizon"], units="nation")
    made = run(model, validation="forward", elections=[2024]).forecasts
    results = bb.load_data().outcomes["actual"].xs("US", level="unit")
    assert made["unit"].tolist() == ["US"] and made["actual"][0] == nation["actual"][-1]
    assert made["share"][0] == pytest.approx(results.loc[:2020].mean())
    assert 2 < made["sd"][0] < 6


def test_no_model_borrows_the_errors_of_a_better_one():
    # The second fits its training perfectly.
    nearest = bb.backtest(Regressor(KNeighborsRegressor(1), ["price"]), validation="forward")
    for result in (backtest("markets_only", validation="forward"), nearest):
        assert 0.74 <= result.metrics["coverage_80"] <= 0.88
        assert 0.90 <= result.metrics["coverage_95"] <= 0.98


def test_a_level_may_be_spelt_with_a_leading_zero():
    table = states(run(Gives(lambda p: pd.DataFrame({"q05": p - 5, "q50": p, "q95": p + 5}))))
    np.testing.assert_allclose(table["hi90"] - table["lo90"], 10)
