"""How a result shows itself in a notebook, although the code that draws lies in a higher layer.

A result inherits from `Displayable`, and knows nothing of tables or charts. The package's
`__init__` says where to find the `Display` of a result, and that code loads on first use.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Protocol


class Display(Protocol):
    """What draws one result."""

    def html(self) -> str: ...

    def chart_names(self) -> list[str]: ...

    def plot(self, name: str | None = None, **options: Any) -> Any: ...


class Displayable:
    """A result that a notebook shows as a summary with a table, and that has charts."""

    find_display: ClassVar[Callable[[Any], Display]]

    def _display(self) -> Display:
        return Displayable.find_display(self)

    @property
    def charts(self) -> list[str]:
        """The names that `plot` takes. The first is drawn if none is given."""
        return self._display().chart_names()

    def plot(self, name: str | None = None, **options: Any) -> Any:
        """Draw one of the result's `charts`.

        Args:
            name: Such as `error_map`. By default the most usual chart of this kind of result.
            options: `election=2020` picks one of several elections; a map is by default of the
                latest. `model="My model"` is what the chart of one forecast calls its model.
                `unit="PA"` picks the race of a campaign's track.

        Returns:
            A `Chart`, which a notebook shows. Its `save("map.png")` writes a PNG or an SVG.
        """
        return self._display().plot(name, **options)

    def _repr_html_(self) -> str:
        return self._display().html()
