"""The charts that set entries side by side."""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    either,
    expr,
    layer,
    mark,
    min_and_max,
    nominal,
    ordinal,
    quantitative,
    tooltip,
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

_RMSE_TITLE = "RMSE, in points"
_HORIZONTAL_LABELS = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 5}


@chart
def by_election(score: str = "rmse", title: str = _RMSE_TITLE) -> Spec:
    """Draw each entry's `score` in each election, from the table `by_election`."""
    x = ordinal("election", title=None, axis=_HORIZONTAL_LABELS)
    return _score_lines("by_election", x, tooltip("election", "Election"), score, title)


@chart
def by_horizon(score: str = "rmse", title: str = _RMSE_TITLE) -> Spec:
    """Draw each entry's `score` as the election nears, from the table `by_horizon`."""
    scale = {"reverse": True, "nice": False}
    x = quantitative("horizon", title="Days before the election", scale=scale, axis={"grid": False})
    return _score_lines("by_horizon", x, tooltip("horizon", "Days out"), score, title)


@chart
def by_group(title: str) -> Spec:
    """Draw each entry's `score` in each group of races, from the table `by_group`."""
    x = ordinal("group", title=None, sort=None, axis=_HORIZONTAL_LABELS)
    lines = _score_lines("by_group", x, tooltip("group", "Group"), "score", title)
    # Groups need have no order, so the points stand side by side, and no line joins them.
    _, points = lines["layer"]
    points["encoding"]["x"] = x | {"scale": {"paddingInner": 0.5}}
    points["encoding"]["xOffset"] = nominal("entry", sort=None)
    return lines | {"layer": [points]}


def _score_lines(table: str, x: Spec, x_tooltip: Spec, score: str, title: str) -> Spec:
    """Draw a line of a score against `x` for each entry, told apart by shape as well as colour."""
    score_name = "RMSE" if score == "rmse" else "Score"
    legend = {"columns": expr("width < 700 ? 2 : 3"), "labelLimit": expr("width / 2 - 24")}
    entry = nominal("entry", sort=None, title=None, legend=legend)
    colour = entry | {"scale": {"range": SERIES}}
    position = {"x": x, "y": quantitative(score, title=title)}
    line = mark("line", strokeWidth=1.5, opacity=0.8)
    points = layer(
        table,
        mark("point", filled=True, size=60, opacity=1),
        **position,
        color=colour,
        shape=entry,
        tooltip=[tooltip("entry", "Entry"), x_tooltip, tooltip(score, score_name, ".2f")],
    )
    return {
        "layer": [layer(table, line, **position, color=colour | {"legend": None}), points],
        "resolve": {"scale": {"color": "independent", "shape": "independent"}},
        "height": 280,
    }


@chart
def dots(title: str, from_zero: bool) -> Spec:
    """Draw a dot for each `label` and `value` in the table `dots`, solid if it `is_marked`.

    `from_zero` is for changes. It adds a line at 0, and each row's interval from `low` to `high`.
    """

    def x(field: str) -> Spec:
        """Put a field on the x axis, which all the layers share."""
        return quantitative(field, title=title, scale={"zero": from_zero, "padding": 14})

    axis = {"labelColor": INK, "labelLimit": 260, "grid": True}
    y = nominal("label", sort=None, title=None, axis=axis)
    dot = mark("point", size=90, opacity=1, stroke=INK, strokeWidth=1.5)
    line = mark("rule", color=GREY, strokeWidth=3)
    layers = [layer("dots", dot, x=x("value"), y=y, fill=either("datum.is_marked", INK, PAPER))]
    if from_zero:
        zero = layer("dots", mark("rule", color=MUTED, aria=False), x={"datum": 0})
        layers = [zero, layer("dots", line, x=x("low"), x2={"field": "high"}, y=y), *layers]
    return {"layer": layers, "height": {"step": 26}}


@chart
def schemes() -> Spec:
    """Draw each model's leave-one-out and forward RMSE as two joined dots, from `schemes`."""

    def x(field: str) -> Spec:
        """Put a field on the x axis of RMSE, which all the layers share."""
        return quantitative(field, title=_RMSE_TITLE, scale={"zero": False, "padding": 14})

    axis = {"labelColor": INK, "labelLimit": 150, "labelOffset": -6}
    y = nominal("entry", sort=None, title=None, axis=axis)
    years = mark("text", align="right", dx=-6, dy=8, fontSize=10, color=MUTED, limit=150)
    rule = mark("rule", color=GREY, strokeWidth=2)
    dots = layer(
        "schemes",
        # The forward dot is larger, so that both show where the two are equal.
        mark("circle", opacity=1, size=expr("datum.scheme == 'Forward' ? 190 : 60")),
        {"fold": ["forward", "loeo"], "as": ["scheme", "rmse"]},
        *calculate(scheme="datum.scheme == 'loeo' ? 'Leave one out' : 'Forward'"),
        x=x("rmse"),
        y=y,
        color=colours("scheme", {"Leave one out": INK, "Forward": ORANGE}),
        tooltip=[
            tooltip("entry", "Entry"),
            tooltip("loeo", "Leave-one-out", ".2f"),
            tooltip("forward", "Forward", ".2f"),
        ],
    )
    layers = [
        layer("schemes", years, x={"value": 0}, y=y, text=nominal("elections")),
        layer("schemes", rule, x=x("loeo"), x2={"field": "forward"}, y=y),
        dots,
    ]
    return {"layer": layers, "height": {"step": 42}}


@chart
def sweep(x_setting: str, y_setting: str) -> Spec:
    """Draw a heat map of RMSE over two settings from the table `sweep`, outlining the best."""

    def setting(axis: str, title: str, order: str) -> Spec:
        """Encode a setting's values, which are text, in the order of their numbers."""
        sort = {"field": f"{axis}_order", "op": "min", "order": order}
        return ordinal(axis, sort=sort, title=title, axis=_HORIZONTAL_LABELS)

    cell = {
        "x": setting("x", x_setting, "ascending"),
        "y": setting("y", y_setting, "descending"),
        # The settings' names stay data, since a tooltip's titles become code.
        "tooltip": [tooltip("settings", "Settings"), tooltip("rmse", "RMSE", ".3f")],
        "description": nominal("settings"),
    }
    extremes = {"joinaggregate": min_and_max("rmse")}
    scale = {"range": ORANGE_TO_PURPLE[3:], "interpolate": "rgb"}
    colour = quantitative("rmse", title="RMSE: fainter is better", scale=scale)
    # A cell shows its figure only if there is room, and in light ink if the cell is dark.
    figure = mark("text", opacity=expr("bandwidth('x') > 28 && bandwidth('y') > 14 ? 1 : 0"))
    ink = either("datum.rmse > datum.min + 0.8 * (datum.max - datum.min)", PAPER, INK)
    outline = mark("rect", filled=False, stroke=ORANGE, strokeWidth=3)
    layers = [
        layer("sweep", mark("rect", stroke=PAPER), **cell, color=colour),
        layer("sweep", outline, where("datum.best"), **cell),
        layer(
            "sweep", figure, extremes, **cell, text=quantitative("rmse", format=".2f"), color=ink
        ),
    ]
    return {"layer": layers, "height": 260}


@chart
def coefficient_paths(setting: str) -> Spec:
    """Draw a heat map of each coefficient at each penalty, from the table `coefficient_paths`.

    Terms in different units cannot share an axis, so each gets a row that is shaded relative to
    its own largest value. `setting` is the name of the penalty.
    """
    axis = _HORIZONTAL_LABELS | {"orient": "top", "format": ".3~g"}
    cell = {
        "x": ordinal("alpha", title=setting, axis=axis),
        "y": nominal("term", sort=None, title=None, axis={"labelLimit": 170, "labelFontSize": 11}),
        "tooltip": [
            tooltip("term", "Term"),
            tooltip("alpha", "Alpha", "~g"),
            tooltip("value", "Median", ".4~g"),
            tooltip("rmse", "RMSE", ".3f"),
        ],
        "description": nominal("term"),
    }
    colour = quantitative(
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
        text=quantitative("value", format=".3f"),
        color=either("abs(datum.relative) > 0.8", PAPER, INK),
    )
    cells = layer("coefficient_paths", mark("rect", stroke=PAPER), **cell, color=colour)
    return {"layer": [cells, figures], "height": {"step": 20}}
