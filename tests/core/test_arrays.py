import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ballotbench.core.arrays import group_means

VALUE = st.floats(-100, 100) | st.just(np.nan)


@given(st.lists(st.tuples(st.integers(0, 5), VALUE, VALUE), min_size=1))
def test_group_means_agree_with_pandas(rows):
    table = pd.DataFrame(rows)
    keys, means, counts = group_means(table[[1, 2]].to_numpy(), table[0].to_numpy())
    expected = table.groupby(0)
    assert keys.tolist() == sorted(set(table[0]))
    np.testing.assert_allclose(means, expected.mean(), atol=1e-9)
    np.testing.assert_array_equal(counts, expected.count())
