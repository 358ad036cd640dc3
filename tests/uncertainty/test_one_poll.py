"""One poll makes no model sure, and no distribution piles up at 0 or 100."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import model_of

import ballotbench as bb
from ballotbench.backtesting.backtester import Backtester
from ballotbench.features.panel import Panel
from ballotbench.forecasts.bounds import kept_inside
from ballotbench.forecasts.seats import simulate
from ballotbench.models import Ensemble, PollAverage, StateSpace, Tuned
from ballotbench.models.state_space.election import split_elections

DAYS = {"president": pd.Timestamp("2028-11-01"), "senate": pd.Timestamp("2026-10-28")}


@cache
def panel_with(unit, share, sample_size, office="president"):
    """The next election, with one synthetic poll."""
    day = DAYS[office]
    poll = {"election": day.year, "unit": unit, "date": day, "dem": share, "rep": 100 - share}
    data = bb.load_data(office=office).replace(
        polls=pd.DataFrame([poll | {"sample_size": sample_size}])
    )
    return Panel(data, 6, upcoming={day.year: day})


def run(model, panel):
    return Backtester(panel, "forward", [int(panel.years[-1])], live=True).run(model)


def chance(model, panel):
    return simulate(run(model, panel).forecast, int(panel.years[-1]), draws=4000).win


def national(panel, feature="national_poll"):
    return panel.block(feature).values[-1, -1, 0]


def test_one_state_updates_the_prior_for_the_nation():
    panel = panel_with("WY", 38, 600)
    implied = 38 - panel.frame(["lean"]).loc[(2028, "WY"), "lean"]
    noise = 50**2 / 600 + 1.5**2 + 2.8**2 + 2.8**2 + 1
    assert national(panel) == pytest.approx(50 + (implied - 50) * 16 / (16 + noise))


def test_only_a_tiny_national_poll_is_drawn_towards_the_prior():
    assert national(panel_with("US", 60, 600)) == pytest.approx(60)
    assert 50 < national(panel_with("US", 60, 10)) < 51
    # The midterm of 2026 is held under a Republican president.
    assert 52.5 < national(panel_with("US", 70, 10, "senate"), "generic_ballot") < 53.5


@pytest.mark.parametrize("name", ["poll_average", "blend", "bayesian_ridge"])
def test_no_model_is_much_surer_than_state_space(name):
    safe_state, ten_people = panel_with("WY", 38, 600), panel_with("US", 60, 10)
    assert 0.5 < chance(model_of(name), safe_state) < chance(StateSpace(), safe_state) + 0.02
    assert 0.35 < chance(model_of(name), ten_people) < 0.65


def test_one_senate_race_does_not_decide_the_chamber():
    panel = panel_with("WY", 40, 600, "senate")
    assert chance(model_of("blend"), panel) == pytest.approx(chance(StateSpace(), panel), abs=0.15)


class Sure(bb.Model):
    """An sd of 2 points whatever the polls, said in one of several ways."""

    features = ("poll",)
    trained = False

    def __init__(self, kind="sd"):
        self.kind = kind

    def predict(self, X):
        poll = X["poll"].to_numpy()
        draws = np.random.default_rng(0).normal(poll, 2, (2000, len(X)))
        return {
            "sd": {"share": poll, "sd": 2},
            "covariance": bb.Prediction({"share": poll}, 4 * np.eye(len(X))),
            "draws": bb.Prediction(draws=draws),
            "quantiles": {f"q{q}": stats.norm.ppf(q / 100, poll, 2) for q in (10, 50, 90)},
            "chances": {"win_prob": stats.norm.cdf(poll, 50, 3)},
        }[self.kind]


class Declared(Sure):
    weighs_evidence = True


def ohio(model):
    result = run(model, panel_with("US", 60, 10))
    return result.forecast.table.set_index("unit").loc["OH"], " ".join(result.notes)


@pytest.mark.parametrize("kind", ["covariance", "draws", "quantiles"])
def test_every_kind_of_own_uncertainty_gets_the_same_allowance(kind):
    (expected, _), (found, notes) = ohio(Sure()), ohio(Sure(kind))
    assert expected["sd"] > 4 and "2028: the evidence is thinner" in notes
    np.testing.assert_allclose(
        found[["lo80", "hi80"]].tolist(), expected[["lo80", "hi80"]].tolist(), atol=0.5
    )


def test_bare_chances_move_towards_a_half():
    assert (
        ohio(Declared("chances"))[0]["win_prob"] + 0.05 < ohio(Sure("chances"))[0]["win_prob"] < 0.5
    )


def test_a_model_that_weighs_the_evidence_is_left_alone():
    row, notes = ohio(Declared())
    assert row["sd"] == 2 and "thinner" not in notes


def test_a_member_gets_the_allowance_once():
    alone = ohio(Sure())[0]["sd"]
    assert ohio(Tuned(Sure(), {"kind": ["sd"]}))[0]["sd"] == pytest.approx(alone)
    assert ohio(Ensemble({"a": Sure(), "b": Sure()}))[0]["sd"] == pytest.approx(alone)


@pytest.mark.parametrize("model", [StateSpace(), PollAverage()])
def test_draws_near_an_edge_thin_out_and_match_the_intervals(model):
    forecast = run(model, panel_with("WY", 38, 600)).forecast
    joint, row = forecast.joint[2028], forecast.table.set_index("unit").loc["DC"]
    draws = np.concatenate([*joint.chunks(20_000, 0)])[:, joint.units.index("DC")]
    assert draws.max() < 100 and np.mean(draws > 99.9) < 0.001
    assert np.quantile(draws, [0.1, 0.9]) == pytest.approx([row["lo80"], row["hi80"]], abs=0.2)


def test_the_squeeze_keeps_the_order_and_treats_the_parties_alike():
    shares = np.linspace(-40, 140, 1801)[:, None]
    squeezed = kept_inside(shares, np.array([93.0]))
    assert (np.diff(squeezed[:, 0]) > 0).all() and 0 < squeezed.min() < squeezed.max() < 100
    middle = (shares >= 5) & (shares <= 96.5)
    np.testing.assert_allclose(squeezed[middle], shares[middle])
    np.testing.assert_allclose(100 - kept_inside(100 - shares, np.array([7.0])), squeezed)


def test_a_favourite_gains_where_pollsters_passed_over_that_race_alone():
    def passed_over(panel, year):
        model = StateSpace()
        model.races = panel.races
        X = panel.frame([*model.features, *model.optional])
        X = X[(panel.voting & panel.races.group("all")).ravel()].loc[[year]]
        [(election, _)] = split_elections(X, panel.races)
        term = election._raw_lean_terms[:, list(election.priors.lean).index("passed_over")]
        return pd.Series(term, panel.races.units[election.units])

    panel = panel_with("WY", 40, 600, "senate")
    usual = passed_over(panel, 2012)
    assert usual["DE"] > 0.8 and usual["WY"] < -0.8 and usual["OH"] == 0
    assert passed_over(panel, 2026).abs().max() < 0.05


def approval_of(net, day):
    return pd.DataFrame(
        [{"election": day.year, "date": day, "approve": 50 + net / 2, "disapprove": 50 - net / 2}]
    )


@pytest.mark.parametrize(("office", "points"), [("president", 3), ("senate", 1)])
def test_approval_moves_the_prior_but_not_an_ordinary_national_poll(office, points):
    day = DAYS[office]

    def moved_by_approval(sample_size):
        panel = panel_with("US", 50, sample_size, office)
        data = panel.data.replace(approval=approval_of(-20, day))
        return national(Panel(data, 6, upcoming={day.year: day}, only=day.year)) - national(panel)

    # The president is a Republican. Ten people and the six days left take a little off.
    assert 0.9 * points < moved_by_approval(10) < points
    assert moved_by_approval(600) == 0


def test_an_incumbents_lead_is_not_taken_for_a_national_swing():
    day, data = DAYS["senate"], panel_with("WY", 40, 600, "senate").data

    def nation_if(is_incumbent):
        nominee = {"election": 2026, "unit": "WY", "party": "R", "office": "senate"}
        nominee |= {"name": "The nominee", "date": day, "incumbent": is_incumbent}
        named = data.replace(nominees=pd.DataFrame([nominee]))
        return national(Panel(named, 6, upcoming={2026: day}, only=2026))

    noise = 50**2 / 600 + 1.5**2 + 8**2 + 2.8**2 + 1
    assert nation_if(True) - nation_if(False) == pytest.approx(7 * 9 / (9 + noise))


def test_unpolled_neighbours_err_together_and_no_race_gets_wider():
    forecast = run(PollAverage(), panel_with("WY", 38, 600)).forecast
    joint = forecast.joint[2028]

    def covariance(distribution):
        loadings = distribution.loadings()
        return pd.DataFrame(loadings @ loadings.T, joint.units, joint.units)

    added = covariance(joint) - covariance(replace(joint, regional=None))
    np.testing.assert_allclose(np.diag(added), 0, atol=1e-9)
    np.testing.assert_allclose(added["WY"], 0, atol=1e-9)
    assert added.loc["MI", "WI"] > 2 > added.loc["MI", "HI"] > 0

    table = forecast.table.set_index("unit")
    voters = table["voters"].reindex(joint.units).fillna(0)
    assert voters @ covariance(joint) @ voters == pytest.approx(table.loc["US", "sd"] ** 2)


def test_the_allowance_makes_unpolled_neighbours_err_together():
    joint = run(Sure("covariance"), panel_with("US", 60, 600)).forecast.joint[2028]
    covariance = pd.DataFrame(joint.factor @ joint.factor.T, joint.units, joint.units)
    assert covariance.loc["MI", "WI"] > covariance.loc["MI", "HI"] + 2
