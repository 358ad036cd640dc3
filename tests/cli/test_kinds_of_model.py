"""Every command with national models, and with those that give only some kinds of forecast."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from pages import page_data
from support import backtest, model_of

import ballotbench as bb
from ballotbench.runs.store.record import make_record
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun

MODEL = """
import numpy as np
import pandas as pd
import ballotbench as bb

class Own(bb.Model):
    features, trained = ["poll"], False

    def __init__(self, kind, units):
        self.kind, self.units = kind, units

    def predict(self, X):
        poll = X["poll"]
        return pd.DataFrame({
            "quantiles": {"q25": poll - 2, "q50": poll, "q75": poll + 2},
            "chances": {"win_prob": 1 / (1 + np.exp((50 - poll) / 2))},
            "calls": {"call": np.sign(poll - 50)},
        }[self.kind])
"""


def rmse(table):
    return np.sqrt(np.mean((table["share"] - table["actual"]) ** 2))


def nation(name):
    return backtest(name).forecasts.query("unit == 'US'")


@pytest.fixture
def stored(home):
    for name in ("national_polls", "poll_average", "uniform_swing", "classifier"):
        Store().save(make_record(name, backtest(name), {}, name, {"model": name}, {}))


@pytest.fixture
def out(ballotbench):
    """The output of a command that must work, and print no missing number."""

    def run(*arguments):
        done = ballotbench(*arguments)
        assert done.returncode == 0, done.stderr
        assert not re.search(r"(?i)\bnan\b", done.stdout + done.stderr)
        return json.loads(done.stdout) if "--format=json" in arguments else done.stdout

    return run


def test_a_national_backtest_is_scored_on_the_nation():
    made, table = backtest("national_polls"), nation("national_polls")
    assert (made.metrics["rmse"], made.metrics["n"]) == (pytest.approx(rmse(table)), len(table))
    assert made.by_election["bias"].tolist() == pytest.approx(table["share"] - table["actual"])
    assert made.in_sample_rmse() == pytest.approx(rmse(table.assign(share=made.in_sample)))
    assert bb.score(made).scores["rmse"] == pytest.approx(rmse(table))
    assert "the nation" in repr(made)


def test_the_nations_board_ranks_every_national_forecast(stored, out):
    rows = {row["name"]: row for row in out("leaderboard", "--units=nation", "--format=json")}
    errors = {name: rmse(nation(name)) for name in rows if name != "classifier"}
    assert list(rows)[:3] == sorted(errors, key=errors.get)
    for name, error in errors.items():
        assert rows[name]["rmse"] == pytest.approx(error)
        assert rows[name]["skill"] == pytest.approx(1 - error / errors["poll_average"], abs=1e-9)
    assert rows["classifier"]["reason"] == "has no national forecast"
    table = bb.rank({name: backtest(name) for name in rows}, units="nation").set_index("name")
    assert table["rmse"].dropna().to_dict() == pytest.approx(errors)


def test_the_nations_board_opens_no_forecasts_and_equals_one_that_does(stored, out, monkeypatch):
    opened = out("leaderboard", "--units=nation", "--metric=in_sample_rmse", "--format=json")
    monkeypatch.setattr(StoredRun, "load", lambda run: pytest.fail(f"{run.name} was opened"))
    rows = {row["name"]: row for row in out("leaderboard", "--units=nation", "--format=json")}
    for row in opened:
        if row["rank"]:
            for score in ("rmse", "bias", "brier", "crps", "coverage_80", "accuracy", "n"):
                assert rows[row["name"]][score] == pytest.approx(row[score])
    assert any(row["rank"] for row in opened)


def test_the_states_board_says_how_to_rank_the_others(stored, out):
    rows = {row["name"]: row for row in out("leaderboard", "--format=json")}
    assert "`ballotbench leaderboard --units nation`" in rows["national_polls"]["reason"]
    assert (rows["national_polls"]["rmse"], rows["classifier"]["reason"]) == (None, "has no rmse")
    rows = {row["name"]: row for row in out("leaderboard", "--metric=brier", "--format=json")}
    table = backtest("classifier").forecast.of_units("states").table
    assert rows["classifier"]["rank"]
    brier = np.mean((table["win_prob"] - (table["actual"] > 50)) ** 2)
    assert rows["classifier"]["brier"] == pytest.approx(brier)


def test_compare_takes_the_nation_and_refuses_what_it_cannot_do(stored, out, ballotbench):
    pair = "national_polls", "poll_average"
    difference = pytest.approx(rmse(nation(pair[0])) - rmse(nation(pair[1])))
    assert out("compare", *pair, "--units=nation", "--format=json")["difference"] == difference
    assert bb.compare({n: backtest(n) for n in pair}, units="nation").difference == difference
    for arguments, message in {
        pair: "Compare with --units nation",
        (*pair, "--units=nation", "--swing"): "Give one of them",
        ("classifier", "poll_average"): "such as brier",
        ("classifier", "poll_average", "--units=nation"): "has no national forecast",
    }.items():
        assert message in ballotbench("compare", *arguments).stderr


def test_a_published_nation_joins_beside_a_publisher_of_states(stored, out):
    Path("us.csv").write_text("election,state,share\n2020,US,53\n")
    Path("pa.csv").write_text("election,state,win_prob\n2020,PA,0.8\n")
    out("score", "us.csv", "--name=Pundit")
    out("score", "pa.csv", "--name=Local")
    board = out("leaderboard", "--units=nation", "--elections=2020", "--format=json")
    rows = {row["name"]: row for row in board}
    assert rows["Pundit"]["rank"]
    assert rows["Pundit"]["rmse"] == pytest.approx(53 - 52.27, abs=0.005)
    assert rows["Local"]["reason"] == "has no national forecast"


def test_runs_of_the_first_format_rank_on_the_nation(tmp_path, monkeypatch, out):
    zipfile.ZipFile(Path(__file__).parents[1] / "runs/format_1.zip").extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    rows = {row["name"]: row for row in out("leaderboard", "--units=nation", "--format=json")}
    name = next(name for name in rows if name.startswith("polls_ols"))
    made, _ = Store().find(name).load()
    own, theirs = (rmse(one.forecasts.query("unit == 'US'")) for one in (made, made.baseline))
    assert [rows[name]["rmse"], rows[name]["skill"]] == pytest.approx([own, 1 - own / theirs])


def test_national_scores_have_names_of_their_own_in_mlflow(stored):
    from mlflow import MlflowClient

    run = MlflowClient(Store().uri).get_run(Store().find("national_polls").id).data
    assert all(name.startswith("nation/") for name in run.metrics)
    assert run.metrics["nation/rmse"] == pytest.approx(rmse(nation("national_polls")))
    assert run.tags["ballotbench.units"] == "nation"


def test_a_sweep_orders_each_kind_apart(home, out):
    text = out("run", "-m", "model=classifier,national_polls,poll_average", "elections=[2020,2024]")
    order = "102 races\n.*poll_average.*102 races, by brier.*classifier.*2 national races"
    assert re.search(order, text, re.DOTALL)


def test_the_report_has_a_board_for_each_kind(stored, out):
    out("report", "--entry=national_polls")
    page = page_data("report.html")
    assert [board["title"].partition("out")[2] for board in page["boards"]] == [
        ", 1 day out",
        ", 1 day out, by Brier score",
        ", 1 day out, the nation",
    ]
    cells = {row["cells"][1]: row["cells"][2] for row in page["boards"][2]["rows"]}
    table, entry = nation("national_polls"), page["entries"][0]
    assert cells["national_polls"] == f"{rmse(table):.2f}"
    assert entry["overall"]["tables"]["units"]["low"] == table["lo80"].round(2).tolist()
    assert entry["elections"]["2024"]["figures"][0][0] == f"{table['share'].iloc[-1]:.1f}"


@pytest.mark.parametrize(
    ("kind", "units", "has"),
    [
        ("quantiles", "all", {"rmse", "accuracy"}),
        ("chances", "all", {"brier", "accuracy"}),
        ("calls", "all", {"accuracy"}),
        ("quantiles", "nation", {"rmse", "accuracy"}),
        ("chances", "nation", {"brier", "accuracy"}),
    ],
)
def test_every_command_leaves_blank_what_a_model_cannot_give(home, out, kind, units, has):
    Path("own_kinds.py").write_text(MODEL)
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/own.yaml").write_text(f"_target_: own_kinds.Own\nkind: {kind}\nunits: {units}")
    model, national = ("model=own", "-cd", "conf"), units == "nation"
    text = out("run", *model, "name=own", "elections=[2020,2024]", "hydra.run.dir=out")
    assert ("the nation alone" in text) == ("the nation alone" in out("show", "own")) == national
    ran = json.loads(Path("out/metrics.json").read_text())
    scored = out("score", "out/forecasts.csv", "--format=json")
    flags = "--metric=accuracy", f"--units={'nation' if national else 'states'}", "--format=json"
    (row,) = out("leaderboard", *flags)
    for found in (ran, scored, row):
        given = {n: found[n] for n in ("rmse", "brier", "crps", "accuracy") if found[n] is not None}
        assert given == pytest.approx({name: ran[name] for name in has})
    out("report")
    assert list(page_data("report.html")["entries"][0]["elections"]) == ["2020", "2024"]

    live = *model, "election=2024"
    out("forecast", *live, "--page=page.html")
    outlook = out("forecast", *live, "--format=json")
    assert (outlook["win_chance"] is None) == (national or kind == "calls")
    assert (outlook["national_share"] is None) == ("rmse" not in has)
    Path("live.csv").write_text(out("forecast", *live, "--format=csv"))
    accuracy = out("score", "live.csv", "--format=json")["accuracy"]
    assert accuracy == pytest.approx(scored["elections"][-1]["accuracy"])
    days = "as_of=2024-03-06", "--since=2024-03-01"
    weeks = out("campaign", *live, *days, f"--unit={'US' if national else 'PA'}")
    assert len(re.findall("^2024-03", weeks, re.MULTILINE)) == 2


def test_a_national_model_has_no_state_to_follow():
    with pytest.raises(bb.UserError, match="only the nation, not PA"):
        bb.follow_campaign(model_of("national_polls"), 2024, unit="PA")
