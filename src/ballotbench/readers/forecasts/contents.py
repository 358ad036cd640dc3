"""What a forecast's columns could hold, judged by their cells and not only by their headers.

Nothing here decides how a file is read. It finds the readings that a refusal offers, and the
user chooses among them.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.readers.cells import values
from ballotbench.readers.cells.content_kinds import first_cells, holds_numbers
from ballotbench.readers.cells.vocabulary import (
    PARTY_NAMES,
    Kind,
    party_of,
    words,
    year_in,
)
from ballotbench.readers.cells.vocabulary.headers import WORD_MEANINGS
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.forecasts.options import LEADER
from ballotbench.readers.offers import Offer

FLAG_BY_KIND = {Kind.SHARE: "share", Kind.MARGIN: "margin", Kind.PROBABILITY: "win_prob"}
_KIND_IN_WORDS = {
    Kind.SHARE: "share of the vote",
    Kind.MARGIN: "margin",
    Kind.PROBABILITY: "chance of winning",
}
_WORDS_FOR_RESULTS = {"actual", "actuals", "real", "true", "observed", "outcome", "won", "correct"}
_WORDS_FOR_OTHER_NUMBERS = {
    *("error", "err", "residual", "resid", "miss", "brier", "var", "variance", "moe", "tipping"),
    *("id", "index", "n", "weight", "population", "turnout", "fips", "class", "year", "seats"),
}
_MEANINGS_OF_OTHER_NUMBERS = {"lo", "hi", "sd", "df", "electors"}
_WORDS_FOR_INPUTS = {
    *("prior", "previous", "prev", "last", "lag", "lean", "pvi", "base", "baseline"),
    *("poll", "polls", "polling", "fundamentals", "market"),
}
_WORDS_FOR_CHANCES = {"price", "likelihood", "p", "pr", "confidence", "victory"}
_WORDS_FOR_MARGINS = {"spread", "net", "mov", "advantage"}
_LEADER_AND_LEAD = r"[A-Za-z](?:\s*\+\s*| by )\d"  # "D+3" or "D by 3"
_WHOLE_DATE = r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d\d|[A-Za-z]+\.? \d\d?, \d{4}"

_FEWEST_RACES_TO_CORRELATE = 5
_CLEAR_CORRELATION = 0.5
EXCESS_OF_A_CHANCE = 10
"""Shares lie about as far from 50 as results do. Chances lie at least this many points further."""
_HIGHEST_RATING = 10
"""Experts' ratings are often numbered from 1 to 7, which are neither shares nor chances."""
_SAFE_LEAD = 8
_USUAL_MISS_OF_A_SHARE = 5
_ROUNDING_OF_A_RESULT = 0.11
_FEWEST_RACES_TO_MATCH_SHARES = 3
_FEWEST_RACES_TO_MATCH_WINNERS = 10
_FEWEST_VOTES = 50_000
_MOST_OFFERS = 6
_COLUMNS_AT_EACH_END = 30
_CELLS_SAMPLED = 200

LEADERS_CHANCES = Offer({"party": LEADER}, "A probability is that of whoever leads in its row.")


@dataclass(frozen=True)
class Candidate:
    """A column that could be the forecast, read in one way."""

    header: str
    kind: Kind
    party: str
    header_names_party: bool
    plausibility: int
    """Higher is likelier. It only puts the candidates in order."""
    is_headed_as_forecast: bool
    """Whether the header has a word such as `predicted` or `chance`."""
    is_headed_as_input: bool = False
    """Whether the header has a word such as `prior` or `poll`."""

    @property
    def hints(self) -> dict[str, Any]:
        """The keywords of `score` that read the column in this way."""
        hints = {FLAG_BY_KIND[self.kind]: self.header}
        if self.party == "R" and not self.header_names_party:
            hints["party"] = "rep"
        return hints

    @property
    def meaning(self) -> str:
        return f"{self.header} is the {PARTY_NAMES[self.party]} {_KIND_IN_WORDS[self.kind]}"

    @property
    def offer(self) -> Offer:
        return Offer(self.hints, f"{self.meaning}.")


def unread_columns(context: Context) -> list[str]:
    """Return the columns that have not been taken for anything so far."""
    return [column for column in context.sheet.cells if column not in context.sheet.used]


def figure_offers(context: Context, columns: list[str]) -> list[Offer]:
    """Return the likeliest ways to read a forecast from these columns.

    The first names both a share or margin and a probability, if the columns seem to have both.
    """
    candidates = figure_candidates(context, _without_outdated_columns(context, columns))
    # A column's first reading is its likeliest.
    likeliest = [
        each
        for each in candidates
        if each is next(other for other in candidates if other.header == each.header)
    ]
    # Where a file has both parties' columns, naming the Democrat's brings in the other.
    democratic_kinds = {
        each.kind for each in candidates if each.party == "D" and each.header_names_party
    }
    candidates = [
        each
        for each in candidates
        if not (each.party == "R" and each.header_names_party and each.kind in democratic_kinds)
    ]
    offers = [candidate.offer for candidate in candidates]
    likeliest = [each for each in likeliest if each in candidates]
    chance = next((each for each in likeliest if each.kind is Kind.PROBABILITY), None)
    point = next((each for each in likeliest if each.kind is not Kind.PROBABILITY), None)
    if chance and point and chance.hints.get("party") == point.hints.get("party"):
        offers.insert(0, Offer(point.hints | chance.hints, f"{point.meaning}. {chance.meaning}."))
    return offers[:_MOST_OFFERS] or offers_of_counts(context, columns)


def _without_outdated_columns(context: Context, columns: list[str]) -> list[str]:
    """Of the columns that are headed by a date, keep only the last one up to election day.

    An earlier one is not the final forecast, and a later one may have seen the results.
    """
    headers = pd.Series({column: context.sheet.typed(column) for column in columns}, dtype="str")
    dated = headers[headers.str.match(_WHOLE_DATE)]
    times = pd.to_datetime(dated, format="mixed", errors="coerce", utc=True).dropna()
    in_time = times[[time.date() <= election_day(context.elections[-1]) for time in times]]
    latest = in_time.idxmax() if len(in_time) else None
    return [column for column in columns if column not in times.index or column == latest]


def offers_of_any_numbers(context: Context, columns: list[str]) -> list[Offer]:
    """Offer the first columns of numbers as the Democrat's figures, where none looks like them."""
    offers = []
    for column in columns:
        if not holds_numbers(context.sheet.cells[column]):
            continue
        header = context.sheet.typed(column)
        has_negatives = (in_points(context, column) < 0).any()
        for kind in [Kind.MARGIN] if has_negatives else [Kind.PROBABILITY, Kind.SHARE]:
            party = party_of(header, context.nominees, anywhere=True) or "D"
            offers.append(Candidate(header, kind, party, True, 0, False).offer)
    return offers[:_MOST_OFFERS]


def offers_of_counts(context: Context, columns: list[str]) -> list[Offer]:
    """Offer two columns of counts, one for each party, as forecasts of the numbers of votes."""
    sheet = context.sheet
    if len(columns) < 2:
        return []
    headers_by_party: dict[str | None, list[str]] = {"D": [], "R": [], None: []}
    for column in columns:
        header = sheet.typed(column)
        is_result = _WORDS_FOR_RESULTS & set(words(header, {}))
        if holds_votes(context, column) and not is_result:
            headers_by_party[party_of(header, context.nominees, anywhere=True)].append(header)
    return [
        Offer({"share": dem, "rep_share": rep}, f"{dem} and {rep} forecast the numbers of votes.")
        for dem, rep in zip(headers_by_party["D"], headers_by_party["R"], strict=False)
    ]


def holds_votes(context: Context, column: str) -> bool:
    """Return whether a column's numbers are as large as a state's votes are."""
    return bool(values.numbers(context.sheet.trial(), column, "whole").median() > _FEWEST_VOTES)


def figure_candidates(context: Context, columns: list[str]) -> list[Candidate]:
    """Return every plausible reading of these columns as a forecast, the likeliest first.

    Of a very wide table only the two ends are searched, which is where a forecast is put.
    """
    if len(columns) > 2 * _COLUMNS_AT_EACH_END:
        columns = columns[:_COLUMNS_AT_EACH_END] + columns[-_COLUMNS_AT_EACH_END:]
    candidates = [each for column in columns for each in _readings_of(context, column)]
    return sorted(candidates, key=lambda candidate: -candidate.plausibility)


def _readings_of(context: Context, column: str) -> list[Candidate]:
    """Return the ways in which one column could be a share, a margin or a probability."""
    header = context.sheet.typed(column)
    header_words = set(words(header, context.nominees))
    meanings = {WORD_MEANINGS.get(word) for word in header_words}
    if (
        header_words & (_WORDS_FOR_RESULTS | _WORDS_FOR_OTHER_NUMBERS)
        or meanings & _MEANINGS_OF_OTHER_NUMBERS
        or year_in(header) not in (None, *context.elections)
    ):
        return []
    named_party = party_of(header, context.nominees, anywhere=True)
    cells = context.sheet.cells[column].dropna()
    if not values.is_numeric(cells) and cells.str.contains(_LEADER_AND_LEAD).mean() > 0.5:
        is_forecast = "figure" in meanings
        plausibility = 3 if is_forecast else 2
        if header_words & _WORDS_FOR_INPUTS:
            plausibility = 0
        return [Candidate(header, Kind.MARGIN, named_party or "D", True, plausibility, is_forecast)]

    points = in_points(context, column)
    if points.count() <= len(cells) / 2 or points.abs().max() > 100:
        return []
    if holds_results(context, column):
        return []
    correlation = _correlation_with_results(context, points)
    stated_kind = kind_in_header(header_words)
    is_forecast = "figure" in meanings or stated_kind is not None
    if abs(correlation) < _CLEAR_CORRELATION and not is_forecast and not named_party:
        return []

    # The correlation counts only as a yes or a no, or the best-scoring column would come first.
    clues = [abs(correlation) >= _CLEAR_CORRELATION, "figure" in meanings, stated_kind, named_party]
    plausibility = sum(map(bool, clues))
    is_input = bool(header_words & _WORDS_FOR_INPUTS or points.dropna().isin([0, 100]).all())
    if not is_forecast and _holds_earlier_results(context, points):
        is_input = True
        plausibility -= 1
    if is_input:
        plausibility -= 2
        is_forecast = False
    kinds = _possible_kinds(context, points, stated_kind, named_party)
    # Figures that never show an underdog may be the favourite's, which a later check asks about.
    shows_underdog = points.min() < (0 if Kind.MARGIN in kinds else 50)
    party = named_party or ("R" if correlation < 0 and shows_underdog else "D")
    return [
        Candidate(header, kind, party, bool(named_party), plausibility, is_forecast, is_input)
        for kind in kinds
    ]


def kind_in_header(header_words: set[str]) -> Kind | None:
    """Return the kind of figure that some word of a header suggests, whatever its other words."""
    meanings = {WORD_MEANINGS.get(word) for word in header_words}
    if "margin" in meanings or header_words & _WORDS_FOR_MARGINS:
        return Kind.MARGIN
    if "prob" in meanings or header_words & _WORDS_FOR_CHANCES:
        return Kind.PROBABILITY
    if meanings & {"share", "two-party"} or "vote" in header_words:
        return Kind.SHARE
    return None


def names_several_figures(cells: pd.Series) -> bool:
    """Return whether a column mostly has labels of unlike figures, as `share` and `win_prob`."""
    labels = cells.dropna().unique()[:_CELLS_SAMPLED]
    kinds = [kind for label in labels if (kind := kind_in_header(set(words(label, {}))))]
    return len(set(kinds)) > 1 and len(kinds) > len(labels) / 2


def _possible_kinds(
    context: Context, points: pd.Series, stated_kind: Kind | None, party: str | None
) -> list[Kind]:
    """Return the kinds of figure that a column's numbers could be, the likeliest first."""
    if points.min() < 0 or stated_kind is Kind.MARGIN:
        return [Kind.MARGIN]
    if stated_kind is Kind.PROBABILITY:
        return [Kind.PROBABILITY]
    if points.min() >= 1 and points.max() <= _HIGHEST_RATING:
        return []
    benchmark = benchmark_shares(context.sheet.data, context.keys)
    if party == "R":
        benchmark = 100 - benchmark
    if excess_over_results(points, benchmark) > EXCESS_OF_A_CHANCE:
        return [Kind.PROBABILITY]
    # In close races alone, a chance can be as moderate as a share.
    has_safe_state = ((benchmark - 50).abs() > _SAFE_LEAD).any()
    is_near_results = (points - benchmark).abs().median() < _USUAL_MISS_OF_A_SHARE
    if stated_kind is Kind.SHARE or (has_safe_state and is_near_results):
        return [Kind.SHARE]
    return [Kind.SHARE, Kind.PROBABILITY]


def excess_over_results(points: pd.Series, benchmark: pd.Series) -> float:
    """Return how much further from 50 some figures typically lie than the real shares do."""
    return float(((points - 50).abs() - (benchmark - 50).abs()).dropna().median())


def in_points(context: Context, column: str) -> pd.Series:
    """Return a column's numbers in per cent, with no complaint about the cells that are not."""
    sheet = context.sheet.trial()
    if not values.is_numeric(sheet.cells[column]):
        sheet = sheet.with_column(column, sheet.cells[column].str.lstrip("<> "))
    numbers, bare = values.numbers_and_unitless(sheet, column)
    return values.to_per_cent(numbers, bare, values.in_fractions(bare, signed=bare.min() < 0))


def _correlation_with_results(context: Context, points: pd.Series) -> float:
    """Return how a column goes with the Democrats' real shares, or NaN if too few rows show it."""
    benchmark = benchmark_shares(context.sheet.data, context.keys)
    if context.keys.duplicated().any():  # The file may have a row for each candidate.
        for whose in filter(None, map(context.sheet.column, ("party", "candidate"))):
            points = points.mask(context.sides_favoured(whose) == "R")
    pairs = pd.DataFrame({"figure": points, "benchmark": benchmark}).dropna()
    if pairs["benchmark"].nunique() < _FEWEST_RACES_TO_CORRELATE:
        return np.nan
    if pairs["figure"].nunique() == 1:
        return 0
    return float(pairs["figure"].corr(pairs["benchmark"]))


def holds_results(context: Context, column: str) -> bool:
    """Return whether a column has the real shares, margins or winners, as no forecast would."""
    races = pd.MultiIndex.from_arrays([context.keys["election"], context.keys["unit"]])
    results = context.sheet.data.outcomes.reindex(races)
    points = in_points(context, column).reindex(context.keys.index).to_numpy()
    known = ~np.isnan(points + results["actual"].to_numpy())
    points = points[known]
    race_count = len(set(results["actual"].to_numpy()[known]))

    if np.isin(points, [0, 100]).all():
        has_won = results.get("won", results["actual"] > 50).to_numpy()[known] == 1
        agrees = (points == 100) == has_won
        return race_count >= _FEWEST_RACES_TO_MATCH_WINNERS and len(set(agrees)) == 1
    is_close = np.abs(_as_published(results)[:, known] - points) < _ROUNDING_OF_A_RESULT
    # In a file with a row for each candidate, the rows match different parties' results.
    matching = is_close.any(axis=0).mean() if race_count >= _FEWEST_RACES_TO_MATCH_SHARES else 0
    # An early count misses some certified shares, but among many races no forecast hits half.
    return bool(matching > (0.5 if race_count >= _FEWEST_RACES_TO_MATCH_WINNERS else 0.8))


def _holds_earlier_results(context: Context, points: pd.Series) -> bool:
    """Return whether most of a column's figures are the shares or margins of one past election."""
    outcomes = context.sheet.data.outcomes
    past = outcomes[outcomes.index.get_level_values("election") < context.elections[-1]]
    units = context.keys["unit"].head(_CELLS_SAMPLED)
    figures = points.reindex(units.index).to_numpy()
    if past.empty or units.nunique() < _FEWEST_RACES_TO_MATCH_WINNERS:
        return False
    for _, results in past.groupby("election"):
        real = _as_published(results.droplevel("election").reindex(units))
        if (np.abs(real - figures) < _ROUNDING_OF_A_RESULT).mean(axis=1).max() > 0.5:
            return True
    return False


def _as_published(results: pd.DataFrame) -> Array:
    """Return results in each form that a file may have, which are either party's share and margin.

    The shape is (forms, races).
    """
    actual, dem, rep = (
        results[name].to_numpy(float) for name in ("actual", "dem_share", "rep_share")
    )
    margins = [2 * actual - 100, dem - rep]
    return np.array([actual, 100 - actual, dem, rep, *margins, *np.negative(margins)])


def holds_words(cells: pd.Series, *, anywhere: bool = False) -> bool:
    """Return whether any of a column's first cells begins with a letter, or has a capital."""
    pattern = re.compile(r"[A-Z]" if anywhere else r"^[^\W\d_]")
    return not values.is_numeric(cells) and any(map(pattern.search, first_cells(cells)))


def side_columns(context: Context) -> dict[str, pd.Series]:
    """Return the unread columns that mostly name a party, a nominee or a rating, with the sides.

    A column that is headed as one party's, or as the real result, says nothing about whose figures
    a row holds, and is left out.
    """
    sheet = context.sheet
    sides_by_column = {}
    for column in unread_columns(context):
        cells = sheet.cells[column]
        header = sheet.typed(column)
        # A cell such as "Vance 82%" is a figure.
        if not holds_words(cells) or cells.str.contains("%").any():
            continue
        if party_of(header, {}, anywhere=True) or _WORDS_FOR_RESULTS & set(words(header, {})):
            continue
        sides = context.sides_favoured(column)
        if sides.count() > cells.count() / 2:
            sides_by_column[column] = sides
    return sides_by_column


def offer_of_sides(context: Context, column: str) -> Offer:
    """Return the offer to read each row's figures as those of the side that a column names."""
    header = context.sheet.typed(column)
    return Offer({"column": {"favourite": header}}, f"A row's figures are those of its {header}.")


def offer_to_ignore(context: Context, *columns: str, last_resort: bool = False) -> Offer:
    """Return the offer to read the file without these columns."""
    headers = [context.sheet.typed(column) for column in columns]
    return Offer(
        {"ignore": headers},
        f"The file is read without {' and '.join(headers)}.",
        last_resort=last_resort,
    )
