"""What the bundled data adds to a user's forecast: results, a baseline and the swing states."""

from functools import cache

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.offices import find_office, office_names
from ballotbench.offices.office import Office


def has_bundled_data(office: str) -> bool:
    """Return whether the office's tables can be loaded from its name alone.

    They can for a shipped office, and for a registered one that has a data folder. They cannot
    for races whose `Dataset` the user put together in Python.
    """
    if office not in office_names():
        return False
    known_office = find_office(office)
    return known_office.data_folder is not None and known_office.make_races is not None


def poll_average(horizon: int, validation: str, office: str) -> Forecast | None:
    """Return the backtest of the poll average on the office's bundled data, if there can be one.

    A forecast that was made elsewhere brings no baseline, so its skill is measured against this.
    """
    if not has_bundled_data(office):
        return None
    known_office = find_office(office)
    return _backtest_poll_average(known_office, known_office.data_folder, horizon, validation)


@cache
def _backtest_poll_average(
    office: Office, _data_folder: object, horizon: int, validation: str
) -> Forecast | None:
    """Return the poll average's forecasts, or None if no backtest is possible at this horizon.

    The folder is an argument only to key the cache, since offices compare equal without it.
    """
    # Imported here because it loads scikit-learn, which ranking stored runs does not need.
    from ballotbench.backtesting.setting import Setting
    from ballotbench.features.campaign import MAX_HORIZON

    if horizon > MAX_HORIZON:
        return None
    baseline = Setting(bundled(office), horizon, validation=validation).backtester().baseline
    return baseline.forecast if baseline else None


def swing_targets(office: str) -> set[tuple[int, str]]:
    """Return the election and the unit of each swing race, to rank forecasts on those alone.

    A swing race is one that was close the time before. Choosing races by their own results would
    favour the forecasts that expected them to be close.
    """
    from ballotbench.leaderboard.entry import swing_states

    if not has_bundled_data(office):
        raise UserError(
            f"There are no bundled results for {office} to find the swing states in. "
            "Leave out swing, or register the office with a data_folder."
        )
    return swing_states(bundled(office))
