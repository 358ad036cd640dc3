"""Who stood in each House election since 1998, and with how many votes."""

from typing import Any

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.states import FIFTY
from ballotbench.offices.house import district_units
from ballotbench.sources.candidates import NOT_VOTES
from ballotbench.sources.catalog import source
from ballotbench.sources.house.names import name_words, same_surname, tidy_name

RACE = ["election", "unit"]
_LAST_OF_FIVETHIRTYEIGHT = 2022
VOIDED = (2018, "NC-9")
"""This count was never certified. A Republican won when the election was held again in 2019."""

# A court redrew these districts after the primaries, so their regular election was a special one.
_REGULAR_SPECIALS = [(2006, f"TX-{number}") for number in (15, 21, 23, 25, 28)]
# In these races FiveThirtyEight's file gives the Republican, who came second, another party.
# Cervas's file has each as a Republican.
_MISCODED_REPUBLICANS = [(2002, "VA-9"), (2022, "CA-17"), (2022, "CA-52")]
# It lists the November votes of the Republican who lost NC-1 in 2004 as a win in that July's
# special election. These are its ids of the two races.
_NC_1_IN_JULY, _NC_1_IN_NOVEMBER = 1824, 3443
# In these its votes are wrong, and those of the MIT Election Data and Science Lab are taken.
_MISCOUNTED = [(2018, "NY-9"), (2020, "NY-1"), (2020, "PA-9"), (2022, "NJ-8")]
# It gives the Democrat here the name of a candidate in Oklahoma, and MIT's name is taken.
_MISNAMED_DEMOCRATS = [(2018, "MS-3")]
# By race, a line that MIT's file lists as a candidate, and the party whose nominee was on it.
_UNNAMED_LINES = {
    (2024, "CT-1", "WORKING FAMILIES"): "D",
    (2024, "CT-3", "INDEPENDENT"): "R",
    (2024, "CT-5", "WORKING FAMILIES"): "D",
    (2024, "NY-5", "CONSERVATIVE"): "R",
}
_MIT_NOT_VOTES = r"^(?:BLANKS?|VOID|TOTAL)\b|(?:OVER|UNDER) ?VOTES|BALLOTS$"
# Model-labelled: the side that an independent caucused with, or that a write-in stood for.
_SIDES = {"Bernard Sanders": "D", "Virgil H. Goode": "R", "Shelley Sekula Gibbs": "R"}


def candidates() -> pd.DataFrame:
    """Return a row for each candidate in the first round of each election, in order of votes.

    `special` marks the elections for the rest of a term. `party` is D, R or missing, and `side`
    also counts an independent with the party that he stood for. `total` is the round's votes, and
    `won` marks who took the seat in the end. A `person` has one id, and one `name`, in all years.
    """
    mit = _mit_candidates()
    rows = _with_corrections(_fivethirtyeight_candidates(), mit)
    is_lacking = (mit["election"] > _LAST_OF_FIVETHIRTYEIGHT) | in_races(mit, [VOIDED])
    rows = pd.concat([rows, _with_people(mit[is_lacking], rows)], ignore_index=True)
    rows["total"] = rows.groupby("race_id")["votes"].transform("sum")
    rows = rows.dropna(subset="person")
    rows["state"] = rows["unit"].str[:2]
    rows["side"] = rows["party"].fillna(rows["name"].map(_SIDES))
    rows = rows.sort_values(
        ["date", "unit", "votes"], ascending=[True, True, False], ignore_index=True
    )
    return rows.assign(name=rows.groupby("person")["name"].transform("last"))


def in_races(rows: pd.DataFrame, races: list[tuple[int, str]]) -> pd.Series:
    """Return whether each row is of one of these races, each an election and a unit."""
    return pd.Series(rows.set_index(RACE).index.isin(races), rows.index)


def _fivethirtyeight_candidates() -> pd.DataFrame:
    """Read FiveThirtyEight's results of 1998-2023, with each person's ballot lines added up."""
    lines = pd.read_csv(source("results/house_538_1998_2023.csv"))
    dates = pd.read_csv(source("results/races_538.csv"), index_col="id", usecols=["id", "date"])
    is_misfiled = lines["race_id"] == _NC_1_IN_JULY
    lines.loc[is_misfiled, ["race_id", "special", "winner"]] = [_NC_1_IN_NOVEMBER, False, False]
    lines = lines[lines["state_abbrev"].isin(FIFTY)]
    lines = lines.assign(
        election=lines["cycle"],
        unit=district_units(lines["state_abbrev"], lines["office_seat_name"].str.split().str[-1]),
        date=pd.to_datetime(lines["race_id"].map(dates["date"]), format="%m/%d/%y"),
        person=lines["politician_id"],
        party=lines["ballot_party"].map({"DEM": "D", "REP": "R"}),
    )
    lines["special"] &= ~in_races(lines, _REGULAR_SPECIALS)

    # The last round of a run-off or of a ranked-choice count says who took the seat.
    contest = [*RACE, "special"]
    last_round = lines[lines["date"] == lines.groupby(contest)["date"].transform("max")]
    winners = last_round[last_round["winner"].eq(True)].groupby(contest)["person"].first()
    is_first_round = lines["date"] == lines.groupby(contest)["date"].transform("min")
    is_first_round &= ~(lines["ranked_choice_round"] > 1)
    lines = lines[is_first_round & ~lines["alt_result_text"].str.contains(NOT_VOTES)]

    # Somebody who holds both major parties' lines counts for the one with more votes.
    lines = lines.sort_values("votes", ascending=False, kind="stable")
    rows = lines.groupby([*contest, "race_id", "date", "person"], as_index=False, dropna=False).agg(
        candidate_id=("candidate_id", "first"),
        name=("candidate_name", "first"),
        party=("party", "first"),
        votes=("votes", "sum"),
    )
    winner = rows.join(winners.rename("winner"), on=contest)["winner"]
    return rows.assign(won=rows["person"] == winner)


def _with_corrections(rows: pd.DataFrame, mit: pd.DataFrame) -> pd.DataFrame:
    """Mend the parties, the names and the votes that FiveThirtyEight's file has wrong."""
    rows = rows.copy()
    is_regular = ~rows["special"]
    place = rows.groupby("race_id")["votes"].rank(ascending=False)
    rows.loc[is_regular & in_races(rows, _MISCODED_REPUBLICANS) & (place == 2), "party"] = "R"

    for race in _MISNAMED_DEMOCRATS:
        right_name = mit.loc[in_races(mit, [race]) & (mit["party"] == "D"), "candidate"].item()
        rows.loc[in_races(rows, [race]) & (rows["party"] == "D"), "name"] = tidy_name(right_name)

    is_miscounted = is_regular & in_races(rows, _MISCOUNTED) & rows["party"].notna()
    votes_by_party = mit.groupby([*RACE, "party"])["votes"].max().rename("right_votes")
    right_votes = rows.join(votes_by_party, on=[*RACE, "party"])["right_votes"]
    return rows.assign(votes=rows["votes"].mask(is_miscounted, right_votes))


def _mit_candidates() -> pd.DataFrame:
    """Read MIT's November results since 2018, with each person's ballot lines added up."""
    lines = pd.read_csv(source("results/house_medsl_1976_2024.csv"), low_memory=False)
    lines = lines[(lines["year"] >= VOIDED[0]) & lines["state_po"].isin(FIFTY)]
    lines = lines[~lines["candidate"].str.contains(_MIT_NOT_VOTES)]
    # In VT-1 in 2024, stray characters come before the Republican's party.
    party = lines["party"].str.extract(r"^\W*(DEMOCRAT|REPUBLICAN)", expand=False).str[0]
    lines = lines.assign(
        election=lines["year"],
        unit=district_units(lines["state_po"], lines["district"]),
        party=party.mask(lines["writein"].eq(True)),
        # A candidate who was elected without a count is given one vote, or fewer.
        votes=lines["candidatevotes"].where(lines["totalvotes"] > 1, 0),
    )
    for (election, unit, line), nominees_party in _UNNAMED_LINES.items():
        in_race = in_races(lines, [(election, unit)])
        nominee = lines.loc[in_race & (lines["party"] == nominees_party), "candidate"].item()
        lines.loc[in_race & (lines["candidate"] == line), "candidate"] = nominee
    lines = lines.sort_values("votes", ascending=False, kind="stable")
    return lines.groupby([*RACE, "candidate"], as_index=False).agg(
        party=("party", "first"), votes=("votes", "sum")
    )


def _with_people(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Give MIT's candidates the columns of FiveThirtyEight's, who are `known`.

    MIT's file has no ids. A candidate who ran for the same party in the state before keeps their
    id and name. New people, and the races, get negative ids, which FiveThirtyEight never uses.
    """
    known = known.dropna(subset=["person", "party"]).sort_values("date", ascending=False)
    known_by_state_and_party = {
        key: list(group.itertuples())
        for key, group in known.groupby([known["unit"].str[:2], "party"])
    }
    names, ids = [], []
    for number, row in enumerate(rows.itertuples(), start=1):
        name = tidy_name(row.candidate)
        others = known_by_state_and_party.get((row.unit[:2], row.party), [])
        same = next((other for other in others if _is_same_person(name, row, other)), None)
        names.append(same.name if same else name)
        ids.append(same.person if same else -number)
    most_votes = rows.groupby(RACE)["votes"].transform("max")
    return rows.drop(columns="candidate").assign(
        name=names,
        person=ids,
        special=False,
        race_id=-1 - rows.groupby(RACE).ngroup(),
        date=election_days(rows["election"]),
        # No race of 2024 had a run-off, and ranked choice overturned no lead.
        won=rows["votes"] == most_votes,
    )


def _is_same_person(name: str, candidate: Any, other: Any) -> bool:
    """Return whether a candidate is the `other` one, of their state and party.

    The surnames must agree, and the first names too. A sitting member may go by a nickname, so
    there the same district or the same initial will do.
    """
    if not same_surname(name, other.name):
        return False
    first_name, others_first_name = name_words(name)[0], name_words(other.name)[0]
    if other.won and other.election == candidate.election - 2:
        return bool(other.unit == candidate.unit or first_name[0] == others_first_name[0])
    return first_name == others_first_name
