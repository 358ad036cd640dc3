"""One election's forecast in every week of its campaign."""

from datetime import date, timedelta
from typing import Any

import pandas as pd

from ballotbench.backtesting.errors import CannotForecast
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.live.dates import chosen_election, forecast_date
from ballotbench.live.forecaster import LONGEST_HORIZON, Forecaster
from ballotbench.live.live_forecast import SHARE_COLUMNS, LiveForecast
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.nation import default_units
from ballotbench.scoring.summary import summarise

_SCORES = ("rmse", "bias", "brier", "coverage_80")


def weekly_forecasts(
    forecaster: Forecaster,
    election: int | None = None,
    as_of: date | str | None = None,
    unit: str = NATION,
) -> pd.DataFrame:
    """Return a row for each week up to `as_of`: the chances, one unit's forecast, and the errors.

    A week that the model cannot forecast has only its `reason`. If it can forecast none, the
    last week's error is raised.
    """
    data = forecaster.setting.data
    election = chosen_election(data, election)
    last_horizon = (election_day(election) - forecast_date(data, election, as_of)).days
    rows: list[dict[str, Any]] = []
    for horizon in [*range(LONGEST_HORIZON, last_horizon, -7), last_horizon]:
        day = election_day(election) - timedelta(days=horizon)
        week = {"as_of": day.isoformat(), "horizon": horizon}
        try:
            live = forecaster.forecast(election, day, describe_inputs=False)
            rows.append(week | _figures_of_week(live, unit))
        except CannotForecast as error:
            if horizon == last_horizon and all("reason" in row for row in rows):
                raise
            rows.append(week | {"reason": error.reason})
    return pd.DataFrame(rows)


def _figures_of_week(live: LiveForecast, unit: str) -> dict[str, Any]:
    """Return one week's row in the table that tracks a forecast through a campaign.

    It has the overall chances, the forecast of the chosen `unit` (a state, say), and the scores
    against the results, which are NaN until those exist.
    """
    forecast = live.forecast
    scored_units = default_units(forecast)
    if unit != NATION and unit not in forecast["unit"]:
        if scored_units == "nation":
            raise UserError(
                f"This model forecasts only the nation, not {unit}. Leave the unit out."
            )
        seats = forecast.races.office.words.seats
        raise UserError(f"{unit} awarded no {seats} in {live.election}. Name another unit.")
    columns = [*SHARE_COLUMNS, "win_prob"]
    if "call" in forecast:
        columns.append("call")
    scores = summarise(score_rows(forecast.of_units(scored_units)))
    figures = {
        **live.summary,
        **{name: live.figure(unit, name) for name in columns},
        **{name: scores[name] for name in _SCORES},
    }
    if live.supposed:
        figures["supposed"] = " ".join(live.supposed)
    return figures
