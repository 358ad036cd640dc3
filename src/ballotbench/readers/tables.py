"""A user's file as one of the tables of a data folder."""

import re
from collections.abc import Callable
from difflib import get_close_matches

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.data.tables import ECONOMY_SERIES, TABLES, Kind, Table
from ballotbench.readers import values
from ballotbench.readers.dates import dates
from ballotbench.readers.parties import PARTY_WORDS
from ballotbench.readers.polls import grades
from ballotbench.readers.sheet import Sheet, normalise

_SUFFIXES = ("", "_votes", "_vote", "_pct", "_share", "_percent")
ALIASES: dict[str, tuple[str, ...]] = {
    "election": values.ELECTION_HEADERS,
    "unit": values.UNIT_HEADERS,
    **{
        side: tuple(
            word + end for word in PARTY_WORDS if PARTY_WORDS[word] == party for end in ends
        )
        for side, party, ends in (("dem", "D", _SUFFIXES), ("rep", "R", _SUFFIXES))
    },
    "total": ("total_votes", "total_vote", "votes_cast"),
    "electors": ("electoral_votes", "ev", "ec_votes"),
    "sample_size": ("n", "sample"),
    "grade": ("numeric_grade", "fte_grade"),
}
_HEADERS = {
    name.replace("_", "")
    for names in (*ALIASES.values(), *(table.columns for table in TABLES.values()))
    for name in names
}
_PARSERS: dict[Kind, Callable[[Sheet, str], pd.Series]] = {
    "election": values.elections,
    "unit": values.units,
    "date": dates,
    "count": values.counts,
    "number": values.numbers,
    "percent": values.points,
    "probability": values.probabilities,
    "party": lambda sheet, column: values.choices(sheet, column, PARTY_WORDS, "Give D or R."),
    "flag": values.flags,
    "text": lambda sheet, column: sheet.cells[column].astype("str"),
}
# A row of any other table that is dated after one election belongs to the next.
_OF_A_CAMPAIGN = ("polls", "poll_averages", "markets")
_OFFICES = {"president": "president"} | dict.fromkeys(("vice", "vice_president", "vp"), "vice")
_DECLARED_LAGS = re.compile(r"(?i)(?P<name>.+?)\s*[(\[]lags?\b[\s:=]*(?P<lags>.*)[)\]]")
_FEATURE_KEYS = Table({"election": "election", "unit": "unit", "date": "date"}, key=())


def is_table_header(name: str) -> bool:
    return name.replace("_", "") in _HEADERS


def parse_table(sheet: Sheet, name: str) -> pd.DataFrame:
    """The rows of a sheet in a table's columns. They are sound only if it has no problems."""
    table = TABLES[name]
    columns = _columns(sheet, table)
    _report_others(sheet, table, columns)
    rows = _parse(sheet, name, table, columns)
    _settle_words(sheet, name, rows, columns)
    if table.key:
        keys = rows[list(table.key)].dropna()
        sheet.refuse_repeats(keys)
    if name == "results":
        check_votes(sheet, rows, columns)
    elif name in ("polls", "poll_averages"):
        _at_most_100(sheet, rows["dem"] + rows["rep"], "dem and rep")
        if "end_date" in rows:
            fault = "is after date, the day on which the poll became known. Correct one of them."
            sheet.complain(rows["end_date"] > rows["date"], columns["end_date"], fault)
    elif name == "approval":
        _at_most_100(sheet, rows["approve"] + rows["disapprove"], "approve and disapprove")
    return rows


def parse_features(sheet: Sheet) -> pd.DataFrame:
    """The long `features` table, from itself or from a column for each feature."""
    if len(sheet.find(["name", "value"])) == 2:
        return parse_table(sheet, "features")
    keys = _columns(sheet, _FEATURE_KEYS)
    rows = _parse(sheet, "features", _FEATURE_KEYS, keys)
    sheet.refuse_repeats(rows.dropna())
    skipped = {*keys.values(), *sheet.find(values.UNIT_HEADERS), "unnamed_1"}
    wide, lags = {}, {}
    for name in (name for name in sheet.cells if name not in skipped):
        cells = sheet.cells[name].dropna().astype("str")
        if not cells.str.contains(r"\d").any():
            sheet.notes.append(f"{sheet.name}: the column {name} has no numbers, and is not used.")
            continue
        column = values.numbers(sheet, name)
        if declared := _DECLARED_LAGS.fullmatch(sheet.typed(name)):
            name = normalise(declared["name"])
            lags[name] = _lags(sheet, declared["lags"])
        if name in wide:
            raise sheet.error(f"two columns are named {name!r}. Rename or remove one.")
        wide[name] = column
        if blank := column.isna().sum():
            sheet.notes.append(f"{sheet.name}: {blank:,} row(s) give no value for {name}.")
    if not wide:
        raise sheet.error("there is no feature. Add a column of numbers, named for the feature.")
    return pd.concat(
        rows.assign(name=name, value=column, lags=lags.get(name))[column.notna()]
        for name, column in wide.items()
    )


def _lags(sheet: Sheet, text: object) -> str:
    lags = re.findall(r"[^\s,;+&]+", str(text).replace("and", " "))
    if not lags or not all(re.fullmatch(r"[1-9]\d?(\.0)?", lag) for lag in lags):
        raise sheet.error(
            f"the lags {str(text)[:60]!r} cannot be read. List how many elections back each "
            "result lies, as in 1 2."
        )
    return " ".join(lag.removesuffix(".0") for lag in lags)


def without_late_rows(sheet: Sheet, name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Leave out, and name, polls and prices that are dated after their election."""
    if name not in _OF_A_CAMPAIGN:
        return rows
    late = rows["date"] > election_days(rows["election"])
    sheet.notes += sheet.by_row(
        late,
        lambda row: (
            f"{rows['date'][row]:%Y-%m-%d} is after the election of {rows['election'][row]:.0f}, "
            "so the row is never used."
        ),
    )
    return rows[~late]


def check_votes(sheet: Sheet, rows: pd.DataFrame, columns: dict[str, str]) -> None:
    for name in ("dem", "rep", "total", "electors"):
        if name in columns:
            sheet.complain(
                rows[name] % 1 > 0, columns[name], "is not a whole number. Give a count."
            )
    both = rows["dem"] + rows["rep"]
    sheet.problems += sheet.by_row(both == 0, "nobody has a vote. Remove the row until they do.")
    if "total" in columns:
        fault = "is less than the two nominees' votes. Correct it, or leave it blank."
        sheet.complain(rows["total"] < both, columns["total"], fault)


def _columns(sheet: Sheet, table: Table) -> dict[str, str]:
    """The sheet's column for each of the table's that it has."""
    found = {}
    for name in table.columns:
        matches = sheet.find([name]) or sheet.find(ALIASES.get(name, ()))
        if len(matches) > 1 and name not in ("unit", "election", "grade"):
            both = " and ".join(map(sheet.typed, matches))
            raise sheet.error(f"{both} could each be {name}. Rename the right one to {name}.")
        if matches:
            found[name] = matches[0]
    others = [column for column in sheet.cells if column not in found.values()]
    inferred = {"election"} if "date" in table.required else set()
    missing = [name for name in table.required if name not in found and name not in inferred]
    if missing:
        hints = "".join(
            f" Should {sheet.typed(near[0])!r} be {name}?"
            for name in missing
            if (near := get_close_matches(name, others, n=1))
        )
        raise sheet.error(
            f"there is no column {' or '.join(missing)}.{hints} "
            f"The table needs {', '.join(table.required)}."
        )
    return found


def _report_others(sheet: Sheet, table: Table, columns: dict[str, str]) -> None:
    absent = [name for name in table.columns if name not in columns]
    unused = []
    for column in sheet.cells.columns.difference(list(columns.values()), sort=False):
        if near := get_close_matches(column, absent, n=1, cutoff=0.8):
            sheet.problems.append(
                f"{sheet.name}: there is no column {sheet.typed(column)!r} in this table. "
                f"Did you mean {near[0]}? Rename it, or remove it."
            )
        else:
            unused.append(column)
    if unused:
        sheet.notes.append(
            f"{sheet.name}: not used: {', '.join(unused)}. "
            f"The table's columns are {', '.join(table.columns)}."
        )


def _parse(sheet: Sheet, name: str, table: Table, columns: dict[str, str]) -> pd.DataFrame:
    parsers = _PARSERS
    if name == "demographics":
        # A group can be under 1% of a state, so the scale is that of the whole table.
        groups = [column for key, column in columns.items() if table.columns[key] == "percent"]
        fractions = not groups or values.in_fractions(
            pd.concat(values.bare_numbers(sheet, at)[1] for at in groups)
        )
        parsers = parsers | {
            "percent": lambda sheet, column: values.points(sheet, column, fractions)
        }
    rows = pd.DataFrame(index=sheet.cells.index)
    for key, column in columns.items():
        rows[key] = (grades if key == "grade" else parsers[table.columns[key]])(sheet, column)
        if key in table.required:
            values.require(sheet, column)
    if "election" not in rows:
        election_of = sheet.data.races.election_of
        rows["election"] = election_of(rows["date"])
        if name not in _OF_A_CAMPAIGN:
            late = rows["date"] > election_days(rows["election"])
            rows.loc[late, "election"] = election_of(rows["date"] + pd.DateOffset(years=1))
    return rows


def _settle_words(sheet: Sheet, name: str, rows: pd.DataFrame, columns: dict[str, str]) -> None:
    """Spell the words that models look up as they do, so that no row is passed over."""
    if name == "nominees":
        rows["office"] = values.choices(
            sheet, columns["office"], _OFFICES, "Give president or vice."
        )
    elif name == "features":
        rows["name"] = values.each_distinct(rows["name"], normalise)
        if "lags" in rows:
            rows["lags"] = values.each_distinct(rows["lags"], lambda text: _lags(sheet, text))
    elif name == "economy":
        rows["series"] = values.each_distinct(rows["series"], normalise)
        known = (*ECONOMY_SERIES, "quarter_gdp")
        if others := sorted(set(rows["series"].dropna()) - set(known)):
            sheet.notes.append(
                f"{sheet.name}: no built-in model reads the series {', '.join(others[:20])}. "
                f"They read {', '.join(known)}."
            )


def _at_most_100(sheet: Sheet, total: pd.Series, what: str) -> None:
    # Two rounded figures can add up to 101.
    fault = f"{what} add up to {{:g}}, which is over 100. Correct them."
    sheet.problems += sheet.by_row(total > 101, lambda row: fault.format(total[row]))
