import csv
import io
import json

import numpy as np
import pytest
from scipy import stats

from ballotbench.backtesting.backtester import Backtester
from ballotbench.cli import main
from ballotbench.features.panel import Panel
from ballotbench.models.baselines import PollAverage, UniformSwing
from ballotbench.runs.store.record import make_record
from ballotbench.runs.store.store import Store


@pytest.fixture(scope="module")
def backtests(data):
    backtester = Backtester(Panel(data, 1))
    return {
        "polls": backtester.run(PollAverage()),
        "<b>[red]=1+1": backtester.run(UniformSwing()),
        "early": Backtester(Panel(data, 30)).run(PollAverage()),
    }


@pytest.fixture(scope="module")
def store(backtests, tmp_path_factory):
    store = Store(f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db")
    for name, backtest in backtests.items():
        store.save(make_record(name, backtest, {}, name, {}, {}))
    return store


@pytest.fixture
def compare(capsys, store, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path))
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(["compare", *arguments])
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_runs_by_name_or_id_get_a_paired_test_over_elections(compare, store, backtests):
    found = json.loads(compare("polls", store.find("early").short_id, "--format", "json"))
    a, b = (backtests[name].by_election for name in ("polls", "early"))
    assert found["p_value"] == pytest.approx(
        stats.ttest_rel(np.log1p(51 * a["mse"]), np.log1p(51 * b["mse"])).pvalue
    )
    assert [row["difference"] for row in found["by_election"]] == pytest.approx(
        (a["rmse"] - b["rmse"]).tolist()
    )
    assert found["notes"] == ["Their horizons differ: 1 and 30 days."]


def test_the_table_fits_80_columns_and_shows_names_as_typed(compare):
    out = compare("polls", "<b>[red]=1+1")
    assert max(map(len, out.splitlines())) <= 80
    for part in ("B: <b>[red]=1+1", "1972", "95% interval", "states that move", "14 elections"):
        assert part in " ".join(out.split())


def test_csv_holds_each_election_and_the_interval(compare):
    out = compare("polls", "early", "--metric", "brier", "--format", "csv")
    *years, overall = csv.DictReader(io.StringIO(out))
    assert (len(years), overall["election"]) == (14, "all")
    low, middle, high = (float(overall[f"brier_{key}"]) for key in ("low", "difference", "high"))
    assert low < middle < high


def test_one_election_gives_the_swing_at_which_the_errors_are_equal(compare, backtests):
    found = json.loads(compare("polls", "early", "--elections", "2020", "--format", "json"))
    a, b = (backtests[name].by_election.loc[2020] for name in ("polls", "early"))
    exact = (a["mse"] - b["mse"]) / (2 * (a["bias"] - b["bias"]))
    assert found["reversing_swing"] == pytest.approx(exact, abs=0.01)
    assert (found["winner"], found["p_value"], found["low"]) == (None, None, None)


def test_an_unknown_name_gets_the_nearest_and_the_way_to_publishers(compare):
    message = compare("pols", "early", status=1)
    assert "Did you mean polls?" in message
    assert "data fetch" in message


def test_a_publisher_is_compared_on_shared_targets_at_the_runs_horizon(
    compare, sources, monkeypatch
):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    found = json.loads(compare("early", "fivethirtyeight", "--format", "json"))
    assert [round(row["b"], 2) for row in found["by_election"]] == [4.41, 2.21, 1.98]
    assert "153 of the 714" in found["notes"][0]
    assert "designed after" in found["notes"][1]
