"""Term limits, from the table that an `Office` names.

The governors' table is model-labelled: a language model wrote it, and a test checks it against
the bundled nominees.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.offices.office import Office


class TermLimit(NamedTuple):
    """One state's rule, for the years in which it held."""

    state: str
    terms: float
    """The most terms that one person may win in a row."""
    first_election: float
    """The first election whose term counts towards the limit."""
    last_election: float
    """The last election at which the rule held."""


def is_barred(office: Office, state: str, election: int, wins: Sequence[int]) -> bool:
    """Return whether a limit keeps someone out of an election, after these `wins` in a row.

    `wins` has the years of the elections that they won. Part of a predecessor's term is not
    counted, and neither is an earlier spell in office, so the answer errs towards eligible.
    """
    for limit in _read_limits(office.term_limits):
        if limit.state == state and election <= limit.last_election:
            counted_terms = sum(year >= limit.first_election for year in wins)
            if counted_terms >= limit.terms:
                return True
    return False


@cache
def _read_limits(path: Path | None) -> list[TermLimit]:
    """Return the limits in an office's table. An office with no such table has none."""
    if path is None:
        return []
    # A blank means no limit, or a rule that is older than the bundle, or one that still holds.
    blanks = {"terms": np.inf, "first_election": -np.inf, "last_election": np.inf}
    table = pd.read_csv(path).fillna(blanks)[list(TermLimit._fields)]
    return [TermLimit(*row) for row in table.itertuples(index=False)]
