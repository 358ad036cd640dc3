"""The charts of a forecast through its campaign.

Each draws the table `weeks`, whose `date` is ISO text. A week without figures breaks the lines.
"""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    either,
    expr,
    layer,
    mark,
    nominal,
    quantitative,
    tooltip,
    where,
)
from ballotbench.render.charts.style import BLUE, GREY, INK, MUTED, ORANGE, PAPER, PURPLE, RED

_HEIGHT = 260
# The dates are read and shown in UTC, so that the reader's time zone cannot move one by a day.
_TIME = calculate(time="toDate(datum.date)")
_DATE_LABEL = "utcFormat(datum.value, utcdate(datum.value) == 1 ? '%b %Y' : '%-d %b %Y')"
_X = {
    "field": "time",
    "type": "temporal",
    "title": None,
    "scale": {"type": "utc", "padding": 10},
    "axis": {
        "grid": False,
        "ticks": True,
        "tickCount": expr("max(4, floor(width / 100))"),
        "labelExpr": _DATE_LABEL,
        "labelSeparation": 8,
    },
}
_POINT_SHAPES = {"poll": "circle", "weekly pool": "diamond", "polling average": "square"}
_COLOUR_OF_LEADER = {
    "condition": [
        {"test": "datum.share > 50", "value": BLUE},
        {"test": "datum.share < 50", "value": RED},
    ],
    "value": MUTED,
}


@chart
def chance_over_time(outcomes: tuple[str, ...]) -> Spec:
    """Draw a line for each outcome's chance. They are columns, such as `Democrats` and `Tie`."""
    shades = {"Democrats": BLUE, "Tie": GREY, "Republicans": RED}
    colour = colours("outcome", {outcome: shades[outcome] for outcome in outcomes})
    axis = {"format": "%", "values": [0, 0.25, 0.5, 0.75, 1]}
    y = quantitative("chance", title=None, scale={"domain": [0, 1]}, axis=axis)
    lines = _line({"fold": outcomes, "as": ["outcome", "chance"]}, y=y, color=colour)
    texts = {f"{outcome}_text": _chance_text(outcome) for outcome in outcomes}
    hover = _hover([tooltip(f"{outcome}_text", outcome) for outcome in outcomes], **texts)
    return {"layer": [*lines, hover], "height": _HEIGHT}


@chart
def seats_over_time(seat_word: str, has_marks: bool) -> Spec:
    """Draw the Democrats' expected `seats` from `low` to `high`, with any lines of `marks`."""
    title = f"Democratic {seat_word}"
    hover = _hover(
        [tooltip("seats", title, ".1f"), tooltip("range", "80% interval")],
        range="isValid(datum.low) ? datum.low + ' to ' + datum.high : ''",
    )
    # A short axis has ticks between the whole numbers, which get no label.
    y = _y(title, axis={"labelExpr": "datum.value % 1 == 0 ? datum.value : ''"})
    lines = _line(y=y | {"field": "seats"}, color={"value": PURPLE})
    marks = _marks(y) if has_marks else []
    return {"layer": [_band(y), *lines, *marks, hover], "height": _HEIGHT}


@chart
def share_over_time(kinds: tuple[str, ...]) -> Spec:
    """Draw one race's `share` from `low` to `high`, with the lines of `marks`.

    The rows of the table `polls` are points, whose shape tells which of the `kinds` each is.
    """
    y = _y("Democratic two-party share")
    hover = _hover(
        [tooltip("share", "Forecast", ".1f"), tooltip("range", "80% interval")],
        range="isValid(datum.low) ? format(datum.low, '.1f') + ' to ' + format(datum.high, '.1f')"
        " : ''",
    )
    layers = [_band(y), hover]
    if kinds:
        shapes = {"domain": kinds, "range": [_POINT_SHAPES[kind] for kind in kinds]}
        # Many points are drawn smaller and fainter, so that they do not hide the forecast.
        is_crowded = "length(data('polls')) > width / 6"
        points = layer(
            "polls",
            mark(
                "point",
                filled=True,
                size=expr(f"{is_crowded} ? 22 : 60"),
                opacity=expr(f"{is_crowded} ? 0.4 : 0.75"),
            ),
            *_TIME,
            *calculate(title="datum.source"),
            x=_X,
            y=y | {"field": "share"},
            fill=_COLOUR_OF_LEADER,
            shape=nominal("kind", title=None, scale=shapes, legend={"symbolFillColor": MUTED}),
            tooltip=[
                tooltip("title", "title"),
                tooltip("date", "Released"),
                tooltip("share", "Democratic two-party share", ".1f"),
            ],
        )
        layers.append(points)
    layers += _line(y=y | {"field": "share"}, color={"value": INK})
    return {"layer": [*layers, *_marks(y)], "height": _HEIGHT}


def _y(title: str, **options: object) -> Spec:
    """Return the y axis that a chart's layers share. Each adds its own `field`."""
    scale = {"zero": False, "nice": False, "padding": 14}
    return {"type": "quantitative", "title": title, "scale": scale, **options}


def _line(*transforms: Spec, **encoding: Spec) -> list[Spec]:
    """Return a line through the weeks, with dots, so that a week between two gaps shows too."""
    line = mark("line", strokeWidth=2.5, strokeJoin="round", aria=False)
    dot_size = expr("length(data('weeks')) > width / 16 ? 6 : 36")
    dots = mark("circle", opacity=1, size=dot_size, aria=False)
    return [layer("weeks", shape, *_TIME, *transforms, x=_X, **encoding) for shape in (line, dots)]


def _band(y: Spec) -> Spec:
    """Return the 80% interval. Its outline keeps a lone week's from having no width."""
    area = mark("area", color=GREY, opacity=0.3, stroke=GREY, strokeWidth=3, aria=False)
    return layer("weeks", area, *_TIME, x=_X, y=y | {"field": "low"}, y2={"field": "high"})


def _marks(y: Spec) -> list[Spec]:
    """Return a labelled line for each row of `marks`: what it takes to win, and any result."""
    y = y | {"field": "at"}
    colour = either("datum.is_result", ORANGE, MUTED)
    rule = layer("marks", mark("rule", strokeDash=[4, 3], strokeWidth=1.5), y=y, color=colour)
    # The labels keep clear of the latest weeks, and of each other, since their lines may be close.
    style = {"x": expr("datum.is_result ? 80 : 2"), "align": "left", "dy": -8, "fontWeight": "bold"}
    halo = mark("text", stroke=PAPER, strokeWidth=3, aria=False, **style)
    labels = [
        layer("marks", text, y=y, text=nominal("label"), color=colour)
        for text in (halo, mark("text", **style))
    ]
    return [rule, *labels]


def _hover(lines: list[Spec], **texts: str) -> Spec:
    """Return an unseen stripe over each week, with a tooltip of these lines under its date."""
    stripe_width = expr("clamp(width / length(data('weeks')), 2, 60)")
    return layer(
        "weeks",
        mark("rule", opacity=0, strokeWidth=stripe_width),
        where("datum.is_forecast"),
        *_TIME,
        *calculate(title="datum.date", **texts),
        x=_X,
        tooltip=[tooltip("title", "title"), *lines],
    )


def _chance_text(field: str) -> str:
    """Return a Vega expression for a chance in per cent, which is never shown as certain."""
    chance = f"datum.{field}"
    return f"{chance} < 0.001 ? '<0.1%' : {chance} > 0.999 ? '>99.9%' : format({chance}, '.1%')"
