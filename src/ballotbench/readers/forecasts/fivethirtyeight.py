"""FiveThirtyEight's forecasts: its CSV files, and its JSON files of 2016 and 2024."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.forecasts.layout import Layout, keep_columns
from ballotbench.readers.formats.json_tables import read_json

# The third model of 2016, the now-cast, is left out: it did not forecast election day.
_MODELS_2016 = {"plus": "polls-plus", "polls": "polls-only"}
_FIGURES_2016 = {"forecast": "share", "lo": "lo80", "hi": "hi80", "winprob": "win_prob"}
# The file of 2024 states no level. 95% is the one that agrees with its win probabilities.
_FIGURES_2024 = {"median": "share", "lower": "lo95", "upper": "hi95"}


def table_from_json(document: Any, name: str) -> pd.DataFrame | None:
    """Flatten FiveThirtyEight's JSON of 2016 or 2024 to a row for each state, day and party.

    Return None if the document is neither. `name` is what messages call the file.
    """
    try:
        if _is_state_file_2016(document):
            return pd.DataFrame(_rows_2016(document))
        if isinstance(document, list) and document and "timeseries" in document[0]:
            return pd.DataFrame([row for state in document for row in _rows_2024(state)])
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{name} lacks part of FiveThirtyEight's layout ({error}).") from None
    return None


def read_state_files(paths: list[Path]) -> pd.DataFrame:
    """Join the forecast of 2016, which came as a JSON file for each state, into one table."""
    tables = []
    for path in paths:
        document = read_json(path)
        if not _is_state_file_2016(document):
            raise UserError(
                f"{path.parent} is a folder, and {path.name} in it is not one of FiveThirtyEight's "
                "state files for 2016. Give the path of the forecast's file."
            )
        tables.append(table_from_json(document, str(path)))
    return pd.concat(tables)


def _is_state_file_2016(document: Any) -> bool:
    """Return whether a JSON document has the structure of FiveThirtyEight's state files of 2016."""
    forecasts = document.get("forecasts") if isinstance(document, dict) else None
    return isinstance(forecasts, dict) and "all" in forecasts


def _rows_2016(state_file: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each day, major party and model in one state's file of 2016."""
    rows = []
    for entry in state_file["forecasts"]["all"]:
        if entry["party"] not in ("D", "R"):
            continue
        keys = {"state": state_file["state"], "date": entry["date"], "party": entry["party"]}
        for model, title in _MODELS_2016.items():
            figures = {name: entry["models"][model][name] for name in _FIGURES_2016}
            rows.append({**keys, "model": title, **figures})
    return rows


def _rows_2024(state: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each day and party in one state's part of FiveThirtyEight's file of 2024.

    The file has a win probability for the last day only. It goes in the column `latest`, and is the
    chance of that row's party.
    """
    summary = state["latest"]
    last_date = max(day["date"] for day in state["timeseries"])
    rows = []
    for day in state["timeseries"]:
        for party in ("dem", "rep"):
            keys = {"state": summary["state"], "date": day["date"], "party": party}
            figures = {name: day[party][name] for name in _FIGURES_2024}
            win_prob = summary["latest"][party] if day["date"] == last_date else None
            rows.append({**keys, **figures, "latest": win_prob})
    return rows


def _adapt_json_table(sheet: Sheet) -> None:
    """Give our names to the columns that `table_from_json` made, for either year."""
    keys = {key: key for key in ("state", "date", "party", "model")}
    keep_columns(sheet, keys | _FIGURES_2016 | _FIGURES_2024 | {"latest": "win_prob"})
    _mark_as_per_cent(sheet, "win_prob")


def _mark_as_per_cent(sheet: Sheet, column: str) -> None:
    """Add a per cent sign to each cell, so that figures below 1 are not read as fractions."""
    sheet.cells[column] = sheet.cells[column].astype("str") + "%"


def _adapt_presidential_toplines(sheet: Sheet) -> None:
    """Give our names to the columns of FiveThirtyEight's state forecasts of 2020.

    The file speaks of the challenger (`chal`), who was the Democrat, and the incumbent (`inc`). Its
    dates have the month first.
    """
    sheet.hints = replace(sheet.hints, day_first=False)
    keep_columns(
        sheet,
        {
            "cycle": "election",
            "modeldate": "date",
            "state": "state",
            "voteshare_chal": "dem_share",
            "voteshare_inc": "rep_share",
            "voteshare_chal_lo": "dem_lo80",
            "voteshare_chal_hi": "dem_hi80",
            "winstate_chal": "dem_win_prob",
            "winstate_inc": "rep_win_prob",
        },
    )


def _adapt_statewide_toplines(sheet: Sheet) -> None:
    """Give our names to the columns of FiveThirtyEight's Senate or governor forecasts.

    The shares are those of each party's strongest candidate (`d1` and `r1`). The probability is
    that any Democrat wins the seat.
    """
    sheet.hints = replace(sheet.hints, day_first=False)
    keep_columns(
        sheet,
        {
            "cycle": "election",
            "district": "state",
            "forecastdate": "date",
            "expression": "model",
            "voteshare_mean_d1": "dem_share",
            "voteshare_mean_r1": "rep_share",
            "p10_voteshare_simmed_d1": "dem_lo80",
            "p90_voteshare_simmed_d1": "dem_hi80",
            "winner_dparty": "dem_win_prob",
        },
    )
    sheet.cells["model"] = sheet.cells["model"].str.lstrip("_")  # The file has "_deluxe".
    _mark_as_per_cent(sheet, "dem_share")
    _mark_as_per_cent(sheet, "rep_share")


def _name_blank_models_deluxe(sheet: Sheet) -> None:
    """Count rows that name no model as the default one's. In 2010 there was only one model."""
    column = sheet.find(["forecast_type", "model"])[0]
    sheet.cells[column] = sheet.cells[column].fillna("deluxe")


def _adapt_presidential_record(sheet: Sheet) -> None:
    """Keep the statewide rows of FiveThirtyEight's record of its forecasts, and name its model.

    Maine's and Nebraska's districts have rows that bear only the state's name. In 2016 the
    statewide row comes first, as its `actual_voteshare` shows. In 2012 it is taken to be the last.
    """
    sheet.cells["forecast_type"] = sheet.cells["forecast_type"].fillna("FiveThirtyEight")
    races = sheet.cells.filter(
        ["year", "state", "district", "forecast_date", "forecast_type", "party"]
    )
    is_district = races.duplicated(keep="last").where(
        races["year"].astype("str") == "2012", races.duplicated(keep="first")
    )
    sheet.set_aside(
        is_district & races["state"].isin(["ME", "NE"]) & (sheet.cells["office"] == "President"),
        "unlabelled districts (statewide is taken to be the last row in 2012, else the first)",
    )


_CHOICE_OF_MODEL = "(deluxe, or --forecaster classic or lite)"

_layout = partial(Layout, publisher="FiveThirtyEight")

LAYOUTS = (
    _layout(
        f"FiveThirtyEight's Senate or governor toplines {_CHOICE_OF_MODEL}",
        ("expression", "voteshare_mean_d1", "winner_dparty"),
        _adapt_statewide_toplines,
        {"forecaster": "deluxe"},
    ),
    _layout(
        f"FiveThirtyEight's forecast of 2018 {_CHOICE_OF_MODEL}",
        ("forecastdate", "special", "model", "win_probability", "p10_voteshare"),
        _name_blank_models_deluxe,
        {"forecaster": "deluxe"},
    ),
    _layout(
        f"FiveThirtyEight's record of its forecasts {_CHOICE_OF_MODEL}",
        ("forecast_type", "projected_voteshare", "probwin_outcome", "special"),
        _name_blank_models_deluxe,
        {"forecaster": "deluxe"},
    ),
    _layout(
        "FiveThirtyEight's record of its forecasts",
        ("year", "office", "state", "forecast_type", "projected_voteshare", "probwin_outcome"),
        _adapt_presidential_record,
    ),
    _layout(
        "FiveThirtyEight's state toplines of 2020",
        ("modeldate", "voteshare_chal", "winstate_chal"),
        _adapt_presidential_toplines,
    ),
    _layout(
        "FiveThirtyEight's state files of 2016 (polls-plus, or --forecaster polls-only)",
        ("state", "date", "party", "model", *_FIGURES_2016),
        _adapt_json_table,
        {"forecaster": "polls-plus"},
    ),
    _layout(
        "FiveThirtyEight's time series of 2024, whose intervals are taken as 95%",
        ("state", "date", "party", "latest", *_FIGURES_2024),
        _adapt_json_table,
    ),
)
