"""The `data` argument of the public functions, which comes in three forms."""

from pathlib import Path
from typing import TypeAlias

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import Dataset
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.readers.folder import load_data

Data: TypeAlias = Dataset | str | Path | None
"""A dataset, a folder of the user's tables to join to the bundle, or None for the bundle alone."""


def dataset_for(data: Data, office: str | None) -> Dataset:
    """Return the dataset that `data` stands for. Refuse one of another office than that named."""
    if not isinstance(data, Dataset):
        return load_data(data, office=office or DEFAULT_OFFICE)
    if office not in (None, data.races.office.name):
        raise UserError(f"This dataset is for {data.races.office}. Load it with office={office!r}.")
    return data
