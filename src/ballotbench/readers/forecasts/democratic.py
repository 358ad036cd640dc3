"""Turn each party's figures into the Democrat's, which are the ones that are scored."""

import re

import numpy as np
import pandas as pd

from ballotbench.forecasts.forecast import central_intervals
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.vocabulary import Kind
from ballotbench.readers.forecasts import contents
from ballotbench.readers.forecasts.context import Context
from ballotbench.readers.forecasts.forecast_file import FORECAST_KEYS
from ballotbench.readers.forecasts.options import ALL_VOTE, LEADER
from ballotbench.readers.offers import Offer

FULL_TOTAL = 99.8
"""Two rounded two-party shares add up to at least this. Shares of all votes add up to less."""
_PROBABILITY_ROUNDING = 0.021
"""How far two probabilities that are rounded to whole per cents may be from adding up to 1."""
_LARGEST_OVERROUND = 0.25
_QUANTILE_NAME = re.compile(r"q[\d.]+")  # "q2.5"

Figures = dict[str, pd.Series]
"""One party's columns by name, such as `share`, `prob`, `lo80` or `q2.5`."""


def to_democratic_figures(context: Context, rows: pd.DataFrame) -> pd.DataFrame:
    """Turn columns such as `D share` and `R lo80` into the columns of a `Forecast`.

    The Democrat's figures are used where the file has them, and the Republican's are mirrored to
    fill the gaps. Shares of all votes become two-party shares if both parties' are known.
    """
    sheet = context.sheet
    dem = _figures_of(rows, "D")
    rep = _figures_of(rows, "R")
    keys = rows[[name for name in rows if not name.startswith(("D ", "R "))]]
    missing = pd.Series(np.nan, rows.index)
    _check_probability_totals(context, dem.get("prob", missing) + rep.get("prob", missing))
    share_totals = dem.get("share", missing) + rep.get("share", missing)
    _check_share_totals(context, share_totals)

    is_all_vote = _is_all_vote(context, keys, share_totals)
    _note_basis(sheet, is_all_vote, {*dem, *rep}, has_both_shares=share_totals.notna().any())
    figures = _fill_from_republican(dem, rep, is_all_vote)
    # In a `Forecast`, `share` is of the two-party vote. `dem_share` and `margin` are of all votes.
    if "margin" in figures:
        on_share_scale = figures.pop("margin")  # This is 50 plus half the lead.
        figures["share"] = on_share_scale.mask(is_all_vote)
        figures["margin"] = (2 * on_share_scale - 100).where(is_all_vote)
    elif "share" in figures:
        dem_share = dem.get("share", missing)
        two_party_share = 100 * dem_share / share_totals
        figures["share"] = two_party_share.fillna(figures["share"].mask(is_all_vote))
        figures["dem_share"] = dem_share.where(is_all_vote)
    all_vote_forecast = figures.get("dem_share", missing).fillna(figures.get("margin", missing))
    if is_all_vote.any() and all_vote_forecast.isna().all():
        raise sheet.error(
            "on the all-vote basis the Democrat's own share or a margin is needed. "
            "Name it with --share, and the Republican's with --rep-share.",
            [Offer({"basis": "two-party"}, "The shares are of the two-party vote.")],
        )

    if context.options.party == LEADER and "prob" in figures:
        lead = (figures.get("share", missing) - 50).fillna(figures.get("margin", missing))
        fault = "no share or margin shows who leads. Give one, or another --party."
        sheet.problems += sheet.by_row(lead.isna() & figures["prob"].notna(), fault)
        figures["prob"] = figures["prob"].mask(lead < 0, (1 - figures["prob"]).round(12))
        sheet.notes.append("Each probability is that of whoever leads by the share or margin")

    empty = [name for name, column in figures.items() if name != "prob" and column.isna().all()]
    table = keys.join(pd.DataFrame(figures).drop(columns=empty))
    return _with_quantile_intervals(sheet, table.rename(columns={"prob": "win_prob"}))


def _figures_of(rows: pd.DataFrame, party: str) -> Figures:
    """Return one party's columns without their prefix. A median stands in for a missing share."""
    prefix = f"{party} "
    figures = {name.removeprefix(prefix): rows[name] for name in rows if name.startswith(prefix)}
    if "q50" in figures and "margin" not in figures:
        figures.setdefault("share", figures["q50"])
    return figures


def _fill_from_republican(dem: Figures, rep: Figures, is_all_vote: pd.Series) -> Figures:
    """Return the Democrat's figures, with missing values inferred from the Republican's.

    A Republican share of 45 implies a Democratic one of 55, and likewise for probabilities and
    intervals. For shares, that fails in the rows that `is_all_vote` marks as including third
    parties.
    """
    figures = dict(dem)
    for rep_name, rep_column in rep.items():
        name, mirrored = _mirror(rep_name, rep_column)
        if name != "prob" and "margin" not in rep:
            # 100 minus the Republican's share of all votes includes third parties' votes.
            mirrored = mirrored.mask(is_all_vote)
        figures[name] = figures[name].fillna(mirrored) if name in figures else mirrored
    return figures


def _mirror(name: str, column: pd.Series) -> tuple[str, pd.Series]:
    """Return the name and the values of the Democratic figure that a Republican one implies.

    For example, the Republican's `lo80` of 45 is the Democrat's `hi80` of 55.
    """
    if name in ("sd", "df"):
        return name, column
    if name == "prob":
        return name, (1 - column).round(12)
    if name.startswith("q"):
        name = f"q{100 - float(name.removeprefix('q')):g}"
    elif name.startswith("lo"):
        name = "hi" + name.removeprefix("lo")
    elif name.startswith("hi"):
        name = "lo" + name.removeprefix("hi")
    return name, (100 - column).round(12)


def _check_probability_totals(context: Context, totals: pd.Series) -> None:
    """Record a problem for each row in which the two parties' chances do not add up to about 1.

    If most rows do add up, a few may fall short, since a third candidate can have a real chance.
    On a national ticket, though, that chance is never over a half.
    """
    sheet = context.sheet
    lowest_total = 1 - _PROBABILITY_ROUNDING
    if totals.median() > lowest_total:
        lowest_total = 0 if sheet.data.races.office.nominees_by_race else 0.5
    wrong = (totals < lowest_total) | (totals > 1 + _PROBABILITY_ROUNDING)
    fault = "the two win probabilities add up to {:.4g}, not 1. Correct them, or rescale them."
    sheet.problems += sheet.by_row(wrong, lambda row: fault.format(totals[row]))
    # A market's prices add up to a little over 1, and the Democrat's can be scored as it stands.
    columns = context.columns_of(Kind.PROBABILITY)
    if wrong.any() and len(columns) > 1 and abs(totals.median() - 1) < _LARGEST_OVERROUND:
        kept = sheet.named(context.options.win_prob) if context.options.win_prob else columns[0]
        offer = contents.offer_to_ignore(context, *(name for name in columns if name != kept))
        sheet.offer(offer.hints, f"{sheet.typed(kept)} is scored as it stands.")


def _check_share_totals(context: Context, totals: pd.Series) -> None:
    """Record a problem for each row in which the two parties' shares have an implausible sum.

    Rounding explains a sum of up to 101. One under 30 suggests that the columns are not shares.
    """
    sheet = context.sheet
    wrong = (totals > 101) | (totals < 30)
    fault = "the two shares add up to {:g}. Correct them, or name the columns with --share."
    sheet.problems += sheet.by_row(wrong, lambda row: fault.format(totals[row]))
    share_columns = context.columns_of(Kind.SHARE)
    if len(share_columns) == 2 and wrong.any() and totals.median() > FULL_TOTAL:
        # Two models, one for each party, give shares that need not add up to 100.
        offer = contents.offer_to_ignore(context, share_columns[1])
        sheet.offer(offer.hints, "The Democrat's share is scored as a two-party share.")


def _is_all_vote(context: Context, keys: pd.DataFrame, share_totals: pd.Series) -> pd.Series:
    """Return, for each row, whether its shares are of all votes and not of the two-party vote.

    Unless the basis is stated, a forecast is of all votes if its two parties' shares add up to
    less than 100 on average.
    """
    basis = context.options.basis
    if basis is not None or share_totals.isna().all():
        return pd.Series(basis == ALL_VOTE, keys.index)
    forecasts = share_totals.groupby([keys[key] for key in FORECAST_KEYS], dropna=False)
    return forecasts.transform("mean") < FULL_TOTAL


def _note_basis(
    sheet: Sheet, is_all_vote: pd.Series, figure_names: set[str], has_both_shares: bool
) -> None:
    """Tell the user whether figures are two-party or all-vote, and how they are scored.

    That choice is called the basis. It is often inferred, and it changes the scores, so the user
    should be able to check it. `figure_names` are those that the file has, such as `share`.
    """
    if not is_all_vote.any():
        if figure_names - {"prob"}:  # A probability has no basis.
            sheet.notes.append(
                "Taken as shares of the two-party vote. If not, give --basis all-vote."
            )
        return
    if "margin" in figure_names:
        scoring = "an error is half the error in the margin"
    elif has_both_shares:
        scoring = "they are converted to two-party shares"
        if figure_names - {"share", "prob"}:
            scoring += ", but intervals are checked against the result's share of all votes"
    else:
        scoring = "with no Republican share to convert by, they are scored as published"
    figures = "Margins" if "margin" in figure_names else "Shares"
    where = "" if is_all_vote.all() else " where the two add up to less than 100"
    sheet.notes.append(f"{figures} are of all votes{where}: {scoring}")


def _with_quantile_intervals(sheet: Sheet, table: pd.DataFrame) -> pd.DataFrame:
    """Add the central interval between each pair of quantiles: `q10` and `q90` give the 80% one.

    Quantiles that are out of order are recorded as a problem.
    """
    levels = sorted(float(name[1:]) for name in table if _QUANTILE_NAME.fullmatch(name))
    if not levels:
        return table
    quantiles = table[[f"q{level:g}" for level in levels]]
    out_of_order = (quantiles < quantiles.cummax(axis="columns")).any(axis="columns")
    fault = "a higher quantile of this state is below a lower one. Put them in order."
    sheet.problems += sheet.by_row(out_of_order, fault)
    new_ends = {
        end: table[quantile]
        for end, quantile in central_intervals(table).items()
        if end not in table
    }
    return table.join(pd.DataFrame(new_ends))
