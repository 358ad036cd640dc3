"""The charts of one entry that have a mark for each race, election or term."""

from ballotbench.render.charts.parts import (
    RACE_TOOLTIP,
    Spec,
    calculate,
    chart,
    colours,
    expr,
    layer,
    mark,
    min_and_max,
    nominal,
    quantitative,
    tooltip,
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


def _vertical_line(x: float) -> Spec:
    """Return a layer that draws a reference line at this value of the x axis."""
    rule = mark("rule", color=MUTED, aria=False)
    return {"data": {"values": [{}]}, "mark": rule, "encoding": {"x": {"datum": x}}}


@chart
def intervals(
    measure: str,
    even: float | None,
    order: str,
    marked: tuple[str, ...],
    most_races: int | None = None,
) -> Spec:
    """Draw each race's inner and outer interval as bars, from the table `units`.

    Args:
        measure: What the figures measure, for the title of the axis.
        even: The value at which a race is tied, which gets a line; None if there is none.
        order: A Vega expression by which the races are sorted, highest first.
        marked: The columns to mark on the bars: `own` (the forecast), `own_actual` (the result).
        most_races: If given, only so many are drawn: those whose `order` is nearest to a tie.
    """
    transforms = [where("isValid(datum.low)"), *calculate(order=order)]
    if most_races:
        transforms += [
            *calculate(from_tie=f"abs(datum.order - {50 if even is None else even})"),
            {"window": [{"op": "row_number", "as": "place"}], "sort": [{"field": "from_tie"}]},
            where(f"datum.place <= {most_races}"),
        ]
    y = nominal(
        "unit",
        sort={"field": "order", "op": "max", "order": "descending"},
        title=None,
        axis={"grid": True, "gridOpacity": 0.5, "labelFontSize": 10},
    )

    def x(field: str) -> Spec:
        """Put a field on the x axis, which all the layers share."""
        title = f"Democratic {measure}"
        return quantitative(field, title=title, scale={"zero": False}, axis={"orient": "top"})

    def bar(colour: str, low: str, high: str) -> Spec:
        """Return a layer with a bar for each race, between the columns `low` and `high`."""
        rule = mark("rule", color=colour, strokeWidth=7, tooltip=RACE_TOOLTIP)
        return layer("units", rule, *transforms, y=y, x=x(low), x2={"field": high})

    layers = [bar(RULE, "outer_low", "outer_high"), bar(GREY, "low", "high")]
    if even is not None:
        layers.append(_vertical_line(even))
    if "own" in marked:
        tick = mark("tick", color=PAPER, thickness=2, size=7, opacity=1, aria=False)
        layers.append(layer("units", tick, *transforms, y=y, x=x("own")))
    if "own_actual" in marked:
        shapes = {"domain": ["Inside", "Outside"], "range": ["circle", "diamond"]}
        results = layer(
            "units",
            mark("point", filled=True, size=50, opacity=1, tooltip=RACE_TOOLTIP),
            *transforms,
            y=y,
            x=x("own_actual"),
            color=colours("covered", {"Inside": INK, "Outside": ORANGE}, legend=None),
            shape=nominal("covered", scale=shapes, legend=None),
        )
        layers.append(results)
    return {"layer": layers, "height": {"step": 14}}


@chart
def scatter(measure: str, forecast: str, result: str) -> Spec:
    """Plot results against forecasts, naming the worst miss, from the table `units`.

    `forecast` and `result` are the names of the two columns, and `measure` says what they hold.
    """
    scale = {"zero": False, "nice": False}
    position = {
        "x": quantitative(forecast, title=f"Forecast {measure}", scale=scale),
        "y": quantitative(result, title=f"Actual {measure}", scale=scale),
    }
    has_error = where("isValid(datum.error)")
    # These reduce the table to the two ends of the diagonal, 3 points beyond the extreme values.
    end = "datum.value + (datum.key == 'min' ? -3 : 3)"
    diagonal_ends = [
        has_error,
        {"fold": [forecast, result]},
        {"aggregate": min_and_max("value")},
        {"fold": ["min", "max"]},
        *calculate(**{forecast: end, result: end}),
    ]
    circles = layer(
        "units",
        mark("circle", opacity=0.65, stroke=PAPER, strokeWidth=0.7, tooltip=RACE_TOOLTIP),
        has_error,
        **position,
        size=quantitative("electors", legend=None, scale={"domain": [0, 55], "range": [45, 650]}),
        color=colours("winner", {"Democrat": BLUE, "Republican": RED}, legend={"title": "Winner"}),
    )
    # The name stands clear of its circle, on the side away from the diagonal.
    offset = expr("(datum.error > 0 ? 1 : -1) * (10 + 1.7 * sqrt(datum.electors))")
    name = mark("text", fontWeight="bold", fontSize=11, dy=offset, aria=False)
    layers = [
        layer("units", _DASHED, *diagonal_ends, **position),
        circles,
        layer("units", name, where("datum.worst"), **position, text=nominal("unit")),
    ]
    return {"layer": layers, "height": 380}


@chart
def confidence() -> Spec:
    """Draw stacked bars of right and missed calls by how sure they were, from `confidence`."""
    y = nominal("band", sort=None, title="Chance of the favourite")
    # Only whole numbers of calls are labelled.
    axis = {"labelExpr": "datum.value % 1 ? '' : datum.value"}
    bars = layer(
        "confidence",
        mark("bar", height=22),
        *calculate(start="datum.end - datum.calls"),
        x=quantitative("start", title="Calls", axis=axis),
        x2={"field": "end"},
        y=y,
        color=colours("call", {"Right": GREY, "Missed": ORANGE}),
        tooltip=[tooltip("call", "Call"), tooltip("calls", "Count"), tooltip("units", "Races")],
    )
    names = mark("text", align="left", dx=5, fontSize=11)
    missed = where("datum.call == 'Missed'")
    x = quantitative("end", title="Calls", axis=axis)
    return {
        "layer": [bars, layer("confidence", names, missed, x=x, y=y, text=nominal("label"))],
        "height": 240,
    }


@chart
def tipping() -> Spec:
    """Draw a bar for each race's chance of deciding the election, from the table `tipping`."""
    position = {
        "y": nominal("name", sort=None, title=None, axis={"labelColor": INK}),
        # The longest bar leaves room for its figure.
        "x": quantitative("tipping", axis=None, scale={"range": [0, expr("width - 44")]}),
    }
    figure = mark("text", align="left", dx=5, aria=False)
    layers = [
        layer("tipping", mark("bar", color=PURPLE, height=15, tooltip=RACE_TOOLTIP), **position),
        layer("tipping", figure, **position, text=nominal("chance")),
    ]
    return {"layer": layers, "height": {"step": 26}}


@chart
def reliability() -> Spec:
    """Plot how often Democrats won against the chance given them, from the table `reliability`."""
    axis = {"scale": {"domain": [0, 1], "padding": 14, "nice": False}, "axis": {"format": "%"}}
    position = {
        "x": quantitative("win_prob", title="Chance given to the Democrat", **axis),
        "y": quantitative("win_rate", title="How often the Democrat won", **axis),
    }
    ends = [{"win_prob": end, "win_rate": end} for end in (0, 1)]
    bins = layer(
        "reliability",
        mark("circle", color=INK, opacity=0.75),
        **position,
        size=quantitative("n", legend=None, scale={"range": [20, 700]}),
        tooltip=[
            tooltip("n", "Forecasts"),
            tooltip("win_prob", "Mean chance", ".1%"),
            tooltip("win_rate", "Won", ".1%"),
        ],
    )
    diagonal = {"data": {"values": ends}, "mark": _DASHED, "encoding": position}
    return {"layer": [diagonal, bins], "height": 320}


@chart
def coefficients() -> Spec:
    """Draw a dot for each term's coefficient in each fold, from the table `coefficients`.

    Terms are in different units, so each is shown relative to its own largest value.
    """
    dots = layer(
        "coefficients",
        mark("circle", color=INK, opacity=0.35, size=60),
        {"flatten": ["election", "value"]},
        where("isValid(datum.value)"),
        *calculate(relative="datum.value / datum.largest"),
        x=quantitative(
            "relative",
            title="Share of its largest value",
            scale={"domain": [-1, 1], "padding": 8, "nice": False},
            axis={"format": "%", "values": [-1, 0, 1]},
        ),
        y=nominal(
            "label",
            sort=None,
            title=None,
            axis={"grid": True, "labelLimit": 200, "labelFontSize": 11},
        ),
        tooltip=[
            tooltip("term", "Term"),
            tooltip("election", "Fold"),
            tooltip("value", "Value", ".4~g"),
        ],
    )
    return {"layer": [_vertical_line(0), dots], "height": {"step": 24}}
