"""The charts that set entries side by side."""

from typing import Any

import altair as alt

from ballotbench.report.style import (
    GREY,
    INK,
    MUTED,
    ORANGE,
    ORANGE_TO_PURPLE,
    PAPER,
    SERIES,
    chart,
    colours,
    tip,
)

_RMSE = "RMSE, in points"


def by_election() -> Any:
    x = alt.X("election:O", title=None).axis(labelAngle=0, labelOverlap=True, labelSeparation=6)
    return _lines("by_election", x, tip("election", "Election"))


def by_horizon() -> Any:
    x = alt.X("horizon:Q", title="Days before the election").scale(reverse=True, nice=False)
    return _lines("by_horizon", x.axis(grid=False), tip("horizon", "Days out"))


def _lines(table: str, x: alt.X, when: alt.Tooltip) -> Any:
    """A line for each entry, told apart by shape as well as by colour."""
    legend = alt.Legend(
        columns=alt.ExprRef("width < 700 ? 2 : 3"), labelLimit=alt.ExprRef("width / 2 - 24")
    )
    entry: dict[str, Any] = {"shorthand": "entry:N", "sort": None, "title": None, "legend": legend}
    colour = alt.Color(**entry).scale(range=SERIES)
    lines = chart(table).encode(x, alt.Y("rmse:Q", title=_RMSE), colour)
    return (
        alt.layer(
            lines.mark_line(strokeWidth=1.5, opacity=0.8).encode(colour.legend(None)),
            lines.mark_point(filled=True, size=60, opacity=1).encode(
                alt.Shape(**entry),
                tooltip=[tip("entry", "Entry"), when, tip("rmse", "RMSE", ".2f")],
            ),
        )
        .resolve_scale(color="independent", shape="independent")
        .properties(height=280)
    )


def schemes() -> Any:
    x = alt.X(field="rmse", type="quantitative", title=_RMSE).scale(zero=False, padding=14)
    pairs = chart("schemes").encode(
        alt.Y("entry:N", sort=None, title=None).axis(
            labelColor=INK, labelLimit=150, labelOffset=-6
        ),
        tooltip=[
            tip("entry", "Entry"),
            tip("loeo", "Leave-one-out", ".2f"),
            tip("forward", "Forward", ".2f"),
        ],
    )
    colour = colours("scheme", Leave_one_out=INK, Forward=ORANGE)
    return alt.layer(
        pairs.mark_text(align="right", dx=-6, dy=8, fontSize=10, color=MUTED, limit=150).encode(
            x=alt.value(0), text="elections:N"
        ),
        pairs.mark_rule(color=GREY, strokeWidth=2).encode(x.field("loeo"), x2="forward"),
        pairs.transform_fold(["forward", "loeo"], ["scheme", "rmse"])
        .transform_calculate(scheme="datum.scheme == 'loeo' ? 'Leave one out' : 'Forward'")
        .mark_circle(opacity=1, size=alt.ExprRef("datum.scheme == 'Forward' ? 190 : 60"))
        .encode(x, colour),
    ).properties(height=alt.Step(42))


def sweep() -> Any:
    axis: dict[str, Any] = {"labelOverlap": True, "labelSeparation": 4, "labelAngle": 0}
    cells = (
        chart("sweep")
        .transform_joinaggregate(low="min(rmse)", high="max(rmse)")
        .encode(
            alt.X("x:O", sort=alt.EncodingSortField("x_order", "min")).axis(title=None, **axis),
            alt.Y("y:O", sort=alt.EncodingSortField("y_order", "min", "descending")).axis(
                title=None, **axis
            ),
            tooltip=[tip("x", "Across"), tip("y", "Up"), tip("rmse", "RMSE", ".3f")],
        )
    )
    # An axis cannot take its title from the data, so the settings are named by marks.
    names = chart("sweep").transform_filter("datum.best")
    dark = "datum.rmse > datum.low + 0.55 * (datum.high - datum.low)"
    roomy = "bandwidth('x') > 28 && bandwidth('y') > 14"
    return alt.layer(
        cells.mark_rect(stroke=PAPER).encode(
            alt.Color("rmse:Q", title="RMSE: paler is better")
            .scale(scheme="purples")
            .legend(offset=28)
        ),
        names.mark_text(align="left", dx=-30, dy=-12, fontWeight="bold").encode(
            x=alt.value(0), y=alt.value(0), text="down:N"
        ),
        names.mark_text(align="right", dy=32, fontWeight="bold").encode(
            x=alt.value("width"), y=alt.value("height"), text="across:N"
        ),
        cells.transform_filter("datum.best").mark_rect(fill=None, stroke=ORANGE, strokeWidth=3),
        cells.mark_text(opacity=alt.ExprRef(f"{roomy} ? 1 : 0")).encode(
            alt.Text("rmse:Q", format=".2f"),
            color=alt.when(dark).then(alt.value(PAPER)).otherwise(alt.value(INK)),
        ),
    ).properties(height=260)


def coefficient_paths() -> Any:
    """A row for each term, since terms in different units cannot share an axis."""
    x = alt.X("alpha:O", title=None).axis(
        orient="top", format=".3~g", labelAngle=0, labelOverlap=True, labelSeparation=4
    )
    cells = chart("coefficient_paths").encode(
        x,
        alt.Y("term:N", sort=None, title=None).axis(labelLimit=170, labelFontSize=11),
        tooltip=[
            tip("term", "Term"),
            tip("alpha", "Alpha", "~g"),
            tip("value", "Median", ".4~g"),
            tip("rmse", "RMSE", ".3f"),
        ],
    )
    name = chart("coefficient_paths").transform_aggregate(groupby=["setting"])
    return alt.layer(
        cells.mark_rect(stroke=PAPER).encode(
            alt.Color("relative:Q", title="Share of the term's largest value")
            .scale(domain=[-1, 1], range=ORANGE_TO_PURPLE, interpolate="rgb")
            .legend(format="%", values=[-1, 0, 1], gradientLength=160)
        ),
        name.mark_text(align="right", dx=-6, dy=-12, fontWeight="bold").encode(
            x=alt.value(0), y=alt.value(0), text="setting:N"
        ),
        cells.transform_filter("datum.value != 0")
        .mark_text(fontSize=11, opacity=alt.ExprRef("bandwidth('x') > 36 ? 1 : 0"))
        .encode(
            alt.Text("value:Q", format=".3f"),
            color=alt.when("datum.relative > 0.75 || datum.relative < -0.9")
            .then(alt.value(PAPER))
            .otherwise(alt.value(INK)),
        ),
    ).properties(height=alt.Step(20))
