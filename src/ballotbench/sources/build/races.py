"""The Senate and governor races: their calendar, results and nominees."""

from typing import NamedTuple

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.offices.office import Office
from ballotbench.sources.candidates import RACE
from ballotbench.sources.contests import Contests, unit_names


class _Calendar(NamedTuple):
    """When an office's bundled races begin, and what gives its coming ones."""

    first_election: int
    term: int
    """The years between two regular elections to one seat."""
    coming_specials: dict[str, int]
    """By seat, the year of each special election that has been called."""


OFFICES = {
    # Both specials are in the New York Times' list of polls.
    "senate": _Calendar(1986, term=6, coming_specials={"FL-3": 2026, "OH-3": 2026}),
    # New Hampshire and Vermont elect a governor every two years, and so every four as well.
    "governor": _Calendar(1990, term=4, coming_specials={}),
}
"""The offices whose races are built from the publishers' files of candidates."""
COMING_ELECTIONS = (2026, 2028)
# Model-labelled: senators who changed sides, and appointees of the other side.
_SWITCHES = (
    ("NE-1", "1987-03-11", "R"),  # Karnes, appointed
    ("AL-3", "1994-11-09", "R"),  # Shelby
    ("CO-3", "1995-03-03", "R"),  # Campbell
    ("GA-3", "2000-07-24", "D"),  # Miller, appointed
    ("VT-1", "2001-06-06", "D"),  # Jeffords
    ("PA-3", "2009-04-30", "D"),  # Specter
)


def races(contests: Contests) -> pd.DataFrame:
    """Return each November race, past or to come, with the previous election to its seat.

    `settled` is the side that was sure to win because only its candidates stood, if there was one.
    """
    sides = contests.first_round.groupby(RACE)["side"]
    only_side = sides.first().where(sides.nunique() == 1)
    held = contests.races.join(only_side.rename("settled"), on=RACE)
    rows = pd.concat([held, _coming_races(contests)], ignore_index=True)
    last_race = rows.groupby("seat")[["election", "unit"]].shift()
    rows = rows.assign(previous=last_race["election"], previous_unit=last_race["unit"])
    return _in_bundle(rows, contests.office)


def results(contests: Contests) -> pd.DataFrame:
    """Return the Democratic and Republican votes in the first round of each November race.

    A race is `scored`, so that forecasts of it are judged, if a Democrat and a Republican were the
    top two in a general election. There the votes are those two candidates' alone. In any other
    race, such as an all-party primary, the votes of each party's candidates are added up.
    """
    candidates = contests.first_round
    # Candidates are in order of votes, so a party's second row in a race is not its nominee.
    trails_own_nominee = candidates["scored"] & candidates.duplicated([*RACE, "party"])
    votes = candidates[~trails_own_nominee].pivot_table(
        values="votes", index=RACE, columns="party", aggfunc="sum", fill_value=0
    )
    rows = contests.races.join(votes.rename(columns={"D": "dem", "R": "rep"}), RACE)
    return _in_bundle(rows, contests.office)


def nominees(contests: Contests) -> pd.DataFrame:
    """Return each side's leading candidate in each November race, and whether an incumbent.

    A side is D or R, and includes the independents who stood for that party. The incumbent is
    whoever won the seat's last election. People are matched by their id, or by surname where the
    source of that election has no ids.
    """
    held = contests.races.set_index(RACE)
    last_winners = held.groupby("seat")[["winner_person", "winner_name"]].shift()
    rows = _in_bundle(contests.nominees.join(last_winners, RACE), contests.office)
    same_surname = [
        surname in name.replace(",", "").split()
        for name, surname in zip(rows["name"], rows["winner_name"], strict=True)
    ]
    same_person = rows["person"] == rows["winner_person"]
    return rows.assign(
        date=nominations_known(rows["election"]),
        party=rows["side"],
        office=contests.office.name,
        incumbent=same_person.where(rows["winner_person"].notna(), same_surname),
    )


def nominations_known(elections: pd.Series) -> pd.Series:
    """Return when nominees count as known: a year ahead, since no source dates the primaries."""
    return pd.to_datetime((elections - 1).astype(str) + "-11-01")


def seat_changes(contests: Contests) -> pd.DataFrame:
    """Return the Senate seats that changed party between two November elections.

    To forecast control of the Senate, one must know who holds the seats that are not up, and
    November's results alone would miss these changes. One comes from a special election on another
    day, a switch of party or an appointment. Its `election` is the first one after it.
    """
    held = contests.races
    flipped = held["winner"] != held.groupby("seat")["winner"].shift()
    specials = held[flipped & ~held["november"]].rename(columns={"winner": "party"})
    provenance = specials["total"].notna().map({True: "special election", False: "model-labelled"})
    switches = pd.DataFrame(_SWITCHES, columns=["seat", "date", "party"])
    switches = switches.assign(date=pd.to_datetime(switches["date"]), source="model-labelled")
    rows = pd.concat([specials.assign(source=provenance), switches], ignore_index=True)
    year = rows["date"].dt.year
    even_year = year + year % 2
    rows["election"] = even_year.mask(rows["date"] > election_days(even_year), even_year + 2)
    return rows[rows["election"] >= OFFICES[contests.office.name].first_election]


def _coming_races(contests: Contests) -> pd.DataFrame:
    """Return the races of 2026 and 2028: the seats whose terms end, and the specials called."""
    calendar = OFFICES[contests.office.name]
    regular = contests.races.query("november and not special")
    due = regular[RACE].assign(election=regular["election"] + calendar.term)
    coming_regular = due[due["election"].isin(COMING_ELECTIONS)].to_numpy().tolist()
    coming_specials = [(seat, year, True) for seat, year in calendar.coming_specials.items()]
    rows = pd.DataFrame([*coming_regular, *coming_specials], columns=RACE)
    rows = rows.assign(state=rows["seat"].str[:2], november=True, scored=True)
    return rows.assign(unit=unit_names(rows)).sort_values("election")


def _in_bundle(rows: pd.DataFrame, office: Office) -> pd.DataFrame:
    """Keep the rows of the races that the bundle covers: November's, from its first election on."""
    return rows[rows["november"] & (rows["election"] >= OFFICES[office.name].first_election)]
