"""The Senate and governor races: their calendar, results and nominees."""

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.sources.candidates import RACE
from ballotbench.sources.contests import Contests, units

_FIRST = {"senate": 1986, "governor": 1990}
# New Hampshire and Vermont elect a governor every two years, and so every four as well.
_TERM = {"senate": 6, "governor": 4}
_FUTURE = (2026, 2028)
# Both are in the New York Times' list of polls.
_FUTURE_SPECIALS = {"senate": {"FL-3": 2026, "OH-3": 2026}, "governor": {}}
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
    """Each November race, past or to come, with the last election to its seat."""
    sides = contests.field.groupby(RACE)["side"]
    held = contests.races.join(sides.first().where(sides.nunique() == 1).rename("settled"), RACE)
    rows = pd.concat([held, _future(contests)], ignore_index=True)
    before = rows.groupby("seat")[["election", "unit"]].shift()
    rows = rows.assign(previous=before["election"], previous_unit=before["unit"])
    return _bundled(rows, contests.office)


def results(contests: Contests) -> pd.DataFrame:
    """The first round's votes: the two nominees', or each party's where a race is not scored."""
    field = contests.field
    counted = field[~(field["scored"] & field.duplicated([*RACE, "party"]))]
    votes = counted.pivot_table("votes", RACE, "party", "sum", fill_value=0)
    rows = contests.races.join(votes.rename(columns={"D": "dem", "R": "rep"}), RACE)
    return _bundled(rows, contests.office)


def nominees(contests: Contests) -> pd.DataFrame:
    """Each side's leading candidate, who is the incumbent if he won the seat's last election."""
    held = contests.races.set_index(RACE)
    holders = held.groupby("seat")[["winner_person", "winner_name"]].shift()
    rows = _bundled(contests.nominees.join(holders, RACE), contests.office)
    by_surname = [
        surname in name.replace(",", "").split()
        for name, surname in zip(rows["name"], rows["winner_name"], strict=True)
    ]
    same = rows["person"] == rows["winner_person"]
    return rows.assign(
        # No source has the primaries' dates.
        date=pd.to_datetime((rows["election"] - 1).astype(str) + "-11-01"),
        party=rows["side"],
        office=contests.office,
        incumbent=same.where(rows["winner_person"].notna(), by_surname),
    )


def seat_changes(contests: Contests) -> pd.DataFrame:
    """The Senate seats that changed sides between two Novembers, by the next election."""
    held = contests.races
    flipped = held["winner"] != held.groupby("seat")["winner"].shift()
    specials = held[flipped & ~held["november"]].rename(columns={"winner": "party"})
    listed = specials["total"].notna().map({True: "special election", False: "model-labelled"})
    switches = pd.DataFrame(_SWITCHES, columns=["seat", "date", "party"])
    switches = switches.assign(date=pd.to_datetime(switches["date"]), source="model-labelled")
    rows = pd.concat([specials.assign(source=listed), switches], ignore_index=True)
    even = rows["date"].dt.year + rows["date"].dt.year % 2
    rows["election"] = even + 2 * (rows["date"] > election_days(even))
    return rows[rows["election"] >= _FIRST["senate"]]


def _future(contests: Contests) -> pd.DataFrame:
    """The regular races of one term before, and the specials that have been called."""
    regular = contests.races.query("november and not special")
    due = regular[RACE].assign(election=regular["election"] + _TERM[contests.office])
    called = [(*race, True) for race in _FUTURE_SPECIALS[contests.office].items()]
    rows = pd.DataFrame(
        [*due[due["election"].isin(_FUTURE)].to_numpy().tolist(), *called], columns=RACE
    )
    rows = rows.assign(state=rows["seat"].str[:2], november=True, scored=True)
    return rows.assign(unit=units(rows)).sort_values("election")


def _bundled(rows: pd.DataFrame, office: str) -> pd.DataFrame:
    return rows[rows["november"] & (rows["election"] >= _FIRST[office])]
