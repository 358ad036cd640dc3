"""Backtest, score and compare forecasts of US presidential, Senate, House and governor elections.

The public names are those of `ballotbench.api.names`, and the models are in `ballotbench.models`.
They load on first use, so that the command line starts fast.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ballotbench.core.display import Display, Displayable

if TYPE_CHECKING:
    from ballotbench.api.names import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    if name == "__all__" or (not name.startswith("_") and name in __dir__()):
        return getattr(import_module(f"{__name__}.api.names"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return list(import_module(f"{__name__}.api.names").__all__)


def _find_display(result: object) -> Display:
    from ballotbench.render.notebook.results import display_of

    return display_of(result)


# Results lie in lower layers than the code that draws them, so the two are joined here.
Displayable.find_display = _find_display
