"""Forecasts given as simulations: a column for each state, or a row for each draw of a state."""

from dataclasses import replace

import pandas as pd

from ballotbench.forecasts.joint import Draws, summary_of
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.cells.units import race_mark_of
from ballotbench.readers.cells.vocabulary import PARTY_NAMES, Kind, Role, words
from ballotbench.readers.elections import (
    contests,
    districts,
    row_offices,
    row_units,
)
from ballotbench.readers.elections.offices import refuse_other_office
from ballotbench.readers.forecasts.contents import (
    EXCESS_OF_A_CHANCE,
    FLAG_BY_KIND,
    excess_over_results,
    holds_words,
    kind_in_header,
    names_several_figures,
    offer_to_ignore,
)
from ballotbench.readers.forecasts.context import Context, benchmark_shares
from ballotbench.readers.forecasts.figures import read_as_shares
from ballotbench.readers.forecasts.forecast_file import (
    FORECAST_KEYS,
    ForecastKey,
    TableAndDraws,
    forecast_key,
)
from ballotbench.readers.forecasts.options import ALL_VOTE
from ballotbench.readers.offers import Offer

_WIDE_TARGETS = {"share": "share", "margin": "margin", "win_prob": "win probability"}
"""What a file with a column for each state can hold, by the name of its `target`, in words."""
_MOST_NEGATIVE_SHARES = 0.05
"""A few negative draws are the tail of a normal distribution. More than this part are margins."""


def state_columns(sheet: Sheet) -> dict[str, str]:
    """Return the unit of each column whose header names one, such as `OH` or `Ohio`.

    Files of simulations can have a column for each state, in place of a column of states.
    """
    find_unit = row_units.finder(sheet)
    # A header that is a number is not taken for a FIPS code.
    units = {column: find_unit(column) for column in sheet.cells if not column[0].isdigit()}
    # `id` is more often a row's number than Idaho, unless it is in capitals or among other codes.
    if "id" in units and sheet.typed("id") != "ID" and not {"oh", "ut"} <= units.keys():
        del units["id"]
    return {column: unit for column, unit in units.items() if unit}


def read_wide_draws(context: Context) -> TableAndDraws:
    """Read simulations that have a row for each draw, or each date, and a column for each state."""
    sheet = context.sheet
    unit_by_column = _races_of_columns(context, state_columns(sheet))
    units = pd.Series(unit_by_column)
    if units.duplicated().any():
        repeats = units.index[units.duplicated()]
        raise sheet.error(
            "two columns are named for the same state. Remove one.",
            [offer_to_ignore(context, *repeats)],
        )
    _refuse_rows_of_unlike_figures(context)
    draw_column = sheet.use("draw")
    if draw_column:
        sheet.refuse_repeats(context.keys.assign(draw=sheet.cells[draw_column]))
    for column in unit_by_column:
        values.require(sheet, column)
    figures = _read_state_columns(context, unit_by_column)
    target = _target_of_state_columns(context, figures)
    party = context.default_party
    meaning = f"{PARTY_NAMES[party]} {_WIDE_TARGETS[target]} in each draw"
    sheet.used |= dict.fromkeys(unit_by_column, meaning)
    if target == "margin":
        figures = 50 + figures / 2
    for column, unit in unit_by_column.items():
        sheet.complain((figures[unit] < 0) | (figures[unit] > 100), column, "is out of range.")
    sheet.check()
    forecasts = figures.groupby([context.keys[key] for key in FORECAST_KEYS], dropna=False)
    if target == "win_prob":
        return TableAndDraws(_mean_chances(context, dict(iter(forecasts)), party), {})
    return _summarise_draws(context, dict(iter(forecasts)), party, tied=True)


def _refuse_rows_of_unlike_figures(context: Context) -> None:
    """Refuse a table on its side, whose rows are such as `share` and `win_prob`, and no draws."""
    sheet = context.sheet
    for column in sheet.cells.select_dtypes("str").columns.difference(list(sheet.used)):
        if not holds_words(sheet.cells[column]) or not names_several_figures(sheet.cells[column]):
            continue
        header = sheet.typed(column)
        offers = []
        for label in sheet.cells[column].dropna().unique():
            if kind := kind_in_header(set(words(label, {}))):
                target = FLAG_BY_KIND[kind]
                hints = {"where": {header: label}, "value": {"target": target}}
                offers.append(Offer(hints, f"{label} is read, as a {_WIDE_TARGETS[target]}."))
        raise sheet.error(f"{header} names several kinds of figure. Keep one.", offers)


def _read_state_columns(context: Context, unit_by_column: dict[str, str]) -> pd.DataFrame:
    """Read the states' columns in points. All of them together show whether they are fractions."""
    sheet = context.sheet
    read = {
        unit: values.numbers_and_unitless(sheet, column) for column, unit in unit_by_column.items()
    }
    sheet.check()
    all_bare = pd.concat(bare for _, bare in read.values())
    fractions = values.in_fractions(all_bare, signed=all_bare.min() < 0)
    return pd.DataFrame(
        {
            unit: values.to_per_cent(numbers, bare, fractions)
            for unit, (numbers, bare) in read.items()
        }
    )


def _target_of_state_columns(context: Context, figures: pd.DataFrame) -> str:
    """Return what the states' columns hold: shares, unless a `target` says otherwise.

    Without a target, figures that look like margins or chances are refused.
    """
    sheet = context.sheet
    targets = set(sheet.text("target"))
    if len(targets) == 1 and targets <= _WIDE_TARGETS.keys():
        return str(targets.pop())
    races = pd.DataFrame({"election": context.elections[-1], "unit": figures.columns})
    benchmark = benchmark_shares(sheet.data, races).set_axis(figures.columns)
    excess = excess_over_results(figures.median(), benchmark)
    if (figures < 0).mean(axis=None) > _MOST_NEGATIVE_SHARES:
        likely_target = "margin"
    elif figures.isin([0, 100]).all(axis=None) or (len(races) > 2 and excess > EXCESS_OF_A_CHANCE):
        likely_target = "win_prob"
    else:
        return "share"
    figure = _WIDE_TARGETS[likely_target]
    raise sheet.error(
        f"the states' figures look more like a {figure} than a share of the vote. Say which with "
        f"--value target={likely_target} or --value target=share.",
        [
            Offer({"value": {"target": likely_target}}, f"Each figure is a {figure}."),
            Offer({"value": {"target": "share"}}, "Each figure is a share.", last_resort=True),
        ],
    )


def _mean_chances(
    context: Context, rows_by_forecast: dict[ForecastKey, pd.DataFrame], party: str
) -> pd.DataFrame:
    """Return the Democrat's chance in each state, from `party`'s chances or wins, in per cent."""
    tables = []
    for key, rows in rows_by_forecast.items():
        chances = rows.mean().to_numpy() / 100
        columns = dict(zip(FORECAST_KEYS, key, strict=True))
        columns |= {"unit": rows.columns, "win_prob": chances if party == "D" else 1 - chances}
        tables.append(pd.DataFrame(columns).set_axis([rows.index[0]] * len(chances)))
    return pd.concat(tables).astype(context.keys[FORECAST_KEYS].dtypes)


def _races_of_columns(context: Context, place_by_column: dict[str, str]) -> dict[str, str]:
    """Return the race that each state's column is about, such as `GA-special` for "GA-S3".

    A file whose states show that it is about another office is refused.
    """
    sheet = context.sheet
    # The checks on a file's races expect one in each row, so the headers are turned into rows.
    rows = pd.DataFrame({"unit": place_by_column, "election": context.elections[-1]})
    if not row_offices.office_column(sheet):
        header_cells = pd.DataFrame({"unit": list(place_by_column)}, rows.index)
        refuse_other_office(replace(sheet, cells=header_cells, used={}), rows)
    if sheet.data.races.office.has_districts:
        units = districts.in_calendar(sheet, rows.set_axis(rows.index.map(sheet.typed)))
        return dict(zip(place_by_column, units, strict=True))
    if not sheet.data.races.office.named_by_state:
        return place_by_column
    rows["mark"] = rows.index.map(race_mark_of)
    races = contests.races_of(sheet, rows.set_axis(rows.index.map(sheet.typed)))
    race_by_column = dict(zip(place_by_column, races, strict=True))
    return {column: race for column, race in race_by_column.items() if race != contests.UNLISTED}


def read_long_draws(context: Context, draw_column: str, role: Role) -> TableAndDraws:
    """Read simulations that have a row for each draw of each state.

    `draw_column` identifies the draws, and `role` is that of the column of shares or margins.
    """
    sheet = context.sheet
    values.require(sheet, draw_column)
    values.require(sheet, role.column)
    rows = context.keys.assign(draw=sheet.cells[draw_column])
    sheet.refuse_repeats(rows)
    rows["share"] = read_as_shares(context, sheet, role)
    sheet.check()
    # Draws are tied if states share their identifiers, so that each draw is one whole map.
    tied = bool(rows["unit"].nunique() < 2 or rows.duplicated([*FORECAST_KEYS, "draw"]).any())
    if not tied:
        rows["draw"] = rows.groupby([*FORECAST_KEYS, "unit"], dropna=False).cumcount()
        sheet.notes.append("Each state has draws of its own, so there are no scores of whole maps")
    draws_by_forecast = {
        key: _pivot_draws(sheet, forecast_rows, draw_column)
        for key, forecast_rows in rows.groupby(FORECAST_KEYS, dropna=False)
    }
    party = str(role.party)
    quantity = "margin" if role.kind is Kind.MARGIN else "share"
    sheet.used[draw_column] = "draw"
    sheet.used[role.column] = f"{PARTY_NAMES[party]} {quantity} in each draw"
    return _summarise_draws(context, draws_by_forecast, party, tied)


def _pivot_draws(sheet: Sheet, rows: pd.DataFrame, draw_column: str) -> pd.DataFrame:
    """Pivot one forecast's rows to a table of shares, draws by units. Refuse a table with gaps."""
    if rows["draw"].nunique() * rows["unit"].nunique() > len(rows):
        rarest_unit = rows["unit"].value_counts().idxmin()
        cells = sheet.cells[str(row_units.unit_column(sheet))]
        spellings = cells[rows.index[rows["unit"] == rarest_unit]].unique().tolist()
        without_it = {"drop": {sheet.typed(str(cells.name)): spellings}}
        raise sheet.error(
            f"some draws lack {rarest_unit}. Give every state in every draw, under the same "
            f"{sheet.typed(draw_column)}.",
            [Offer(without_it, f"{rarest_unit} is not scored.")],
        )
    shares = rows.pivot(index="draw", columns="unit", values="share")
    # Messages about this forecast will point to its first row in the file.
    return shares.set_axis([rows.index[0]] * len(shares))


def _summarise_draws(
    context: Context, draws_by_forecast: dict[ForecastKey, pd.DataFrame], party: str, tied: bool
) -> TableAndDraws:
    """Turn simulations into a table of forecasts, and keep the draws for scoring whole maps.

    The table has the Democrat's mean share, win probability and intervals in each state (unit).
    Each value of `draws_by_forecast` holds `party`'s two-party share, with shape (draws, units).
    `tied` says that a row is one simulation of all states together, so that their correlation is
    kept. A single draw gives only a point forecast.
    """
    sheet = context.sheet
    if context.options.basis == ALL_VOTE:
        raise sheet.error(
            "draws of one party's share of all votes do not say who wins. Give two-party shares.",
            [Offer({"basis": "two-party"}, "The draws are taken for two-party shares.")],
        )
    tables = []
    kept_draws = {}
    for key, draws in draws_by_forecast.items():
        dem_shares = draws.to_numpy() if party == "D" else 100 - draws.to_numpy()
        columns = dict(zip(FORECAST_KEYS, key, strict=True))
        columns |= {"unit": draws.columns, "share": dem_shares.mean(axis=0)}
        if len(dem_shares) > 1:
            kept_draws[forecast_key(*key)] = Draws(tuple(draws.columns), dem_shares, tied=tied)
            columns |= summary_of(dem_shares)
        first_row_in_file = draws.index[0]
        tables.append(pd.DataFrame(columns).set_axis([first_row_in_file] * len(draws.columns)))
    if kept_draws:
        most_draws = max(len(draws.shares) for draws in kept_draws.values())
        sheet.notes.append(f"Intervals and probabilities come from the {most_draws:,} draws")
    sheet.notes.append("Shares are of the two-party vote")
    return TableAndDraws(pd.concat(tables).astype(context.keys[FORECAST_KEYS].dtypes), kept_draws)
