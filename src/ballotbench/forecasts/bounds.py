"""Keeps a distribution of shares inside 0-100, without piling its tail up at the edge."""

import numpy as np

from ballotbench.core.arrays import Array

_LEAST_ZONE = 2.0
_WIDEST_ZONE = 5.0
"""The zone beside an edge in which shares are squeezed is from 2 to 5 points wide."""


def kept_inside(shares: Array, centre: Array, upper_centre: Array | None = None) -> Array:
    """Return the shares, with the tails that would cross 0 or 100 squeezed into the last points.

    The zone beside each edge is half as wide as the room between the unit's `centre` and that
    edge, within the limits above. A share that lies d points past the start of a zone of width z
    ends z^2 / (z + d) from the edge. The map is smooth and keeps the order, so quantiles map to
    quantiles, and nobody's chance of winning changes.

    The units are on the last axis. To protect a range, give its ends as the two centres.
    """
    upper_centre = centre if upper_centre is None else upper_centre
    shares = np.array(shares)
    # Few shares are near an edge, and a simulation has millions, so only those are worked on.
    near_edge = np.flatnonzero(np.abs(shares - 50) > 50 - _WIDEST_ZONE)
    if not len(near_edge):
        return shares
    cells = np.unravel_index(near_edge, shares.shape)
    values = shares[cells]
    is_high = values > 50
    room_above = 100 - np.broadcast_to(upper_centre, shares.shape)[cells]
    room_below = np.broadcast_to(centre, shares.shape)[cells]
    zone = np.clip(np.where(is_high, room_above, room_below) / 2, _LEAST_ZONE, _WIDEST_ZONE)
    depth = zone - np.where(is_high, 100 - values, values)
    from_edge = zone**2 / (zone + np.maximum(depth, 0))
    squeezed = np.where(is_high, 100 - from_edge, from_edge)
    shares[cells] = np.where(depth > 0, squeezed, values)
    return shares
