"""A page carries the notices of all the software in it."""

import mmap
import re
from pathlib import Path

import vl_convert

from ballotbench.render.pages import assets

NOT_IN_PAGES = {"clone", "lodash.debounce"}
"""vl-convert has these only for early versions of Vega-Lite, and for scripts that ask for them."""


def test_every_library_that_vl_convert_bundles_has_its_notice():
    (binary,) = Path(vl_convert.__file__).parent.glob("vl_convert*.[sp][oy]*")
    with binary.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as code:
        bundled = {name.decode() for name in re.findall(rb"/npm/([a-z][a-z0-9.-]+)@\d", code)}
    assert {"vega", "d3-array"} < bundled
    credited = set(re.findall(r"([a-z][a-z0-9.-]+)[,:]\s", assets.licences()))
    assert bundled - NOT_IN_PAGES - credited == set()
