"""The early Senate polls against counts made from the source files by other means."""

import csv
import re
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pandas as pd
import pytest

from ballotbench.core.calendar import election_day, election_days
from ballotbench.data.dataset import bundled
from ballotbench.sources.polls import fetched_polls


@pytest.fixture(scope="module", autouse=True)
def fetched(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BALLOTBENCH_SOURCES", str(sources))
        yield


@pytest.fixture(scope="module")
def polls(fetched):
    return fetched_polls(bundled("senate"))


@pytest.fixture(scope="module")
def early(polls):
    return polls[polls["poll_id"].str.startswith("early-")]


def read(sources, name):
    with (sources / "polls" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def day(text):
    year = "%Y" if len(text.split("/")[-1]) == 4 else "%y"
    return datetime.strptime(text, f"%m/%d/{year}")


def surname(name):
    return [word for word in re.findall(r"[\w'-]+", name) if word not in ("Jr", "Sr", "III")][-1]


@pytest.fixture(scope="module")
def times_questions(sources):
    """The Times' questions on two nominees, by plain loops and the bundled table of nominees."""
    data = bundled("senate")
    scored = data["races"].query("scored and election >= 1998")[["election", "unit"]]
    races = defaultdict(list)
    for (year, unit), pair in data["nominees"].merge(scored).groupby(["election", "unit"]):
        names = dict(zip(pair["party"], pair["name"].map(surname).str.lower(), strict=True))
        races[year, unit[:2]].append((unit, names["D"], names["R"]))

    questions = []
    for suffix in ("", "_2010"):
        listed = {row["id"]: row for row in read(sources, f"leo_senate_polls{suffix}.csv")}
        matchups = defaultdict(dict)
        for row in read(sources, f"leo_senate_answers{suffix}.csv"):
            name = surname(row.get("nyt_name") or row["last_name"]).lower()
            matchups[row["poll_id"], row.get("matchup")][name] = float(row["pct"])
        for (number, _), shares in matchups.items():
            if number not in listed:  # A few answers belong to no poll, and so have no date.
                continue
            poll = listed[number]
            year, state = int(poll.get("cycle", 2010)), poll.get("state") or poll["states.abbrev"]
            for unit, dem, rep in races[year, state]:
                if dem in shares and rep in shares:
                    start, end = day(poll["start_date"]), day(poll["end_date"])
                    questions.append(
                        (year, unit, start, end, poll["sample_size"], shares[dem], shares[rep])
                    )
    return questions


def test_the_times_polls_are_those_of_a_plain_count(early, times_questions):
    expected = set()
    for year, unit, start, end, size, dem, rep in times_questions:
        voting = pd.Timestamp(election_day(year))
        if voting - (start + (end - start) / 2) > timedelta(days=61):
            expected.add((year, unit, end, size, dem, rep))
    expected = Counter((year, unit, end, dem, rep) for year, unit, end, _, dem, rep in expected)
    rows = early.query("election <= 2012")[["election", "unit", "end_date", "dem", "rep"]]
    found = Counter(rows.itertuples(index=False, name=None))
    assert found.total() == 1987 and not found - expected
    left_out = sorted(f"{year} {unit} {end:%Y-%m-%d}" for year, unit, end, *_ in expected - found)
    assert left_out == [
        "1998 IN 1991-12-21",  # Before the previous election.
        "1998 KY 1998-08-01",  # It ends before it starts.
        "2000 MO 2000-03-16",  # A year of fieldwork.
        "2000 TX 2000-08-30",  # FiveThirtyEight has it in November.
        "2000 VA 1998-02-16",  # Before the previous election.
        "2002 IA 2000-08-30",  # Before the previous election.
        "2002 IA 2002-12-16",  # A year of fieldwork.
        "2002 SD 1999-03-11",  # Before the previous election.
        "2004 NC 2004-09-24",  # A year of fieldwork.
        "2004 SC 2004-09-16",  # Six months of fieldwork.
    ]


def lone_august_rows(sources):
    rows = read(sources, "august_senate_polls_538.csv")
    keys = [(row["state"], row["senate_class"], row["start_date"], row["end_date"]) for row in rows]
    return [
        (
            int(row["cycle"]),
            row["state"],
            datetime.fromisoformat(row["end_date"]),
            float(row["DEM_poll"]),
            float(row["REP_poll"]),
        )
        for row, key in zip(rows, keys, strict=True)
        if keys.count(key) == 1
    ]


def test_the_august_polls_are_the_lone_rows_of_2014_and_2016(early, sources):
    # Alaska's top two of 2016 were not a Democrat and a Republican.
    expected = [r for r in lone_august_rows(sources) if r[0] >= 2014 and r[:2] != (2016, "AK")]
    rows = early.query("election >= 2014").assign(state=lambda r: r["unit"].str[:2])
    found = rows[["election", "state", "end_date", "dem", "rep"]].itertuples(index=False, name=None)
    assert Counter(found) == Counter(expected) and len(expected) == 124
    assert rows.query("unit == 'OK-special'")["dem"].sort_values().tolist() == [27.9, 34]


def test_where_names_can_be_checked_a_lone_august_row_is_of_the_nominees(sources, times_questions):
    named = {(year, unit[:2], end, dem, rep) for year, unit, _, end, _, dem, rep in times_questions}
    races = {question[:2] for question in named}
    lone = [row for row in lone_august_rows(sources) if row[:2] in races]
    assert len(lone) > 300 and set(lone) <= named


def test_of_a_poll_with_four_matchups_only_the_nominees_one_counts(early):
    # Murphy and McMahon were each also tried against the other's rival in the primary.
    connecticut = early[(early["unit"] == "CT") & (early["end_date"] == "2012-06-03")]
    assert connecticut[["dem", "rep"]].to_numpy().tolist() == [[46, 43]]


def test_no_early_poll_repeats_a_later_one(polls, early):
    later = polls.drop(early.index)
    pairs = early.merge(later, on=["election", "unit", "pollster"], suffixes=("", "_later"))
    assert len(pairs) > 1000  # So the firms are spelled alike.
    assert (pairs["end_date"] - pairs["end_date_later"]).abs().min() > pd.Timedelta(days=4)


def test_an_early_poll_is_known_from_its_entry_or_else_a_week_after_its_fieldwork(early, sources):
    assumed = early.query("election != 2012")
    assert (assumed["date"] - assumed["end_date"]).dt.days.eq(7).all()
    entries = {
        (row["states.abbrev"], day(row["end_date"]), day(row["date_added"]))
        for row in read(sources, "leo_senate_polls.csv")
    }
    recorded = early.query("election == 2012")[["unit", "end_date", "date"]]
    assert set(recorded.itertuples(index=False, name=None)) <= entries
    assert (election_days(early["election"]) - early["end_date"]).dt.days.min() > 50


def test_the_results_in_the_august_file_move_no_poll(polls, monkeypatch):
    read_csv = pd.read_csv

    def without_results(path, **options):
        rows = read_csv(path, **options)
        if "DEM_result" in rows:
            return rows.drop(columns=["DEM_result", "REP_result", "error", "absolute_error"])
        return rows

    monkeypatch.setattr(pd, "read_csv", without_results)
    assert fetched_polls(bundled("senate")).equals(polls)
