"""The professionals' forecasts, for Python users and as entries to rank."""

from collections.abc import Callable, Sequence

from ballotbench.api.bundles import has_bundled_data, poll_average
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.entry import Entry
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.sources.published import PublishersFiles, published_forecasts, read_published

_handed_out: dict[tuple[str, int, str], Forecast] = {}
"""The forecasts that `published` has returned in this process, by office, horizon and name."""


def published(horizon: int = 1, *, office: str = DEFAULT_OFFICE) -> dict[str, Forecast]:
    """Read the professionals' forecasts, after `ballotbench data fetch published`.

    Args:
        horizon: The days before the election. A final forecast counts as 1.
        office: Such as `president` or `senate`. An office of your own has no publishers.

    Returns:
        A `Forecast` for each publisher, by name. On a board, these and any selection of their
        rows count as published. Every other `Forecast` is unverified.
    """
    forecasts = {}
    for publisher in published_forecasts(bundled(office), horizon):
        forecasts[publisher.name] = publisher.forecast
        _handed_out[str(office), horizon, publisher.name] = publisher.forecast
    return forecasts


def is_published(forecast: Forecast) -> bool:
    """Return whether every row is, figure for figure, in one forecast that `published` returned.

    The figures are compared because a name is no proof: anyone can call a table FiveThirtyEight.
    """
    for (office, _horizon, _name), original in _handed_out.items():
        same_office = office == forecast.races.office.name
        if same_office and set(forecast.columns) <= set(original.columns):
            matching_rows = forecast.table.merge(original.table)
            if len(matching_rows) == len(forecast):
                return True
    return False


def published_entries(
    horizons: Sequence[int] = (1,),
    validation: str = "loeo",
    office: str = DEFAULT_OFFICE,
    wait_for_files: Callable[[], PublishersFiles] | None = None,
) -> list[Entry]:
    """Return an entry for each publisher at each of the horizons for which it has a forecast.

    `validation` is the scheme of the poll average that their skill is measured against.
    `wait_for_files` returns the publishers' files, if another process is already reading them.
    """
    if not has_bundled_data(office):
        return []
    # The baselines come first, so that the other process has time to finish.
    baselines = {horizon: poll_average(horizon, validation, office) for horizon in horizons}
    files = wait_for_files() if wait_for_files else read_published(office)
    entries = []
    for horizon, baseline in baselines.items():
        for publisher in published_forecasts(bundled(office), horizon, files):
            entry = Entry.of(
                publisher.name,
                publisher.forecast,
                baseline,
                horizon=horizon,
                notes=publisher.notes,
                verified=True,
            )
            entries.append(entry)
    return entries
