"""`explain` as a user meets it: the command, what moved, notebooks and pages."""

import json
import pickle

import pytest

import ballotbench as bb
from ballotbench.data.dataset import bundled
from ballotbench.models import PollAverage, StateSpace


@pytest.fixture(scope="module")
def moved():
    return bb.explain(
        StateSpace(), election=2020, unit="PA", since="2020-10-04", versus=PollAverage()
    )


def test_the_earlier_forecast_is_the_backtests_at_that_horizon(moved):
    then = bb.backtest(StateSpace(), elections=2020, horizon=30).forecasts.set_index("unit")
    assert moved.since.before["PA"] == pytest.approx(then.loc["PA", "share"])
    assert moved.since.causes.loc["PA"].sum() == pytest.approx(
        moved.share - then.loc["PA", "share"]
    )


def test_a_races_own_new_polls_move_it_by_what_leaving_them_out_undoes(moved):
    def without_new(table):
        return table.query("not (election == 2020 and unit == 'PA' and date > '2020-10-04')")

    data = bundled()
    data = data.replace(
        **{name: without_new(data[name]) for name in ("poll_pools", "poll_averages")}
    )
    without = bb.explain(StateSpace(), data, election=2020, unit="PA")
    effect = moved.since.causes.loc["PA", "own_polls"]
    assert abs(effect) > 0.01 and effect == pytest.approx(moved.share - without.share)
    assert set(moved.since.new_rows["own_polls"]["unit"]) == {"PA"}


def test_one_races_polls_are_not_another_races_own(moved):
    causes = moved.of("OH").since.causes
    assert "own_polls" not in causes
    assert causes.loc["OH"].sum() == pytest.approx(moved.since.change["OH"])


def test_a_track_gives_the_same_causes_for_its_last_week():
    asked = {"election": 2020, "as_of": "2020-10-13", "unit": "PA"}
    track = bb.track_campaign(PollAverage(), since="2020-10-13", draws=100, **asked)
    moved = bb.explain(PollAverage(), since="2020-10-06", **asked).since
    assert f"{moved.change['PA']:+.2f} from the race's own polls" in " ".join(track.what_moved)
    assert moved.new_polling() in track.what_moved


def test_a_notebook_shows_it_and_draws_its_charts(moved):
    assert "Similar states" in moved._repr_html_()
    assert set(moved.charts) == {"parts", "since", "versus"}
    *_, last_step, forecast, result = moved.plot("parts").spec["datasets"]["parts"]
    assert last_step["end"] == forecast["end"] == pytest.approx(moved.share)
    assert result["end"] == pytest.approx(moved.race_figure("actual"))


def test_the_command_answers_on_one_screen_and_json_has_the_same_figures(ballotbench):
    arguments = ["explain", "model=poll_average", "election=2024", "--unit", "WY"]
    text = ballotbench(*arguments).stdout
    record = json.loads(ballotbench(*arguments, "--format", "json").stdout)
    assert sum(record["parts"].values()) == pytest.approx(record["share"])
    assert (record["validation"], record["stand_ins"]) == ("loeo", ["poll"])
    assert f"{record['inputs']['poll']:.2f}*" in text
    assert f"{-record['miss']['total']:.1f} points too Republican" in text
    assert len(text.splitlines()) <= 24 and max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "2020-12-01"], "before the forecast date, 2020-11-02"),
        (["--versus", "blend horizon=3"], "The other settings apply to both"),
        (["horizon=3", "as_of=2020-10-01"], "Give one of them"),
        (["office=governor", "--unit", "CA"], "no forecast of CA in 2020"),
        (["unit=PA"], "Write --unit PA"),
    ],
)
def test_a_mistake_gets_one_message(ballotbench, arguments, message):
    done = ballotbench("explain", "model=poll_average", "election=2020", *arguments)
    assert done.returncode == 1 and message in done.stderr and not done.stdout


def test_a_live_what_if_keeps_parts_that_add_up_and_can_be_pickled():
    live = bb.forecast_election(
        StateSpace(), election=2020, as_of="2020-10-04", shift=-2, draws=100
    )
    parts = pickle.loads(pickle.dumps(live)).breakdown.parts
    assert parts.loc["PA", "supposed"] == pytest.approx(-2)
    assert parts.loc["PA"].sum() == pytest.approx(live.figure("PA", "share"))
