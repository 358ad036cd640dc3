"""Each regular House race that was held: its nominees, its votes and its winner."""

import pandas as pd

from ballotbench.offices.house import HOUSE
from ballotbench.sources.house.candidates import RACE, VOIDED, candidates, in_races
from ballotbench.sources.house.incumbents import is_incumbent, last_wins


class HouseContests:
    """The regular House elections since 1998.

    Attributes:
        races: A row for each election and unit, with the columns of the table `results`, and with
            `scored` and `settled` as in the table `races`.
        nominees: One candidate for each side that stood in a race: a sitting member, or else the
            one with most votes. `last_unit` is the district that an `incumbent` last won, and
            `by_special` says whether that was in a special election.
    """

    office = HOUSE

    def __init__(self) -> None:
        everyone = candidates()
        rows = everyone[~everyone["special"]].merge(last_wins(everyone), how="left")
        self.races = _races(rows)
        members_first = rows.sort_values("last_unit", key=pd.isna, kind="stable")
        nominees = members_first.dropna(subset="side").drop_duplicates([*RACE, "side"])
        nominees = nominees.sort_index().merge(self.races[[*RACE, "scored"]])
        self.nominees = nominees.assign(seat=nominees["unit"], incumbent=is_incumbent(nominees))


def _races(rows: pd.DataFrame) -> pd.DataFrame:
    """Make a row for each race from its candidates, who are in order of votes.

    A race is `scored` if its top two are the only Democrat and the only Republican. It is
    `settled` for a side if the other had no candidate.
    """
    by_race = rows.groupby(RACE)
    parties_in_top_two = by_race.head(2).groupby(RACE)["party"].nunique()
    votes = rows.pivot_table(
        values="votes", index=RACE, columns="party", aggfunc="sum", fill_value=0
    )
    races = pd.DataFrame(
        {
            "scored": (parties_in_top_two == 2) & (by_race["party"].count() == 2),
            "settled": by_race["side"].first().where(by_race["side"].nunique() == 1),
            "winner": rows[rows["won"]].set_index(RACE)["side"],
            "total": by_race["total"].first(),
        }
    )
    races[["dem", "rep"]] = votes[["D", "R"]].reindex(races.index, fill_value=0)
    races = races.reset_index()
    return races.assign(scored=races["scored"] & ~in_races(races, [VOIDED]))
