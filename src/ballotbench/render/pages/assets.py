"""The template, styles and scripts that go inside every page."""

import re
from contextlib import suppress
from graphlib import TopologicalSorter
from importlib.metadata import version
from importlib.resources import files

from platformdirs import user_cache_path

from ballotbench.core.files import write_whole

_WEB = files(__package__) / "web"
_IMPORT_LINE = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
"""Matches a line such as `import { $ } from "./dom.js";`, and captures the file's name."""
_STYLE_SHEETS = ("theme", "layout", "controls", "tables", "figures")
_END_OF_VEGA = "\n// The end of Vega.\n"
"""Ends the cached script, so that a file that was cut short is noticed."""


def template(name: str = "page.html") -> str:
    """Return a page's HTML, with `$name` placeholders for `string.Template`."""
    return _read_web_file(name)


def styles() -> str:
    """Return all the style sheets as one."""
    return "".join(_read_web_file(f"{name}.css") for name in _STYLE_SHEETS)


def script(main: str = "main.js") -> str:
    """Join a JavaScript module and all that it needs into one script, each after its imports.

    The import lines are dropped, so the modules' top-level names must all differ.
    """
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    unread = [main]
    while unread:
        name = unread.pop()
        if name not in sources:
            sources[name] = _read_web_file(name)
            imports[name] = _IMPORT_LINE.findall(sources[name])
            unread += imports[name]
    order = TopologicalSorter(imports).static_order()
    return "".join(_IMPORT_LINE.sub("", sources[name]) for name in order)


def vega() -> str:
    """Return Vega and Vega-Lite as one script, cached on disk since it takes a second to make."""
    cache_file = user_cache_path("ballotbench") / f"vega-{version('vl-convert-python')}.js"
    with suppress(OSError, UnicodeError):
        cached = cache_file.read_text(encoding="utf-8")
        if cached.endswith(_END_OF_VEGA):
            return cached
    import vl_convert

    bundle = vl_convert.javascript_bundle() + _END_OF_VEGA  # type: ignore[call-arg]
    with suppress(OSError):
        write_whole(cache_file, bundle.encode())
    return bundle


def licences() -> str:
    """Return the notices that must go with every copy of `vega()`, whose bundler strips them."""
    return _read_web_file("licences.txt")


def _read_web_file(name: str) -> str:
    return (_WEB / name).read_text(encoding="utf-8")
