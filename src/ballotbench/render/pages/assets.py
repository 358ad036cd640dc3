"""The template, styles and scripts that go inside every page."""

import re
from contextlib import suppress
from graphlib import TopologicalSorter
from importlib.metadata import version
from importlib.resources import files

from platformdirs import user_cache_path

from ballotbench.core.files import write_whole

_WEB = files(__package__) / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
_STYLES = ("theme", "layout", "controls", "tables", "figures")
_WHOLE = "\n// The end of Vega.\n"


def template() -> str:
    return _read("page.html")


def styles() -> str:
    return "".join(_read(f"{name}.css") for name in _STYLES)


def script() -> str:
    """The modules as one, each after those that it imports. So their names must all differ."""
    modules = {one.name: _read(one.name) for one in _WEB.iterdir() if one.name.endswith(".js")}
    order = TopologicalSorter({name: _IMPORT.findall(modules[name]) for name in sorted(modules)})
    return "".join(_IMPORT.sub("", modules[name]) for name in order.static_order())


def vega() -> str:
    """Vega and Vega-Lite as one script. Making it takes over a second, so it is kept on disk."""
    kept = user_cache_path("ballotbench") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError, UnicodeError):
        if (text := kept.read_text(encoding="utf-8")).endswith(_WHOLE):
            return text
    import vl_convert

    text = vl_convert.javascript_bundle() + _WHOLE  # type: ignore[call-arg]
    with suppress(OSError):
        write_whole(kept, text.encode())
    return text


def _read(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")
