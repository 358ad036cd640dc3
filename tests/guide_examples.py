"""Checks of the guide beyond the output that it shows: its files, and its figures by hand."""

import re
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from support import backtest

import ballotbench as bb
from ballotbench.models import StateSpace
from examples import ACTUAL, miss, page_holds, size, total_of_the_file

BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.S | re.M)
"""A block of a page: its language, the name to save it under if it has one, and its text."""


def is_excerpt(shown, printed):
    """Return whether the lines shown are all those printed, but for the ones that `...` skips."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines()
    )
    lines = "".join(f"{line.rstrip()}\n" for line in printed.splitlines())
    return re.fullmatch(pattern, lines) is not None


def says(done, *texts):
    output = " ".join(f"{done.stdout} {done.stderr}".split())
    for text in texts:
        assert text in output


def is_png(path):
    assert Path(path).read_bytes().startswith(b"\x89PNG")


def graded(done):
    shares = pd.read_csv("forecast.csv")["dem_share"].set_axis(["AZ", "GA", "MI", "PA", "VA"])
    says(done, f"rmse {miss(shares):.2f}")


def teams_ranked(done):
    for team in ("team_a", "team_b"):
        shares = pd.read_csv(f"class/{team}.csv", index_col="state")["dem_share"]
        says(done, f"{team} [unverified] {miss(shares):.2f}")


def teams_counted(done):
    votes = pd.read_csv("count.csv", index_col="state")
    shares = pd.read_csv("class/team_a.csv", index_col="state")["dem_share"]
    says(done, f"team_a {size(shares - 100 * votes['dem'] / votes.sum(axis=1)):.2f}")


def tracked(done):
    """The track's last row is the plain forecast from the same folder."""
    live = bb.forecast_election(StateSpace(), "polls", election=2028)
    says(done, f"{live.as_of} {live.horizon} {live.college.win:.3f}", "Wrote tracker.html")


def results_for_r(done):
    states = pd.read_csv("results/forecasts.csv", index_col="unit").loc[ACTUAL.columns]
    assert np.allclose(states["actual"], ACTUAL.loc[2024])
    says(done, f"all {miss(states['share']):.2f}")


def without_1976(name):
    errors = backtest(name).forecast.of_units("states").table.query("election != 1976")
    return f"{size(errors['share'] - errors['actual']):.2f}"


def in_sample_without_1976(name):
    result = backtest(name)
    years = [year for year in result.forecast.elections if year != 1976]
    return f"{size([result.in_sample_rmse(year) for year in years]):.2f}"


def by_horizon(done):
    # No state was polled 120 days before the election of 1976.
    says(done, f"poll_average {without_1976('poll_average')}*")


def coefficient_table(done):
    slope = backtest("polls_ols").estimates.loc["poll"]
    says(done, f"poll & {slope['estimate']:.3f} & {slope['se']:.3f}")


def figures_of_the_paper(_):
    is_png("errors_2020.png")
    assert ElementTree.parse("reliability.svg").getroot().tag.endswith("svg")


# By page, and then by the start of the first command that the check follows.
CHECKS = {
    "tutorial": {
        "ballotbench run model=poll_average": lambda done: says(done, total_of_the_file(done, 714)),
        "ballotbench run model=corrected": lambda done: says(done, total_of_the_file(done, 714)),
        "python figure.py": lambda _: is_png("by_election.png"),
        "ballotbench report": lambda done: says(done, page_holds("report.html", "corrected")),
    },
    "grade-a-forecast": {
        "ballotbench score forecast.csv": graded,
        "ballotbench score theirs.csv --election 2024 --rename": lambda done: says(
            done, page_holds("theirs.html", "theirs")
        ),
    },
    "class-contest": {
        "ballotbench leaderboard class": teams_ranked,
        "ballotbench score": teams_counted,
    },
    "track-2028": {
        "ballotbench data check": lambda done: says(done, "No problems found", "polls 5 2028 3"),
        "ballotbench campaign election=2028": tracked,
        "ballotbench campaign office=senate": lambda done: says(
            done, "2028 Senate", "Wrote senate.html"
        ),
        "python weekly.py": lambda done: says(
            done, "2026-12-22 PA", "2027-01-03 PA", "since 2026-12-27"
        ),
    },
    "using-r": {"ballotbench show": results_for_r},
    "paper": {
        "ballotbench show": coefficient_table,
        'ballotbench leaderboard --horizon "1': by_horizon,
        "ballotbench leaderboard --horizon all": lambda done: says(
            done, rf"polls\_ols & {in_sample_without_1976('polls_ols')}"
        ),
        "python figures.py": figures_of_the_paper,
        "ballotbench export": lambda done: says(done, "Exported 1 run to for_review"),
        "ballotbench --version": lambda done: says(done, version("ballotbench")),
    },
}
