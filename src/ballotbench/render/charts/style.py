"""The look that every chart shares. No meaning rests on telling red from green."""

INK, MUTED, GREY, RULE, PAPER = "#1c1f24", "#5c636e", "#aab0b8", "#e6e8eb", "#ffffff"
# From ColorBrewer's RdBu and PuOr, by Cynthia Brewer.
BLUE, RED, ORANGE, PURPLE = "#2166ac", "#b2182b", "#c85200", "#542788"
RED_TO_BLUE = [RED, "#e58268", "#fbd5c0", "#cfe3ef", "#6bacd1", BLUE]
ORANGE_TO_PURPLE = ["#a84f04", "#f1a340", "#fee0b6", "#f2f2f2", "#d8daeb", "#998ec3", PURPLE]
# From the palettes of Okabe and Ito, and of Paul Tol.
SERIES = [INK, "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2"]
SERIES += ["#d55e00", "#999933", "#aa4499", "#44aa99", "#7766cc", "#888888"]
MOST_SERIES = 6
"""How many lines a chart has at most, unless more are asked for."""

_DARK_RED_TO_BLUE = ["#f4877d", "#9c3f3c", "#4f2c2e", "#263c54", "#2f6399", "#7ab8f0"]
_DARK_ORANGE_TO_PURPLE = [
    "#f5b05c",
    "#8f5717",
    "#4d3820",
    "#292c33",
    "#39345a",
    "#5f50a3",
    "#bfaef5",
]
DARK = {
    INK: "#e9ebef",
    MUTED: "#a3aab5",
    GREY: "#69717d",
    RULE: "#2c3038",
    PAPER: "#15171c",
    **dict(zip(RED_TO_BLUE, _DARK_RED_TO_BLUE, strict=True)),
    **dict(zip(ORANGE_TO_PURPLE, _DARK_ORANGE_TO_PURPLE, strict=True)),
    ORANGE: "#ff9a4d",
}
"""What the page's dark theme puts in place of each colour. Strong colours become bright."""

WIDTH = 640
"""The width of a saved image in pixels. The page fits each chart to its column."""

_LABELS = {"labelColor": MUTED, "labelFontSize": 12, "titleColor": MUTED, "titleFontSize": 12}
CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "background": PAPER,
    "view": {"stroke": None},
    "axis": {**_LABELS, "titleFontWeight": "normal", "titlePadding": 8, "labelPadding": 6}
    | {"domain": False, "ticks": False, "gridColor": RULE},
    "axisQuantitative": {"tickCount": 6},
    "legend": {**_LABELS, "titleFontWeight": "normal", "orient": "top", "offset": 10}
    | {"gradientLength": 240, "gradientThickness": 9, "titleLimit": 340, "symbolOpacity": 1},
    "text": {"color": INK, "fontSize": 12},
    "title": {"anchor": "start", "color": INK, "fontSize": 18, "offset": 16}
    | {"subtitleColor": MUTED, "subtitleFontSize": 12, "subtitlePadding": 8},
}


def _wrapped(param: str, width: int) -> str:
    """Return a Vega expression that breaks a text parameter into lines of `width` characters."""
    # SVG cannot hold a control character, so each becomes a space.
    printable = rf"replace({param}, regexp('[\\x00-\\x1f]', 'g'), ' ')"
    # A line is the longest run that ends before a space, or else a cut through one long word.
    one_line = rf"(.{{1,{width}}})( +|$)|(.{{{width}}})"
    return rf"replace({printable}, regexp('{one_line}', 'g'), '$1$3\n')"


FRAME = {
    "padding": 16,
    "title": {
        "text": {"expr": rf"split(trim({_wrapped('headline', 62)}), '\n')"},
        "subtitle": {
            "expr": rf"split(trim({_wrapped('note', 100)} + {_wrapped('source', 100)}), '\n')"
        },
        "frame": "bounds",
    },
}
"""What a saved chart adds, so that it stands alone: the params `headline`, `note` and `source`."""
