"""A feature held constant, so that a model runs unchanged and learns nothing from it.

The constants are fixed numbers. A mean of the data would bring in the election that is held out.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ballotbench.features.block import Block
from ballotbench.features.history import PREVIOUS_RESULTS
from ballotbench.features.panel import Panel
from ballotbench.features.related import is_changed, is_constant, usual_name

_TIED_SHARES = (
    "poll", "national_poll", "national_poll_weeks", "uniform_swing", "generic_ballot",
    "last_share", "last_national",
)  # fmt: skip
_NEUTRAL_VALUES = {
    **dict.fromkeys(_TIED_SHARES, 50.0),
    "price": 0.5,
    "quoted_price": 0.5,
    # The usual growth, at which the models that start from a prior slope move nothing.
    "gdp": 2.5,
    "quarter_gdp": 2.5,
    "poll_age": 365.0,
    "generic_age": 365.0,
    # Models multiply or divide by these, so 0 would wipe out their other features too.
    "elasticity": 1.0,
    "incumbent_party": 1.0,
    "voter_weight": 1.0,
    "approval_weeks": 1.0,
}
"""The value at which a feature favours neither party. For any other feature it is 0."""
_READ_AS_EVIDENCE = ("generic_ballot", "quoted_price")
"""A constant would be taken for evidence of a tie, so a model that can do without gets NaN."""


def held_constant(block: Block, held: Collection[str], panel: Panel, *, optional: bool) -> Block:
    """Return one feature's values without the information of the `held` features.

    The block keeps its record of which results it read, so that the same rows are purged.
    """
    if not is_changed(block.name, held):
        return block
    if not is_constant(block.name, held):
        return _half_of_uniform_swing(block, held, panel)
    value = _NEUTRAL_VALUES.get(usual_name(block.name), 0.0)
    if optional and block.name in _READ_AS_EVIDENCE:
        value = np.nan
    elif block.name == "polled" and "poll" not in held:
        value = 1.0  # With 0, a model would ignore the polls themselves.
    elif block.name == "horizon":
        value = panel.horizon
    # How well a race was polled must not come back through the width of its interval.
    return replace(
        block,
        needs="",
        values=np.full(block.values.shape, value, float),
        gap=np.zeros(block.gap.shape),
        lacking=np.zeros(block.lacking.shape, bool),
    )


def _half_of_uniform_swing(block: Block, held: Collection[str], panel: Panel) -> Block:
    """Return the national poll plus lean, with one of the two at its neutral value."""
    if "lean" in held:
        return replace(block, values=panel.block("national_poll").values)
    shares = np.clip(_NEUTRAL_VALUES["national_poll"] + panel.block("lean").values, 0, 100)
    return replace(block, needs=PREVIOUS_RESULTS, values=shares)
