"""From the candidates of a Senate or governor race to its two sides' votes, and its winner."""

from typing import Any

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.names import alike
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, party_of
from ballotbench.readers.elections import contests, keys
from ballotbench.readers.elections.contests import RACE

Person = dict[str, Any]

_RUN_OFF = 99
"""The round after any of ranked choice."""
_REST = "the rest"
_NOBODY = r"(?i)|(all )?others?( .*)?|scatter.*|write.?ins?|.*\b(blank|void|(under|over) ?vote).*"
_WON = (*values.TRUE_WORDS, "x", "w", "won", "winner", "elected", "\u2713", "\u2714", "*")
_LOST = ("", "false", "f", "no", "n", "0", "0.0", "l", "lost")
INDEPENDENT = [
    f"{who}_{what}" for who in ("ind", "independent") for what in ("", "votes", "share", "pct")
]


def rounds(sheet: Sheet) -> pd.Series:
    """Each row's round of the count: 1 for November's first choices."""
    found = pd.to_numeric(sheet.text("round"), errors="coerce").fillna(1).clip(lower=1)
    for column in sheet.find([*HEADERS["stage"], *HEADERS["office"], "round"]):
        found = found.mask(keys.matching(sheet, column, keys.RUN_OFF).eq(True), _RUN_OFF)
    return found


def date_run_offs(sheet: Sheet) -> None:
    """A run-off in January is of the election before."""
    if sheet.data.races.office.name == "senate" and (column := sheet.column("election")):
        years = values.each_distinct(sheet.cells[column], values.year_of).astype(float)
        if (late := (years % 2 == 1) & (rounds(sheet) == _RUN_OFF)).any():
            sheet.cells[column] = sheet.cells[column].astype(object).mask(late, years - 1)


def candidates(sheet: Sheet, rows: pd.DataFrame) -> pd.DataFrame:
    """With each row's candidate as its `side`, their `party`, and for whom a nominee `stands`."""
    party, nominated = contests.parties(sheet), contests.nominated(sheet, rows, rows["name"])
    if not sheet.column("party"):
        unknown = (
            party.fillna(nominated).isna().groupby([rows[key] for key in RACE]).transform("all")
        )
        fault = "nothing gives this race's parties. Add a party column."
        sheet.problems += sheet.by_row(unknown & ~rows.duplicated(RACE), fault)
    who = rows["name"].mask(rows["name"] == "", rows["line"]).str.upper()
    return rows.assign(
        side=who.mask(who.str.fullmatch(_NOBODY), _REST),
        party=party.fillna(nominated.where(rows["line"] == "")),
        stands=nominated,
    )


def decide(sheet: Sheet, rows: pd.DataFrame, counted: bool) -> pd.DataFrame:
    """Each race's `dem`, `rep`, `total` and `winner`, indexed by a row of the file.

    A side with nobody in the top two has no votes here, which leaves the race unscored.
    """
    rows = rows.assign(**_stated_winners(sheet, rows))
    firsts = dict.fromkeys(("party", "stands", "stated"), "first")
    people = rows.groupby([*RACE, "round", "side"], as_index=False).agg(
        {"figure": "sum", "row": "min", "won": "any", **firsts}
    )
    people = people.assign(stands=people["stands"].fillna(people["party"]))
    people = people.sort_values("figure", ascending=False, kind="stable")
    # The rule has been applied to the races that the data already holds.
    settled = {
        *sheet.data.outcomes.index,
        *sheet.data["races"].query("not scored").set_index(RACE).index,
    }
    # A file that lists other candidates anywhere lists them everywhere.
    complete = (people["party"].isna() & ~people["side"].isin(["total", "I"])).any()
    found, outside = {}, []
    for key, race in people.groupby(RACE):
        row = race["row"].min()
        result, fault = _race(race.to_dict("records"), counted, complete, key in settled)
        sheet.problems += [f"{sheet.name}, row {row}: in {key[1]}, {fault}"] * bool(fault)
        found[row] = dict(zip(RACE, key, strict=True)) | result
        outside += [f"{key[1]} {key[0]}"] * (
            key not in settled and not result["dem"] * result["rep"]
        )
    if outside:
        sheet.notes.append(
            f"Not scored, as not one Democrat against one Republican: {', '.join(outside)}."
        )
    return pd.DataFrame.from_dict(found, orient="index")


def _race(people: list[Person], counted: bool, complete: bool, settled: bool) -> tuple[Person, str]:
    """The result of one race from its candidates, most votes first, and any fault."""
    first = [one for one in people if one["round"] == 1 and one["side"] != "total"]
    total = next((p["figure"] for p in people if p["round"] == 1 and p["side"] == "total"), np.nan)
    running = [one for one in first if one["side"] != _REST and one["figure"] > 0]
    if not total > 0:
        total = sum(one["figure"] for one in first) if complete else np.nan
    rest = (total if counted else 100) - sum(one["figure"] for one in running)
    among, side = (running, "stands") if settled else (running[:2], "party")
    dem, rep = (next((one["figure"] for one in among if one[side] == party), 0) for party in "DR")

    last = max(one["round"] for one in people)
    final = [
        one for one in people if one["round"] == last > 1 and one["side"] not in ("total", _REST)
    ]
    # Without a total, one candidate's votes do not show that nobody had more.
    leads = running and (running[0]["figure"] > rest or (np.isnan(rest) and len(running) > 1))
    tied = len(running) > 1 and running[0]["figure"] == running[1]["figure"]
    claims = [one["stands"] for one in final[:1]] + [one["stated"] for one in people]
    winner = [*final, *(one for one in first if one["won"]), *running[: bool(leads) and not tied]][
        :1
    ]
    claims += [one["stands"] for one in winner]
    result = {
        "dem": dem,
        "rep": rep,
        "total": total,
        "winner": next(filter(pd.notna, claims), None),
    }
    if not first:
        return result, "there is only a later round. Add November's first, which is what is scored."
    if not running and not result["winner"]:
        return result, "nobody has a vote. Remove the row until they do."
    if not settled and 0 < min(dem, rep) < rest:
        return result, (
            "the others have more votes than a nominee, so the top two are not known. Give a row "
            "for each candidate, or the strongest other's votes in a column headed ind."
        )
    return result, ""


def _stated_winners(sheet: Sheet, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """From a `winner` column: the side that it has `stated`, or whether a row's candidate `won`."""
    cells = sheet.text("winner")[rows["row"]].set_axis(rows.index)
    flag = cells.str.lower().isin([*_WON, *_LOST])
    own = pd.Series([alike(*two) for two in zip(cells, rows["name"], strict=True)], rows.index)
    party = values.each_distinct(cells.mask(flag), lambda cell: party_of(cell, {})).astype("str")
    stated = party.fillna(contests.nominated(sheet, rows, cells.mask(flag)))
    won = (cells.str.lower().isin(_WON) | own) & (rows["name"] + rows["line"]).ne("")
    known = (won | stated.notna()).groupby([rows[key] for key in RACE]).transform("any")
    if sheet.data.races.office.name == "senate" and (column := sheet.column("winner")):
        lost = (~known & ~cells.str.lower().isin(_LOST)).set_axis(rows["row"])
        sheet.complain(lost, column, "is no party or nominee. Give the winner's side, D or R.")
    return {"stated": stated, "won": won}
