"""The Democrat's chance of winning each unit, from prediction markets."""

from pathlib import Path

import pandas as pd

from ballotbench.readers.cells.units import parse_unit
from ballotbench.sources.build.days import on_campaign_days
from ballotbench.sources.catalog import catalog, source

_QUOTE_COLUMNS = ["unit", "date", "dem", "rep"]
# The place in a question such as "Will a Democrat win Maine's 2nd congressional district?"
_DC_OR_DISTRICT = (
    r"^Will a Democrat win (Washington DC(?= Presidential)|(?:Maine|Nebraska)'s .* district)"
)


def markets() -> pd.DataFrame:
    """Return the prediction markets' chance that the Democrat wins each unit, by campaign day.

    The prices of the two parties' contracts, D and R, seldom add up to 1, so the chance is D / (D +
    R). If only one party has a price, the other's is taken as 1 minus it.
    """
    by_election = {
        2008: _intrade(2008),
        2012: _intrade(2012),
        2016: _predictit(2016),
        2020: pd.concat([_predictit(2020), _predictit_eve()]),
        2024: pd.concat([_polymarket(), _polymarket_final_week()]),
    }
    quotes = pd.concat(rows.assign(election=year) for year, rows in by_election.items())
    dem = quotes["dem"].fillna(1 - quotes["rep"])
    rep = quotes["rep"].fillna(1 - quotes["dem"])
    prices = quotes.assign(price=(dem / (dem + rep)).round(4)).dropna(subset="price")
    return on_campaign_days(prices)


def _intrade(election: int) -> pd.DataFrame:
    """Read Intrade's daily prices of both parties' contracts in each state, as fractions."""
    rows = pd.read_csv(source(f"markets/intrade_{election}_daily.csv"), parse_dates=["day"])
    prices = rows[["PriceD", "PriceR"]] / 100
    prices = prices.where(prices > 0)  # Zero stands for no price.
    return pd.concat([rows[["state", "day"]], prices], axis=1).set_axis(_QUOTE_COLUMNS, axis=1)


def _predictit(election: int) -> pd.DataFrame:
    """Read PredictIt's daily closing prices of both parties' contracts, from a file per unit."""
    rows = pd.concat(
        pd.read_csv(path).assign(unit=parse_unit(path.stem))
        for path in _catalog_files_in(f"markets/predictit_{election}_daily")
    )
    rows = rows.assign(
        date=pd.to_datetime(rows["Date"], format="%m/%d/%Y %I:%M:%S %p"),
        close=rows["CloseSharePrice"].str.removeprefix("$").astype(float),
    )
    closes = rows.pivot(index=["unit", "date"], columns="ContractName", values="close")
    return closes[["Democratic", "Republican"]].reset_index().set_axis(_QUOTE_COLUMNS, axis=1)


def _predictit_eve() -> pd.DataFrame:
    """Read PredictIt's prices on the eve of the 2020 election."""
    rows = pd.read_csv(source("markets/predictit_2020_eve.csv"))
    rows["date"] = pd.Timestamp("2020-11-02")  # Saved at 21:31 Eastern.
    return rows[["state_abbr", "date", "biden", "trump"]].set_axis(_QUOTE_COLUMNS, axis=1)


def _polymarket() -> pd.DataFrame:
    """Read Polymarket's daily prices of 2024, from a file per state, dated in US Eastern time."""
    rows = pd.concat(
        pd.read_csv(path).assign(unit=path.stem.removesuffix("_daily"))
        for path in _catalog_files_in("markets/polymarket_2024_daily")
    )
    # Midnight UTC is the evening before in the US.
    moment = pd.to_datetime(rows["Timestamp (UTC)"], unit="s", utc=True)
    rows["date"] = moment.dt.tz_convert("America/New_York").dt.tz_localize(None).dt.normalize()
    quotes = rows[["unit", "date", "Kamala Harris", "Donald Trump"]].set_axis(
        _QUOTE_COLUMNS, axis=1
    )
    # A file's first row shows 50-50 if the market had opened and nobody had traded yet.
    untraded = (quotes.index == 0) & (quotes["dem"] == 0.5) & (quotes["rep"] == 0.5)
    return quotes[~untraded]


def _polymarket_final_week() -> pd.DataFrame:
    """Read Polymarket's last week of prices for DC and the districts, which have no daily files."""
    rows = pd.read_csv(source("markets/polymarket_2024_final_week.csv"))
    place = rows["d_market_question"].str.extract(_DC_OR_DISTRICT)[0]
    rows = rows.assign(unit=place.dropna().map(parse_unit)).dropna(subset="unit")
    return pd.concat(
        pd.DataFrame(
            {
                "unit": rows["unit"],
                # "1d" is 4 November at midnight UTC: the evening of the 3rd in the US.
                "date": pd.Timestamp("2024-11-04") - pd.Timedelta(days=days),
                "dem": rows[f"d_market_probability{days}d"],
                "rep": rows[f"r_market_probability{days}d"],
            }
        )
        for days in range(1, 8)
    )


def _catalog_files_in(folder: str) -> list[Path]:
    """Return the paths of the catalog's files in a fetched folder, and of no stray file there."""
    path = source(folder)
    return [path / Path(file.name).name for file in catalog() if file.name.startswith(f"{folder}/")]
