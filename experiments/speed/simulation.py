"""The whole Electoral College simulation against one call of numpy's multivariate_normal."""

import timeit
import tracemalloc
from itertools import count

import numpy as np
from threadpoolctl import threadpool_limits

import ballotbench as bb
from ballotbench.models import PollAverage

forecast = bb.backtest(PollAverage(), elections=[2024]).forecast
joint, random = forecast.joint[2024], np.random.default_rng(0)
covariance = joint.loadings() @ joint.loadings().T
seeds = count(1)
CALLS = {
    "multivariate_normal, 100,000": lambda: random.multivariate_normal(
        joint.centre, covariance, 100_000
    ),
    "simulate, 100,000": lambda: bb.simulate(forecast, 2024, draws=100_000, seed=next(seeds)),
    "with tipping points": lambda: bb.simulate(forecast, 2024, seed=next(seeds)).tipping,
    "with a seed used before": lambda: bb.simulate(forecast, 2024, draws=100_000),
    "simulate, 1,000,000": lambda: bb.simulate(forecast, 2024, draws=1_000_000),
}

with threadpool_limits(1):
    for label, call in CALLS.items():
        seconds = np.median(timeit.repeat(call, number=1, repeat=9))
        tracemalloc.start()
        call()
        print(
            f"{label:<30}{1000 * seconds:6.0f} ms{tracemalloc.get_traced_memory()[1] / 1e6:7.1f} MB"
        )
        tracemalloc.stop()
