"""The charts of two distributions: of seats, and of right calls."""

from ballotbench.render.charts.parts import (
    Spec,
    calculate,
    chart,
    colours,
    expr,
    layer,
    mark,
    nominal,
    quantitative,
    tooltip,
    where,
)
from ballotbench.render.charts.style import BLUE, GREY, INK, ORANGE, PURPLE, RED

_SHARE_OF_DRAWS = {"title": None, "axis": {"format": "~%", "tickCount": 4}}
_WHOLE_NUMBERS = {"format": "d", "tickMinStep": 1, "grid": False}


@chart
def seats(seat_word: str, outcomes: tuple[str, ...], has_marks: bool) -> Spec:
    """Draw the histogram of the Democrats' seats from the table `electors`, coloured by winner.

    `outcomes` names a Republican win, any tie and a Democratic win, and is empty if nobody wins
    overall. With `has_marks`, the table `marks` adds lines at the majority or the result.
    """

    def x(field: str) -> Spec:
        """Put a field on the x axis of counts, which all the layers share."""
        scale = {"nice": False, "zero": False}
        return quantitative(
            field, title=f"Democratic {seat_word}", scale=scale, axis=_WHOLE_NUMBERS
        )

    colour = {"value": PURPLE}
    if outcomes:
        shades = [RED, GREY, BLUE] if len(outcomes) == 3 else [RED, BLUE]
        colour = colours("winner", dict(zip(outcomes, shades, strict=True)), legend={"offset": 30})
    bars = layer(
        "electors",
        mark("rect", opacity=0.8),
        *calculate(
            # A bar spans its counts, less a small gap from its neighbours.
            left="datum.first - 0.45",
            right="datum.last + 0.45",
            span="datum.first + (datum.last > datum.first ? ' to ' + datum.last : '')",
        ),
        x=x("left"),
        x2={"field": "right"},
        y=quantitative("chance", **_SHARE_OF_DRAWS),
        y2={"datum": 0},
        color=colour,
        tooltip=[tooltip("span", seat_word.capitalize()), tooltip("chance", "Chance", ".2%")],
    )
    dashes = {"domain": ["Majority", "Result"], "range": [[4, 3], [1, 0]]}  # Dashed, and solid.
    lines = layer(
        "marks",
        mark("rule", color=INK, strokeWidth=1.5),
        x=x("at"),
        y={"value": -18},
        y2={"value": "height"},
        strokeDash=nominal("kind", legend=None, scale=dashes),
    )
    align = expr("datum.side < 0 ? 'right' : 'left'")
    bold_text = mark("text", fontWeight="bold", align=align, dx=expr("5 * datum.side"))
    labels = layer("marks", bold_text, x=x("at"), y={"value": -11}, text=nominal("label"))
    return {"layer": [bars, lines, labels] if has_marks else [bars], "height": 240}


@chart
def expected_calls() -> Spec:
    """Draw how many right calls a forecast's own chances imply, from the table `calls`.

    The bars assume that races err together, the curve that they are independent, and an orange
    line marks the real count.
    """

    def x(field: str) -> Spec:
        """Put a field on the x axis of counts, which all the layers share."""
        scale = {"zero": False, "nice": False, "padding": 12}
        return quantitative(field, title="Right calls", scale=scale, axis=_WHOLE_NUMBERS)

    shades = {"Races err together": GREY, "Independently": INK}
    colour = colours("errors", shades, legend={"offset": 26})
    bars = layer(
        "calls",
        mark("rect"),
        *calculate(
            errors="'Races err together'", start="datum.calls - 0.45", end="datum.calls + 0.45"
        ),
        x=x("start"),
        x2={"field": "end"},
        y=quantitative("correlated", **_SHARE_OF_DRAWS),
        y2={"datum": 0},
        color=colour,
        tooltip=[
            tooltip("calls", "Right calls"),
            tooltip("correlated", "If races err together", ".1%"),
            tooltip("independent", "If independent", ".1%"),
        ],
    )
    curve = layer(
        "calls",
        mark("line", strokeWidth=1.5, interpolate="monotone"),
        *calculate(errors="'Independently'"),
        x=x("calls"),
        y=quantitative("independent", **_SHARE_OF_DRAWS),
        color=colour,
    )
    real_count = [where("datum.real"), *calculate(label="'Got ' + datum.calls")]
    bold_text = mark("text", fontWeight="bold")
    layers = [
        bars,
        curve,
        layer("calls", mark("rule", color=ORANGE, strokeWidth=2.5), *real_count, x=x("calls")),
        layer(
            "calls", bold_text, *real_count, x=x("calls"), y={"value": -9}, text=nominal("label")
        ),
    ]
    return {"layer": layers, "height": 240}
