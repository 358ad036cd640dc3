"""The Democrat's and the Republican's shares in each poll question, from a wide or a long file."""

import re
from itertools import product

import pandas as pd

from ballotbench.core.names import alike, name_parts
from ballotbench.core.text import counted
from ballotbench.readers.cells import values
from ballotbench.readers.cells.names import is_misspelling
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import (
    HEADERS,
    PARTY_NAMES,
    PARTY_WORDS,
    Nominees,
    nominees_of,
    surname,
    words,
)
from ballotbench.readers.cells.vocabulary.headers import WORD_MEANINGS
from ballotbench.readers.elections import contests, row_parties
from ballotbench.readers.elections.candidate_columns import NAME_COLUMNS, read_candidates
from ballotbench.readers.elections.leads import find_margin, read_margins
from ballotbench.readers.elections.likely_columns import (
    candidate_offers,
    column_offers,
    party_offers,
    share_columns,
    side_offers,
)
from ballotbench.readers.elections.nicknames import restore_nominees_names
from ballotbench.readers.elections.party_columns import SIDE_COLUMNS, find_party_columns
from ballotbench.readers.offers import Offer

_FEWEST_RESPONDENTS = 150
_PARTY_IN_BRACKETS = re.compile(r"(?i)\s*\((d|r|dem|rep|dfl)\).*")  # The end of "Brown (D)".


def read_wide_shares(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Return the polls with `dem`, `rep` and the `NAME_COLUMNS`, from a column for each candidate.

    A party can have a column for each of its nominees, as for Biden and Harris in 2024. A poll
    then gets a row for each pair of candidates for whom it has shares.
    """
    elections = polls["election"].unique().tolist()
    nominees = nominees_of(sheet.data, *elections)
    columns_by_party = find_party_columns(sheet, nominees, elections)
    if not any(columns_by_party.values()):
        if sheet.column("party") or sheet.column("candidate"):
            offers = column_offers(sheet, "pct", share_columns(sheet))
            raise sheet.error("no column holds the candidates' shares. Name it.", offers)
        if not (side_offers(sheet, {}) or candidate_offers(sheet)) and (
            margin := find_margin(sheet, elections)
        ):
            dem = read_margins(sheet, polls, margin)
            return polls.assign(dem=dem, rep=100 - dem, **read_candidates(sheet, polls))
    if not all(columns_by_party.values()):
        found = [(party, column) for party in PARTY_NAMES for column in columns_by_party[party]]
        if len(found) == 1 and _is_two_party_share(sheet, found[0][1]):
            return _read_two_party_share(sheet, polls, *found[0])
        party = next(party for party, columns in columns_by_party.items() if not columns)
        offers = [] if found else party_offers(sheet) or candidate_offers(sheet)
        offers = offers or side_offers(sheet, columns_by_party)
        if len(found) == 1:
            meaning = f"{sheet.typed(found[0][1])} is a share of the two-party vote."
            offers.append(Offer({"value": {"basis": "two-party"}}, meaning, last_resort=True))
        raise sheet.error(f"no column is the {PARTY_NAMES[party]} share. Name it.", offers)
    respondents = _respondents_if_counted(sheet, columns_by_party)
    shares = {}
    names = {}
    for party, columns in columns_by_party.items():
        for column in columns:
            names[column] = _nominee_in(sheet, sheet.header(column), nominees)
            sheet.used[column] = f"{PARTY_NAMES[party]} share"
            if respondents is None:
                shares[column] = values.points(sheet, column)
            else:
                shares[column] = 100 * values.counts(sheet, column) / respondents
        _check_party_columns(sheet, party, names, columns_by_party)

    in_cells = read_candidates(sheet, polls)
    if sheet.data.races.office.nominees_by_race:
        for column in in_cells:
            record_misspelt_nominees(sheet, polls, in_cells[column])
    match_ups = [
        polls.assign(
            dem=shares[dem],
            rep=shares[rep],
            dem_name=names[dem] or in_cells[NAME_COLUMNS["D"]],
            rep_name=names[rep] or in_cells[NAME_COLUMNS["R"]],
        )
        for dem, rep in product(columns_by_party["D"], columns_by_party["R"])
    ]
    return pd.concat(match_ups).dropna(subset=["dem", "rep"])


def _is_two_party_share(sheet: Sheet, column: str) -> bool:
    """Return whether a column's header, or the user, says that it is of the two-party vote."""
    is_hinted = sheet.hints.value.get("basis") == "two-party"
    return is_hinted or "twoparty" in words(sheet.header(column), {})


def _read_two_party_share(
    sheet: Sheet, polls: pd.DataFrame, party: str, column: str
) -> pd.DataFrame:
    """Return the polls of a file that gives one party's share of the two-party vote."""
    sheet.use("basis")
    sheet.used[column] = f"{PARTY_NAMES[party]} share of the two-party vote"
    values.require(sheet, column)
    total_column = sheet.column("total")
    if total_column and values.numbers(sheet.trial(), column, "small").max() > 100:
        sheet.used[total_column] = "both parties' respondents"
        values.require(sheet, total_column)
        shares = 100 * values.counts(sheet, column) / values.counts(sheet, total_column)
        sheet.complain(shares > 100, column, "is more than the total. Correct it.")
    else:
        shares = values.points(sheet, column)
    dem = shares if party == "D" else 100 - shares
    return polls.assign(dem=dem, rep=100 - dem, **read_candidates(sheet, polls))


def _respondents_if_counted(sheet: Sheet, columns: dict[str, list[str]]) -> pd.Series | None:
    """Return both parties' respondents together, if their columns hold counts and not shares."""
    if len(columns["D"]) != 1 or len(columns["R"]) != 1:
        return None
    dem, rep = (values.numbers(sheet.trial(), columns[party][0], "small") for party in "DR")
    if not (dem + rep > _FEWEST_RESPONDENTS).mean() > 0.9:
        return None
    sheet.notes.append("The parties' figures are taken as numbers of respondents.")
    dem, rep = (values.counts(sheet.trial(), columns[party][0]) for party in "DR")
    return dem + rep


def _nominee_in(sheet: Sheet, header: str, nominees: Nominees) -> str | None:
    """Return the candidate that a header names: a nominee's surname, or the name before "(D)"."""
    if word := next((word for word in words(header, nominees) if nominees.get(word)), None):
        if not sheet.data.races.office.nominees_by_race:
            return word
        # The word may be only the end of the surname, as `rourke` is of O'Rourke.
        name = next(name for name in sheet.data["nominees"]["name"] if surname(name) == word)
        return name_parts(name)[-1]
    name = _PARTY_IN_BRACKETS.sub("", header)
    is_name = name != header and not set(words(name, {})) <= {*WORD_MEANINGS, *PARTY_WORDS}
    return name if is_name else None


def _check_party_columns(
    sheet: Sheet, party: str, names: dict[str, str | None], columns_by_party: dict[str, list[str]]
) -> None:
    """Refuse a file of polls in which it is unclear which column holds a party's share.

    Several columns are allowed only if each is headed by a different nominee, as with Biden and
    Harris in 2024. A row that fills none of them is recorded as a problem.
    """
    columns = columns_by_party[party]
    distinct_nominees = {names[column] for column in columns} - {None}
    if len(columns) > 1 and len(distinct_nominees) < len(columns):
        headers = " and ".join(map(sheet.typed, columns))
        offers = column_offers(sheet, SIDE_COLUMNS[party], columns)
        if len(columns_by_party["D"]) == len(columns_by_party["R"]):
            offers = side_offers(sheet, columns_by_party)
        raise sheet.error(
            f"{headers} could each be the {PARTY_NAMES[party]} share. Name one.", offers
        )
    blank = sheet.cells[columns].isna().all(axis=1)
    sheet.complain(blank, columns[0], "is blank. Fill it in, or remove the row.")


def read_long_shares(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each question, with `dem`, `rep` and the `NAME_COLUMNS`.

    `polls` has a row for each candidate, and the rows that agree in every column are one question.
    A question is set aside unless it has exactly one candidate of each side.
    """
    nominees_by_race = sheet.data.races.office.nominees_by_race
    if nominees_by_race:
        restore_nominees_names(sheet, polls)
    side = (
        contests.candidate_sides(sheet, polls) if nominees_by_race else _ticket_sides(sheet, polls)
    )
    question = first_rows(polls)
    on_side = pd.DataFrame({"D": side == "D", "R": side == "R"})
    usable = (on_side.groupby(question).transform("sum") == 1).all(axis=1)
    if nominees_by_race:
        _note_races_without_usable_polls(sheet, polls, usable)
        record_misspelt_nominees(sheet, polls, sheet.text("candidate"))
        reason = "on other match-ups than the nominees'"
    else:
        reason = "without exactly one Democrat and one Republican"
    note_questions_set_aside(sheet, pd.Index(question[~usable].unique()), reason)

    shares = _read_share_column(sheet.part(usable & side.notna()))
    answers = polls.assign(share=shares, name=sheet.text("candidate").replace("", None))
    democrats = answers[usable & on_side["D"]]
    republicans = answers[usable & on_side["R"]]
    # Line each Republican up with the Democrat of the same question.
    opponents = pd.Index(question[republicans.index]).get_indexer(question[democrats.index])
    republicans = republicans.iloc[opponents].set_axis(democrats.index)
    return polls.loc[democrats.index].assign(
        dem=democrats["share"],
        rep=republicans["share"],
        dem_name=democrats["name"],
        rep_name=republicans["name"],
    )


def _ticket_sides(sheet: Sheet, polls: pd.DataFrame) -> pd.Series:
    """Return D or R for each row by its party, or by its candidate if the party is blank.

    This is for an office such as the president, whose two nominees run in every state. Any other
    candidate gets NaN.
    """
    nominees = nominees_of(sheet.data, *polls["election"].unique().tolist())
    side = pd.Series(None, polls.index, "str")
    if party_column := sheet.use("party"):
        side = row_parties.sides(sheet, party_column, nominees)
    if candidate_column := sheet.use("candidate"):
        side = side.mask(
            sheet.text("party") == "", row_parties.sides(sheet, candidate_column, nominees)
        )
    return side


def _read_share_column(sheet: Sheet) -> pd.Series:
    """Return each row's share in points, from the first column of shares that the row fills.

    A file can have several, such as `pct_estimate` and `pct_trend_adjusted`, with gaps in each.
    """
    columns = sheet.find(HEADERS["pct"])
    first_column = columns[0]
    sheet.used[first_column] = "each row's share"
    first_filled = sheet.cells[columns].bfill(axis=1)[first_column]
    sheet.cells = sheet.cells.assign(**{first_column: first_filled})
    values.require(sheet, first_column)
    return values.points(sheet, first_column, tiny=True)


def _note_races_without_usable_polls(sheet: Sheet, polls: pd.DataFrame, usable: pd.Series) -> None:
    """Note the races in which no question has one candidate of each side, as `usable` marks."""
    has_usable_poll = usable.groupby([polls["election"], polls["unit"]]).transform("any").eq(True)
    races = [f"{unit} {year}" for year, unit, _ in contests.by_race(polls[~has_usable_poll])]
    if races:
        sheet.notes.append(f"No question has both sides' nominees in {', '.join(races)}.")


def record_misspelt_nominees(sheet: Sheet, polls: pd.DataFrame, names: pd.Series) -> None:
    """Record a problem for each of the polled `names` that is nearly a nominee's, but not quite.

    Its polls would otherwise be set aside as those of another candidate.
    """
    corrections = {}
    for year, unit, labels in contests.by_race(polls):
        polled_names = names[labels].dropna().unique().tolist()
        nominees = contests.nominees_in(sheet.data, year, unit).values()
        others = [name for name in polled_names if not any(alike(name, n) for n in nominees)]
        for nominee, name in product(nominees, others):
            if is_misspelling(name, nominee):
                corrections[name] = nominee
                sheet.problems.append(
                    f"{sheet.name}: a poll of {unit} does not name {nominee}. If that is {name}, "
                    "spell it so in nominees.csv, or correct the poll."
                )
    if corrections:
        sheet.offer({"rename": corrections}, "These are misspellings of the nominees' names.")


def note_questions_set_aside(sheet: Sheet, rows: pd.Index, reason: str) -> None:
    """Note how many questions are not used, and why. `rows` has one row of the file for each."""
    if len(rows):
        questions = counted(len(rows), "poll question")
        sheet.notes.append(f"Set aside {questions} {reason}, starting at row {rows[0]:.0f}.")
