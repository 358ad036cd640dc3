"""`ablate`, from Python and from the command line."""

import io
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from support import model_of

import ballotbench as bb
from ballotbench.api.ablation_verdict import holm, paired_figures
from ballotbench.backtesting.setting import Setting
from ballotbench.backtesting.without import model_without
from ballotbench.features.campaign import Feature
from ballotbench.models import Regressor
from ballotbench.runs.store.store import Store
from ballotbench.scoring.metrics import find_metric


def test_each_row_is_the_comparison_of_two_backtests():
    model = model_of("sklearn")
    table = bb.ablate(model).set_index("without")
    assert table.index.tolist() == ["poll", "uniform_swing", "home_change"]
    whole = bb.backtest(model)
    for name, row in table.iterrows():
        reduced = bb.backtest(model, without=[name])
        assert row["brier"] == reduced.metrics["brier"]
        assert row["change"] == pytest.approx(reduced.metrics["rmse"] - whole.metrics["rmse"])
        p_value = bb.compare({"reduced": reduced, "whole": whole}).p_value
        assert row["p_value"] == (p_value if row["change"] > 0 else 1)
    assert table["significant"].tolist() == [True, False, False]
    assert table.attrs["verdict"] == "Shown to help in the typical election: poll."


def test_holm_matches_a_worked_example():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])


def test_noise_is_seldom_said_to_help_though_dropping_it_often_does(data):
    """A lean form of experiments/noise, without the guards of a user's code."""
    backtester, rows = Setting(data).backtester().for_user_code(), []
    for seed in range(15):

        def synthetic_noise(campaign, seed=seed):
            return np.random.default_rng([seed, campaign.election]).normal(size=57)

        model = Regressor(Ridge(), ["poll", Feature("noise", synthetic_noise)])
        reduced, whole = backtester.run(model_without(model, "noise", data)), backtester.run(model)
        rows.append(paired_figures(reduced, whole, find_metric("rmse")))
    table = pd.DataFrame(rows)
    assert (table["p_value"] < 0.05).mean() <= 0.07
    assert (table["change"] < 0).mean() > 0.5


def test_a_model_with_no_shares_is_judged_by_its_brier_score_and_one_election_by_nothing():
    table = bb.ablate(model_of("classifier"), features="poll", elections=2024, validation="forward")
    assert table["metric"].tolist() == ["brier"]
    assert table["p_value"].isna().all()
    assert not table["significant"].any()
    assert table.attrs["verdict"].startswith("Nothing is tested")


class Ratio(bb.Model):
    features = ("poll", "lean")

    def predict(self, X):
        return X["poll"] + 1 / float(X["lean"].abs().max())


def test_a_constant_that_breaks_the_model_costs_only_its_row():
    table = bb.ablate(Ratio(), elections=[2016, 2020]).set_index("without")
    assert table["change"].isna().tolist() == [False, True]
    assert "The model fails without lean. ZeroDivisionError" in table.attrs["caveats"][0]


def test_groups_horizons_and_offices_in_json_and_latex(ballotbench, tmp_path):
    arguments = ["ablate", "model=blend", "without=economy,[approval,gdp]", "horizon=1,60"]
    arguments += ["office=president,senate", "elections=[2012,2016,2020]"]
    arguments += ["--group", "seat_&_50%=incumbency,incumbent_margin", "--format"]
    rows = json.loads(ballotbench(*arguments, "json").stdout)
    by_key = {(row["office"], row["horizon"], row["without"]): row for row in rows}
    assert len(rows) == len(by_key) == 2 * 2 + 2 * 3
    economy = by_key["president", 60, "economy"]
    assert economy["held_constant"] == "gdp"
    assert by_key["senate", 1, "approval+gdp"]["held_constant"] == "approval, gdp"
    reduced = bb.backtest(
        model_of("blend"), horizon=60, elections=[2012, 2016, 2020], without="economy"
    )
    assert economy["rmse"] == pytest.approx(reduced.metrics["rmse"])

    latex = ballotbench(*arguments, "latex").stdout
    assert "For president, the model does not read seat" in latex
    assert f"{abs(economy['change']):.2f} &" in latex
    assert r"seat\_\&\_50\% &" in latex
    if shutil.which("pdflatex"):
        paper = rf"\documentclass{{article}}\begin{{document}}{latex}\end{{document}}"
        (tmp_path / "paper.tex").write_text(paper)
        command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper.tex"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


def test_the_other_formats_hold_the_same_figures(ballotbench):
    table = bb.ablate(model_of("sklearn"))
    csv = pd.read_csv(io.StringIO(ballotbench("ablate", "model=sklearn", "--format", "csv").stdout))
    assert csv["change"].tolist() == pytest.approx(table["change"].tolist())
    cells = f"| poll | {table['rmse'][0]:.2f} | +{table['change'][0]:.2f}\\* |"
    assert cells in ballotbench("ablate", "model=sklearn", "--format", "markdown").stdout
    text = ballotbench("ablate", "model=sklearn", "--verbose").stdout
    assert "Without home_change holds constant: home_change." in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model=sklearn,blend"], "ablate takes one model"),
        (["model=sklearn", "without=economy"], "It reads: poll, uniform_swing, home_change"),
        (["model=sklearn", "--group", "mine"], "--group labour=jobs,unemployment"),
        (["model=sklearn", "--group", "mine=poll,pol"], "does not read 'pol'"),
        (["model=sklearn", "without=3"], "Give a list of features"),
    ],
)
def test_a_mistake_gets_one_message(ballotbench, arguments, message):
    done = ballotbench("ablate", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_without_is_swept_and_names_its_runs(home, ballotbench):
    features = "model.features=[poll,gdp]"
    done = ballotbench("run", "-m", "model=sklearn", features, "without=[],[gdp]", "name=m")
    assert done.stderr.count("use signed_gdp") == 1
    runs = Store().runs()
    assert sorted(run.name for run in runs) == ["m", "m without=[gdp]"]
    assert len({run.fingerprint for run in runs}) == 2
