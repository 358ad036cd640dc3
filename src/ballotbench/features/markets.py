"""Features made from the prices of prediction markets."""

import numpy as np

from ballotbench.core.arrays import Array, filled
from ballotbench.features.campaign import Campaign, feature
from ballotbench.features.history import lean
from ballotbench.features.polling import PRICES, poll, unpolled_units

_POINTS_PER_PROBIT = 6
"""A share this far above 50 is taken to be worth a price of 0.84, one normal standard deviation."""


@feature(needs=PRICES)
def quoted_price(campaign: Campaign) -> Array:
    """Return each unit's latest price of a Democratic win, from 0 to 1, or NaN if it has none."""
    rows = campaign.table("markets")
    return campaign.latest(rows, rows["price"])[:, 0]


def _unpriced_units(campaign: Campaign) -> Array:
    """Return a mask of the units that have no market price by the forecast date."""
    return np.asarray(np.isnan(quoted_price.compute(campaign)))


def _unpriced_and_unpolled_units(campaign: Campaign) -> Array:
    """Return a mask of the units with no price and no poll, whose `price` reads past results."""
    return np.asarray(_unpriced_units(campaign) & unpolled_units(campaign))


@feature(
    lags=[1],
    presidential_lags=[1, 2],
    needs=PRICES,
    reading=_unpriced_and_unpolled_units,
    gap=_unpriced_units,
)
def price(campaign: Campaign) -> Array:
    """Return each unit's market price of a Democratic win, imputed where it has no market.

    The imputed price is the normal CDF of the unit's scaled lead in the polls, or else of its
    partisan lean, so that a market model can forecast every state. If no state has a price, every
    value is NaN, so that the election is seen to lack markets.
    """
    from scipy.special import ndtr

    quoted: Array = quoted_price.compute(campaign)
    if np.isnan(quoted[campaign.races.whole_states]).all():
        return np.full(len(quoted), np.nan)
    lead = filled(poll.compute(campaign) - 50, lean.compute(campaign))
    return filled(quoted, ndtr(lead / _POINTS_PER_PROBIT))


@feature()
def priced(campaign: Campaign) -> Array:
    """Return 1 for each unit that has a market price by the forecast date, and 0 for the others."""
    return ~_unpriced_units(campaign)
