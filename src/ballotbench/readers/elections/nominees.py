"""A short list of Senate or governor nominees, filled out to the `nominees` table."""

import pandas as pd

from ballotbench.offices.statewide import winners_of
from ballotbench.readers.cells import values
from ballotbench.readers.cells.dates import dates
from ballotbench.readers.cells.names import alike
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, PARTY_NAMES, PARTY_WORDS, normalise
from ballotbench.readers.elections import contests, keys

_NOT_A_NAME = {"nominee", "candidate", "name"}


def parse_nominees(sheet: Sheet) -> pd.DataFrame:
    """From a row for each nominee, or a column for each side."""
    keys.keep_general_election(sheet)
    years = keys.stated_elections(sheet)
    rows = pd.DataFrame({"unit": keys.units(sheet), "office": sheet.data.races.office.name})
    rows["date"] = dates(sheet, at) if (at := sheet.use("date")) else pd.NaT
    rows["election"] = sheet.data.races.election_of(rows["date"]) if years is None else years
    if rows["election"].isna().any():
        sheet.check()
        fix = sheet.hints.advice("value", "election", "2026")
        raise sheet.error(f"nothing says which election this is. Add a column, or give {fix}.")
    rows = _named(sheet, contests.with_races(sheet, rows))
    sheet.check()
    # As in the bundle, which has no dates of primaries.
    early = pd.to_datetime((rows["election"].astype(int) - 1).astype("str") + "-11-01")
    rows["date"] = rows["date"].fillna(early)
    return rows.assign(incumbent=rows["incumbent"].fillna(_won_last_time(sheet, rows)).astype(bool))


def _named(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    names = sheet.find(["name", "nominee", *HEADERS["candidate"]])
    if names and (party := sheet.use("party")):
        sheet.used[names[0]] = "name"
        values.require(sheet, party)
        values.require(sheet, names[0])
        fix = "Give D or R: for an independent, the side that they stand for."
        return rows.assign(
            party=values.choices(sheet, party, PARTY_WORDS, fix),
            name=sheet.cells[names[0]].astype("str"),
            incumbent=values.flags(sheet, at) if (at := sheet.use("incumbent")) else None,
        )
    parts = []
    for at in sheet.cells:
        if side := PARTY_WORDS.get("_".join(set(normalise(at).split("_")) - _NOT_A_NAME)):
            sheet.used[at] = f"{PARTY_NAMES[side]} nominee"
            parts.append(
                rows.assign(party=side, name=sheet.cells[at].astype("str"), incumbent=None)
            )
    if not parts:
        raise sheet.error("no column names the nominees. Give party and name, or dem and rep.")
    return pd.concat(parts).dropna(subset="name")


def _won_last_time(sheet: Sheet, rows: pd.DataFrame) -> pd.Series:
    """Whether each nominee has the name of their seat's last winner."""
    data, before = sheet.data, ["previous", "previous_unit"]
    named = pd.concat([data["nominees"], rows]).dropna(subset="unit")
    results = data["results"].assign(winner=winners_of)
    winners = results.merge(
        named, left_on=[*contests.RACE, "winner"], right_on=[*contests.RACE, "party"]
    )
    names = winners.groupby(contests.RACE)["name"].last().to_dict()
    last = rows.merge(data.races.table, "left", contests.RACE)[[*before, "name"]].to_numpy()
    return pd.Series([alike(name, names.get((y, u), "")) for y, u, name in last], rows.index)
