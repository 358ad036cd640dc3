"""The poll aggregator, which turns individual polls into polling averages and weekly pools.

Each day's figure is computed only from the polls that had been released by that day.
"""

from ballotbench.features.aggregator.averages import average_polls, pool_polls
from ballotbench.features.aggregator.settings import Averaging

__all__ = ["Averaging", "average_polls", "pool_polls"]
