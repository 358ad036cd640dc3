"""Features of the nation as a whole: the economy and who holds the White House."""

import numpy as np

from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.campaign import Campaign, Feature, feature
from ballotbench.features.national_level import white_house_sign
from ballotbench.features.nominees import nominees_today
from ballotbench.features.readings import AGES
from ballotbench.offices.president import is_midterm

# How messages name each input when an election lacks it.
INCUMBENCY = "incumbent party (elections.csv)"
ECONOMIC_FIGURES = "economic figures (economy.csv)"


def _latest_figures(campaign: Campaign) -> dict[str, float]:
    """Return the latest published value of each series of `economy`, read once for all features."""
    if "economy" not in campaign.memo:
        # The rows are in order of date, so a series' last value is the one that stays.
        rows = campaign.table("economy")
        series, values = rows["series"].to_numpy(), rows["value"].tolist()
        campaign.memo["economy"] = dict(zip(series, values, strict=True))
    figures: dict[str, float] = campaign.memo["economy"]
    return figures


def _economic_feature(series: str) -> Feature:
    """Return a feature that gives the latest published value of one series of `economy`."""

    def compute(campaign: Campaign) -> float:
        return _latest_figures(campaign).get(series, np.nan)

    return Feature(series, compute, needs=ECONOMIC_FIGURES)


ECONOMY = tuple(_economic_feature(series) for series in (*ECONOMY_SERIES, "quarter_gdp"))
"""A built-in feature for each economic series, under the series' name."""


@feature()
def fundamentals_age(campaign: Campaign) -> dict[str, float]:
    """Return how many days before the election the latest approval and GDP figures came out.

    A model can then trust an old figure less. With no figure, the age is the oldest of `AGES`.
    """
    economy = campaign.table("economy")
    is_gdp = economy["series"].to_numpy() == "gdp"
    days_ago = {
        "approval_age": campaign.days_ago(campaign.table("approval")["date"]),
        "gdp_age": campaign.days_ago(economy["date"])[is_gdp],
    }
    return {
        name: (campaign.days_to_election + days).min(initial=AGES[-1])
        for name, days in days_ago.items()
    }


@feature(needs=INCUMBENCY)
def incumbent_party(campaign: Campaign) -> float:
    """Return 1 if the Democrats hold the White House, and -1 if the Republicans do."""
    return white_house_sign(campaign)


@feature()
def president_running(campaign: Campaign) -> float:
    """Return 1 if the sitting president is on a national ticket on the forecast date, else 0."""
    return any(
        nominee["incumbent"] and nominee["office"] in ("president", "vice")
        for nominee in nominees_today(campaign)
    )


@feature(needs=INCUMBENCY)
def first_term(campaign: Campaign) -> float:
    """Return 1 if the president is running and their party is in its first term, else 0."""
    terms_in_office = campaign.table("elections")["terms"].tolist()
    if not terms_in_office:
        return np.nan
    return float(terms_in_office[0] == 1 and president_running.compute(campaign))


@feature()
def midterm(campaign: Campaign) -> float:
    """Return 1 in a year halfway between presidential elections, and 0 in any other."""
    return bool(is_midterm(campaign.election))


@feature()
def horizon(campaign: Campaign) -> int:
    """Return the forecast's horizon: the days from the forecast date to the election."""
    return campaign.horizon
