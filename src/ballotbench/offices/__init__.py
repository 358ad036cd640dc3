"""What differs between the offices. Each is one module that defines an `Office`.

This module loads no library, so that the command line can list the offices and still start fast.
"""

from importlib import import_module

from ballotbench.core.errors import UserError, check_choice
from ballotbench.offices.office import Office

SHIPPED_OFFICES = ("president", "senate", "governor", "house")
"""The module of each name defines the office under that name in capitals."""
DEFAULT_OFFICE = SHIPPED_OFFICES[0]
ALL_OFFICES = "all"
"""What a leaderboard takes in place of an office's name, to rank across the offices."""
_registered: dict[str, Office] = {}


def register_office(office: Office) -> None:
    """Let commands and functions in this process take an office of your own by its name.

    Args:
        office: An `Office` whose name is not that of a shipped one.
    """
    if office.name in (*SHIPPED_OFFICES, ALL_OFFICES):
        raise UserError(f"The office '{office.name}' has a built-in's name. Rename it.")
    _registered[office.name] = office


def office_names() -> list[str]:
    return [*SHIPPED_OFFICES, *_registered]


def all_offices() -> list[Office]:
    return [find_office(name) for name in office_names()]


def find_office(office: Office | str | None = None) -> Office:
    """The office of this name; the default one for None."""
    if isinstance(office, Office):
        return office
    name = DEFAULT_OFFICE if office is None else office
    check_choice("office", name, office_names())
    if name in _registered:
        return _registered[name]
    shipped: Office = getattr(import_module(f"{__name__}.{name}"), name.upper())
    return shipped
