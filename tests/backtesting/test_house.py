"""The guarantee in the House, whose districts' presidential votes are results of their cycle."""

import pandas as pd
from support import model_of

import ballotbench as bb
from ballotbench.checks.scrambling import scramble
from ballotbench.data.dataset import bundled


def test_scrambling_a_cycles_results_moves_none_of_its_forecasts():
    """2012 was redrawn, and its vote for president is in the leans of the next four elections."""
    data = bundled("house")
    scrambled = scramble(data, 2012, 1, later=False)
    for name in ("results", "presidential_results", "presidential_by_district"):
        assert not scrambled[name].equals(data[name])

    for model in ("state_space", "fundamentals"):
        before, after = (
            bb.backtest(model_of(model), one, elections=2012).forecasts for one in (data, scrambled)
        )
        assert not before["actual"].equals(after["actual"])
        pd.testing.assert_frame_equal(
            before.drop(columns="actual"),
            after.drop(columns="actual"),
            rtol=0,
            atol=1e-9,
            obj=model,
        )
