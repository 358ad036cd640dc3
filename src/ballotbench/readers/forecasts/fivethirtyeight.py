"""FiveThirtyEight's forecasts: its toplines, and the JSON of 2016 and 2024."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.readers.cells.sheet import Sheet
from ballotbench.readers.forecasts.options import Layout, keep
from ballotbench.readers.formats.grids import read_json

_MODELS = {"plus": "polls-plus", "polls": "polls-only"}  # The now-cast forecasts no election.
_2016 = {"forecast": "share", "lo": "lo80", "hi": "hi80", "winprob": "win_prob"}
# The file states no level; 95% is the one that agrees with its win probabilities.
_2024 = {"median": "share", "lower": "lo95", "upper": "hi95"}


def from_json(document: Any, name: str) -> pd.DataFrame | None:
    """A row for each party and day, or None if the document is not FiveThirtyEight's."""
    try:
        if _is_2016(document):
            return pd.DataFrame(_rows_2016(document))
        if isinstance(document, list) and document and "timeseries" in document[0]:
            return pd.DataFrame([row for state in document for row in _rows_2024(state)])
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{name} lacks part of FiveThirtyEight's layout ({error}).") from None
    return None


def state_files(paths: list[Path]) -> pd.DataFrame:
    """The forecast of 2016, which came as a file for each state."""
    tables = []
    for path in paths:
        document = read_json(path)
        if not _is_2016(document):
            raise UserError(
                f"{path.parent} is a folder, and {path.name} in it is not one of FiveThirtyEight's "
                "state files for 2016. Give the path of the forecast's file."
            )
        tables.append(from_json(document, str(path)))
    return pd.concat(tables)


def _is_2016(document: Any) -> bool:
    forecasts = document.get("forecasts") if isinstance(document, dict) else None
    return isinstance(forecasts, dict) and "all" in forecasts


def _rows_2016(document: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {"state": document["state"], "date": day["date"], "party": day["party"], "model": title}
        | {key: day["models"][model][key] for key in _2016}
        for day in document["forecasts"]["all"]
        if day["party"] in "DR"
        for model, title in _MODELS.items()
    ]


def _rows_2024(state: dict[str, Any]) -> list[dict[str, Any]]:
    latest = state["latest"]
    final = max(day["date"] for day in state["timeseries"])
    return [
        {"state": latest["state"], "date": day["date"], "party": party}
        | {key: day[party][key] for key in _2024}
        | {"latest": latest["latest"][party] if day["date"] == final else None}
        for day in state["timeseries"]
        for party in ("dem", "rep")
    ]


def _state_json(sheet: Sheet) -> None:
    keys = {key: key for key in ("state", "date", "party", "model")}
    keep(sheet, keys | _2016 | _2024 | {"latest": "win_prob"})
    # Always per cent, even in a state where the Democrat never reaches 1.
    sheet.cells["win_prob"] = sheet.cells["win_prob"].astype("str") + "%"


def _toplines(sheet: Sheet) -> None:
    sheet.hints = replace(sheet.hints, day_first=False)
    # In 2020 the challenger was the Democrat.
    keep(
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


def _senate_toplines(sheet: Sheet) -> None:
    sheet.hints = replace(sheet.hints, day_first=False)
    names = {"cycle": "election", "district": "state", "forecastdate": "date"}
    # D1 and R1 are each party's strongest candidates. The chance is the party's, for the seat.
    figures = {"voteshare_mean_d1": "dem_share", "voteshare_mean_r1": "rep_share"}
    figures |= {"p10_voteshare_simmed_d1": "dem_lo80", "p90_voteshare_simmed_d1": "dem_hi80"}
    keep(sheet, names | {"expression": "model"} | figures | {"winner_dparty": "dem_win_prob"})
    sheet.cells["model"] = sheet.cells["model"].str.lstrip("_")
    for share in ("dem_share", "rep_share"):
        sheet.cells[share] = sheet.cells[share].astype("str") + "%"


def _candidates(sheet: Sheet) -> None:
    model = sheet.find(["forecast_type", "model"])[0]
    sheet.cells[model] = sheet.cells[model].fillna("deluxe")  # 2010 had one model.


_DELUXE = "(deluxe, or --forecaster classic or lite)"

LAYOUTS = (
    Layout(
        f"FiveThirtyEight's Senate or governor toplines {_DELUXE}",
        ("expression", "voteshare_mean_d1", "winner_dparty"),
        _senate_toplines,
        {"forecaster": "deluxe"},
    ),
    Layout(
        f"FiveThirtyEight's forecast of 2018 {_DELUXE}",
        ("forecastdate", "special", "model", "win_probability", "p10_voteshare"),
        _candidates,
        {"forecaster": "deluxe"},
    ),
    Layout(
        f"FiveThirtyEight's record of its forecasts {_DELUXE}",
        ("forecast_type", "projected_voteshare", "probwin_outcome", "special"),
        _candidates,
        {"forecaster": "deluxe"},
    ),
    Layout(
        "FiveThirtyEight's state toplines of 2020",
        ("modeldate", "voteshare_chal", "winstate_chal"),
        _toplines,
    ),
    Layout(
        "FiveThirtyEight's state files of 2016 (polls-plus, or --forecaster polls-only)",
        ("state", "date", "party", "model", *_2016),
        _state_json,
        {"forecaster": "polls-plus"},
    ),
    Layout(
        "FiveThirtyEight's time series of 2024, whose intervals are taken as 95%",
        ("state", "date", "party", "latest", *_2024),
        _state_json,
    ),
)
