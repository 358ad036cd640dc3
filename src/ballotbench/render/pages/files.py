"""The files that a report becomes: one HTML page, or an image of each chart."""

import json
from copy import deepcopy
from html import escape
from io import BytesIO
from pathlib import Path
from string import Template

from ballotbench.core.errors import UserError
from ballotbench.core.files import write_whole
from ballotbench.offices.races import Races
from ballotbench.render.charts.style import DARK, FRAME
from ballotbench.render.pages import assets
from ballotbench.render.pages.view import Json, Pool, Table, View, compressed, json_values, to_json

IMAGE_FORMATS = ("png", "svg")
PNG_SCALE = 2
"""A PNG has this many pixels for each of the chart's, so that it is sharp in print."""
_LARGEST_PLAIN_POOL = 2_000_000
"""In characters. A pool with more is carried compressed."""


def check_page_path(path: Path) -> None:
    """Refuse a name such as `mlflow.db` or `forecast.csv`, which the page would replace."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The page is HTML, but '{path}' does not end in .html. Name it so.")


def office_label(races: Races) -> str:
    """Name the office for the top of a page, and for the source line of a saved chart."""
    return f"US {races.office.words.adjective} elections"


def write_page(
    title: str,
    contents: Json,
    pool: Pool,
    races: Races,
    path: Path,
    template: str = "page.html",
    script: str = "main.js",
) -> None:
    """Write one self-contained HTML file, with its data, styles and scripts inside it.

    It therefore opens without a network. The scripts draw `contents`, which refers by position to
    the values in the `pool`, so that a repeated value is written only once.
    """
    check_page_path(path)
    words = races.office.words
    office = {"name": races.office.name, "sentence": f"{office_label(races)}."}
    settings: Json = {"title": title, "office": office, "seatWord": words.seats}
    settings |= {"dark": DARK, "frame": FRAME}
    page = Template(assets.template(template)).substitute(
        title=escape(title),
        office=escape(office_label(races)),
        race=escape(words.race),
        Race=escape(words.race.capitalize()),
        style=assets.styles(),
        data=_safe_in_script(to_json(contents | settings)),
        pool=_pool_text(pool),
        vega=assets.vega(),
        licences=escape(assets.licences(), quote=False),
        script=assets.script(script),
    )
    _write_or_explain(path, page.encode(errors="replace"))


def write_images(view: View, source: str, folder: Path, image_format: str) -> list[Path]:
    """Save each of the view's charts under its caption and a `source` line. Return the paths."""
    paths = []
    for name, caption in view.captions.items():
        if caption.chart is None:
            continue
        path = folder / f"{name}.{image_format}"
        write_image(standalone_chart(view, name, source), path, image_format)
        paths.append(path)
    return paths


def standalone_chart(view: View, name: str, source: str) -> Json:
    """Return a view's chart as Vega-Lite, with its data, its caption and a `source` line."""
    caption = view.captions[name]
    source = " ".join(filter(None, [source, *view.notes, "Chart: ballotbench"]))
    texts = {"headline": caption.title, "note": caption.note, "source": source}
    params = [{"name": param, "value": text} for param, text in texts.items()]
    datasets = {key: _json_records(table) for key, table in view.tables.items()}
    chart: Json = json.loads(caption.chart or "{}")
    return chart | deepcopy(FRAME) | {"datasets": datasets, "params": params}


def write_image(chart: Json, path: Path, image_format: str) -> None:
    """Save a Vega-Lite chart as a `png` or an `svg`."""
    _write_or_explain(path, draw_image(chart, image_format))


def _pool_text(pool: Pool) -> str:
    """Return the pool as JSON. A large one is compressed into a single string."""
    text = pool.to_json()
    if len(text) > _LARGEST_PLAIN_POOL:
        return to_json(compressed(text.encode()))
    return _safe_in_script(text)


def _safe_in_script(json_text: str) -> str:
    """Escape every "<" in JSON, so that no text in it can close its script element."""
    return json_text.replace("<", "\\u003c")


def _json_records(table: Table) -> list[Json]:
    """Turn a table's columns into a dictionary for each row, as Vega-Lite takes its data."""
    columns = {name: json_values(table[name]) for name in table}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def draw_image(chart: Json, image_format: str) -> bytes:
    """Draw a Vega-Lite chart as a `png` or an `svg`, without letting it fetch any address."""
    import vl_convert

    if image_format == "png":
        return _compressed(vl_convert.vegalite_to_png(chart, scale=PNG_SCALE, allowed_base_urls=[]))
    return vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]).encode()


def _compressed(png: bytes) -> bytes:
    """Return the same pixels in under half the bytes, since a notebook holds all its charts."""
    from PIL import Image

    smaller = BytesIO()
    Image.open(BytesIO(png)).save(smaller, "png")
    return smaller.getvalue()


def _write_or_explain(path: Path, contents: bytes) -> None:
    """Write a file whole or not at all, and turn a failure into a message for the user."""
    try:
        write_whole(path, contents)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. "
            "Check the path, its permissions and free space."
        ) from None
