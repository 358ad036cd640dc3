"""The economy as it was known during each campaign.

Every figure is dated by the end of a month in which it was already public.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import pandas as pd

from ballotbench.sources.catalog import source

Levels: TypeAlias = pd.Series | pd.DataFrame
# Months from the end of a period to its publication, where no vintage tells.
_MONTHLY_LAG, _QUARTERLY_LAG = 1, 2
_MONTHLY_SENTIMENT_SINCE = 1978


def economy(years: Sequence[int]) -> pd.DataFrame:
    """Each new figure of each series, from the November before an election to its October."""
    real_time, revised = _real_time(), _revised()
    tables = [_published(_growth(_stocks()), lag=0).assign(series="stocks", vintage="real-time")]
    for name, figures in real_time.items():
        tables.append(figures.assign(series=name, vintage="real-time"))
        covered = revised[name]["month"].between(figures["month"].min(), figures["month"].max())
        revised[name] = revised[name][~covered]
    tables += [figures.assign(series=name, vintage="revised") for name, figures in revised.items()]
    rows = pd.concat(tables, ignore_index=True).sort_values(["series", "month"])

    # Two months on, November and December join the next year and leave their own.
    rows["election"] = (rows["month"] + 2).dt.year
    rows = rows[rows["election"].isin(years)]
    third_quarter = (rows["period"].dt.year == rows["election"]) & (rows["period"].dt.month > 6)
    rows = rows[~(third_quarter & (rows["series"] == "quarter_gdp"))]
    # Adding zero turns -0.0 into 0.0.
    rows = rows.assign(value=rows["value"].round(2) + 0, date=rows["month"].dt.end_time.dt.date)
    figure = rows[["election", "series", "period", "value"]]
    return rows[(figure != figure.shift()).any(axis=1)]


def _real_time() -> dict[str, pd.DataFrame]:
    gdp = _vintages("real_gdp_monthly_vintages")
    income = _vintages("nominal_dpi") / _vintages("pce_price")
    return {
        "gdp": _latest(gdp, _growth),
        "quarter_gdp": _latest(gdp, lambda levels: 100 * ((levels / levels.shift()) ** 4 - 1)),
        "income": _latest(income, _growth),
        "consumption": _latest(_vintages("real_pce"), _growth),
        "jobs": _latest(_vintages("payrolls"), _growth),
        "prices": _latest(_vintages("cpi_monthly_vintages"), _growth),
        "unemployment": _latest(_vintages("unemployment"), _change),
    }


def _revised() -> dict[str, pd.DataFrame]:
    monthly = pd.read_csv(source("results/econ_monthly.csv"))
    monthly.index = _months(monthly["year"], monthly["month"])
    fred = pd.read_csv(source("results/econ_fred_quarterly.csv"))
    fred.index = _months(fred["year"], 3 * fred["quarter"])
    bea = pd.read_csv(source("results/econ_bea_per_capita.csv"), skipinitialspace=True)
    bea.index = _months(bea["Year"], 3 * bea["Quarter"].str[1].astype(int))
    people = bea["Population (midperiod, thousands)"]
    by_quarter = {
        "gdp": _growth(bea["Gross domestic product"] * people),
        "quarter_gdp": fred["GDP_growth_quarterly"],
        "income": _growth(bea["Disposable personal income"] * people),
        "consumption": _growth(bea["Personal consumption expenditures"] * people),
    }
    by_month = {
        "jobs": _growth(monthly["jobs"]),
        "prices": _growth(monthly["cpi"]),
        "unemployment": _change(monthly["unemp"]),
        "sentiment": _surveyed(monthly["ics"]),
    }
    return {
        name: _published(values, lag)
        for lag, group in ((_QUARTERLY_LAG, by_quarter), (_MONTHLY_LAG, by_month))
        for name, values in group.items()
    }


def _surveyed(sentiment: pd.Series) -> pd.Series:
    """Sentiment without the months that the source fills in between the early surveys.

    It copies a year's first survey back to January, so that figure counts only in the last
    month that shows it. Later surveys are copied forward, and count in the first.
    """
    year = sentiment.index.year
    opening = sentiment == sentiment.groupby(year).transform("first")
    neighbour = sentiment.shift(-1).where(opening, sentiment.shift())
    return sentiment[(sentiment != neighbour) | (year >= _MONTHLY_SENTIMENT_SINCE)]


def _stocks() -> pd.Series:
    rows = pd.read_csv(source("results/sp500_monthly.csv"), index_col="Date", parse_dates=True)
    return rows["SP500"].to_period("M")


def _vintages(name: str) -> pd.DataFrame:
    """Levels by a period's last month (rows) and the month of the vintage (columns)."""
    sheet = pd.read_excel(source(f"results/rt_{name}.xlsx"), engine="calamine", index_col="DATE")
    periods = sheet.index.str.extract(r"(\d+):(Q?)(\d+)")
    months = periods[2].astype(int) * periods[1].map({"Q": 3, "": 1})
    sheet.index = _months(periods[0].astype(int), months)
    return sheet.rename(columns=_vintage_month)


def _vintage_month(column: str) -> pd.Period:
    """ROUTPUT68M10 is October 1968. A quarter's vintage is taken in its middle month."""
    [(year, kind, number)] = re.findall(r"(\d\d)([QM])(\d+)$", column)
    century = 1900 if int(year) >= 60 else 2000
    month = 3 * int(number) - 1 if kind == "Q" else int(number)
    return pd.Period(year=century + int(year), month=month, freq="M")


def _latest(vintages: pd.DataFrame, measure: Callable[[Levels], Levels]) -> pd.DataFrame:
    """Each vintage's newest figure, measured inside that vintage because base years change."""
    figures = measure(vintages).dropna(axis=1, how="all")
    return pd.DataFrame(
        {
            "month": figures.columns,
            "period": figures.notna().iloc[::-1].idxmax().array,
            "value": figures.ffill().iloc[-1].array,
        }
    )


def _published(values: pd.Series, lag: int) -> pd.DataFrame:
    known = values.dropna()
    return pd.DataFrame({"month": known.index + lag, "period": known.index, "value": known.array})


def _growth(levels: Levels) -> Levels:
    return 100 * (levels / levels.shift(12, freq="M") - 1)


def _change(levels: Levels) -> Levels:
    return levels - levels.shift(12, freq="M")


def _months(years: pd.Series, months: pd.Series) -> pd.PeriodIndex:
    return pd.PeriodIndex.from_fields(year=years, month=months, freq="M")
