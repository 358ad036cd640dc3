import csv
import io
import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import click
import pandas as pd
import pytest
from click.testing import CliRunner

import ballotbench as bb
from ballotbench import offices
from ballotbench.backtesting.backtester import Backtester
from ballotbench.cli import main
from ballotbench.cli.entries import stored_entries
from ballotbench.cli.output import office_option
from ballotbench.features.panel import Panel
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.ranking import rank
from ballotbench.models import PollsOLS
from ballotbench.models.baselines import LastElection, PollAverage, UniformSwing
from ballotbench.offices.office import Office, Words
from ballotbench.runs.store.record import make_record
from ballotbench.runs.store.store import Store
from ballotbench.uncertainty.settings import Uncertainty

RANKABLE = [
    "rmse",
    "mae",
    "bias",
    "brier",
    "log_loss",
    "crps",
    "coverage_80",
    "coverage_95",
    "accuracy",
]


def record(name, backtest):
    return make_record(name, backtest, {}, name, {"model": name.split()[0]}, {})


@pytest.fixture(scope="module")
def backtests(data):
    panel = Panel(data, 1)
    loeo = Backtester(panel)
    return {
        "poll_average": loeo.run(PollAverage()),
        "uniform_swing": loeo.run(UniformSwing()),
        "last_election uncertainty=win_rate": loeo.run(LastElection(), Uncertainty("win_rate")),
        "recent": Backtester(panel, elections=[2020, 2024]).run(UniformSwing()),
        "past_only": Backtester(panel, "forward").run(UniformSwing()),
    }


@pytest.fixture(scope="module")
def filled(backtests, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    store = Store(f"sqlite:///{folder}/mlflow.db")
    for name, backtest in backtests.items():
        store.save(record(name, backtest))
    return folder


@pytest.fixture
def run(capsys, filled, monkeypatch):
    monkeypatch.chdir(filled)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(list(arguments))
        printed = capsys.readouterr()
        assert stopped.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def own_store(run, filled, tmp_path, monkeypatch):
    """A copy of the store that a test may add to."""
    monkeypatch.chdir(shutil.copytree(filled, tmp_path / "copy"))
    return Store()


def board(run, *options):
    return json.loads(run("leaderboard", "--format", "json", *options).out)


def ranked(rows):
    return [row["name"] for row in rows if row["rank"]]


def test_the_default_board_ranks_the_widest_targets_and_explains_the_rest(run, backtests):
    rows = {row["name"]: row for row in board(run)}
    assert ranked(rows.values()) == list(backtests)[:3]
    assert rows["recent"]["reason"] == "covers 102 of 714 races (2020, 2024)"
    assert rows["past_only"]["reason"] == "on another board: --validation forward"
    for name in list(backtests)[:4]:
        for key in RANKABLE:
            assert float(rows[name][key]) == pytest.approx(backtests[name].metrics[key])
    recent = backtests["recent"]
    skill = 1 - recent.metrics["rmse"] / recent.baseline.metrics["rmse"]
    assert rows["recent"]["skill"] == pytest.approx(skill)


@pytest.mark.parametrize("metric", [*RANKABLE, "pattern_rmse"])
def test_stored_summaries_rank_as_the_stored_forecasts_do(run, metric):
    entries = stored_entries(Store().runs(), "loeo")
    assert any(entry.stored_tally for entry in entries)
    opened = [replace(entry, stored_tally=None) for entry in entries]
    quick, slow = (rank(one, metric, elections=range(1992, 2025, 4)) for one in (entries, opened))
    pd.testing.assert_frame_equal(quick.table, slow.table)


def test_options_narrow_the_board(run, backtests):
    assert board(run, "--common") == board(run, "--elections", "2020,2024")
    assert "recent" in ranked(board(run, "--common"))
    assert board(run, "--elections", "2008-2024")[0]["n"] == 255
    assert ranked(board(run, "--validation", "forward")) == ["past_only"]
    assert ranked(board(run, "--model", "recent")) == ["recent"]

    (row,) = board(run, "--swing", "--elections", "2024", "--model", "poll_average")
    table = backtests["poll_average"].forecasts.set_index(["election", "unit"]).loc[2024]
    close = table.loc[["AZ", "FL", "GA", "MI", "NC", "NV", "PA", "WI"]]
    assert row["bias"] == pytest.approx((close["share"] - close["actual"]).mean())


@pytest.mark.parametrize("options", [[], ["--metric", "log_loss"], ["--elections", "2024"]])
def test_the_table_fits_80_columns_with_nothing_cut(run, options):
    out = run("leaderboard", *options).out
    assert max(map(len, out.splitlines())) <= 80
    assert "…" not in out
    assert all(word in out for word in ("uniform_swing", "recent", "--validation forward"))


def test_an_entry_with_fewer_races_shows_its_score_only_beside_the_leaders(run, backtests):
    own = backtests["recent"].metrics
    leader = backtests["poll_average"].by_election.loc[2020:, "mse"].mean() ** 0.5
    out = run("leaderboard", "--verbose").out
    cells = next(line.split() for line in out.splitlines() if line.split()[:1] == ["recent"])
    figures = [f"{own['rmse']:.2f}", f"{leader:.2f}", f"{own['rmse'] / leader - 1:+.0%}"]
    assert cells[1:7] == ["national", "poll,", "lean", *figures]
    assert f"{own['brier']:.4f}" not in out
    assert f"{backtests['poll_average'].metrics['brier']:.4f}" in out


def test_notes_take_six_lines_and_verbose_gives_them_all(run, own_store, tmp_path, backtests):
    file = tmp_path / "few.csv"
    file.write_text("state,dem_share\nCA,60\nTX,42\nPA,55\n")
    for name in ("a forecast with a long name", "another forecast with a long name"):
        run("score", str(file), "--election", "2020", "--name", name)
    for horizon in (7, 30):
        own_store.save(record("early", replace(backtests["recent"], horizon=horizon)))
    brief, verbose = run("leaderboard"), run("leaderboard", "--verbose")
    notes = brief.out.rpartition("\n\n")[2] + brief.err
    assert len(notes.splitlines()) <= 6 < len(verbose.out.rpartition("\n\n")[2].splitlines())
    assert "unverified" in notes and re.search(r"--verbose adds .* more notes", notes)
    assert max(map(len, brief.out.splitlines())) <= 80


def test_an_empty_board_says_where_the_runs_are(run):
    out = run("leaderboard", "--horizon", "30").out
    assert "No run is on this board" in out
    assert "--validation forward: 1 run of past_only" in out


def test_an_empty_store_says_what_to_do_and_stays_absent(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "ballotbench run" in run("leaderboard").err
    assert board(run) == []
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--metric", "breir", "Did you mean brier?"),
        ("--metric", "n", "Choose from: rmse"),
        ("--elections", "2018", "score for 2018"),
        ("--elections", "recent", "as [2016,2020] or 2008-2024"),
        ("--elections", "2024-2008", "as [2016,2020] or 2008-2024"),
        ("--model", "pollaverage", "Did you mean poll_average?"),
    ],
)
def test_a_bad_option_gets_one_message(run, option, value, message):
    printed = run("leaderboard", option, value, status=1)
    assert message in printed.err
    assert printed.out == ""


def test_a_name_stays_text_and_an_infinite_score_stays_infinite(run, own_store, tmp_path):
    file = tmp_path / "sure.csv"
    file.write_text("state,win_prob\nCA,1\nTX,0\nPA,0\nNY,1\n")
    for name in ("<b>[red]=1+1", "=1+1"):
        run("score", str(file), "--election", "2020", "--name", name)

    def printed(output_format):
        return run("leaderboard", "--metric", "log_loss", "--format", output_format).out

    assert "<b>[red]=1+1" in printed("table")
    assert "[unverified]" in printed("table")
    assert r"\<b\>\[red\]=1+1" in printed("markdown")
    cells = {row["name"]: row for row in csv.DictReader(io.StringIO(printed("csv")))}
    assert "=1+1" not in cells
    assert cells["'=1+1"]["log_loss"] == "inf"
    row = next(row for row in json.loads(printed("json")) if row["name"] == "=1+1")
    assert (row["kind"], row["log_loss"], row["rank"]) == ("published", "Infinity", None)
    assert row["reason"] == "covers 4 of 714 races (2020)"


def test_a_rerun_on_other_results_is_unranked_and_supersedes_its_namesake(
    run, own_store, backtests
):
    original = backtests["poll_average"]
    table = original.forecasts
    recount = table.assign(actual=table["actual"] + 0.1 * (table["election"] == 2020))
    stale = replace(
        original, forecast=Forecast(recount, original.forecast.joint, original.forecast.races)
    )
    run_id = own_store.save(make_record("poll_average", stale, {}, "recount", {}, {}))
    new, old = (row for row in board(run) if row["name"] == "poll_average")
    assert (new["rank"], old["rank"], new["id"]) == (None, None, run_id[:8])
    assert new["reason"] == "scored against different results in 2020"
    assert old["reason"] == "superseded by a newer run of this name"
    assert run_id[:8] in run("leaderboard").out


def test_the_oldest_of_1100_runs_ranks_first(run, own_store, backtests):
    tags = record("sweep", backtests["uniform_swing"]).tags
    summary, yearly = (json.loads(tags[f"ballotbench.{key}"]) for key in ("summary", "yearly"))
    runs = [
        {
            **tags,
            "ballotbench.fingerprint": str(i),
            "ballotbench.summary": json.dumps(summary | {"name": f"sweep {i}"}),
            "ballotbench.yearly": json.dumps(yearly | {"mse": [1 + i / 100] * 14}),
        }
        for i in range(1100)
    ]
    experiment = own_store.connection.artifacts.experiment_id
    # Written to MLflow's tables at once: its client would take a quarter of a minute.
    with closing(sqlite3.connect("mlflow.db")) as database, database:
        database.executemany(
            "INSERT INTO runs (run_uuid, name, status, start_time, lifecycle_stage, experiment_id, "
            "user_id, artifact_uri) VALUES (?, '', 'FINISHED', ?, 'active', ?, '', '')",
            [(f"{i:032x}", i + 1, experiment) for i in range(len(runs))],
        )
        database.executemany(
            "INSERT INTO tags (run_uuid, key, value) VALUES (?, ?, ?)",
            [(f"{i:032x}", *tag) for i, own in enumerate(runs) for tag in own.items()],
        )
    rows = board(run)
    assert (rows[0]["name"], rows[0]["rmse"], rows[0]["best_of"]) == (
        "sweep 0",
        pytest.approx(1),
        1100,
    )
    assert len(ranked(rows)) == 4
    assert len(ranked(board(run, "--all"))) == 1103


def test_ranking_backtests_imports_no_model_or_scoring_library(filled):
    script = (
        "import sys; from ballotbench.cli import cli\n"
        "cli.main(['leaderboard', '--model', 'poll_average'], standalone_mode=False)\n"
        "heavy = {'sklearn', 'scipy.stats', 'properscoring', 'scoringrules'} & set(sys.modules)\n"
        "sys.exit(', '.join(heavy) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=filled, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_published_forecasts_join_one_board_and_get_one_for_each_election(
    run, sources, monkeypatch, backtests
):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    rows = {(row.get("election"), row["name"]): row for row in board(run, "--published")}
    assert {year for year, _ in rows} == {None, 2008, 2012, 2016, 2020, 2024}
    on_one_board, leader = rows[None, "FiveThirtyEight"], backtests["poll_average"].by_election
    assert on_one_board["leader_score"] == pytest.approx(leader.loc[2016:, "mse"].mean() ** 0.5)
    assert run("leaderboard", "--published").out.count("Ranked by") == 1
    assert run("leaderboard", "--published", "--each-election").out.count("Ranked by") == 5
    economist, fte = rows[2020, "The Economist"], rows[2020, "FiveThirtyEight"]
    assert (round(economist["rmse"], 2), round(fte["rmse"], 2)) == (2.53, 2.77)
    assert economist["rank"] < fte["rank"] < rows[2020, "poll_average"]["rank"]
    baseline = backtests["poll_average"].by_election.loc[2020, "rmse"]
    assert fte["skill"] == pytest.approx(1 - fte["rmse"] / baseline)
    assert rows[2016, "Daily Kos"]["reason"] == "covers 50 of 51 races"
    assert round(rows[2012, "FiveThirtyEight"]["brier"], 4) == 0.0090

    pooled = board(run, "--published", "--elections", "2008-2024", "--metric", "brier")
    assert [row["name"] for row in pooled if row["rank"] and row["kind"] == "published"] == [
        "FiveThirtyEight"
    ]


HOSTILE = ["a_b & 100% #1 {x}\\~^", '[*]\\end{table} $<>|"`--', "Nguyễn Łukasz 李 🗳\x07"]


@pytest.fixture
def latex(run, own_store, backtests):
    """Every kind of LaTeX table, with names that hold every special character."""
    for name in HOSTILE:
        for horizon in (1, 30):
            backtest = replace(backtests["uniform_swing"], horizon=horizon)
            own_store.save(make_record(name, backtest, {}, f"{name} {horizon}", {}, {}))
    ols = bb.backtest(PollsOLS(), elections=[2024])
    own_store.save(make_record("ols_1", ols, {}, "ols", {}, {}))
    commands = [
        ["leaderboard"],
        ["leaderboard", "--horizon", "all", "--metric", "brier"],
        ["compare", HOSTILE[0], "poll_average"],
        ["show", "ols_1"],
    ]
    tables = [run(*command, "--format", "latex").out for command in commands]
    return [*tables, bb.to_latex(bb.rank(dict.fromkeys(HOSTILE, ols))[["name", "rmse"]])]


def test_latex_keeps_names_as_text_and_compiles(latex, tmp_path):
    board = latex[0]
    assert r"a\_b \& 100\% \#1 \{x\}\textbackslash{}\textasciitilde{}\textasciicircum{}" in board
    assert re.search(r"poll\\_average .*\n\\hline\n\\multicolumn.*Significantly worse.*\n2 ", board)
    assert all(table.count(r"\end{table}") == 1 for table in latex)
    if not shutil.which("pdflatex"):
        pytest.skip("compiling needs pdflatex, as in Debian's texlive-latex-base")
    paper = [r"\documentclass{article}\begin{document}", *latex, r"\end{document}"]
    (tmp_path / "paper.tex").write_text("\n".join(paper))
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, input=b"", capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
    assert b"Missing character" not in (tmp_path / "paper.log").read_bytes()


def test_horizons_come_as_a_table_and_as_data(run, own_store, backtests):
    early = replace(backtests["uniform_swing"], horizon=30)
    own_store.save(record("poll_average horizon=30", early))
    options = "--horizon", "1,30", "--model", "poll_average"
    (row,) = csv.DictReader(io.StringIO(run("leaderboard", *options, "--format", "csv").out))
    expected = [one.metrics["rmse"] for one in (backtests["poll_average"], early)]
    assert [float(row["rmse_1"]), float(row["rmse_30"])] == pytest.approx(expected)
    assert [row["horizon"] for row in board(run, *options)] == [1, 30]
    out = " ".join(run("leaderboard", *options).out.split())
    assert "poll_average {:.2f} {:.2f}".format(*expected) in out


def test_markdown_says_in_words_what_the_terminal_marks(run):
    lines = run("leaderboard", "--format", "markdown").out.splitlines()
    notes = {line.split(" | ")[1]: line.split(" | ")[-1] for line in lines}
    assert notes[r"uniform\_swing"] == "significantly worse than the leader |"
    assert notes["recent"] == "unranked: covers 102 of 714 races (2020, 2024) |"


def test_the_office_option_takes_an_office_that_was_registered_later(monkeypatch):
    @click.command()
    @office_option
    def command(office):
        click.echo(office)

    monkeypatch.setattr(offices, "_registered", {})
    assert CliRunner().invoke(command, ["--office", "mayor"]).exit_code == 2
    offices.register_office(Office("mayor", Words.plain("mayor")))
    assert CliRunner().invoke(command, ["--office", "Mayor"]).output == "mayor\n"
    assert "house|mayor" in CliRunner().invoke(command, ["--help"]).output
