"""Valid files, damaged at random in ordinary ways, give the clean result or a refusal.

Whatever a refusal offers must work. Every damage here can be undone, so one of the offers must
also give the clean result.
"""

import csv
import json
import os
import random
import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

import ballotbench as bb
from ballotbench.cli import cli
from ballotbench.core.errors import UserError

SEEDS = range(int(os.environ.get("DAMAGED_FILES", "5")))
STATES = {"Ohio": 44, "Nevada": 48, "Colorado": 56, "Texas": 43, "Oregon": 57, "Georgia": 49}
CLEAN = {
    "forecast": [
        ["state", "date", "dem_share"],
        *([state, "2024-10-30", f"{share + 0.5}"] for state, share in STATES.items()),
    ],
    "polls": [
        ["state", "end_date", "dem", "rep"],
        *([state, "2024-10-30", f"{share}", f"{97 - share}"] for state, share in STATES.items()),
    ],
    "results": [
        ["state", "year", "dem", "rep"],
        *([state, "2024", f"{share}.5", f"{99 - share}.5"] for state, share in STATES.items()),
    ],
}


@dataclass
class File:
    rows: list[list[str]]
    random: random.Random
    encoding: str = "utf-8"
    separator: str = ","
    title: str = ""

    def insert(self, row):
        padding = [""] * (len(self.rows[0]) - len(row))
        self.rows.insert(self.random.randint(2, len(self.rows)), row + padding)

    def save(self, path):
        with path.open("w", encoding=self.encoding, newline="") as stream:
            stream.write(self.title)
            csv.writer(stream, delimiter=self.separator).writerows(self.rows)


def misspell_a_state(file):
    row = file.random.choice([row for row in file.rows if row[0] in STATES])
    row[0] = row[0][:3] + row[0][2:]


def add_a_row_with_a_word_for_a_number(file):
    file.insert(["Utah", file.rows[1][1], "pending", *file.rows[1][3:]])


def add_a_row_of_no_state(file):
    file.insert(["Overseas", *file.rows[1][1:]])


def paste_a_row_twice(file):
    file.insert(list(file.rows[1]))


def add_a_blank_row(file):
    file.insert([])


def repeat_the_header(file):
    file.insert(list(file.rows[0]))


def add_a_remark_beside_the_table(file):
    file.rows[-1] = [*file.rows[-1], "", "check this"]


def save_for_windows(file):
    file.title += "Café notes\r\n"
    file.encoding = file.random.choice(["cp1252", "utf-16", "utf-8-sig"])


def change_the_separator(file):
    file.separator = file.random.choice(";\t")


def pad_and_capitalise(file):
    file.rows = [[f" {cell.upper()} " for cell in row] for row in file.rows]


def name_a_column_freely(file):
    position = file.random.choice([0, 1])
    if file.rows[0][position] != "year":
        file.rows[0][position] = ["where", "when"][position]


def write_american_dates(file):
    file.rows = [[cell.replace("2024-10-30", "10/30/24") for cell in row] for row in file.rows]


DAMAGES = [
    name_a_column_freely, misspell_a_state, add_a_row_with_a_word_for_a_number,
    add_a_row_of_no_state, paste_a_row_twice, add_a_blank_row, repeat_the_header,
    add_a_remark_beside_the_table, write_american_dates, save_for_windows, change_the_separator,
    pad_and_capitalise,
]  # fmt: skip


def save(kind, path, seed=None):
    """Save a clean file or, given a seed, one with three kinds of damage."""
    file = File([list(row) for row in CLEAN[kind]], random.Random(f"{kind} {seed}"))
    if seed is not None:
        for damage in sorted(file.random.sample(DAMAGES, 3), key=DAMAGES.index):
            damage(file)
    file.save(Path(path))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["forecast", "results"])
def test_a_damaged_file_is_scored_as_the_clean_one(kind, seed, capsys):
    def scores(arguments):
        cli.main(arguments, standalone_mode=False)
        printed = json.loads(capsys.readouterr().out)
        return printed["n"], round(printed["rmse"], 9)

    arguments = ["score", "forecast.csv", "--results", "results.csv", "--format", "json"]
    save("forecast", "forecast.csv")
    save("results", "results.csv")
    save(kind, f"{kind}.csv", seed)
    try:
        outcomes = [scores(arguments)]
    except UserError as refusal:
        commands = re.findall("(?m)^  ballotbench (.*)", str(refusal))
        assert commands, refusal
        outcomes = [scores(shlex.split(command)) for command in commands]
    # The forecast and the results give every state the same share.
    assert (len(STATES), 0) in outcomes


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_polls_are_read_as_the_clean_ones(seed):
    def polls():
        table = bb.load_data("mine")["polls"]
        return sorted(table[["unit", "date", "dem", "rep"]].astype(str).to_numpy().tolist())

    Path("mine").mkdir()
    save("polls", "mine/polls.csv")
    clean = polls()
    save("polls", "mine/polls.csv", seed)
    outcomes = []
    try:
        outcomes.append(polls())
    except UserError as refusal:
        for hints in re.findall(r"save this:\n((?:  .*\n?)+)", str(refusal)):
            Path("mine/reading.yaml").write_text(textwrap.dedent(hints))
            outcomes.append(polls())
        assert outcomes, refusal
    assert clean in outcomes
