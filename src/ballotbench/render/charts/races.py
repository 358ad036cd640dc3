"""The charts of one entry that have a mark for each race, election or term."""

from ballotbench.render.charts.parts import (
    RACE_TIP,
    Spec,
    calculate,
    chart,
    colours,
    expr,
    label,
    layer,
    mark,
    number,
    tip,
    where,
)
from ballotbench.render.charts.style import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    PURPLE,
    RED,
    RULE,
)

_DASHED = mark("line", color=MUTED, strokeWidth=1, strokeDash=[4, 3], aria=False)


def _line_at(x: float) -> Spec:
    rule = mark("rule", color=MUTED, aria=False)
    return {"data": {"values": [{}]}, "mark": rule, "encoding": {"x": {"datum": x}}}


@chart
def intervals(measure: str, even: float | None, order: str, marked: tuple[str, ...]) -> Spec:
    """A race is tied at `even`. `order` sorts the rows, and `marked` has `own` or `own_actual`."""
    rows = where("isValid(datum.low)"), *calculate(order=order)
    y = label(
        "unit",
        sort={"field": "order", "op": "max", "order": "descending"},
        title=None,
        axis={"grid": True, "gridOpacity": 0.5, "labelFontSize": 10},
    )

    def x(field: str) -> Spec:
        title = f"Democratic {measure}"
        return number(field, title=title, scale={"zero": False}, axis={"orient": "top"})

    def bar(colour: str, low: str, high: str) -> Spec:
        rule = mark("rule", color=colour, strokeWidth=7, tooltip=RACE_TIP)
        return layer("units", rule, *rows, y=y, x=x(low), x2={"field": high})

    centre = mark("tick", color=PAPER, thickness=2, size=7, opacity=1, aria=False)
    shapes = {"domain": ["Inside", "Outside"], "range": ["circle", "diamond"]}
    results = layer(
        "units",
        mark("point", filled=True, size=50, opacity=1, tooltip=RACE_TIP),
        *rows,
        y=y,
        x=x("own_actual"),
        color=colours("covered", {"Inside": INK, "Outside": ORANGE}, legend=None),
        shape=label("covered", scale=shapes, legend=None),
    )
    layers = [
        bar(RULE, "outer_low", "outer_high"),
        bar(GREY, "low", "high"),
        *([] if even is None else [_line_at(even)]),
        *[layer("units", centre, *rows, y=y, x=x("own"))] * ("own" in marked),
        *[results] * ("own_actual" in marked),
    ]
    return {"layer": layers, "height": {"step": 14}}


@chart
def scatter(measure: str, forecast: str, result: str) -> Spec:
    scale = {"zero": False, "nice": False}
    place = {
        "x": number(forecast, title=f"Forecast {measure}", scale=scale),
        "y": number(result, title=f"Actual {measure}", scale=scale),
    }
    known = where("isValid(datum.error)")
    ends = [
        known,
        {"fold": [forecast, result]},
        {"aggregate": [{"op": op, "field": "value", "as": op} for op in ("min", "max")]},
        {"fold": ["min", "max"]},
        *calculate(
            **dict.fromkeys([forecast, result], "datum.value + (datum.key == 'min' ? -3 : 3)")
        ),
    ]
    circles = layer(
        "units",
        mark("circle", opacity=0.65, stroke=PAPER, strokeWidth=0.7, tooltip=RACE_TIP),
        known,
        **place,
        size=number("electors", legend=None, scale={"domain": [0, 55], "range": [45, 650]}),
        color=colours("winner", {"Democrat": BLUE, "Republican": RED}, legend={"title": "Winner"}),
    )
    beside = expr("(datum.error > 0 ? 1 : -1) * (10 + 1.7 * sqrt(datum.electors))")
    name = mark("text", fontWeight="bold", fontSize=11, dy=beside, aria=False)
    layers = [
        layer("units", _DASHED, *ends, **place),
        circles,
        layer("units", name, where("datum.worst"), **place, text=label("unit")),
    ]
    return {"layer": layers, "height": 380}


@chart
def confidence() -> Spec:
    y = label("band", sort=None, title="Chance of the favourite")
    axis = {"labelExpr": "datum.value % 1 ? '' : datum.value"}
    bars = layer(
        "confidence",
        mark("bar", height=22),
        *calculate(start="datum.end - datum.calls"),
        x=number("start", title="Calls", axis=axis),
        x2={"field": "end"},
        y=y,
        color=colours("call", {"Right": GREY, "Missed": ORANGE}),
        tooltip=[tip("call", "Call"), tip("calls", "Count"), tip("units", "Races")],
    )
    names = mark("text", align="left", dx=5, fontSize=11, limit=150)
    missed = where("datum.call == 'Missed'")
    x = number("end", title="Calls", axis=axis)
    return {
        "layer": [bars, layer("confidence", names, missed, x=x, y=y, text=label("units"))],
        "height": 240,
    }


@chart
def tipping() -> Spec:
    place = {
        "y": label("name", sort=None, title=None, axis={"labelColor": INK}),
        "x": number("tipping", axis=None),
    }
    figure = mark("text", align="left", dx=5, aria=False)
    layers = [
        layer("tipping", mark("bar", color=PURPLE, height=15, tooltip=RACE_TIP), **place),
        layer("tipping", figure, **place, text=label("chance")),
    ]
    return {"layer": layers, "height": {"step": 26}}


@chart
def reliability() -> Spec:
    axis = {"scale": {"domain": [0, 1], "padding": 14, "nice": False}, "axis": {"format": "%"}}
    place = {
        "x": number("win_prob", title="Chance given to the Democrat", **axis),
        "y": number("win_rate", title="How often the Democrat won", **axis),
    }
    ends = [{"win_prob": end, "win_rate": end} for end in (0, 1)]
    bins = layer(
        "reliability",
        mark("circle", color=INK, opacity=0.75),
        **place,
        size=number("n", legend=None, scale={"range": [20, 700]}),
        tooltip=[
            tip("n", "Forecasts"),
            tip("win_prob", "Mean chance", ".1%"),
            tip("win_rate", "Won", ".1%"),
        ],
    )
    diagonal = {"data": {"values": ends}, "mark": _DASHED, "encoding": place}
    return {"layer": [diagonal, bins], "height": 320}


@chart
def coefficients() -> Spec:
    dots = layer(
        "coefficients",
        mark("circle", color=INK, opacity=0.35, size=60),
        {"flatten": ["election", "value"]},
        where("isValid(datum.value)"),
        *calculate(relative="datum.value / datum.largest"),
        x=number(
            "relative",
            title="Share of the term's largest value",
            scale={"domain": [-1, 1], "padding": 8, "nice": False},
            axis={"format": "%", "values": [-1, 0, 1]},
        ),
        y=label(
            "label",
            sort=None,
            title=None,
            axis={"grid": True, "labelLimit": 200, "labelFontSize": 11},
        ),
        tooltip=[tip("term", "Term"), tip("election", "Fold"), tip("value", "Value", ".4~g")],
    )
    return {"layer": [_line_at(0), dots], "height": {"step": 24}}
