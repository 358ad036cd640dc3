import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.names import alike
from ballotbench.core.states import STATES
from ballotbench.data.dataset import bundled
from ballotbench.data.last_winners import Departure, last_winners
from ballotbench.data.term_limits import is_barred
from ballotbench.features.panel import Panel
from ballotbench.live.seat_notes import who_runs
from ballotbench.models import LastElection, StateSpace
from ballotbench.offices.governor import GOVERNOR


def features(data, election):
    panel = Panel(data, upcoming={election: pd.Timestamp(election, 10, 1)}, only=election)
    return panel.frame(["incumbency", "incumbent_margin", "seat_variance"]).loc[election]


def governors(folder, **files):
    (folder / "governor").mkdir()
    for name, text in files.items():
        (folder / "governor" / f"{name}.csv").write_text(text)
    return bb.load_data(folder, office="governor")


def test_the_table_of_term_limits_has_every_state_and_says_its_source():
    table = pd.read_csv(GOVERNOR.term_limits)
    assert set(table["state"]) == set(STATES) - {"DC"}
    assert set(table["source"]) == {"model-labelled"}


def test_nobody_whom_a_term_limit_bars_was_nominated():
    data = bundled("governor")
    winners = last_winners(data)
    barred = set()
    for nominee in data["nominees"].query("office == 'governor'").itertuples():
        winner = winners.get((nominee.election, nominee.unit))
        if winner and winner.departure is Departure.TERM_LIMIT:
            barred.add((nominee.election, nominee.unit))
            assert not nominee.incumbent and not alike(nominee.name, winner.name), nominee
    assert len(barred) > 80 and {(2018, "MI"), (2022, "MD"), (2024, "NC")} <= barred


def test_a_limit_counts_only_the_terms_won_while_it_held():
    assert not is_barred(GOVERNOR, "MI", 1998, [1990, 1994])
    assert is_barred(GOVERNOR, "MI", 2002, [1990, 1994, 1998])
    assert not is_barred(GOVERNOR, "ID", 2014, [2006, 2010])


def test_a_barred_governor_leaves_an_open_seat():
    x = features(bundled("governor"), 2026)
    assert not x.loc[["KS", "MI"]].to_numpy().any()
    assert x.loc[["PA", "TX"], "incumbency"].tolist() == [0.7, -0.7]
    edge = 7 + 0.4 * x.loc["PA", "incumbent_margin"] / 0.7
    assert x.loc["PA", "unnamed_variance"] == pytest.approx(0.7 * 0.3 * edge**2)


def test_the_last_winner_is_who_took_the_seat_and_still_holds_it():
    x = features(bundled("senate"), 2026)["incumbency"]
    # Georgia went to a run-off, Arkansas had no Democrat, and Ohio's is a special election.
    assert x[["GA", "AR", "OH"]].tolist() == [0.7, -0.7, 0]


def test_a_missing_result_falls_back_on_the_one_before(tmp_path):
    data = governors(tmp_path, nominees="election,state,rep\n2028,VT,Phil Scott\n")
    live = bb.forecast_election(StateSpace(), data, election=2028, draws=1000)
    assert live.figure("VT", "win_prob") < 0.4
    assert live.figure("VT", "sd") > live.figure("WA", "sd")
    assert any("No result of 2026" in note and "that of 2024" in note for note in live.notes)


def test_a_model_without_its_own_uncertainty_is_less_sure_of_such_a_seat(monkeypatch):
    def forecast():
        return bb.forecast_election(LastElection(), office="governor", election=2028, draws=10)

    widened = forecast().table
    monkeypatch.setattr("ballotbench.features.seats.MISSING_RESULT_SD", 0)
    added = widened["sd"] ** 2 - forecast().table["sd"] ** 2
    assert widened.loc["VT", "share"] == pytest.approx(22.9, abs=0.1)
    assert added[added > 0].to_dict() == pytest.approx({"NH": 25, "VT": 25})


@pytest.mark.parametrize(
    ("files", "incumbency", "has_margin"),
    [
        ({"nominees": "election,state,dem\n2028,VT,Challenger\n"}, -0.49, True),
        ({"nominees": "election,state,party,name,incumbent\n2028,VT,R,Successor,yes\n"}, -1, False),
        ({"nominees": "election,state,rep\n2026,VT,Successor\n"}, 0, False),
        (
            {
                "nominees": "election,state,rep\n2028,VT,Phil Scott\n",
                "results": "election,state,dem,rep\n2026,VT,140000,200000\n",
            },
            -1,
            True,
        ),
    ],
)
def test_what_synthetic_files_say_of_the_incumbent(tmp_path, files, incumbency, has_margin):
    vermont = features(governors(tmp_path, **files), 2028).loc["VT"]
    assert vermont["incumbency"] == pytest.approx(incumbency)
    assert (vermont["incumbent_margin"] != 0) == has_margin


def test_the_notes_do_not_call_a_seat_open_whose_holder_is_unknown():
    panel = Panel(bundled("senate"), upcoming={2028: pd.Timestamp(2028, 10, 1)})
    [ohio] = [note for note in who_runs(panel, -1) if "OH" in note]
    assert ohio.startswith("No incumbent is counted in 2 races (FL and OH)")
