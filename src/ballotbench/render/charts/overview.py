"""The charts that set entries side by side."""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    either,
    expr,
    label,
    layer,
    mark,
    number,
    tip,
    where,
)
from ballotbench.render.charts.style import (
    GREY,
    INK,
    MUTED,
    ORANGE,
    ORANGE_TO_PURPLE,
    PAPER,
    SERIES,
)

_RMSE = "RMSE, in points"
_LEVEL = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 5}


@chart
def by_election() -> Spec:
    x = label("election", type="ordinal", title=None, axis=_LEVEL)
    return _lines("by_election", x, tip("election", "Election"))


@chart
def by_horizon() -> Spec:
    scale, title = {"reverse": True, "nice": False}, "Days before the election"
    x = number("horizon", title=title, scale=scale, axis={"grid": False})
    return _lines("by_horizon", x, tip("horizon", "Days out"))


def _lines(table: str, x: Spec, when: Spec) -> Spec:
    """A line for each entry, told apart by shape as well as by colour."""
    legend = {"columns": expr("width < 700 ? 2 : 3"), "labelLimit": expr("width / 2 - 24")}
    entry = label("entry", sort=None, title=None, legend=legend)
    colour = entry | {"scale": {"range": SERIES}}
    place = {"x": x, "y": number("rmse", title=_RMSE)}
    line = mark("line", strokeWidth=1.5, opacity=0.8)
    points = layer(
        table,
        mark("point", filled=True, size=60, opacity=1),
        **place,
        color=colour,
        shape=entry,
        tooltip=[tip("entry", "Entry"), when, tip("rmse", "RMSE", ".2f")],
    )
    return {
        "layer": [layer(table, line, **place, color=colour | {"legend": None}), points],
        "resolve": {"scale": {"color": "independent", "shape": "independent"}},
        "height": 280,
    }


@chart
def schemes() -> Spec:
    def x(field: str) -> Spec:
        return number(field, title=_RMSE, scale={"zero": False, "padding": 14})

    axis = {"labelColor": INK, "labelLimit": 150, "labelOffset": -6}
    y = label("entry", sort=None, title=None, axis=axis)
    years = mark("text", align="right", dx=-6, dy=8, fontSize=10, color=MUTED, limit=150)
    rule = mark("rule", color=GREY, strokeWidth=2)
    dots = layer(
        "schemes",
        mark("circle", opacity=1, size=expr("datum.scheme == 'Forward' ? 190 : 60")),
        {"fold": ["forward", "loeo"], "as": ["scheme", "rmse"]},
        *calculate(scheme="datum.scheme == 'loeo' ? 'Leave one out' : 'Forward'"),
        x=x("rmse"),
        y=y,
        color=colours("scheme", {"Leave one out": INK, "Forward": ORANGE}),
        tooltip=[
            tip("entry", "Entry"),
            tip("loeo", "Leave-one-out", ".2f"),
            tip("forward", "Forward", ".2f"),
        ],
    )
    layers = [
        layer("schemes", years, x={"value": 0}, y=y, text=label("elections")),
        layer("schemes", rule, x=x("loeo"), x2={"field": "forward"}, y=y),
        dots,
    ]
    return {"layer": layers, "height": {"step": 42}}


@chart
def sweep(across: str, up: str) -> Spec:
    def setting(axis: str, title: str, order: str) -> Spec:
        sort = {"field": f"{axis}_order", "op": "min", "order": order}
        return label(axis, type="ordinal", sort=sort, title=title, axis=_LEVEL)

    cell = {
        "x": setting("x", across, "ascending"),
        "y": setting("y", up, "descending"),
        # The settings' names stay data, since a tooltip's titles become code.
        "tooltip": [tip("settings", "Settings"), tip("rmse", "RMSE", ".3f")],
        "description": label("settings"),
    }
    ends = {"joinaggregate": [{"op": op, "field": "rmse", "as": op} for op in ("min", "max")]}
    scale = {"range": ORANGE_TO_PURPLE[3:], "interpolate": "rgb"}
    colour = number("rmse", title="RMSE: fainter is better", scale=scale)
    figure = mark("text", opacity=expr("bandwidth('x') > 28 && bandwidth('y') > 14 ? 1 : 0"))
    ink = either("datum.rmse > datum.min + 0.8 * (datum.max - datum.min)", PAPER, INK)
    outline = mark("rect", filled=False, stroke=ORANGE, strokeWidth=3)
    layers = [
        layer("sweep", mark("rect", stroke=PAPER), **cell, color=colour),
        layer("sweep", outline, where("datum.best"), **cell),
        layer("sweep", figure, ends, **cell, text=number("rmse", format=".2f"), color=ink),
    ]
    return {"layer": layers, "height": 260}


@chart
def coefficient_paths(setting: str) -> Spec:
    """A row for each term, since terms in different units cannot share an axis."""
    axis = _LEVEL | {"orient": "top", "format": ".3~g"}
    cell = {
        "x": label("alpha", type="ordinal", title=setting, axis=axis),
        "y": label("term", sort=None, title=None, axis={"labelLimit": 170, "labelFontSize": 11}),
        "tooltip": [
            tip("term", "Term"),
            tip("alpha", "Alpha", "~g"),
            tip("value", "Median", ".4~g"),
            tip("rmse", "RMSE", ".3f"),
        ],
        "description": label("term"),
    }
    colour = number(
        "relative",
        title="Of its largest value",
        scale={"domain": [-1, 1], "range": ORANGE_TO_PURPLE, "interpolate": "rgb"},
        legend={"format": "%", "values": [-1, 0, 1], "gradientLength": 130},
    )
    figures = layer(
        "coefficient_paths",
        mark("text", fontSize=11, opacity=expr("bandwidth('x') > 36 ? 1 : 0")),
        where("datum.value != 0"),
        **cell,
        text=number("value", format=".3f"),
        color=either("abs(datum.relative) > 0.8", PAPER, INK),
    )
    cells = layer("coefficient_paths", mark("rect", stroke=PAPER), **cell, color=colour)
    return {"layer": [cells, figures], "height": {"step": 20}}
