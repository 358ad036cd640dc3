"""Scoring with a data folder. The names and figures of 2026 are synthetic."""

import pandas as pd
import pytest

import ballotbench as bb

FORECAST = pd.DataFrame(
    {"state": ["OH", "NC"], "candidate": ["Alpha", "Delta"], "win_prob": [0.6, 0.3]}
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "nominees.csv").write_text(
        "election,state,dem,rep\n2026,OH,Alpha,Beta\n2026,NC,Gamma,Delta\n"
    )
    return tmp_path


def test_the_folders_nominees_read_the_forecast_and_its_results_score_it(folder):
    (folder / "results.csv").write_text("year,state,dem,rep\n2026,OH,480,520\n2026,NC,530,470\n")
    scored = bb.score(FORECAST, office="senate", election=2026, data=folder)
    assert scored.scores["brier"] == pytest.approx((0.6**2 + 0.3**2) / 2)
    assert "the results in your data, not the certified" in " ".join(scored.notes)

    data = bb.load_data(folder, office="senate")
    assert bb.score(scored.forecast, data=data).scores["brier"] == scored.scores["brier"]


def test_a_results_file_is_read_with_the_folders_nominees(folder):
    results = pd.DataFrame({"state": "OH", "candidate": ["Alpha", "Beta"], "votes": [520, 480]})
    scored = bb.score(FORECAST, office="senate", election=2026, data=folder, results=results)
    assert scored.scores["brier"] == pytest.approx(0.4**2)


def test_an_election_that_the_folder_leaves_alone_keeps_its_certified_results(folder):
    forecast = pd.DataFrame({"state": ["OH"], "win_prob": [0.2]})
    assert bb.score(forecast, office="senate", election=2022, data=folder).results == "certified"
