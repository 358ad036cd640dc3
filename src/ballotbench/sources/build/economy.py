"""The economy as it was known during each campaign.

Every figure is dated by the end of a month in which it was already public. A vintage is a series
as it stood in one month, before later revisions. A table of figures has the `month` of
publication, the last month of the `period` that is measured, and the `value`.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import pandas as pd

from ballotbench.sources.catalog import source

Levels: TypeAlias = pd.Series | pd.DataFrame
# Months from the end of a period to its publication, where no vintage tells.
_MONTHLY_LAG = 1
_QUARTERLY_LAG = 2
_MONTHLY_SENTIMENT_SINCE = 1978
# The year, the Q if there is one, and the number in a period such as "1968:Q3" or "1968:10".
_PERIOD = r"(\d+):(Q?)(\d+)"
# The two-digit year, Q or M, and the number that end a vintage's name, such as "ROUTPUT68M10".
_VINTAGE = r"(\d\d)([QM])(\d+)$"
# A vintage's two-digit year is of the 1900s from this one on.
_FIRST_VINTAGE_YEAR = 60


def economy(years: Sequence[int]) -> pd.DataFrame:
    """Return the economic figures published from the November before each election to October.

    There is a row for each series, such as `gdp`, and each month that brought a new figure or
    revised the last one. Its `date` ends that month, so that a forecast sees only what was public.
    """
    rows = _all_figures()
    # Two months on, November and December join the next year and leave their own.
    rows["election"] = (rows["month"] + 2).dt.year
    rows = rows[rows["election"].isin(years)]
    # The series quarter_gdp is defined to stop at the election year's second quarter.
    after_june = (rows["period"].dt.year == rows["election"]) & (rows["period"].dt.month > 6)
    rows = rows[~(after_june & (rows["series"] == "quarter_gdp"))]
    # Adding zero turns -0.0 into 0.0.
    rows = rows.assign(value=rows["value"].round(2) + 0, date=rows["month"].dt.end_time.dt.date)
    figure = rows[["election", "series", "period", "value"]]
    is_new = (figure != figure.shift()).any(axis=1)
    return rows[is_new]


def _all_figures() -> pd.DataFrame:
    """Return every economic series' figures by month of publication, as they were known then.

    Later revisions would tell a backtest what no forecaster knew. So the figures come from archived
    editions of the series (real-time vintages), and today's revised figures fill only the months
    that those do not cover.
    """
    revised = _revised_series()
    stocks = _with_publication_month(_yearly_growth(_stock_prices()), lag=0)
    tables = [stocks.assign(series="stocks", vintage="real-time")]
    for name, figures in _real_time_series().items():
        tables.append(figures.assign(series=name, vintage="real-time"))
        covered = revised[name]["month"].between(figures["month"].min(), figures["month"].max())
        revised[name] = revised[name][~covered]
    tables += [figures.assign(series=name, vintage="revised") for name, figures in revised.items()]
    return pd.concat(tables, ignore_index=True).sort_values(["series", "month"])


def _real_time_series() -> dict[str, pd.DataFrame]:
    """Return each economic series, by name, as it was first published, before any revision."""
    gdp = _read_vintages("real_gdp_monthly_vintages")
    income = _read_vintages("nominal_dpi") / _read_vintages("pce_price")
    return {
        "gdp": _newest_figures(gdp, _yearly_growth),
        "quarter_gdp": _newest_figures(gdp, _annualized_growth),
        "income": _newest_figures(income, _yearly_growth),
        "consumption": _newest_figures(_read_vintages("real_pce"), _yearly_growth),
        "jobs": _newest_figures(_read_vintages("payrolls"), _yearly_growth),
        "prices": _newest_figures(_read_vintages("cpi_monthly_vintages"), _yearly_growth),
        "unemployment": _newest_figures(_read_vintages("unemployment"), _yearly_change),
    }


def _revised_series() -> dict[str, pd.DataFrame]:
    """Return the figures of each series, by name, as they stand today after revisions.

    Their months of publication are not recorded, so each is dated by the usual delay.
    """
    monthly = pd.read_csv(source("results/econ_monthly.csv"))
    monthly.index = _months(monthly["year"], monthly["month"])
    fred = pd.read_csv(source("results/econ_fred_quarterly.csv"))
    fred.index = _months(fred["year"], 3 * fred["quarter"])
    bea = pd.read_csv(source("results/econ_bea_per_capita.csv"), skipinitialspace=True)
    bea.index = _months(bea["Year"], 3 * bea["Quarter"].str[1].astype(int))
    # These figures are per person. The real-time series are totals, so these are made totals too.
    people = bea["Population (midperiod, thousands)"]
    by_quarter = {
        "gdp": _yearly_growth(bea["Gross domestic product"] * people),
        "quarter_gdp": fred["GDP_growth_quarterly"],
        "income": _yearly_growth(bea["Disposable personal income"] * people),
        "consumption": _yearly_growth(bea["Personal consumption expenditures"] * people),
    }
    by_month = {
        "jobs": _yearly_growth(monthly["jobs"]),
        "prices": _yearly_growth(monthly["cpi"]),
        "unemployment": _yearly_change(monthly["unemp"]),
        "sentiment": _surveyed_months(monthly["ics"]),
    }
    quarterly = {
        name: _with_publication_month(values, _QUARTERLY_LAG) for name, values in by_quarter.items()
    }
    return quarterly | {
        name: _with_publication_month(values, _MONTHLY_LAG) for name, values in by_month.items()
    }


def _surveyed_months(sentiment: pd.Series) -> pd.Series:
    """Return consumer sentiment without the months that the source fills in between surveys.

    Before 1978 the survey was not monthly. The source copies a year's first survey back to
    January, so that figure counts only in the last month that shows it. Later surveys are copied
    forward, and count in the first.
    """
    year = sentiment.index.year
    is_first_survey = sentiment == sentiment.groupby(year).transform("first")
    neighbour = sentiment.shift(-1).where(is_first_survey, sentiment.shift())
    return sentiment[(sentiment != neighbour) | (year >= _MONTHLY_SENTIMENT_SINCE)]


def _stock_prices() -> pd.Series:
    """Read the S&P 500's level by month."""
    rows = pd.read_csv(source("results/sp500_monthly.csv"), index_col="Date", parse_dates=True)
    return rows["SP500"].to_period("M")


def _read_vintages(name: str) -> pd.DataFrame:
    """Read every archived edition, or vintage, of one economic series.

    Each column has the series' levels as they stood in one month of publication. Each row is a
    period that was measured, labelled by its last month.
    """
    sheet = pd.read_excel(source(f"results/rt_{name}.xlsx"), engine="calamine", index_col="DATE")
    periods = sheet.index.str.extract(_PERIOD).set_axis(["year", "kind", "number"], axis=1)
    months_per_period = periods["kind"].map({"Q": 3, "": 1})
    last_months = periods["number"].astype(int) * months_per_period
    sheet.index = _months(periods["year"].astype(int), last_months)
    return sheet.rename(columns=_vintage_month)


def _vintage_month(column: str) -> pd.Period:
    """Return the month of a vintage from its column's name: ROUTPUT68M10 is October 1968.

    A quarter's vintage is taken in the quarter's middle month.
    """
    [(year, kind, number)] = re.findall(_VINTAGE, column)
    century = 1900 if int(year) >= _FIRST_VINTAGE_YEAR else 2000
    month = 3 * int(number) - 1 if kind == "Q" else int(number)
    return pd.Period(year=century + int(year), month=month, freq="M")


def _newest_figures(vintages: pd.DataFrame, measure: Callable[[Levels], Levels]) -> pd.DataFrame:
    """Return the latest figure that a reader had in each month, such as the latest growth rate.

    Each column of `vintages` is the series as it was published in one month. `measure` turns its
    levels into figures such as growth. It works inside one column, because the base year of the
    levels changes from one vintage to another.
    """
    figures = measure(vintages).dropna(axis=1, how="all")
    newest_period = figures.apply(pd.Series.last_valid_index)
    newest_value = figures.ffill().iloc[-1]
    return pd.DataFrame(
        {"month": figures.columns, "period": newest_period.array, "value": newest_value.array}
    )


def _with_publication_month(values: pd.Series, lag: int) -> pd.DataFrame:
    """Make a table of figures from values by period, each published `lag` months after it ends."""
    known = values.dropna()
    return pd.DataFrame({"month": known.index + lag, "period": known.index, "value": known.array})


def _yearly_growth(levels: Levels) -> Levels:
    """Return the growth over the twelve months before, in per cent."""
    return 100 * (levels / levels.shift(12, freq="M") - 1)


def _annualized_growth(levels: Levels) -> Levels:
    """Return the growth from one quarter to the next as a yearly rate, in per cent."""
    return 100 * ((levels / levels.shift()) ** 4 - 1)


def _yearly_change(levels: Levels) -> Levels:
    """Return the change over the twelve months before, in the series' own units."""
    return levels - levels.shift(12, freq="M")


def _months(years: pd.Series, months: pd.Series) -> pd.PeriodIndex:
    return pd.PeriodIndex.from_fields(year=years, month=months, freq="M")
