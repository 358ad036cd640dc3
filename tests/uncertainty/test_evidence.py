"""A live forecast is only as sure as its evidence, and answers what-ifs."""

import json
import runpy
from datetime import date, timedelta
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import MODELS, backtest, model_of

import ballotbench as bb
from ballotbench.data.bundle import CONF_DIR
from ballotbench.data.dataset import bundled
from ballotbench.models import PollAverage, StateSpace

ELECTION_DAY = date(2028, 11, 7)


def before(days):
    return ELECTION_DAY - timedelta(days=int(days))


def with_polls(*polls):
    """Synthetic polls of 2028, each as its unit, days before the election, dem, rep and size."""
    rows = pd.DataFrame(polls, columns=["unit", "date", "dem", "rep", "sample_size"])
    return bundled().replace(polls=rows.assign(election=2028, date=rows["date"].map(before)))


def national_width(polls, days=1):
    made = bb.forecast_election(StateSpace(), with_polls(*polls), as_of=before(days)).summary
    return made["national_hi80"] - made["national_lo80"]


@pytest.mark.parametrize("seed", range(3))
def test_the_national_interval_never_narrows_as_the_evidence_weakens(seed):
    random = np.random.default_rng(seed)
    units = random.choice(["US", "US", "PA", "GA", "WI", "AZ"], 4)
    polls = [(unit, random.integers(30, 200), 48, 47, random.integers(300, 3000)) for unit in units]
    width, later = national_width(polls), random.integers(20, 400)
    older = [(unit, days + later, *rest) for unit, days, *rest in polls]
    smaller = [(*rest, size // 3) for *rest, size in polls]
    for weaker in (older, smaller, polls[1:]):
        assert national_width(weaker) > width
    assert national_width(polls, days=30) == pytest.approx(width, abs=0.02)
    assert national_width(older, days=1 + later) > width


def test_with_no_polls_the_interval_does_not_depend_on_the_day():
    widths = [national_width([], days) for days in (1, 120, 1400)]
    assert widths == pytest.approx([widths[0]] * 3)


@cache
def campaign_at(days):
    """The same few figures of every kind, all fresh on that day."""
    data = with_polls(*((u, days, 47, 45, 900) for u in ("US", "US", "PA", "GA")))
    new = {"election": 2028, "date": pd.Timestamp(before(days))}
    rows = {
        "markets": {"unit": ["PA", "GA"], "price": [0.55, 0.45]},
        "generic_ballot": {"dem": [47], "rep": [45]},
        "approval": {"approve": [44], "disapprove": [52]},
        "economy": {"series": ["gdp", "quarter_gdp"], "value": [2, 2]},
    }
    return data.replace(**{k: pd.concat([data[k], pd.DataFrame(v | new)]) for k, v in rows.items()})


@pytest.mark.parametrize("name", [name for name in MODELS if name != "classifier"])
def test_no_model_is_surer_22_months_out_than_later(name):
    widths = {}
    for days in (670, 120, 1):
        table = bb.forecast_election(model_of(name), campaign_at(days), as_of=before(days)).table
        widths[days] = (table["hi80"] - table["lo80"]).filter(["PA", "GA", "OH", "US"])
    assert (widths[670] >= np.maximum(widths[120], widths[1])).all()


def test_thin_evidence_moves_the_chance_only_so_far():
    def chance(*polls, days=673):
        made = bb.forecast_election(StateSpace(), with_polls(*polls), as_of=before(days))
        return made.summary["win_chance"]

    assert 0.25 < (plain := chance()) < 0.75
    assert 0 < chance(("US", 698, 50, 42, 300)) - plain < 0.1
    assert plain < chance(("WY", 2, 33, 62, 400), days=2) < 0.9


def test_a_poll_taken_at_face_value_gets_at_least_its_sampling_error():
    made = bb.forecast_election(PollAverage(), with_polls(("PA", 2, 50, 42, 100)))
    assert made.table.loc["PA", "sd"] > 50 / np.sqrt(100)
    assert made.evidence.startswith("Evidence: 1 poll of 100 people (0 national, 1 state")


def test_a_campaign_with_one_national_poll_is_covered():
    study = runpy.run_path(str(CONF_DIR.parent / "experiments/thin_evidence/run.py"))["study"]
    scores = study("One national poll")
    assert scores["states"].between(0.70, 0.92).all()
    assert scores.loc["state_space", "nation"] >= 0.65


def test_approval_and_growth_are_those_of_the_incumbent_republican():
    def share(**given):
        made = bb.forecast_election(StateSpace(), as_of="2028-10-01", **given)
        return made.summary["national_share"]

    assert share(approval=-20) > share() + 1 and share(growth=5) < share() - 0.5
    with pytest.raises(bb.UserError, match="does not read approval"):
        bb.forecast_election(PollAverage(), election=2024, approval=3)


@pytest.fixture(scope="module")
def plain():
    return bb.forecast_election(StateSpace(), election=2024)


def test_the_chances_given_a_win_and_a_loss_average_back(plain):
    won, lost = (plain.supposing({"Pennsylvania": party}) for party in ("dem", "Republican"))
    assert won.condition_chance == pytest.approx(plain.table.loc["PA", "win_prob"], abs=0.005)
    both = sum(one.condition_chance * one.summary["win_chance"] for one in (won, lost))
    assert both == pytest.approx(plain.summary["win_chance"], abs=1e-4)
    assert won.table.loc["MI", "win_prob"] > plain.table.loc["MI", "win_prob"] + 0.1
    assert (won.simulations()["PA"] > 50).all()


def test_a_shift_moves_every_unit_and_0_moves_nothing(plain):
    assert plain.supposing(shift=0) is plain
    moved = plain.supposing(shift=-2).table["share"] - plain.table["share"]
    np.testing.assert_allclose(moved.drop("DC"), -2, atol=0.01)
    # A what-if gives the mean of the draws, which DC's squeezed upper tail lowers a little.
    assert -2.2 < moved["DC"] < -2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--given", "WY=dem"], "all but impossible"),
        (["--given", "PA=dem", "--given", "PA=rep"], "each unit once"),
        (["--given", "PA=dem", "--given", "Pennsylvania=rep"], "both parties"),
        (["--given", "PA=green"], "dem or rep"),
        (["--given", "Pensylvania=dem"], "Did you mean Pennsylvania"),
        (["--shift", "1", "model=classifier"], "no shares to shift"),
    ],
)
def test_a_what_if_that_cannot_be_answered_is_refused(ballotbench, arguments, message):
    done = ballotbench("forecast", "election=2024", *arguments)
    assert done.returncode == 1 and message in done.stderr and not done.stdout


def test_the_written_draws_score_as_the_forecast_does(home, ballotbench):
    flags = [
        "--given",
        "GA=rep",
        "--shift",
        "-1",
        "--draws-out",
        "out/draws.csv",
        "--format",
        "json",
    ]
    made = json.loads(ballotbench("forecast", "election=2024", "draws=4000", *flags).stdout)
    assert 0.5 < made["condition_chance"] < 1 and "Given that GA" in made["notes"][-1]
    draws = pd.read_csv("out/draws.csv")
    assert len(draws) == round(4000 * made["condition_chance"]) and draws["GA"].max() <= 50
    shares = pd.DataFrame(made["units"]).set_index("unit")["share"].filter(regex="^(?!US)..$")
    errors = shares - bundled().outcomes.loc[2024, "actual"]
    scores = json.loads(ballotbench("score", "out/draws.csv", "--format", "json").stdout)
    assert scores["rmse"] == pytest.approx(np.sqrt(np.square(errors).mean()), abs=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_no_shipped_model_is_certain(name):
    assert backtest(name).forecasts["win_prob"].dropna().between(0, 1, "neither").all()


def test_a_landslide_is_not_certain_and_what_was_not_computed_is_blank():
    made = bb.forecast_election(PollAverage(), election=1984, uncertainty="win_rate")
    assert 0 < made.summary["win_chance"] < 0.001
    assert made.table["win_prob"].between(0, 1, "neither").all()
    assert made.table["tipping"].isna().all()
