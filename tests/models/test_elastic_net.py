import numpy as np
import pytest
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler
from support import backtest, backtester

from ballotbench.core.states import STATES
from ballotbench.models import ElasticNet
from ballotbench.models.elastic_net.solver import solve_elastic_nets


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


def test_the_lean_stage_of_a_real_fold_equals_a_scikit_learn_pipeline():
    model = ElasticNet(alpha=0.5, positive=[], unpenalised=[])
    tester = backtester("forward")
    learnt = tester.run(model).coefficients.loc[2024]
    X = tester.fitter.inputs(model).X.loc[1968:2020]
    actual = tester.panel.data.outcomes["actual"]
    X = X[X.index.isin(STATES, level="unit")]
    national = actual.xs("US", level="unit").reindex(X.index, level="election")
    terms = (2 * X.filter(regex="^(poll_)?lean")).join(X[["home", "residence"]])
    first = learnt.filter(like="elasticity/").to_numpy()
    terms["elasticity"] = first[0] + X[["elasticity_1", "elasticity_2"]] @ first[1:]
    scaler = StandardScaler().fit(terms)
    reference = linear_model.ElasticNet(0.5, tol=1e-13, max_iter=10**6, precompute=True)
    reference.fit(scaler.transform(terms), 2 * (actual.loc[X.index] - national))
    np.testing.assert_allclose(
        learnt["lean/" + terms.columns], reference.coef_ / scaler.scale_, atol=1e-6
    )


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
