"""The page of one forecast, and the report of many entries."""

from pathlib import Path

from ballotbench.forecast.forecast import Forecast
from ballotbench.report.entry import Detail
from ballotbench.report.files import write_page


def write_forecast_page(name: str, forecast: Forecast, path: Path, *, seed: int = 0) -> None:
    """Write the page of one forecast, as `Forecast.with_results` gives it.

    Where `actual` is missing, the page shows the forecast alone.
    """
    scored = forecast.table["actual"].notna().any()
    lede = "The forecast, and how it met the results." if scored else "A forecast, state by state."
    detail = Detail(name, forecast, seed=seed)
    write_page(name, {"lede": lede, "entries": [detail.to_json()]}, Path(path))
