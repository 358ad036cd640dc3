"""The charts of one entry, other than its maps."""

from typing import Any

import altair as alt

from ballotbench.report.style import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PAPER,
    RED,
    STATE_TIP,
    chart,
    colours,
    line_at,
    tip,
)

_UNIT_RANGE = alt.Scale(domain=[0, 1], padding=14, nice=False)


def intervals() -> Any:
    units = chart("units").transform_filter("isValid(datum.low)")
    rows = units.encode(
        alt.Y("unit:N", sort=None, title=None).axis(grid=True, gridOpacity=0.5, labelFontSize=10)
    )
    x = (
        alt.X(field="low", type="quantitative", title="Democratic share, in points")
        .scale(zero=False)
        .axis(orient="top")
    )
    bar = {"strokeWidth": 7, "tooltip": STATE_TIP}
    return alt.layer(
        rows.mark_rule(color="#e1e5ea", **bar).encode(x.field("outer_low"), x2="outer_high"),
        rows.mark_rule(color=GREY, **bar).encode(x, x2="high"),
        chart("even").mark_rule(color=MUTED).encode(x.field("share")),
        rows.mark_tick(color=PAPER, thickness=2, size=7, opacity=1).encode(x.field("centre")),
        rows.transform_filter("isValid(datum.covered)")
        .mark_point(filled=True, size=50, opacity=1, tooltip=STATE_TIP)
        .encode(
            x.field("own_actual"),
            colours("covered", Result_inside=INK, Result_outside=ORANGE).legend(None),
            alt.Shape("covered:N", legend=None).scale(
                domain=["Result inside", "Result outside"], range=["circle", "diamond"]
            ),
        ),
    ).properties(height=alt.Step(14))


def scatter() -> Any:
    scale = alt.Scale(zero=False, nice=False)
    x = alt.X("share:Q", title="Forecast Democratic share", scale=scale)
    y = alt.Y("result:Q", title="Result", scale=scale)
    units = chart("units").transform_filter("isValid(datum.error)").encode(x, y)
    size = alt.Size("electors:Q", legend=None).scale(domain=[0, 55], range=[25, 650])
    return alt.layer(
        chart("diagonal").mark_line(color=MUTED, strokeWidth=1, strokeDash=[4, 3]).encode(x, y),
        units.mark_circle(opacity=0.6, stroke=PAPER, strokeWidth=0.7, tooltip=STATE_TIP).encode(
            size, colours("winner", Democrat_won=BLUE, Republican_won=RED)
        ),
        units.transform_filter("datum.worst")
        .mark_text(
            fontWeight="bold",
            fontSize=11,
            dy=alt.ExprRef("(datum.error > 0 ? 1 : -1) * (9 + 1.7 * sqrt(datum.electors))"),
        )
        .encode(text="unit:N"),
    ).properties(height=380)


def confidence() -> Any:
    bands = chart("confidence").encode(alt.Y("band:N", sort=None, title="Chance of the favourite"))
    x = alt.X(field="start", type="quantitative", title="Calls").axis(
        labelExpr="datum.value % 1 ? '' : datum.value"
    )
    return alt.layer(
        bands.mark_bar(height=22).encode(
            x,
            colours("call", Right=GREY, Missed=ORANGE),
            x2="end",
            tooltip=[tip("call", "Call"), tip("calls", "Count"), tip("units", "States")],
        ),
        bands.transform_filter("datum.call == 'Missed'")
        .mark_text(align="left", dx=5, fontSize=11, limit=150)
        .encode(x.field("end"), text="units:N"),
    ).properties(height=240)


def electors() -> Any:
    x = alt.X("electors:Q", title="Democratic electors").scale(nice=False)
    marks = chart("marks").encode(x)
    kinds = ["Majority", "Result"]
    return alt.layer(
        chart("electors")
        .transform_calculate(span="datum.electors + ' to ' + (datum.end - 1)")
        .mark_rect()
        .encode(
            x,
            alt.Y("chance:Q", title=None).axis(format="%", tickCount=4),
            colours("winner", Republican_wins=RED, Tie=GREY, Democrat_wins=BLUE).legend(offset=30),
            x2="end",
            y2=alt.datum(0),
            opacity=alt.value(0.75),
            tooltip=[tip("span", "Electors"), tip("chance", "Chance", ".2%")],
        ),
        marks.mark_rule(color=INK, strokeWidth=1.5).encode(
            y=alt.value(-18),
            y2=alt.value("height"),
            strokeDash=alt.StrokeDash("kind:N", legend=None).scale(
                domain=kinds, range=[[4, 3], [1, 0]]
            ),
        ),
        marks.mark_text(
            fontWeight="bold",
            align=alt.ExprRef("datum.side < 0 ? 'right' : 'left'"),
            dx=alt.ExprRef("5 * datum.side"),
        ).encode(y=alt.value(-11), text="label:N"),
    ).properties(height=240)


def expected_calls() -> Any:
    x = alt.X(field="calls", type="quantitative", title="Right calls").scale(
        zero=False, nice=False, padding=12
    )
    counts = chart("calls").encode(
        x.axis(format="d", tickMinStep=1, grid=False),
        tooltip=[
            tip("calls", "Right calls"),
            tip("correlated", "If states err together", ".1%"),
            tip("independent", "If independent", ".1%"),
        ],
    )
    y = alt.Y(field="correlated", type="quantitative", title=None).axis(format="%", tickCount=4)
    colour = colours("errors", States_err_together=GREY, Independently=INK).legend(offset=26)
    real = counts.transform_filter("datum.real")
    return alt.layer(
        counts.transform_calculate(
            errors="'States err together'", start="datum.calls - 0.45", end="datum.calls + 0.45"
        )
        .mark_rect()
        .encode(x.field("start"), y, colour, x2="end", y2=alt.datum(0)),
        counts.transform_calculate(errors="'Independently'")
        .mark_line(strokeWidth=1.5, interpolate="monotone")
        .encode(y.field("independent"), colour),
        real.mark_rule(color=ORANGE, strokeWidth=2.5),
        real.transform_calculate(label="'Got ' + datum.calls")
        .mark_text(fontWeight="bold")
        .encode(y=alt.value(-9), text="label:N"),
    ).properties(height=240)


def reliability() -> Any:
    x = alt.X("win_prob:Q", title="Chance given to the Democrat", scale=_UNIT_RANGE)
    y = alt.Y("win_rate:Q", title="How often the Democrat won", scale=_UNIT_RANGE)
    ends = alt.InlineData(values=[{"win_prob": end, "win_rate": end} for end in (0, 1)])
    x, y = x.axis(format="%"), y.axis(format="%")
    return alt.layer(
        alt.Chart(ends).mark_line(color=MUTED, strokeWidth=1, strokeDash=[4, 3]).encode(x, y),
        chart("reliability")
        .mark_circle(color=INK, opacity=0.75)
        .encode(
            x,
            y,
            alt.Size("n:Q", legend=None).scale(range=[20, 700]),
            tooltip=[
                tip("n", "Forecasts"),
                tip("win_prob", "Mean chance", ".1%"),
                tip("win_rate", "Won", ".1%"),
            ],
        ),
    ).properties(height=320)


def coefficients() -> Any:
    x = alt.X("relative:Q", title="Share of the term's largest value").scale(
        domain=[-1, 1], padding=8, nice=False
    )
    dots = chart("coefficients").encode(
        x.axis(format="%", values=[-1, 0, 1]),
        alt.Y("label:N", sort=None, title=None).axis(grid=True, labelLimit=200, labelFontSize=11),
        tooltip=[tip("term", "Term"), tip("election", "Fold"), tip("value", "Value", ".4~g")],
    )
    return alt.layer(line_at(x=0), dots.mark_circle(color=INK, opacity=0.35, size=60)).properties(
        height=alt.Step(24)
    )
