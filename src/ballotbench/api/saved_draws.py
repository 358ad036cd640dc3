"""Giving a run's `forecasts.csv` back the draws that were saved beside it."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ballotbench.core.errors import UserError
from ballotbench.forecasts.draws_file import DRAWS_FILE, read_draws
from ballotbench.readers.forecasts.forecast_file import FORECAST_KEYS, ForecastFile, forecast_key
from ballotbench.readers.formats.files import Source


def with_saved_draws(file: ForecastFile, source: Source) -> ForecastFile:
    """Return a run's forecasts with their draws, which the CRPS and the joint scores need.

    Any other file is returned as it is. So is one that was edited, or that replaced another run's.
    """
    if isinstance(source, pd.DataFrame) or file.draws:
        return file
    forecasts_path = Path(source).expanduser()
    draws_path = forecasts_path.parent / DRAWS_FILE
    if forecasts_path.name != "forecasts.csv" or not draws_path.is_file():
        return file
    try:
        saved = read_draws(draws_path, forecasts_path.read_bytes())
    except (ValueError, KeyError, OSError):
        raise UserError(
            f"{draws_path} is damaged. Write it again with `ballotbench show RUN -o DIR`, or move "
            "it away to score the forecasts without their draws."
        ) from None
    if not saved:
        note = f"{DRAWS_FILE} is not used, since it was saved with other forecasts than these"
        return replace(file, description=[*file.description, note])

    draws = {}
    for forecaster, election, day in file.table[FORECAST_KEYS].drop_duplicates().to_numpy():
        if election in saved:
            draws[forecast_key(forecaster, election, day)] = saved[election]
    return replace(file, draws=draws, description=[*file.description, f"Draws: {draws_path}"])
