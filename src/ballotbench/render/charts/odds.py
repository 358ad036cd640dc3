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
from ballotbench.render.charts.style import BLUE, GREY, INK, ORANGE, PAPER, PURPLE, RED, RED_TO_BLUE

_SHARE_OF_DRAWS = {"title": None, "axis": {"format": "~%", "tickCount": 4}}
_WHOLE_NUMBERS = {"format": "d", "tickMinStep": 1, "grid": False}


@chart
def seats(
    seat_word: str, outcomes: tuple[str, ...], has_marks: bool, least_chance: float = 0
) -> Spec:
    """Draw the histogram of the Democrats' seats from the table `electors`, coloured by winner.

    `outcomes` names a Republican win, any tie and a Democratic win, and is empty if nobody wins
    overall. With `has_marks`, the table `marks` adds lines at the majority or the result.
    A bar with less than `least_chance` is left out, so that the axis spans only what may happen.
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
        where(f"datum.chance >= {least_chance}"),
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
def chamber(groups: tuple[str, ...]) -> Spec:
    """Draw all the seats of a chamber as one bar, from the tables `chamber` and `majority`.

    `groups` names its five parts: the Democrats' seats without a race, the races that favour them,
    the toss-ups, and the same two for the Republicans in reverse. An empty name leaves a part out.
    """

    def x(field: str) -> Spec:
        """Put a field on the x axis of seats, which all the layers share."""
        return quantitative(field, axis=None, scale={"nice": False})

    five_shades = [BLUE, RED_TO_BLUE[-2], GREY, RED_TO_BLUE[1], RED]
    shades = {group: shade for group, shade in zip(groups, five_shades, strict=True) if group}
    bar = layer(
        "chamber",
        mark("rect", y=20, y2=52, stroke=PAPER),
        x=x("start"),
        x2={"field": "end"},
        color=colours("group", shades, legend={"orient": "bottom", "columns": 2, "labelLimit": 0}),
        tooltip=[tooltip("group", "Seats"), tooltip("seats", "Count")],
    )
    counts = layer(
        "chamber",
        mark("text", y=62, fontWeight="bold", fontSize=14, aria=False),
        *calculate(middle="(datum.start + datum.end) / 2"),
        x=x("middle"),
        text=nominal("seats"),
    )
    line = layer("majority", mark("rule", color=INK, strokeWidth=2, y=14, y2=52), x=x("at"))
    label = layer("majority", mark("text", y=6), x=x("at"), text=nominal("label"))
    return {"layer": [bar, counts, line, label], "height": 68}


@chart
def seats_by_vote(seat_word: str, majority: int | None) -> Spec:
    """Draw the mean seats and their 80% band against the national vote, from `by_vote`."""
    x = quantitative(
        "vote",
        title="Democratic share of the average district",
        scale={"zero": False, "nice": False, "padding": 8},
        axis={"grid": False},
    )

    def y(field: str) -> Spec:
        """Put a field on the y axis of counts, which all the layers share."""
        return quantitative(field, title=f"Democratic {seat_word}", scale={"zero": False})

    facts = [
        tooltip("vote", "National vote", ".1f"),
        tooltip("seats", seat_word.capitalize(), ".0f"),
        tooltip("lo80", "80% low"),
        tooltip("hi80", "80% high"),
    ]
    if majority is not None:
        facts.append(tooltip("win_chance", "Chance of a majority", ".0%"))
    band = mark("area", color=PURPLE, opacity=0.2, aria=False)
    dots = mark("circle", color=PURPLE, opacity=1)
    size = quantitative("chance", legend=None, scale={"range": [12, 110]})
    layers = [
        layer("by_vote", band, x=x, y=y("lo80"), y2={"field": "hi80"}),
        layer("by_vote", dots, x=x, y=y("seats"), size=size, tooltip=facts),
    ]
    if majority is not None:
        at_majority = {"data": {"values": [{"seats": majority}]}, "encoding": {"y": y("seats")}}
        label = mark("text", text=f"{majority} needed", fontWeight="bold", align="left", x=4, dy=-9)
        layers.append(at_majority | {"mark": mark("rule", color=INK, strokeDash=[4, 3])})
        layers.append(at_majority | {"mark": label})
    return {"layer": layers, "height": 260}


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
