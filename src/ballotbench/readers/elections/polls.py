"""Polls and polling averages as they are published, with a row or a column for each candidate."""

import re
from dataclasses import replace

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.core.text import counted, listed
from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import first_cells, mostly
from ballotbench.readers.cells.dates import adopt_only_dates, are_field_dates, dates, fieldwork_ends
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import HEADERS, PARTY_WORDS
from ballotbench.readers.elections import (
    contests,
    districts,
    row_offices,
    row_units,
    row_years,
)
from ballotbench.readers.elections.candidate_columns import (
    NAME_COLUMNS,
    adopt_candidate_column,
    match_up_column,
)
from ballotbench.readers.elections.candidate_pairs import split_candidate_pairs
from ballotbench.readers.elections.likely_columns import (
    state_offers,
)
from ballotbench.readers.elections.match_ups import keep_nominees_match_ups
from ballotbench.readers.elections.mixed_contests import refuse_mixed_contests
from ballotbench.readers.elections.nested_answers import split_nested_answers
from ballotbench.readers.elections.poll_checks import record_implausible_shares, without_results
from ballotbench.readers.elections.poll_dates import add_dates, offers_of_dates
from ballotbench.readers.elections.poll_questions import questions_by_order
from ballotbench.readers.elections.poll_shares import (
    note_questions_set_aside,
    read_long_shares,
    read_wide_shares,
)
from ballotbench.readers.elections.poll_sponsors import read_sponsors
from ballotbench.readers.elections.poll_years import (
    advance_calendar_years,
    election_of_undated_polls,
    offer_latest_election,
    refuse_election_column_without_years,
)
from ballotbench.readers.offers import Offer

RELEASE_LAG = pd.Timedelta(days=2)
"""How long after its fieldwork a poll with no release date is taken to be known."""
_LONGEST_LAG = pd.Timedelta(days=730)
"""A poll that is dated longer than this after its fieldwork probably has a mistyped year."""
_SIZE_AND_POPULATION = (
    r"(?i)^(?P<size>.*?)[\s(]*(?:\b|(?<=\d))"
    r"(?P<population>[lr]?v|a|\w+ voters|adults)?\)?(?: ?\u00b1.*)?$"
)
"""The two parts of "900 LV", "1,200 (RV)" and "812 likely voters"."""
_WHOLE_SAMPLE = r"[lr]v|(likely|registered|all).voters|adults"
_SUBGROUP = r"\W-\W"
"""As in "Likely Voters - Democrat"."""
_POPULATION_CODES = {"likely voters": "lv", "registered voters": "rv"}
_NOT_A_POLLSTER = r"(?i)\baverage|^final res|^election \d{4}|\b(?:\d{4}|election|actual) results?\b"
"""As in "RCP Average", "Final Results", "Election 2020" and "2010 Election results"."""
_LEAST_PART_NAMED_BY_PARTY = 0.4
"""The other rows may be those of minor candidates."""
_LARGEST_NATIONAL_MISS = 3
"""In points of two-party share. A list that is further from the national vote is a state's."""
_FEWEST_TIES = 5
_SENTENCE = r"\D{20,}"
"""A long text with no digit, such as a campaign event that runs across a table's columns."""


def parse_polls(sheet: Sheet, *, averages: bool = False) -> pd.DataFrame:
    """Return the `polls` or `poll_averages` table, indexed by the row of each Democrat's share."""
    split_candidate_pairs(sheet)
    row_offices.keep_general_election(sheet)
    _keep_toplines(sheet, averages)
    split_nested_answers(sheet)
    # Other contests' rows would cause many lesser faults, which would hide this one.
    refuse_mixed_contests(sheet)
    refuse_election_column_without_years(sheet)
    advance_calendar_years(sheet)
    row_years.set_aside_years_before_calendar(sheet)
    if sheet.column("pct"):
        adopt_candidate_column(sheet)
    _forget_parties_as_names(sheet)
    is_long = bool(sheet.column("pct") and (sheet.column("candidate") or sheet.column("party")))

    if not is_long:
        empty = [
            column for column in sheet.find(HEADERS["unit"]) if not sheet.cells[column].count()
        ]
        sheet.cells = sheet.cells.drop(columns=empty)
    _refuse_polls_of_no_place(sheet, averages)
    # FiveThirtyEight's long lists leave the state of a national poll blank.
    blank_unit = NATION if is_long or _are_blanks_national(sheet) else None
    polls = _read_units_and_dates(sheet, averages, blank_unit)
    polls["question"] = sheet.text("question_id")
    if not averages:
        if is_long and not sheet.column("question_id") and not match_up_column(sheet):
            polls["question"] = questions_by_order(sheet, polls)
        polls = _without_repeated_rows(sheet, polls)
        polls = polls.assign(**_read_poll_details(sheet))
    elif age_column := sheet.use("age"):
        polls["age"] = values.counts(sheet, age_column)
    if polls["election"].isna().all():
        sheet.check()
    # A row whose date is at fault borrows an election, so that all other faults are found too.
    polls["election"] = polls["election"].ffill().bfill().astype("int64")
    offer_latest_election(sheet, polls)
    polls = contests.with_races(sheet, polls)
    if is_long and (match_ups := match_up_column(sheet)):
        # Without it, a candidate who was polled against two rivals would seem to be listed twice.
        sheet.used.setdefault(match_ups, "match-up")
        polls["question"] += sheet.cells[match_ups].fillna("")
    polls = read_long_shares(sheet, polls) if is_long else read_wide_shares(sheet, polls)
    sheet.check()

    polls = keep_nominees_match_ups(sheet, polls)
    repeated = polls.duplicated() & polls["question"].ne("")
    note_questions_set_aside(sheet, polls.index[repeated], "listed more than once")
    polls = polls[~repeated].drop(columns=[*NAME_COLUMNS.values(), "question"])
    if len(polls) >= _FEWEST_TIES and polls["dem"].eq(polls["rep"]).all() and sheet.hints.column:
        raise sheet.error("both parties have the same share in every poll. Name the right column.")
    if not averages:
        polls = without_results(sheet, polls)
    record_implausible_shares(sheet, polls, averages=averages)
    return polls


def _keep_toplines(sheet: Sheet, averages: bool) -> None:
    """Set aside subgroups, later ranked-choice rounds, and rows that are no polls at all.

    A topline is a poll's headline result for its whole sample, which is all that models use. In a
    file of `averages`, a row such as "RCP Average" is data and stays.
    """
    _adopt_column_of_populations(sheet)
    is_subgroup = ~sheet.text("subpopulation").str.fullmatch(f"(?i)|{_WHOLE_SAMPLE}")
    is_subgroup |= sheet.text("population").str.contains(_SUBGROUP)
    sheet.set_aside(is_subgroup, "asked of a subgroup")
    reallocated = sheet.text("ranked_choice_reallocated").str.lower().isin(values.TRUE_WORDS)
    sheet.set_aside(reallocated, "from a later ranked-choice round")
    if not averages:
        is_summary = sheet.text("pollster").str.contains(_NOT_A_POLLSTER)
        is_event = sheet.text("sample_size").str.fullmatch(_SENTENCE)
        sheet.set_aside(is_summary | is_event | _has_no_figures(sheet), "no poll")
    if sheet.data.races.office.nominees_by_race:
        rounds = pd.to_numeric(sheet.text("round"), errors="coerce")
        sheet.set_aside(rounds > 1, "from a later ranked-choice round")


def _adopt_column_of_populations(sheet: Sheet) -> None:
    """Take an unused column for that of the populations, if its cells mostly name them."""
    if sheet.column("population"):
        return
    for column in sheet.cells.select_dtypes("str").columns.difference(list(sheet.used)):
        if mostly(re.compile(f"(?i){_WHOLE_SAMPLE}").fullmatch, first_cells(sheet.cells[column])):
            sheet.cells = sheet.cells.rename(columns={column: "population"})
            sheet.headers["population"] = sheet.typed(column)
            return


def _are_blanks_national(sheet: Sheet) -> bool:
    """Return whether a hint says that polls with no state are national, or else offer it."""
    if sheet.hints.value.get("blank_state") == NATION:
        return bool(sheet.use("blank_state"))
    column = row_units.unit_column(sheet)
    if column and sheet.cells[column].hasnans:
        meaning = f"The polls with no {sheet.typed(column)} are national."
        sheet.offer({"value": {"blank_state": NATION}}, meaning)
    return False


def _forget_parties_as_names(sheet: Sheet) -> None:
    """Blank the candidates' names that are only D or R, if that is how the list names most.

    Its polls are of the real nominees. Among people's names, a party is a generic candidate.
    """
    column = sheet.column("candidate")
    if not column or not sheet.column("party"):
        return
    cells = sheet.cells[column]
    is_party = cells.astype("str").str.lower().isin(PARTY_WORDS)
    if is_party.mean() > _LEAST_PART_NAMED_BY_PARTY:
        sheet.cells[column] = cells.mask(is_party)


def _has_no_figures(sheet: Sheet) -> pd.Series:
    """Return which rows have neither a date nor a share, as that of a state with no race."""
    labels = [row_units.unit_column(sheet), sheet.column("election"), sheet.column("class")]
    others = sheet.cells.drop(columns=list(filter(None, labels)), errors="ignore")
    is_empty = pd.Series(True, sheet.cells.index)
    for column in others:
        has_digit = others.loc[is_empty, column].astype("str").str.contains(r"\d")
        is_empty[has_digit.index[has_digit]] = False
    return is_empty


def _without_repeated_rows(sheet: Sheet, polls: pd.DataFrame) -> pd.DataFrame:
    """Keep one of each set of identical rows, so that a poll that was pasted twice counts once.

    The parsed dates are compared too, since in a list without years two rows can be a year apart.
    """
    rows = pd.concat(
        [sheet.cells.astype("str"), polls[["date", "question"]]], axis=1, ignore_index=True
    )
    sheet.set_aside(rows.duplicated(), "the same as an earlier row")
    return polls.loc[sheet.cells.index]


def _read_units_and_dates(sheet: Sheet, averages: bool, blank_unit: str | None) -> pd.DataFrame:
    """Return each row's `unit`, `election`, `end_date` of fieldwork, and `date` of release.

    A forecast sees a poll from its `date` on, so that is never before the end of its fieldwork.
    """
    years = row_years.stated_elections(sheet)
    release_column, end_column = _find_date_columns(sheet, averages, years)
    units = row_units.units(sheet, blank_unit)
    polls = pd.DataFrame({"unit": units, "date": pd.NaT, "end_date": pd.NaT})
    if end_column:
        sheet.used[end_column] = "end of fieldwork"
        polls["end_date"] = fieldwork_ends(
            sheet,
            end_column,
            units,
            lambda: election_of_undated_polls(sheet, units, end_column) if years is None else years,
        )
    if release_column:
        sheet.used[release_column] = "date"
        polls["date"] = dates(sheet, release_column)
    # A publisher's column of release dates may have gaps, but our own `date` may not.
    if end_column and release_column != "date":
        values.require(sheet, end_column)
    elif release_column:
        values.require(sheet, release_column)
    if release_column and end_column:
        _record_conflicting_dates(sheet, polls, release_column, end_column)

    ends = polls["end_date"]
    if undated := (polls["date"].isna() & ends.notna()).sum():
        sheet.notes.append(
            f"{undated:,} row(s) count as known {RELEASE_LAG.days} days after their fieldwork."
        )
    if years is None:
        years = sheet.data.races.election_of(ends.fillna(polls["date"]))
    polls["election"] = years
    # A poll that ended on the eve came out by election day, or nobody would have taken it.
    assumed = ends + RELEASE_LAG
    is_known = assumed.notna() & polls["election"].notna()
    if is_known.any():
        last_days = election_days(polls["election"][is_known].astype("int64")).reindex(ends.index)
        assumed = assumed.mask(assumed > last_days, last_days)
    polls["date"] = pd.concat([polls["date"].fillna(assumed), ends], axis=1).max(axis=1)
    return polls


def _refuse_polls_of_no_place(sheet: Sheet, averages: bool) -> None:
    """Refuse a list that names no state, and offer its state or the nation if it shows either."""
    if row_units.unit_column(sheet):
        return
    districts.refuse_named_districts(sheet)
    trial = replace(sheet.trial(), used={}, cells=sheet.cells.copy())
    offers = state_offers(sheet, row_years.stated_elections(trial)) or row_units.unit_offers(sheet)
    if _could_be_national(sheet, averages):
        meaning = "This supposes that the polls are national. Put in the state if they are not."
        offers.append(Offer({"value": {"state": NATION}}, meaning, last_resort=True))
    raise row_units.no_units_error(sheet, offers)


def _could_be_national(sheet: Sheet, averages: bool) -> bool:
    """Return whether nothing in a list's candidates or shares shows that it is of one state."""
    names_candidates = sheet.column("candidate") or match_up_column(sheet)
    if sheet.data.races.office.nominees_by_race and names_candidates:
        return False
    national = replace(sheet.trial(), used={}, cells=sheet.cells.assign(unit=NATION))
    try:
        polls = parse_polls(national, averages=averages)
    except UserError:
        return True  # The search for a working reading meets that fault next.
    shares = 100 * polls["dem"] / (polls["dem"] + polls["rep"])
    results = polls["election"].map(sheet.data.outcomes["actual"].unstack("unit").get(NATION, {}))
    return not abs((shares - results).dropna().median()) > _LARGEST_NATIONAL_MISS


def _find_date_columns(
    sheet: Sheet, averages: bool, years: pd.Series | None
) -> tuple[str | None, str | None]:
    """Return the columns of the release date and of the end of fieldwork. One may be None.

    The two are kept apart because a poll is not known until some days after its fieldwork. A lone
    column of ranges such as "10/28 - 10/30" is taken as the fieldwork.
    """
    if not sheet.column("released"):
        adopt_only_dates(sheet, "date" if averages else "end_date")
    if not any(map(sheet.column, ("released", "date", "end_date"))):
        add_dates(sheet, years, "date" if averages else "end_date")
    if averages:
        end_column = None
        release_column = sheet.column("date")
    else:
        end_column = sheet.use("end_date")
        release_column = sheet.column("released") or sheet.column("date")
    if end_column:
        # Beside the fieldwork, a column such as `forecast_date` is the day of a model's run.
        if release_column not in ("date", sheet.column("released")):
            return None, end_column
        if release_column and are_field_dates(sheet.cells[release_column]):
            return None, end_column  # It repeats the fieldwork, as in "10/28 - 10/30".
        return release_column, end_column
    if not release_column:
        offers = offers_of_dates(sheet, "date" if averages else "end_date")
        raise sheet.error("no column holds the dates. Name it.", offers)
    if are_field_dates(sheet.cells[release_column]):
        return None, release_column
    return release_column, None


def _record_conflicting_dates(
    sheet: Sheet, polls: pd.DataFrame, release_column: str, end_column: str
) -> None:
    """Record a problem for each poll whose fieldwork ends after its release, or years before it.

    Either suggests a mistyped date. A column headed `date` is checked for both. A publisher's time
    stamp, such as `created_at`, may precede the end of fieldwork, and the caller then uses the
    later of the two.
    """
    fault = f"{sheet.typed(release_column)}, the day on which the poll became known. Correct one."
    lag = polls["date"] - polls["end_date"]
    if release_column == "date":
        sheet.complain(lag < pd.Timedelta(0), end_column, f"is after {fault}")
    # Published lists of single races took in some polls of 2018 years afterwards.
    if release_column == "date" or not sheet.data.races.office.nominees_by_race:
        sheet.complain(lag > _LONGEST_LAG, end_column, f"is years before {fault}")


def _read_poll_details(sheet: Sheet) -> dict[str, pd.Series]:
    """Return the optional columns of the `polls` table, such as `pollster` and `sample_size`."""
    details = {
        name: _in_one_spelling(sheet.text(name)).replace("", None)
        for name in ("pollster", "population", "poll_id")
    }
    if size_column := sheet.use("sample_size"):
        # A cell such as "900 LV" also gives the population, which is used if no column does.
        parts = sheet.text("sample_size").str.extract(_SIZE_AND_POPULATION)
        sizes = parts["size"].mask(parts["size"].isin(["", "-", "\u2013", "\u2014"]))
        details["sample_size"] = _read_sample_sizes(sheet, size_column, sizes)
        populations = parts["population"].astype("str").str.lower().replace(_POPULATION_CODES)
        details["population"] = details["population"].fillna(populations.replace("", None))
    if grade_column := sheet.use("grade"):
        details["grade"] = values.grades(sheet, grade_column)
    details["partisan"] = read_sponsors(sheet)
    return details


def _in_one_spelling(texts: pd.Series) -> pd.Series:
    """Remove the differences that a reader cannot see, which would make two pollsters of one.

    Text from a web page has no-break spaces, and an accent can be stored in two ways.
    """
    return texts.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)


def _read_sample_sizes(sheet: Sheet, column: str, cells: pd.Series) -> pd.Series:
    """Return the numbers of respondents. Lists write 0 for a size that was not published."""
    sizes = values.counts(sheet.with_column(column, cells.astype("str")), column)
    zero_rows = [f"{row:.0f}" for row in sizes.index[sizes == 0]]
    if zero_rows:
        sheet.notes.append(
            f"A sample size of 0 is taken as unknown, in {counted(len(zero_rows), 'row')}: "
            f"{listed(zero_rows)}."
        )
    return sizes.mask(sizes == 0)
