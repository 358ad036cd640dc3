"""Making pages, and reading what they carry without a browser."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from ballotbench.cli import main
from ballotbench.forecasts.forecast import Forecast

MARKUP = '=1+1 <b>[red]</script><!--$x &a="#%'


def run_command(*arguments):
    """What it prints. It must succeed."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0, err.getvalue()
    return out.getvalue()


def shifted(backtest, points, *elections):
    """A synthetic forecast that misses every result by the same number of points."""
    table = backtest.forecast.of_elections(*elections or backtest.forecast.elections).table
    table = table[["election", "unit", "actual", "electors"]]
    # Unchecked, since the same miss everywhere takes DC past 100.
    table = table.assign(share=table["actual"] + points)
    return Forecast(table, races=backtest.forecast.races, check=False)


def page_data(path):
    """With each view's values taken from the pool."""
    page = Path(path).read_text(encoding="utf-8")
    data, pool = (re.search(rf'id="{name}">(.*?)</script>', page)[1] for name in ("data", "pool"))
    pool = json.loads(pool)

    def opened(part):
        if "captions" not in part:
            return part
        return {
            "captions": {
                name: {"title": pool[title], "note": pool[note], "chart": chart and pool[chart]}
                for name, (title, note, chart) in part["captions"].items()
            },
            "tables": {
                name: dict(zip(pool[keys], (pool[one] for one in columns), strict=True))
                for name, (keys, *columns) in part["tables"].items()
            },
            "figures": [[value, pool[label]] for value, label in part["figures"]],
            "notes": pool[part["notes"]],
        }

    return json.loads(data, object_hook=opened)
