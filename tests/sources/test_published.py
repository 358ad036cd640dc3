"""The study in experiments/published, against figures that were computed independently."""

import runpy
from pathlib import Path

import pytest
from reading import read_forecast

from ballotbench.forecasts.seats import simulate

STUDY = Path(__file__).parents[2] / "experiments" / "published" / "run.py"


@pytest.fixture(scope="module")
def study(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALLOTBENCH_SOURCES", str(sources))
        yield runpy.run_path(str(STUDY))


def lines(study, horizon):
    return {
        "{year} {forecast}".format(**row): "{rmse:.2f} {bias:.2f} {brier:.4f} {covered}".format(
            **row
        )
        .replace("nan", "")
        .strip()
        for row in study["professionals"](horizon)
    }


def test_the_final_forecasts_get_the_reference_scores(study):
    expected = {
        "2008 FiveThirtyEight": "0.0205",
        "2012 FiveThirtyEight": "0.0090",
        "2016 FiveThirtyEight": "3.70 1.78 0.0666 44 at 80%",
        "2016 Daily Kos": "3.15 2.12 0.0864",
        "2016 NYT Upshot": "3.51 2.26 0.0788",
        "2020 FiveThirtyEight": "2.77 2.26 0.0359 44 at 80%",
        "2020 The Economist": "2.53 2.15 0.0368 46 at 95%",
        "2020 Princeton Election Consortium": "0.0319",
        "2024 FiveThirtyEight": "1.68 1.31 0.0338 51 at 95%",
        "2024 The Data Diary": "2.23 1.22 0.0290 50 at 95%",
        "2024 Decision Desk HQ": "0.0305",
    }
    found = lines(study, 1)
    assert {name: found[name] for name in expected} == expected
    assert "2016 PollSavvy" in found


def test_at_30_days_only_forecasts_of_that_time_are_scored(study):
    rmse = {name: line[:4] for name, line in lines(study, 30).items()}
    assert [rmse[f"{year} FiveThirtyEight"] for year in (2016, 2020, 2024)] == [
        "4.41",
        "2.21",
        "1.98",
    ]
    assert rmse["2020 The Economist"] == "2.09"
    assert not {"2012 FiveThirtyEight", "2016 PollSavvy", "2024 Decision Desk HQ"} & rmse.keys()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "fivethirtyeight_2020",
            "44 at 80%|73.7% to 94.3%|47 at 80%|3.009|FL NC|CA CO DC|"
            "44 at 80%|73.7% to 94.3%|50 at 80%|2.668|FL NC|CO DC MD",
        ),
        (
            "polls_only_2020",
            "350|FL NC|0.0392|24.5|3.44|3.25|R = -1.137 + 1.033 x poll|496|2.734|2.797",
        ),
        ("elastic_net_2024", "56|2.191|2.705|10.368|91.07%|ME-2 MI NV PA WI|0.182"),
        ("polls_and_markets_2020", "290|2.01"),
    ],
)
def test_a_published_post_mortem_is_reproduced_to_the_digit(study, name, expected):
    assert list(study[name]().values()) == expected.split("|")


def test_a_publishers_draws_give_chances_that_add_up_to_one(sources, data):
    file = read_forecast(sources / "forecasts" / "economist_2020_draws_nov01.csv")
    college = simulate(file.forecast().with_results(data.outcomes), 2020)
    assert college.total == 538
    assert college.win + college.loss + college.tie == pytest.approx(1)
