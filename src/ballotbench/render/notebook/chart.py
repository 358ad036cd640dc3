"""One chart, which a notebook shows and which can be saved as an image."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ballotbench.core.errors import UserError
from ballotbench.render.pages.files import IMAGE_FORMATS, PNG_SCALE, draw_image, write_image
from ballotbench.render.pages.view import Json

_PNG_WIDTH = slice(16, 20)
"""The bytes of a PNG file that hold its width in pixels."""


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """A chart under its headline, with a line that says whose forecast it shows, and of when.

    Attributes:
        name: The name that `plot` knows it by.
        title: Its headline.
        spec: The Vega-Lite specification with its data, which Altair or Vega's editor can open.
    """

    name: str
    title: str
    spec: Json

    def __repr__(self) -> str:
        return f"<Chart {self.name}: {self.title}>"

    def save(self, path: str | Path) -> None:
        """Write the chart to a file whose name ends in `.png` or `.svg`."""
        path = Path(path).expanduser()
        image_format = path.suffix.lower().removeprefix(".")
        if image_format not in IMAGE_FORMATS:
            raise UserError(f"A chart is saved as PNG or SVG. End '{path}' in .png or .svg.")
        write_image(self.spec, path, image_format)

    def _repr_mimebundle_(self, **_: Any) -> tuple[Json, Json]:
        """Give a notebook a PNG, which every viewer shows with no script and no network."""
        image = draw_image(self.spec, "png")
        width = int.from_bytes(image[_PNG_WIDTH], "big") // PNG_SCALE
        metadata = {"width": width, "alt": self.title}
        return {"image/png": b64encode(image).decode()}, {"image/png": metadata}
