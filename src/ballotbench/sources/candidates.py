"""Who stood in each Senate and governor election, and with how many votes."""

import pandas as pd

from ballotbench.core.states import FIFTY
from ballotbench.offices.office import Office
from ballotbench.readers.cells.units import find_unit
from ballotbench.sources.catalog import source

RACE = ["seat", "election", "special"]
"""The columns that tell races apart. A run-off belongs to the race that led to it."""
CLASSES = {"Class I": 1, "Class II": 2, "Class III": 3}

_FILES = {"senate": "senate_538_1976_2024.csv", "governor": "governor_538_1996_2024.csv"}
_FIRST_GOVERNOR_VOTES = 1996
# FiveThirtyEight has only a part of Maine's votes of 2010, and none of California's recall.
_INCOMPLETE_GOVERNOR_RACES = (("ME", 2010), ("CA", 2021))
NOT_VOTES = "Blank|Void|Overvote|Undervote|Spoiled"
"""Matches the label of a line that counts no votes for anybody, such as "Blank Votes"."""

# Errors in FiveThirtyEight's files. The votes are those of the MIT Election Data and Science Lab.
_CORRECTED_PARTIES = {(2024, "Dan Osborn"): "IND", (2008, "Ronnie Musgrove"): "DEM"}
_CORRECTED_VOTES = {
    (2014, "Tim Scott"): 757_215,
    (2016, "Charles E. Schumer"): 5_221_945,
    # Both sources have only a part of two Senate counts of 2006. These votes, and the totals
    # below, are from Cha, Kuriwaki and Snyder's "Candidates in American General Elections".
    (2006, "Bob Menendez"): 1_200_843,
    (2006, "Thomas H. Kean Jr."): 997_775,
    (2006, "Robert C. Byrd"): 296_276,
    (2006, "John Raese"): 155_043,
}
_CORRECTED_TOTALS = {(2006, "NJ-1"): 2_250_070, (2006, "WV-1"): 459_884}

# Model-labelled: the side that an independent caucuses with, or that left the field to him.
_SIDES = {
    "senate": {
        "Bernie Sanders": "D",
        "Angus S. King Jr.": "D",
        "Joseph I. Lieberman": "D",
        "Lisa Murkowski": "R",
        "Gregory Orman": "D",
        "Evan McMullin": "D",
        "Dan Osborn": "D",
    },
    "governor": {"Bill Walker": "D"},
}
# Model-labelled: the winners of the special elections for which the Senate file has no votes.
_UNLISTED_WINNERS = (
    ("WA-1", "1983-11-08", "Evans", "R"),
    ("PA-1", "1991-11-05", "Wofford", "D"),
    ("ND-1", "1992-12-04", "Conrad", "D"),
    ("TX-1", "1993-06-05", "Hutchison", "R"),
    ("OR-3", "1996-01-30", "Wyden", "D"),
)


def candidates(office: Office) -> pd.DataFrame:
    """Return a row for each candidate in each round of an office's races, by date and votes.

    FiveThirtyEight is the main source, and a supplement gives the races that it lacks or has only
    in part. `party` is D, R or missing. `side` is the same, but also counts an independent such as
    Bernie Sanders with the party that he stood for. `total` is the round's votes. Where a source
    has no `person` (an id), `name` is a surname.
    """
    supplement = _SUPPLEMENTS[office.name]()
    main_source = _fivethirtyeight_votes(office)
    is_replaced = main_source.set_index(RACE).index.isin(supplement.set_index(RACE).index)
    rows = pd.concat([main_source[~is_replaced], supplement], ignore_index=True)
    rows["state"] = rows["seat"].str[:2]
    rows["side"] = rows["party"].fillna(rows["name"].map(_SIDES[office.name]))
    return rows.sort_values(
        ["date", "seat", "votes"], ascending=[True, True, False], ignore_index=True
    )


def _fivethirtyeight_votes(office: Office) -> pd.DataFrame:
    """Read FiveThirtyEight's results as a row for each candidate and round, and fix errors.

    A ranked-choice race keeps only its first count, and blank or spoiled ballots are left out.
    """
    lines = pd.read_csv(source(f"results/{_FILES[office.name]}"))
    later_round = lines["ranked_choice_round"] > 1
    spoiled = lines["alt_result_text"].str.contains(NOT_VOTES)
    lines = lines[lines["state_abbrev"].isin(FIFTY) & ~later_round & ~spoiled]
    for (election, name), party in _CORRECTED_PARTIES.items():
        is_candidate = (lines["cycle"] == election) & (lines["candidate_name"] == name)
        lines.loc[is_candidate, "ballot_party"] = party
    seat = lines["state_abbrev"]
    if office.has_seat_classes:
        seat = seat + "-" + lines["office_seat_name"].map(CLASSES).astype(str)
    lines = lines.assign(
        seat=seat,
        election=lines["cycle"],
        person=lines["politician_id"],
        party=lines["ballot_party"].map({"DEM": "D", "REP": "R"}),
    )
    # A candidate has a line for each party that named him. Write-in totals have no person.
    rows = lines.groupby([*RACE, "race_id", "stage", "person"], as_index=False, dropna=False).agg(
        candidate_id=("candidate_id", "first"),
        name=("candidate_name", "first"),
        party=("party", "first"),
        votes=("votes", "sum"),
    )
    for (election, name), votes in _CORRECTED_VOTES.items():
        rows.loc[(rows["election"] == election) & (rows["name"] == name), "votes"] = votes
    rows["total"] = rows.groupby("race_id")["votes"].transform("sum")
    for (election, race_seat), total in _CORRECTED_TOTALS.items():
        rows.loc[(rows["election"] == election) & (rows["seat"] == race_seat), "total"] = total
    dates = pd.read_csv(source("results/races_538.csv"), index_col="id", usecols=["id", "date"])
    return rows.assign(
        date=pd.to_datetime(rows["race_id"].map(dates["date"]), format="%m/%d/%y"),
    ).dropna(subset="person")


def _governors_by_share() -> pd.DataFrame:
    """Return the candidates of the governor races that FiveThirtyEight lacks or has only in part.

    Their source gives shares and no counts, so `votes` is in points, out of a `total` of 100.
    """
    rows = pd.read_csv(source("results/governor_shares_1980_2025.csv"), parse_dates=["date"])
    rows = rows.assign(election=rows["date"].dt.year, seat=rows["region"].map(find_unit))
    is_incomplete = rows.set_index(["seat", "election"]).index.isin(_INCOMPLETE_GOVERNOR_RACES)
    # A share of 1 marks who held the office. The one run-off went to November's leader.
    was_election = rows.groupby(["date", "region"])["voteshare"].transform("max") < 1
    is_lacking = (rows["election"] < _FIRST_GOVERNOR_VOTES) | is_incomplete
    rows = rows[is_lacking & was_election & ~rows["runoff"] & rows["seat"].isin(FIFTY)]
    return rows[[*RACE, "date"]].assign(
        stage="general",
        name=rows["candidate"],
        party=rows["party"].map({"democratic": "D", "democrat": "D", "republican": "R"}),
        votes=(100 * rows["voteshare"]).round(4),
        total=100,
    )


def _unlisted_senate_specials() -> pd.DataFrame:
    """Return the winners of the special Senate elections for which no source has the votes."""
    rows = pd.DataFrame(_UNLISTED_WINNERS, columns=["seat", "date", "name", "party"])
    rows["date"] = pd.to_datetime(rows["date"])
    return rows.assign(election=rows["date"].dt.year, special=True, stage="general")


_SUPPLEMENTS = {"senate": _unlisted_senate_specials, "governor": _governors_by_share}
"""By office, the function that gives the races that FiveThirtyEight's file lacks."""
