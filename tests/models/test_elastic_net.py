import numpy as np
import pytest
from sklearn import linear_model
from support import backtest, backtester

from ballotbench.core.states import STATES
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.models import ElasticNet
from ballotbench.models.elastic_net.model import _stages
from ballotbench.models.elastic_net.solver import solve_elastic_nets
from ballotbench.scoring.summary import summarise


def synthetic_problems(seed, rows, columns):
    """Five regressions with strongly correlated columns."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(5, rows, 1)) + 0.3 * random.normal(size=(5, rows, columns))
    y = X[..., :3] @ [2.0, -1.0, 1.0] + random.normal(size=(5, rows))
    return X, y, X.swapaxes(1, 2) @ X / rows, (X.swapaxes(1, 2) @ y[..., None])[..., 0] / rows


def solve(gram, moment, alpha, l1_ratio, positive=False, start=None):
    ones = np.ones(gram.shape[-1])
    penalties = alpha * l1_ratio * ones, alpha * (1 - l1_ratio) * ones
    return solve_elastic_nets(gram, moment, *penalties, ones * positive > 0, start)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize(("alpha", "l1_ratio"), [(0.01, 0.5), (1, 0.1), (0.05, 1), (100, 0.5)])
@pytest.mark.parametrize(("rows", "columns"), [(200, 12), (13, 50)])
def test_the_solver_gives_scikit_learns_converged_answer(rows, columns, alpha, l1_ratio, positive):
    X, y, gram, moment = synthetic_problems(rows, rows, columns)
    reference = linear_model.ElasticNet(
        alpha, l1_ratio=l1_ratio, positive=positive, fit_intercept=False, tol=1e-14, max_iter=10**7
    )
    expected = [reference.fit(*problem).coef_.copy() for problem in zip(X, y, strict=True)]
    np.testing.assert_allclose(solve(gram, moment, alpha, l1_ratio, positive), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_answer_does_not_depend_on_where_the_search_starts(seed):
    _, _, gram, moment = synthetic_problems(seed, 13, 50)
    elsewhere = solve(gram, moment, 0.001, 0.9)
    for positive in (False, True):
        cold, warm = (solve(gram, moment, 0.3, 0.5, positive, s) for s in (None, elsewhere))
        np.testing.assert_allclose(warm, cold, atol=1e-9)


def test_duplicated_columns_under_the_lasso_fit_as_one_column_does():
    X, _, gram, moment = synthetic_problems(0, 13, 6)
    twice = solve(np.tile(gram, (1, 2, 2)), np.tile(moment, 2), 0.05, 1)
    once = solve(gram, moment, 0.05, 1)
    np.testing.assert_allclose(np.tile(X, 2) @ twice[..., None], X @ once[..., None], atol=1e-6)


def scikit_learn(terms, target, alpha):
    """The coefficients in the terms' own units."""
    scale = np.sqrt((terms**2).mean())
    net = linear_model.ElasticNet(alpha, fit_intercept=False, tol=1e-13, max_iter=10**6)
    return net.fit(terms / scale, target).coef_ / scale


def fold_of_2024(model):
    """The features, the results up to 2020, and the model's coefficients and forecasts."""
    tester = backtester("forward")
    result, actual = tester.run(model), tester.panel.data.outcomes["actual"]
    shares = result.forecast.of_elections(2024).of_units("states").table.set_index("unit")["share"]
    X = tester.fitter.inputs(model).X.loc[1968:]
    return X, actual.loc[1968:2020], result.coefficients.loc[2024], shares


def test_the_lean_stage_of_a_real_fold_equals_scikit_learn():
    model = ElasticNet(alpha=0.05, positive=[], national={"alpha": 1e6})
    X, actual, learnt, shares = fold_of_2024(model)
    X = X[X.index.isin(STATES, level="unit")]
    train = X.loc[:2020].index
    national = actual.xs("US", level="unit").reindex(train, level="election")
    start, unpolled = 2 * (X["poll"] - X["national_poll"]), 1 - X["polled"]
    terms = (2 * X.filter(regex="^lean$|poll_lean")).sub(start, axis=0)
    terms = terms.join(X[["home", "residence"]])
    terms["trend"] = unpolled * 2 * (X["lean_1"] - X["lean_2"])
    elasticity = X[["elasticity_1", "elasticity_2"]] @ learnt.filter(like="/elasticity_").to_numpy()
    swing = unpolled * 2 * (X["national_poll"] - X["last_national"])
    terms["elasticity"] = (elasticity - elasticity[train].mean()) * swing

    expected = scikit_learn(terms.loc[train], 2 * (actual[train] - national) - start[train], 0.05)
    forecast = (X["poll"] + terms @ expected / 2)[2024]
    np.testing.assert_allclose(shares, forecast[shares.index], atol=1e-6)
    expected["poll"] = 1 - expected.filter(like="lean").sum()
    expected["lean_1"], expected["lean_2"] = expected.pop("lean") * np.array([0.75, 0.25])
    np.testing.assert_allclose(learnt["lean/" + expected.index], expected, atol=1e-6)


def test_the_national_stage_of_a_real_fold_equals_scikit_learn():
    X, actual, learnt, _ = fold_of_2024(ElasticNet(alpha=0.05, positive=[]))
    X, actual = X.xs("US", level="unit").loc[:2020], actual.xs("US", level="unit")
    party = X["incumbent_party"]
    lead = party * 2 * (X["national_poll"] - 50)
    weeks = (2 * (X.filter(like="national_poll_w") - 50)).mul(party, axis=0)
    rest = X[[*ECONOMY_SERIES, "president_running", "first_term"]].assign(
        approval=backtester("forward").panel.frame(["approval"])["approval"].xs("US", level="unit")
    )
    terms = weeks.sub(lead, axis=0).assign(tightening=-lead).join(rest - rest.mean())

    expected = scikit_learn(terms, party * 2 * (actual - 50) - lead, 7 * 0.05)
    expected["intercept"] = -expected[rest.columns] @ rest.mean()
    expected["national_poll"] = 1 - expected[[*weeks, "tightening"]].sum()
    np.testing.assert_allclose(learnt["national/" + expected.index], expected, atol=1e-6)


@pytest.mark.parametrize(("validation", "horizon"), [("loeo", 1), ("forward", 1), ("loeo", 30)])
def test_under_a_huge_penalty_it_is_the_poll_average(validation, horizon):
    setting = {"validation": validation, "horizon": horizon}
    result = backtest("elastic_net", "model.alpha=1000", **setting)
    polls = backtest("poll_average", **setting).forecast.of_elections(*result.forecast.elections)
    np.testing.assert_allclose(result.forecasts["share"], polls.table["share"], atol=1e-9)
    learnt = result.coefficients.filter(regex="^(lean|national)/")
    assert (learnt == learnt.columns.isin(["lean/poll", "national/national_poll"])).all(axis=None)


def test_without_polls_a_huge_penalty_leaves_partisan_lean_and_the_incumbents_mean_margin():
    learnt = backtest("elastic_net", "model.polls=false", "model.alpha=1000").coefficients
    learnt = learnt.filter(regex="^(lean|national)/").loc[2024]
    assert learnt[learnt != 0].index.tolist() == [
        "lean/lean_1",
        "lean/lean_2",
        "national/intercept",
    ]
    assert learnt[["lean/lean_1", "lean/lean_2"]].tolist() == [0.75, 0.25]


def test_an_unpenalised_term_outlasts_a_huge_penalty():
    result = backtest("elastic_net", "model.alpha=1000", "model.unpenalised=[lean,tightening]")
    learnt = result.coefficients.median()
    assert learnt["lean/lean_1"] > 0 == learnt["lean/trend"]
    assert learnt["national/tightening"] > 0 == learnt["national/approval"]


def test_fitting_one_fold_by_itself_equals_fitting_it_in_a_batch():
    tester = backtester("forward")
    inputs = tester.fitter.inputs(ElasticNet())
    train = inputs.X.loc[1968:2020]
    train = train[ElasticNet().training_rows(train)]
    fitted = ElasticNet().fit(train, tester.panel.data.outcomes["actual"].loc[train.index])
    expected = tester.run(ElasticNet()).forecast.of_elections(2024).of_units("states").table
    np.testing.assert_allclose(fitted.predict(inputs.X.loc[[2024]])[:51], expected["share"])


def test_the_defaults_beat_uniform_swing_and_come_near_the_poll_average():
    rmse = backtest("elastic_net").metrics["rmse"]
    assert rmse < 0.9 * backtest("uniform_swing").metrics["rmse"]
    assert rmse < 1.05 * backtest("poll_average").metrics["rmse"]


@pytest.mark.parametrize("validation", ["loeo", "forward"])
def test_tuned_inside_the_fold_it_is_no_worse_than_the_poll_average(validation):
    tuned = backtest("elastic_net_tuned", validation=validation)
    polls = backtest("poll_average", validation=validation).scores
    polls = polls[polls["election"].isin(tuned.forecast.elections)]
    assert tuned.metrics["rmse"] <= summarise(polls)["rmse"]


def test_the_default_coefficients_read_as_weights():
    learnt = backtest("elastic_net").coefficients
    assert (learnt["lean/poll"] > learnt["lean/lean_1"]).all()
    assert (learnt["lean/lean_1"] > learnt["lean/lean_2"]).all()
    assert learnt["lean/elasticity"].between(0, 2).all()
    np.testing.assert_allclose(learnt.filter(regex="^lean/(poll|lean)").sum(axis=1), 1)


def test_the_defaults_show_none_of_the_three_known_faults():
    result = backtest("elastic_net")
    assert result.in_sample_rmse() > 0.85 * result.metrics["rmse"]
    assert (result.coefficients.filter(like="poll") >= 0).all(axis=None)
    assert (result.coefficients["lean/lean_2"] > 0).all()


def test_without_sign_constraints_some_poll_has_a_negative_coefficient():
    result = backtest("elastic_net", "model.positive=[]", "model.alpha=0.01")
    assert (result.coefficients.filter(like="poll") < 0).any(axis=None)


def test_a_stages_own_alpha_leaves_the_other_stage_alone():
    plain = backtest("elastic_net").coefficients
    changed = backtest("elastic_net", "model.national.alpha=5").coefficients
    moved = (changed - plain).abs().max() > 1e-8
    assert {name.partition("/")[0] for name in moved.index[moved]} == {"national"}


def test_only_the_weeks_before_the_forecast_date_are_terms():
    terms = backtest("elastic_net", horizon=30).coefficients.filter(like="national_poll_w")
    assert [int(name.rpartition("w")[2]) for name in terms] == list(range(5, 37))


def test_fundamentals_alone_use_no_poll_and_fixed_effects_add_a_term_for_each_state():
    result = backtest(
        "elastic_net", "model.polls=false", "model.fixed_effects=true", validation="forward"
    )
    assert result.forecast.elections[0] == 1972
    assert result.coefficients.filter(like="poll").empty
    assert result.coefficients.filter(like="lean/state_").shape[1] == 51


def test_a_sweep_of_penalties_sets_up_the_equations_once():
    tester = backtester()
    tester.run(ElasticNet(alpha=1))
    set_up = _stages.cache_info().misses
    tester.run(ElasticNet(alpha=2))
    assert _stages.cache_info().misses == set_up
