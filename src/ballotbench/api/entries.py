"""Turning the backtests and forecasts of a Python session into entries to rank."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ballotbench.api.bundles import poll_average
from ballotbench.api.publishers import is_published
from ballotbench.api.results import ForecastLike, forecast_with_results
from ballotbench.core.errors import UserError
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import by_reason
from ballotbench.leaderboard.entry import Entry
from ballotbench.offices import DEFAULT_OFFICE


class BoardSetting(NamedTuple):
    """The validation scheme and the horizon, which all the entries on one board share."""

    validation: str = "loeo"
    horizon: int = 1


def entries_from_python(
    named: Iterable[tuple[str, ForecastLike]], default: BoardSetting | None = None
) -> tuple[list[Entry], BoardSetting]:
    """Turn named backtests and forecasts into entries, the competitors on a leaderboard.

    The leaderboard's setting, its validation scheme and horizon, is returned too. It is that of the
    first backtest, or `default` if there is none. A forecast that came from no backtest has no
    setting of its own, so it is given this one in order to be ranked with the others.
    """
    named = list(named)
    backtests = [candidate for _, candidate in named if is_backtest(candidate)]
    if backtests:
        setting = BoardSetting(backtests[0].validation or "loeo", backtests[0].horizon)
    else:
        setting = default or BoardSetting()
    return [_entry(name, forecast_like, setting) for name, forecast_like in named], setting


def require_dict(entries: Any) -> Mapping[str, Any]:
    """Return the user's `entries` argument, after checking that it is a dict by name."""
    if not isinstance(entries, Mapping):
        raise UserError('Give the entries as a dict by name, as in {"mine": a, "polls": b}.')
    return entries


def office_of(entries: Sequence[Entry], asked_for: str | None) -> str:
    """Return the name of the office asked for, or else the first entry's, or else the default."""
    if asked_for:
        return str(asked_for)
    return entries[0].races.office.name if entries else DEFAULT_OFFICE


def is_backtest(candidate: object) -> bool:
    """Return whether this is a `Backtest`, without importing that class and scikit-learn."""
    return hasattr(candidate, "baseline")


def with_in_sample_shares(forecast: Forecast, backtest: ForecastLike) -> Forecast:
    """Add the shares that a model fits to its own training data to its held-out forecast.

    They let `in_sample_rmse` be scored, which shows overfitting when it is set beside the RMSE.
    """
    if backtest.in_sample is None:
        return forecast
    return forecast.assign(in_sample=np.array(backtest.in_sample))


def _entry(name: str, forecast_like: ForecastLike, setting: BoardSetting) -> Entry:
    """Make the leaderboard entry of one backtest or forecast, with its results and a baseline.

    Skill is measured against the baseline, which is the poll average. A backtest brings its own.
    Any other forecast gets one at the leaderboard's `setting`, and is marked unverified unless it
    is a publisher's, since it could have been written after the election.
    """
    forecast = forecast_with_results(forecast_like)
    if np.isnan(forecast["actual"]).all():
        raise UserError(f"{name} has no results to be judged by. Leave it out.")
    if not is_backtest(forecast_like):
        baseline = poll_average(setting.horizon, setting.validation, forecast.races.office.name)
        verified = is_published(forecast)
        return Entry.of(name, forecast, baseline, horizon=setting.horizon, verified=verified)
    backtest = forecast_like
    return Entry.of(
        name,
        with_in_sample_shares(forecast, backtest),
        backtest.baseline.forecast if backtest.baseline else None,
        backtest.coefficients,
        validation=backtest.validation,
        horizon=backtest.horizon,
        origin=backtest.origin,
        based_on=backtest.based_on,
        left_out=by_reason(backtest.left_out),
    )
