"""A result that is a DataFrame, and that also shows itself in a notebook and has charts."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ballotbench.core.display import Display


class ResultFrame(pd.DataFrame):  # type: ignore[misc]
    """A DataFrame that a notebook shows with its verdict, and whose `plot` knows its `charts`.

    Whatever pandas makes from it, such as a slice or a merge, is a plain DataFrame, since the
    verdict need not hold for that. For the same reason it displays as one once it is edited.
    """

    _make_display: Callable[[], Display] | None = None
    _as_made: pd.DataFrame | None = None

    @property
    def charts(self) -> list[str]:
        """The names that `plot` takes. The first is drawn if none is given."""
        display = self._display()
        return display.chart_names() if display else []

    @property
    def plot(self) -> "_Plotter":
        """Draw one of the `charts` by name, or plot columns as pandas does, with `x=` or `.bar`."""
        return _Plotter(self, self._display())

    def _display(self) -> Display | None:
        """Return what draws the result, or None if the table has been changed in place."""
        if self._make_display is None or not self.equals(self._as_made):
            return None
        return self._make_display()

    def _repr_html_(self) -> str | None:
        display = self._display()
        return display.html() if display else pd.DataFrame(self)._repr_html_()

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickle it as a plain DataFrame, which opens without ballotbench."""
        plain = self.copy(deep=False)
        return pd.DataFrame, (), plain.__getstate__()


def with_display(table: pd.DataFrame, make_display: Callable[[], Display]) -> ResultFrame:
    """Return the table as a `ResultFrame`. `make_display` is called only once it is shown."""
    frame = ResultFrame(table)
    frame.attrs = table.attrs
    frame._make_display = make_display
    frame._as_made = table
    return frame


class _Plotter:
    """The `plot` of a `ResultFrame`. It passes to pandas every call that is meant for pandas."""

    _CHART_OPTIONS = frozenset({"name", "election", "model"})

    def __init__(self, frame: pd.DataFrame, display: Display | None) -> None:
        self._frame = pd.DataFrame(frame)
        self._display = display

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._display and self._asks_for_a_chart(arguments, options):
            return self._display.plot(*arguments, **options)
        return self._frame.plot(*arguments, **options)

    def __getattr__(self, kind: str) -> Any:
        if kind.startswith("_"):
            raise AttributeError(kind)
        return getattr(self._frame.plot, kind)

    def __dir__(self) -> list[str]:
        return dir(self._frame.plot)

    def _asks_for_a_chart(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
        """Whether the call names no column, and has none of pandas's keywords."""
        if len(arguments) == 1 and isinstance(arguments[0], str):
            return arguments[0] not in {*self._frame.columns, *self._frame.index.names}
        if arguments or set(options) - self._CHART_OPTIONS:
            return False
        # A result without charts of its own is left to pandas.
        return bool(options or (self._display and self._display.chart_names()))
