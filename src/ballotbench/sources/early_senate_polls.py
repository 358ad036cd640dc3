"""The Senate polls of 1998-2016 that were taken before the last 61 days of the campaign.

FiveThirtyEight's files for rating pollsters hold the later ones. The New York Times' files reach
further back up to 2012, and FiveThirtyEight's list of August polls does so in 2014 and 2016.
"""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.sources.catalog import source

# The later polls are those whose middle of fieldwork is at most this long before the election.
_COVERED_BY_LATER_POLLS = pd.Timedelta(days=61)
# Where no release is recorded. Of the early polls of 2012, whose entry is known, most took less.
_ASSUMED_DELAY = pd.Timedelta(days=7)
# The Times entered the polls of this election as they came out, and the older ones in bulk.
_ENTERED_LIVE = 2012
_AUGUST_ELECTIONS = (2014, 2016)
# How far two files' records of one poll may differ: they round shares and date fieldwork apart.
_END_DATE_TOLERANCE = pd.Timedelta(days=4)
_MARGIN_TOLERANCE = 1
# Fieldwork that seems to last longer has a slip in its month or year.
_LONGEST_FIELDWORK = pd.Timedelta(days=60)
# A Texas poll that the Times dates August 2000. FiveThirtyEight has it in November.
_MISDATED = (2000, "TX", pd.Timestamp("2000-08-30"))
# Matches the end of "Bob Casey, Jr." or "Jay Rockefeller IV".
_NAME_SUFFIX = r",? (?:Jr|Sr|II|III|IV)\.?$"
_FIELDWORK = ["race_id", "pollster", "start_date", "end_date"]
_COLUMNS = [*_FIELDWORK, "date", "sample_size", "population", "dem", "rep", "partisan"]


def early_senate_polls(nominees: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Return the Senate polls of 1998-2016 from before each campaign's last 61 days.

    The main source has only those last days, which would leave an early forecast without polls. A
    poll must be of the two eventual `nominees`. `later` holds the main source's polls, and serves
    only to spell the pollsters' names alike.
    """
    races = nominees.drop_duplicates("race_id")[["race_id", "election", "unit"]]
    times = _times_polls(nominees).merge(races)
    times["pollster"] = _pollsters_as_spelled_later(times, later)
    polls = pd.concat([times, _august_polls(nominees).merge(races)], ignore_index=True)
    polls = polls[_is_well_dated(polls) & _is_early(polls)]
    # The Times lists a few polls twice, under two names for their pollster.
    polls = polls.drop_duplicates(["race_id", "end_date", "sample_size", "dem", "rep"])
    # Questions from the same fieldwork share an id, so that their sample counts once.
    fieldwork_number = polls.groupby(_FIELDWORK, dropna=False).ngroup()
    return polls.assign(
        poll_id="early-" + fieldwork_number.astype(str),
        date=polls["date"].fillna(polls["end_date"] + _ASSUMED_DELAY),
    ).drop(columns="start_date")


def _is_well_dated(polls: pd.DataFrame) -> pd.Series:
    """Return whether each poll's dates can be believed. A slip could make it known too soon."""
    length = polls["end_date"] - polls["start_date"]
    in_campaign = polls["end_date"] > election_days(polls["election"] - 2)
    misdated = polls.set_index(["election", "unit", "end_date"]).index.isin([_MISDATED])
    return length.between(pd.Timedelta(0), _LONGEST_FIELDWORK) & in_campaign & ~misdated


def _is_early(polls: pd.DataFrame) -> pd.Series:
    """Return whether the middle of each poll's fieldwork is over 61 days before its election.

    Another source covers the later days, and no poll must come from both.
    """
    middle = polls["start_date"] + (polls["end_date"] - polls["start_date"]) / 2
    return election_days(polls["election"]) - middle > _COVERED_BY_LATER_POLLS


def _times_polls(nominees: pd.DataFrame) -> pd.DataFrame:
    """Read the New York Times' Senate polls, keeping the questions that name both nominees.

    2010 has files of its own, in another layout. `date` is the day of release, and is missing
    unless the Times entered the poll as it came out.
    """
    polls = _read_poll_file("leo_senate_polls.csv").rename(
        columns={"cycle": "election", "states.abbrev": "state", "pollsters.name": "pollster"}
    )
    for column in ("start_date", "end_date", "date_added"):
        polls[column] = pd.to_datetime(polls[column], format="%m/%d/%y")
    polls["date"] = polls["date_added"].where(polls["election"] == _ENTERED_LIVE)
    answers = _read_poll_file("leo_senate_answers.csv").rename(columns={"nyt_name": "name"})

    polls_2010 = _read_poll_file("leo_senate_polls_2010.csv").assign(election=2010)
    polls_2010 = polls_2010.rename(columns={"partisan_flag": "partisan"})
    for column in ("start_date", "end_date"):
        polls_2010[column] = pd.to_datetime(polls_2010[column], format="%m/%d/%Y")
    answers_2010 = _read_poll_file("leo_senate_answers_2010.csv").rename(
        columns={"last_name": "name", "fte_matchup": "matchup"}
    )

    rows = pd.concat(
        [
            _matchups_of_nominees(polls, answers, nominees),
            _matchups_of_nominees(polls_2010, answers_2010, nominees),
        ]
    )
    return rows[_COLUMNS].assign(
        sample_size=rows["sample_size"].where(rows["sample_size"] > 0),  # 0 stands for unknown.
        population=rows["population"].str.lower(),
    )


def _matchups_of_nominees(
    polls: pd.DataFrame, answers: pd.DataFrame, nominees: pd.DataFrame
) -> pd.DataFrame:
    """Return a row, with `dem` and `rep`, for each match-up that names a race's two nominees.

    A poll may try each nominee against other people, so both must be in the same match-up.
    """
    answers = answers.merge(polls[["id", "election", "state"]], left_on="poll_id", right_on="id")
    answers = answers.assign(surname=_surnames(answers["name"])).merge(
        nominees.assign(surname=_surnames(nominees["name"])), on=["election", "state", "surname"]
    )
    question = ["id", "matchup", "race_id"]
    shares = answers.pivot(index=question, columns="side", values="pct").dropna()
    return polls.merge(shares.rename(columns={"D": "dem", "R": "rep"}).reset_index(), on="id")


def _surnames(names: pd.Series) -> pd.Series:
    """Return the last word of each name in lower case, not counting a suffix such as "Jr."."""
    return (
        names.str.strip().str.replace(_NAME_SUFFIX, "", regex=True).str.split().str[-1].str.lower()
    )


def _august_polls(nominees: pd.DataFrame) -> pd.DataFrame:
    """Read the August polls of 2014 and 2016, which name no pollster or candidate.

    Before a primary, one poll may have a row for each possible match-up, and nothing says which
    is the nominees'. So a row counts only if it is its race's only one with those dates.
    """
    rows = _read_poll_file("august_senate_polls_538.csv")
    rows = rows[rows["cycle"].isin(_AUGUST_ELECTIONS)]
    polls = pd.DataFrame(
        {
            "election": rows["cycle"],
            "seat": rows["state"] + "-" + rows["senate_class"].astype(str),
            "start_date": pd.to_datetime(rows["start_date"]),
            "end_date": pd.to_datetime(rows["end_date"]),
            "dem": rows["DEM_poll"],
            "rep": rows["REP_poll"],
        }
    )
    polls = polls.drop_duplicates(["seat", "start_date", "end_date"], keep=False)
    races = nominees[["election", "seat", "race_id"]].drop_duplicates()
    return polls.merge(races).drop(columns=["election", "seat"])


def _polls_in_both_sources(polls: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    """Find the polls that two sources both list, in order to compare their pollsters' names.

    The sources share no id, so records match if they have the same race and sample size, and nearly
    the same margin and last day. The columns from `later` get the suffix `_later`.
    """
    pairs = polls.merge(
        later.dropna(subset="sample_size"), on=["race_id", "sample_size"], suffixes=("", "_later")
    )
    margin_gap = (pairs["dem"] - pairs["rep"]) - (pairs["dem_later"] - pairs["rep_later"])
    end_gap = pairs["end_date"] - pairs["end_date_later"]
    return pairs[(margin_gap.abs() < _MARGIN_TOLERANCE) & (end_gap.abs() <= _END_DATE_TOLERANCE)]


def _pollsters_as_spelled_later(polls: pd.DataFrame, later: pd.DataFrame) -> pd.Series:
    """Return each poll's pollster, spelled as in the `later` polls of the same election.

    A firm with two spellings would get two house effects. The spelling is learnt from the polls
    that both sources have, and a firm with no such poll keeps its name.
    """
    firm = ["election", "pollster"]
    spellings = _polls_in_both_sources(polls, later).groupby(firm)["pollster_later"]
    usual_spelling = spellings.agg(lambda names: names.mode().iloc[0])
    return polls.join(usual_spelling, on=firm)["pollster_later"].fillna(polls["pollster"])


def _read_poll_file(name: str) -> pd.DataFrame:
    return pd.read_csv(source(f"polls/{name}"))
