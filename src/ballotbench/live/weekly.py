"""One election's forecast in every week of its campaign."""

from datetime import date, timedelta
from functools import cached_property
from typing import Any

import pandas as pd

from ballotbench.backtesting.errors import CannotForecast
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError
from ballotbench.core.states import NATION
from ballotbench.data.dataset import Dataset
from ballotbench.live.change import Change
from ballotbench.live.dates import (
    chosen_election,
    first_day,
    first_evidence,
    forecast_date,
    parse_day,
)
from ballotbench.live.forecaster import LONGEST_HORIZON, Forecaster
from ballotbench.live.live_forecast import SHARE_COLUMNS, LiveForecast
from ballotbench.live.poll_points import poll_points
from ballotbench.scoring.metrics import score_rows
from ballotbench.scoring.nation import default_units
from ballotbench.scoring.summary import summarise

_SCORES = ("rmse", "bias", "brier", "coverage_80")


class WeeklyForecasts:
    """One election's forecast on every Tuesday since its first evidence, and on the last day.

    Each is made from what was known on its day alone. If the model can forecast no week, the last
    one's error is raised.

    Attributes:
        election: The year.
        as_of: The last day.
        since: The day that the user chose to start from, if any.
        unit: The unit that `weeks` follows.
        weeks: A row for each week: the chances, the unit's forecast, and the errors. A week that
            the model cannot forecast has only its `reason`.
        races: A row for each unit in each week that has a forecast: `as_of`, `unit`, `share`,
            `lo80`, `hi80`, `win_prob`, and `call` if the model makes calls of its own.
        latest: The last `LiveForecast` that the model could make.
        change: What moved in the seven days up to that; None if it had no forecast a week before.
    """

    def __init__(
        self,
        forecaster: Forecaster,
        election: int | None = None,
        as_of: date | str | None = None,
        unit: str = NATION,
        since: date | str | None = None,
    ) -> None:
        self.forecaster, self.data, self.unit = forecaster, forecaster.setting.data, unit
        self.election = chosen_election(self.data, election)
        self.as_of = forecast_date(self.data, self.election, as_of)
        self.since = None if since is None else parse_day("since", since, self.election)
        rows = []
        race_tables: list[pd.DataFrame] = []
        for day in _days_to_forecast(self.data, self.election, self.since, self.as_of):
            week = {"as_of": day.isoformat(), "horizon": (election_day(self.election) - day).days}
            try:
                live = forecaster.forecast(self.election, day, describe_inputs=day == self.as_of)
            except CannotForecast as error:
                if day == self.as_of and not race_tables:
                    raise
                rows.append(week | {"reason": error.reason})
                continue
            self.latest = live
            rows.append(week | _figures_of_week(live, unit))
            figures = {name: live.forecast[name] for name in ("unit", *_race_figures(live))}
            race_tables.append(pd.DataFrame({"as_of": day.isoformat()} | figures))
        if self.latest.as_of != self.as_of:
            self.latest = forecaster.forecast(self.election, self.latest.as_of)
        self.weeks = pd.DataFrame(rows)
        self.races = pd.concat(race_tables, ignore_index=True)
        # It is made now, since the user may change the model before reading it.
        self.change = self._change_in_last_week()

    def __repr__(self) -> str:
        first = self.weeks["as_of"].iloc[0]
        return f"<{type(self).__name__} of {self.election}, from {first} to {self.as_of}>"

    @cached_property
    def polls(self) -> pd.DataFrame:
        """The polling up to the last day. Its `kind` tells a single poll from a pool of them."""
        return poll_points(self.data, self.election, self.as_of)

    def _change_in_last_week(self) -> Change | None:
        week_before = self.latest.as_of - timedelta(days=7)
        if week_before < first_day(self.data, self.election):
            return None
        try:
            before = self.forecaster.forecast(self.election, week_before, describe_inputs=False)
        except CannotForecast:
            return None
        movement = self.forecaster.movement(before, self.latest.as_of, self.unit)
        return Change(before, self.latest, movement)

    @property
    def gaps(self) -> list[str]:
        """A sentence for each run of weeks that the model could not forecast, with the reason."""
        if "reason" not in self.weeks:
            return []
        reasons = self.weeks["reason"].fillna("")
        run_numbers = (reasons != reasons.shift()).cumsum()
        sentences = []
        for _, run in self.weeks[reasons != ""].groupby(run_numbers):
            first, last = run["as_of"].iloc[[0, -1]]
            when = f"on {first}" if first == last else f"from {first} to {last}"
            sentences.append(f"No forecast {when}: {run['reason'].iloc[0]}.")
        return sentences


def _days_to_forecast(
    data: Dataset, election: int, since: date | None, last_day: date
) -> list[date]:
    """Return each Tuesday of the campaign, and then the last day.

    Without a day to start on, it starts with the first evidence, and no later than past campaigns'
    polls do. The weeks are counted back from election day, so that new polls never move an earlier
    row's date.
    """
    voting_day = election_day(election)
    if since is None:
        usual_start = voting_day - timedelta(days=LONGEST_HORIZON)
        start = min(first_evidence(data, election) or usual_start, usual_start)
    else:
        start = since
        if start > last_day:
            raise UserError(
                f"since is {start}, but the last forecast is of {last_day}. "
                "Give an earlier day, or a later as_of."
            )
    # The forecast is trained on the election before, so it cannot be made until that is over.
    start = max(start, first_day(data, election))
    weeks_ahead = range((voting_day - start).days // 7, 0, -1)
    tuesdays = [voting_day - timedelta(weeks=weeks) for weeks in weeks_ahead]
    return [*(day for day in tuesdays if day < last_day), last_day]


def _race_figures(live: LiveForecast) -> list[str]:
    """Return the names of the figures that are kept for a race."""
    return [*SHARE_COLUMNS, "win_prob", *(["call"] if "call" in live.forecast else [])]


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
    scores = summarise(score_rows(forecast.of_units(scored_units)))
    figures = {
        **live.summary,
        **{name: live.figure(unit, name) for name in _race_figures(live)},
        **{name: scores[name] for name in _SCORES},
    }
    if live.supposed:
        figures["supposed"] = " ".join(live.supposed)
    return figures
