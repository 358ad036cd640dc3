"""What a forecast supposes of districts whose lines no table gives, in sentences."""

from collections.abc import Iterable

import numpy as np

from ballotbench.core.text import counted, listed
from ballotbench.data.dataset import Dataset
from ballotbench.data.district_lines import district_lines


def old_map_notes(data: Dataset, elections: Iterable[int]) -> list[str]:
    """Return a note for each of these elections in which some districts rest on an earlier map."""
    races = data.races
    if not races.office.has_districts:
        return []
    notes = []
    for election in elections:
        cycle = races.cycles([election])[0]
        confirmed = district_lines(data).last_confirmed[cycle]
        is_assumed = (confirmed < election) & races.exists[cycle] & races.group("states")
        if not is_assumed.any():
            continue
        old_maps = " or ".join(f"{year:.0f}" for year in np.unique(confirmed[is_assumed]))
        states = sorted(set(races.states[is_assumed]))
        notes.append(
            f"It supposes that the lines of {old_maps} still hold in {election} for "
            f"{counted(is_assumed.sum(), 'district')} (in {listed(states)}), and is wrong for any "
            f"that was redrawn. Give new lines in {races.office}/presidential_by_district.csv."
        )
    return notes
