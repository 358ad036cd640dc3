"""The files that a report becomes: one HTML page, or an image of each chart."""

import json
import re
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from textwrap import wrap

import vl_convert

from ballotbench.core.errors import UserError
from ballotbench.core.files import write_whole
from ballotbench.core.races import Races
from ballotbench.report.charts import CHARTS, specification
from ballotbench.report.view import Json, View


def check_page_path(path: Path) -> None:
    """Refuse a name such as `mlflow.db` or `forecast.csv`, which the page would replace."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The page is HTML, but '{path}' does not end in .html. Name it so.")


def write_page(title: str, contents: Json, races: Races, path: Path) -> None:
    check_page_path(path)
    charts = {name: specification(name, races) for name in CHARTS}
    data = json.dumps(contents | {"charts": charts}, separators=(",", ":"), allow_nan=False)
    page = Template(_asset("page.html")).substitute(
        title=escape(title),
        style=_asset("page.css"),
        # Without a "<", nothing in the data can close its script element.
        data=data.replace("<", "\\u003c"),
        vega=_vega(),
        script=_asset("page.js"),
    )
    _write(path, page.encode(errors="replace"))


def write_images(
    view: View, races: Races, source: str, folder: Path, image_format: str
) -> list[Path]:
    """Save each chart that the view can draw, under its caption and a line on its `source`."""
    tables = {
        name: [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        for name, table in view.to_json()["tables"].items()
    }
    paths = []
    for name, caption in view.captions.items():
        if not caption.drawn:
            continue
        chart = specification(name, races)
        title = {
            "text": _lines(caption.title, 62),
            "subtitle": _lines(caption.note, 105) + _lines(source, 105),
            "frame": "bounds",
        }
        chart = chart | {"datasets": chart.get("datasets", {}) | tables}
        chart |= {"title": title, "padding": 16}
        if image_format == "png":
            image = vl_convert.vegalite_to_png(chart, scale=2, allowed_base_urls=[])
        else:
            image = vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]).encode()
        paths.append(folder / f"{name}.{image_format}")
        _write(paths[-1], image)
    return paths


def _write(path: Path, contents: bytes) -> None:
    try:
        write_whole(path, contents)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. "
            "Check the path, its permissions and free space."
        ) from None


def _lines(text: str, width: int) -> list[str]:
    # SVG cannot hold a control character.
    return wrap(re.sub(r"[\x00-\x1f]", " ", text), width)


@cache
def _vega() -> str:
    return vl_convert.javascript_bundle()  # type: ignore[call-arg]


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")
