"""The Data Diary's forecast of 2024, which has a row for each level of interval."""

from ballotbench.data.sheet import Sheet
from ballotbench.sources.forecasts.options import Layout


def _shares(sheet: Sheet) -> None:
    sheet.cells = sheet.cells.rename(columns={"theta": "share"})
    sheet.headers["share"] = sheet.typed("theta")


LAYOUT = Layout("The Data Diary's shares", ("theta", "lower", "upper", "run_date"), _shares)
