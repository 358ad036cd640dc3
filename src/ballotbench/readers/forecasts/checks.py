"""Checks of a forecast's content: figures that can be read, but cannot mean what they seem to.

A forecast that is merely bad can fail these too, so each refusal names the flag that overrules it.
"""

import numpy as np
import pandas as pd

from ballotbench.readers.cells import values
from ballotbench.readers.cells.vocabulary import Kind, as_per_cent, party_of, role_of
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.forecasts.democratic import FULL_TOTAL
from ballotbench.readers.offers import Offer

_EVEN_RACE = {"share": 50, "dem_share": 46, "margin": 0, "win_prob": 0.5}
"""Each figure in a tied race. `dem_share` is of all votes, of which others take a few points."""
_CLEAR_LEAD = {"share": 2, "dem_share": 4, "margin": 4, "win_prob": 0.1}
"""How far each figure must be from that of a tied race to favour one party clearly."""
_FIGURES_IN_WORDS = {
    "share": "shares",
    "dem_share": "shares",
    "margin": "margins",
    "win_prob": "probabilities",
}
_SAFE_LEAD = 5
"""Hardly anybody calls a state wrongly if its result is this many points from 50."""
_FEWEST_RACES = 3
_FEWEST_RACES_TO_CORRELATE = 5
_CLEAR_T_STATISTIC = 3
_ROUNDING_IN_POINTS = 0.11
_LOWEST_MAJOR_PARTY_TOTAL = 80

_REPUBLICANS = Offer({"party": "rep"}, "The figures are the Republican's.")
_AS_THEY_STAND = Offer(
    {"party": "dem"}, "The figures are the Democrat's, however unlikely.", last_resort=True
)


def check_content(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast, in the columns of a `Forecast`, whose figures seem to be mislabelled."""
    _refuse_results_as_forecast(context)
    if not context.options.share and not context.options.rep_share:
        _refuse_chances_as_shares(context, table)
    if not context.options.party:
        _refuse_leaders_chances(context, table)
    _refuse_shares_against_probabilities(context, table)
    # `--party rep` changes nothing in a file that has a column for each party.
    if not context.options.party or (context.options.party == "rep" and _swaps(context)):
        _refuse_wrong_sides(context, table)


def _refuse_results_as_forecast(context: Context) -> None:
    """Refuse to score a column of results or calls, if an unread column could be the forecast."""
    if not contents.unread_columns(context):
        return
    sheet = context.sheet
    flagged = [sheet.named(header) for header in context.options.figure_columns.values()]
    for kind in (Kind.SHARE, Kind.MARGIN, Kind.PROBABILITY):
        columns = context.columns_of(kind)
        if not columns or set(columns) & set(flagged):
            continue
        if contents.holds_results(context, columns[0]):
            cause = "matches the real results"
            offers = contents.figure_offers(context, contents.unread_columns(context))
        elif kind is Kind.PROBABILITY and _holds_calls(context, columns[0]):
            cause = "is all 0 and 1"
            candidates = contents.figure_candidates(context, contents.unread_columns(context))
            offers = [
                each.offer
                for each in candidates
                if each.kind is kind and each.is_headed_as_forecast
            ]
        else:
            continue
        if offers:
            ignored = contents.offer_to_ignore(context, *columns).hints
            raise sheet.error(
                f"{sheet.typed(columns[0])} {cause}, so it is not taken for the forecast. "
                "Name the right column with --share, --margin or --win-prob.",
                [Offer({**ignored, **offer.hints}, offer.meaning) for offer in offers],
            )


def _holds_calls(context: Context, column: str) -> bool:
    """Return whether a column of probabilities has nothing but certainties."""
    return bool(contents.in_points(context, column).dropna().isin([0, 100]).all())


def _refuse_chances_as_shares(context: Context, table: pd.DataFrame) -> None:
    """Refuse shares that repeat the probabilities, or are far more lopsided than votes are."""
    sheet = context.sheet
    columns = context.columns_of(Kind.SHARE)
    if not columns or "share" not in table:
        return
    header = sheet.typed(columns[0])
    as_shares = Offer(
        {"share": header}, f"{header} is a share of the vote after all.", last_resort=True
    )
    without_shares = contents.offer_to_ignore(context, *columns)
    share_lead = (table["share"] - 50).abs()
    if "win_prob" in table:
        gap = (table["share"] - 100 * (1 - table["win_prob"])).abs().dropna()
        header_role = role_of(columns[0], sheet.header(columns[0]), context.nominees)
        if not header_role or header_role.kind is not Kind.SHARE:
            # Under a header such as `prediction`, the probability itself is no share either.
            gap = (share_lead - (100 * table["win_prob"] - 50).abs()).abs().dropna()
        is_clear = share_lead[share_lead > _CLEAR_LEAD["share"]]
        if len(gap) > 1 and len(is_clear) > 1 and (gap < _ROUNDING_IN_POINTS).all():
            raise sheet.error(
                f"{header} is the win probability, or one minus it, so it is not taken for a share "
                f"of the vote. Leave it out, or name it with --share.",
                [without_shares, as_shares],
            )
    benchmark = benchmark_shares(sheet.data, table).where(table["share"].notna())
    if benchmark.nunique() < _FEWEST_RACES:
        return
    if contents.excess_over_results(table["share"], benchmark) > contents.EXCESS_OF_A_CHANCE:
        offers = contents.figure_offers(context, columns)
        if chance_columns := context.columns_of(Kind.PROBABILITY):
            position = len(offers) if _holds_calls(context, chance_columns[0]) else 0
            offers.insert(position, without_shares)
        raise sheet.error(
            f"{header} is far more lopsided than votes are, so it may be a chance of winning. "
            "Say which it is with --win-prob or --share.",
            [*offers, as_shares],
        )


def _refuse_leaders_chances(context: Context, table: pd.DataFrame) -> None:
    """Refuse probabilities that are never under a half, even where the Democrat clearly trails."""
    if "win_prob" not in table or (table["win_prob"] < _EVEN_RACE["win_prob"]).any():
        return
    for name in ("share", "margin"):
        if name not in table:
            continue
        agreement = _clear_lead(table, name) * _clear_lead(table, "win_prob")
        if (agreement < 0).any():
            raise context.sheet.error(
                "the probabilities are all a half or more, even where the Democrat trails, as in "
                f"{_example(table, agreement)}. Pass --party leader if they are the leader's, or "
                "--party dem if they really are the Democrat's.",
                [contents.LEADERS_CHANCES, _AS_THEY_STAND],
            )


def _refuse_shares_against_probabilities(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast whose shares seem to be one party's, and its probabilities the other's."""
    if "share" not in table or "win_prob" not in table:
        return
    agreement = _clear_lead(table, "share") * _clear_lead(table, "win_prob")
    for _, rows in agreement.groupby([table["forecaster"], table["election"]]):
        if _mostly_negative(rows):
            raise context.sheet.error(
                "the shares favour one party where the probabilities favour the other. Put the "
                "party in each header, as in rep_share and dem_win_prob.",
                _offers_of_a_party_for_each_column(context),
            )


def _offers_of_a_party_for_each_column(context: Context) -> list[Offer]:
    """Return the offer to rename each column of figures for the party whose votes it follows."""
    columns = context.columns_of(Kind.SHARE, Kind.MARGIN, Kind.PROBABILITY)
    candidates = {each.header: each for each in contents.figure_candidates(context, columns)[::-1]}
    names = {f"{each.party.lower()}_{each.kind}": header for header, each in candidates.items()}
    meaning = " ".join(f"{each.meaning}." for each in candidates.values())
    offers = [Offer({"column": names}, meaning)] if names else []
    offers += [contents.offer_to_ignore(context, column) for column in columns]
    # Where each party has a column, both have to go.
    for group in (context.columns_of(Kind.PROBABILITY), context.columns_of(Kind.SHARE)):
        if len(group) > 1:
            offers.append(contents.offer_to_ignore(context, *group))
    return offers


def _clear_lead(table: pd.DataFrame, name: str) -> pd.Series:
    """Return the Democrat's lead by one figure, which is missing where the race is close."""
    lead = table[name] - _EVEN_RACE[name]
    return lead.where(lead.abs() > _CLEAR_LEAD[name])


def _mostly_negative(agreement: pd.Series) -> bool:
    """Return whether two leads, of which this is the product, favour opposite parties as a rule.

    A few disagreements are ordinary. It takes three, and over three times as many as agreements.
    """
    opposed = (agreement < 0).sum()
    return bool(opposed >= _FEWEST_RACES and opposed > 3 * (agreement > 0).sum())


def _refuse_wrong_sides(context: Context, table: pd.DataFrame) -> None:
    """Refuse a forecast whose figures go against the states' leanings too often to be believed.

    They are then the Republican's, or each row's favourite's, under a header that does not say so.
    """
    latest = table.sort_values("date", kind="stable").drop_duplicates(
        ["forecaster", "election", "unit"], keep="last"
    )
    latest = latest.assign(real_lead=benchmark_shares(context.sheet.data, latest) - 50)
    for _, rows in latest.groupby(["forecaster", "election"]):
        for name in _EVEN_RACE:
            if name in rows and not _plainly_follows_the_states(rows, name):
                _refuse_mirrored(context, rows.dropna(subset=name), name)
                _refuse_one_sided(context, rows.dropna(subset=name), name)


def _plainly_follows_the_states(rows: pd.DataFrame, name: str) -> bool:
    """Return whether a figure rises with the Democrats' vote, and misses at most one safe state.

    Nearly every forecast does, and this quick test spares it the slower ones.
    """
    lead = rows[name].to_numpy(float) - _EVEN_RACE[name]
    real_lead = rows["real_lead"].to_numpy(float)
    has_both = ~np.isnan(lead + real_lead)
    lead, real_lead = lead[has_both], real_lead[has_both]
    safe_states_missed = (lead * real_lead < 0) & (np.abs(real_lead) > _SAFE_LEAD)
    if len(lead) == 0 or safe_states_missed.sum() > 1:
        return False
    return bool((lead - lead.mean()) @ real_lead > 0)


def _refuse_mirrored(context: Context, rows: pd.DataFrame, name: str) -> None:
    """Refuse a figure that is high where the Democrats are weak, and low where they are strong."""
    lead = rows[name] - _EVEN_RACE[name]
    agreement = lead * rows["real_lead"].where(rows["real_lead"].abs() > _SAFE_LEAD)
    if _mostly_negative(agreement):
        evidence = f"give the safe states, such as {_example(rows, agreement)}, to the wrong party"
    elif _clearly_anticorrelated(lead, rows["real_lead"]):
        evidence = "are highest where the Democrats are weakest"
    else:
        return
    if swaps := _swaps(context):
        raise context.sheet.error(
            f"the {_FIGURES_IN_WORDS[name]} look mirrored: they {evidence}. Swap the two parties' "
            "headers, or pass --party dem if they are right.",
            [Offer({"column": swaps}, "The two parties' headers are swapped."), _AS_THEY_STAND],
        )
    # A favourite's figures look mirrored too, if most of the safe states are Republican.
    side_offers = _side_offers(context) if (lead >= 0).all() else []
    raise context.sheet.error(
        f"the {_FIGURES_IN_WORDS[name]} look mirrored: they {evidence}. Pass --party rep if "
        "they are the Republican's, or --party dem if they really are the Democrat's.",
        [*side_offers, _REPUBLICANS, _AS_THEY_STAND],
    )


def _swaps(context: Context) -> dict[str, str]:
    """Return the `column` hints that swap the parties, in each figure that has two columns."""
    swaps: dict[str, str] = {}
    for kind in (Kind.SHARE, Kind.PROBABILITY):
        headers = [context.sheet.typed(column) for column in context.columns_of(kind)]
        if len(headers) == 2:
            swaps |= {f"dem_{kind}": headers[1], f"rep_{kind}": headers[0]}
    return swaps


def _clearly_anticorrelated(lead: pd.Series, real_lead: pd.Series) -> bool:
    """Return whether a negative correlation has a t statistic, r √((n - 2) / (1 - r²)), past 3."""
    pairs = pd.DataFrame({"lead": lead.to_numpy(), "real": real_lead.to_numpy()}).dropna()
    if len(pairs) < _FEWEST_RACES_TO_CORRELATE or (pairs.nunique() == 1).any():
        return False
    r = pairs["lead"].corr(pairs["real"])
    return bool(r * np.sqrt(len(pairs) - 2) < -_CLEAR_T_STATISTIC * np.sqrt(max(1 - r**2, 0)))


def _refuse_one_sided(context: Context, rows: pd.DataFrame, name: str) -> None:
    """Refuse a figure that clearly gives many safe states to the wrong party, though not most.

    That is two of them if one party has the whole map, and otherwise three and a third of them.
    A forecast that is only noise does as much, so something must also point to another meaning.
    A whole map of probabilities over a half, or of margins without a sign, needs nothing more.
    """
    lead = rows[name] - _EVEN_RACE[name]
    if lead.nunique() == 1:  # A baseline with one figure for every race is nobody else's.
        return
    safe_lead = rows["real_lead"].where(rows["real_lead"].abs() > _SAFE_LEAD)
    agreement = _clear_lead(rows, name) * safe_lead
    wrong_count = int((agreement < 0).sum())
    is_whole_map = (lead >= 0).all() or (lead <= 0).all()
    if wrong_count >= 2 and is_whole_map:
        evidence = "give every race to one party, even"
    elif wrong_count >= max(_FEWEST_RACES, safe_lead.count() / 3):
        evidence = f"give {wrong_count} safe states to the wrong party, such as"
    else:
        return
    side_offers = _side_offers(context)
    # A favourite's or an incumbent's lead is largest in the safest states, whoever holds them.
    follows_safety = _clearly_anticorrelated(-lead.abs(), rows["real_lead"].abs())
    has_no_sign = is_whole_map and (name == "win_prob" or context.columns_of(Kind.MARGIN))
    if not (side_offers or follows_safety or has_no_sign):
        return
    raise context.sheet.error(
        f"the {_FIGURES_IN_WORDS[name]} {evidence} {_example(rows, agreement)}, so they may be "
        "each row's favourite's or incumbent's. Name the column of those with --column "
        "favourite=HEADER, or pass --party dem if they really are the Democrat's.",
        [*side_offers, *_offers_of_other_columns(context), _AS_THEY_STAND],
    )


def _example(rows: pd.DataFrame, agreement: pd.Series) -> str:
    """Return the race in which the forecast disagrees most, as in "WY in row 3"."""
    row = rows.iloc[int(np.nanargmin(agreement.to_numpy()))]
    return f"{row['unit']} in row {row.name}"


def _side_offers(context: Context) -> list[Offer]:
    """Return the offers to change which column says whose figures each row holds."""
    if context.side_column:
        return [contents.offer_to_ignore(context, context.side_column)]
    return [contents.offer_of_sides(context, column) for column in contents.side_columns(context)]


def _offers_of_other_columns(context: Context) -> list[Offer]:
    """Return the offers to read the forecast from unread columns, in place of those read."""
    columns = context.columns_of(Kind.SHARE, Kind.MARGIN, Kind.PROBABILITY)
    ignored = contents.offer_to_ignore(context, *columns).hints
    return [
        Offer({**ignored, **offer.hints}, offer.meaning)
        for offer in contents.figure_offers(context, contents.unread_columns(context))
        if columns
    ]


def refuse_unread_opponent(
    context: Context, figures: pd.DataFrame, unrecognised_columns: list[str]
) -> None:
    """Refuse a file if one nominee's share was read, and an unread column seems to be the other's.

    If the two add up to somewhat less than 100, they are shares of all votes. Scoring the one
    that was read as a two-party share would then be wrong.
    """
    sheet = context.sheet
    parties_read = [party for party in ("D", "R") if f"{party} share" in figures]
    if len(parties_read) != 1 or context.options.basis:
        return
    party_read = parties_read[0]
    for column in unrecognised_columns:
        party = party_of(sheet.typed(column), context.nominees, anywhere=True)
        if column in sheet.used or party in (None, party_read):
            continue
        opponent_share = values.numbers(sheet.trial(), column, "small").map(as_per_cent)
        typical_total = (figures[f"{party_read} share"] + opponent_share).median()
        if _LOWEST_MAJOR_PARTY_TOTAL < typical_total < FULL_TOTAL:
            read, unread = sheet.typed(context.columns_of(Kind.SHARE)[0]), sheet.typed(column)
            dem, rep = (read, unread) if party_read == "D" else (unread, read)
            raise sheet.error(
                f"{unread} looks like the other nominee's share. Name both with "
                "--share and --rep-share, or give --basis two-party to leave it out.",
                [
                    Offer({"share": dem, "rep_share": rep}, "The two are shares of all votes."),
                    Offer({"basis": "two-party"}, f"{read} is a share of the two-party vote."),
                ],
            )
