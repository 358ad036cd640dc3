"""The files that a report becomes: one HTML page, or an image of each chart."""

import json
from html import escape
from pathlib import Path
from string import Template

from ballotbench.core.errors import UserError
from ballotbench.core.files import write_whole
from ballotbench.offices.races import Races
from ballotbench.render.charts.style import DARK, FRAME
from ballotbench.render.pages import assets
from ballotbench.render.pages.view import Json, Pool, View, plain, to_json
from ballotbench.scoring.wording import race_word


def check_page_path(path: Path) -> None:
    """Refuse a name such as `mlflow.db` or `forecast.csv`, which the page would replace."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The page is HTML, but '{path}' does not end in .html. Name it so.")


def write_page(title: str, contents: Json, pool: Pool, races: Races, path: Path) -> None:
    check_page_path(path)
    shared = {"title": title, "dark": DARK, "frame": FRAME, "seatWord": races.office.words.seats}
    page = Template(assets.template()).substitute(
        title=escape(title),
        office=escape(races.office.name),
        race=race_word(races),
        Race=race_word(races).capitalize(),
        style=assets.styles(),
        # Without a "<", nothing in the data can close its script element.
        data=to_json(contents | shared).replace("<", "\\u003c"),
        pool=pool.to_json().replace("<", "\\u003c"),
        vega=assets.vega(),
        script=assets.script(),
    )
    _write(path, page.encode(errors="replace"))


def write_images(view: View, source: str, folder: Path, image_format: str) -> list[Path]:
    """Save each chart that the view can draw, under its caption and a line on its `source`."""
    import vl_convert

    tables = {
        name: [
            dict(zip(table, row, strict=True))
            for row in zip(*(plain(table[key]) for key in table), strict=True)
        ]
        for name, table in view.tables.items()
    }
    source = " ".join(filter(None, [source, *view.notes, "Chart: ballotbench"]))
    paths = []
    for name, caption in view.captions.items():
        if caption.chart is None:
            continue
        words = {"headline": caption.title, "note": caption.note, "source": source}
        params = [{"name": key, "value": text} for key, text in words.items()]
        chart = json.loads(caption.chart) | FRAME | {"datasets": tables, "params": params}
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
