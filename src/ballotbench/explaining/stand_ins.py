"""Which of a model's inputs are stand-ins for something that was not measured."""

import numpy as np
import pandas as pd

from ballotbench.backtesting.inputs import Inputs

_NEED_A_POLL = ("poll_age", "poll_lean_weeks")
_NEED_A_NATIONAL_POLL = ("national_poll", "national_poll_weeks")


def stand_ins(inputs: Inputs) -> pd.DataFrame:
    """Return a table like `inputs.X`, which is true where a value was imputed.

    An example is the `poll` of a race with no poll, which is the national poll plus its lean.
    """
    panel = inputs.panel
    marks: dict[str, np.ndarray] = {}
    for block in inputs.blocks:
        is_imputed = block.gap == 1
        if block.name in inputs.varying_features:
            if block.name in _NEED_A_POLL:
                is_imputed = panel.block("polled").values[..., 0] == 0
            elif block.name in _NEED_A_NATIONAL_POLL:
                nation_unpolled = panel.block("polled").values[:, panel.races.nation] == 0
                is_imputed = np.broadcast_to(nation_unpolled, is_imputed.shape)
        marks |= dict.fromkeys(block.columns, is_imputed.ravel())
    return pd.DataFrame(marks, panel.index, dtype=bool) & inputs.X.notna()
