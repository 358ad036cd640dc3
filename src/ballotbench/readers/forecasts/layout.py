"""How a publisher's own layout of a forecast is described."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ballotbench.readers.cells.sheet import Sheet


@dataclass(frozen=True)
class Layout:
    """A publisher's layout: how to recognise it, and how to give it headers that we know."""

    title: str
    """What the notes call it."""
    headers: tuple[str, ...]
    """A file has this layout if it has all of these columns."""
    adapt: Callable[[Sheet], None]
    """Rewrites the sheet's columns, keeping its row numbers."""
    default_options: dict[str, Any] = field(default_factory=dict)
    """Fields of `Options` that apply unless the user sets them."""
    publisher: str = ""
    """Who made every forecast in such a file, if the file names only their models."""


def keep_columns(sheet: Sheet, new_names: dict[str, str]) -> None:
    """Rename the sheet's columns by `new_names`, and drop those that it does not list.

    A listed column may be absent. Messages go on using the publisher's headers.
    """
    renames = {}
    for old_name, new_name in new_names.items():
        columns = sheet.find([old_name])
        if columns:
            renames[columns[0]] = new_name
    sheet.headers = {new_name: sheet.typed(column) for column, new_name in renames.items()}
    sheet.cells = sheet.cells[list(renames)].rename(columns=renames)
