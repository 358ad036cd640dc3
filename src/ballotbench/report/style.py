"""The look that every chart shares. No meaning rests on telling red from green."""

from typing import Any

import altair as alt

INK, MUTED, GREY, RULE, PAPER = "#1c1f24", "#5c636e", "#aab0b8", "#e6e8eb", "#ffffff"
BLUE, RED, ORANGE, PURPLE = "#2166ac", "#b2182b", "#d95f02", "#542788"
# From ColorBrewer's RdBu and PuOr, by Cynthia Brewer.
RED_TO_BLUE = [RED, "#e58268", "#fbd5c0", "#cfe3ef", "#6bacd1", BLUE]
ORANGE_TO_PURPLE = ["#b35806", "#f1a340", "#fee0b6", "#f2f2f2", "#d8daeb", "#998ec3", PURPLE]
# From the palette of Okabe and Ito, after black.
SERIES = [INK, "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2"]
SERIES += ["#d55e00", "#999933", "#882255", "#44aa99", "#332288", "#888888"]  # And Paul Tol's.
MOST_SERIES = 6
"""The lines of a chart, unless more are asked for."""

WIDTH = 640
"""Of a saved image. The page fits each chart to its column."""

_LABELS = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12}
CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "background": PAPER,
    "view": {"stroke": None},
    "axis": {**_LABELS, "titleFontWeight": "normal", "titlePadding": 8, "labelPadding": 6}
    | {"domain": False, "ticks": False, "gridColor": RULE},
    "axisQuantitative": {"tickCount": 6},
    "legend": {**_LABELS, "titleFontWeight": "normal", "orient": "top", "offset": 10}
    | {"gradientLength": 240, "gradientThickness": 9, "titleLimit": 300, "symbolOpacity": 1},
    "text": {"color": INK, "fontSize": 12},
    "title": {"anchor": "start", "color": INK, "fontSize": 18, "offset": 16}
    | {"subtitleColor": MUTED, "subtitleFontSize": 12, "subtitlePadding": 8},
}


def chart(table: str) -> alt.Chart:
    """A chart of one of a view's tables, which is supplied when it is drawn."""
    return alt.Chart(alt.NamedData(name=table))


def line_at(**position: float) -> alt.Chart:
    """A reference line, such as `line_at(x=50)`."""
    channels: dict[str, Any] = {axis: alt.datum(value) for axis, value in position.items()}
    rule: alt.Chart = alt.Chart(alt.InlineData(values=[{}])).mark_rule(color=MUTED)
    return rule.encode(**channels)


def colours(field: str, **by_value: str) -> alt.Color:
    """A colour for each value, whose underscores stand for spaces."""
    values = [value.replace("_", " ") for value in by_value]
    scale = alt.Scale(domain=values, range=list(by_value.values()))
    return alt.Color(f"{field}:N", scale=scale, title=None)


def tip(field: str, title: str, number_format: str | None = None) -> alt.Tooltip:
    if number_format is None:
        return alt.Tooltip(f"{field}:N", title=title)
    return alt.Tooltip(f"{field}:Q", title=title, format=number_format)


# The tooltip leaves out a key whose value is undefined, so a missing figure takes no line.
_STATE_TIP = """{
    title: datum.name, Electors: datum.electors,
    'Forecast share': isValid(datum.share) ? format(datum.share, '.1f') : datum.none,
    Result: isValid(datum.result) ? format(datum.result, '.1f') : datum.none,
    Error: isValid(datum.error) ? format(datum.error, '+.1f') : datum.none,
    'Democratic chance': datum.chance || datum.none, Call: datum.call || datum.none
}"""
STATE_TIP: Any = alt.ExprRef(" ".join(_STATE_TIP.split()))
