"""The House's calendar, results, nominees and districts."""

import pandas as pd

from ballotbench.sources.build.races import COMING_ELECTIONS, nominations_known
from ballotbench.sources.house.candidates import RACE
from ballotbench.sources.house.contests import HouseContests
from ballotbench.sources.house.districts import districts, presidential_by_district

_TERM = 2


def house_tables() -> dict[str, pd.DataFrame]:
    """Compute the House's tables, by name, but for those of polls."""
    contests = HouseContests()
    presidential = presidential_by_district()
    lines = districts(contests.races, presidential)
    held = contests.races.merge(_previous_races(contests.nominees, lines))
    races = pd.concat([held, *_coming_races(held)])
    nominees = contests.nominees
    return {
        "races": races.assign(seat=races["unit"]),
        "results": contests.races,
        "nominees": nominees.assign(
            date=nominations_known(nominees["election"]),
            party=nominees["side"],
            office=contests.office.name,
        ),
        "presidential_by_district": presidential,
        "districts": lines,
    }


def _previous_races(nominees: pd.DataFrame, lines: pd.DataFrame) -> pd.DataFrame:
    """Return each race's `previous` election and `previous_unit`, which follow its incumbent.

    With an incumbent, that is the race that they won two years before, under any number. One who
    came in by a special election has none. An open seat has its district's last race, unless the
    district was redrawn. Of two incumbents, the one who keeps their number is followed, or else
    the Democrat.
    """
    incumbents = nominees[nominees["incumbent"]]
    incumbents = incumbents.assign(has_moved=incumbents["last_unit"] != incumbents["unit"])
    incumbents = incumbents.sort_values(["has_moved", "side"], kind="stable").drop_duplicates(RACE)
    rows = lines.merge(incumbents[[*RACE, "incumbent", "last_unit", "by_special"]], how="left")

    last_won = rows["last_unit"].where(rows["by_special"].eq(False))
    same_district = rows["unit"].where(
        ~rows["redrawn"] & (rows["election"] > lines["election"].min())
    )
    previous_unit = last_won.where(rows["incumbent"].eq(True), same_district)
    previous = (rows["election"] - _TERM).where(previous_unit.notna())
    return rows[RACE].assign(previous=previous, previous_unit=previous_unit)


def _coming_races(held: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the races of 2026 and 2028. Each state keeps its number of seats until 2032."""
    units = held.loc[held["election"] == held["election"].max(), ["unit"]]
    return [
        units.assign(election=year, scored=True, previous=year - _TERM, previous_unit=units["unit"])
        for year in COMING_ELECTIONS
    ]
