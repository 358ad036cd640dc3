"""Short ways to write the parts of a Vega-Lite chart.

A chart is a stack of layers. Each draws one kind of mark from a named table, after any
transforms, and encodes the table's fields as position, colour and so on. In a Vega expression,
`datum` is the current row.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, cast

from ballotbench.render.charts.style import CONFIG, WIDTH

Spec = dict[str, Any]
"""A Vega-Lite specification, or a part of one."""
Arguments = ParamSpec("Arguments")

RACE_TOOLTIP = {"expr": "datum.unit"}
"""A tooltip that is a unit's code, which the page turns into that race's figures."""


def chart(describe: Callable[Arguments, Spec]) -> Callable[Arguments, str]:
    """Decorate a function that describes a chart, so that it returns JSON in the shared style.

    The JSON only names its tables, which are supplied when it is drawn. One chart therefore
    serves every entry and election, and is cached, so the arguments must be hashable.
    """

    @wraps(describe)
    def as_json(*args: Any, **kwargs: Any) -> str:
        size = {"width": WIDTH, "autosize": {"type": "fit-x", "contains": "padding"}}
        spec = describe(*args, **kwargs) | size | {"config": CONFIG}
        return json.dumps(spec, separators=(",", ":"))

    return cast(Callable[Arguments, str], cache(as_json))


def layer(table: str, mark: Spec, *transforms: Spec, **encoding: Any) -> Spec:
    """Return a layer that draws a mark for each row of the named table, after the transforms."""
    return {"data": {"name": table}, "mark": mark, "transform": transforms, "encoding": encoding}


def mark(kind: str, **style: Any) -> Spec:
    """Return a Vega-Lite mark, such as a `rect`, a `line` or a `text`, with its fixed style."""
    return {"type": kind, **style}


def quantitative(field: str, **options: Any) -> Spec:
    """Return the encoding of a field of numbers, with options such as its `scale` and `title`."""
    return {"field": field, "type": "quantitative", **options}


def nominal(field: str, **options: Any) -> Spec:
    """Return the encoding of a field of categories that have no order, or of text."""
    return {"field": field, "type": "nominal", **options}


def ordinal(field: str, **options: Any) -> Spec:
    """Return the encoding of a field of ordered categories, which are evenly spaced."""
    return {"field": field, "type": "ordinal", **options}


def expr(expression: str) -> Spec:
    """Return a property whose value Vega works out from an expression as it draws."""
    return {"expr": expression}


def where(test: str) -> Spec:
    """Return a transform that keeps the rows for which a Vega expression is true."""
    return {"filter": test}


def calculate(**expressions: str) -> Sequence[Spec]:
    """Return transforms that add a field for each keyword, in order, from its Vega expression."""
    return [{"calculate": expression, "as": name} for name, expression in expressions.items()]


def min_and_max(field: str) -> Sequence[Spec]:
    """Return the aggregates that give a field's extremes the names `min` and `max`."""
    return [{"op": op, "field": field, "as": op} for op in ("min", "max")]


def either(test: str, then: object, otherwise: object) -> Spec:
    """Return an encoding that is `then` where a Vega expression is true, else `otherwise`."""
    return {"condition": {"test": test, "value": then}, "value": otherwise}


def colours(field: str, by_value: Mapping[str, str], **options: Any) -> Spec:
    """Return the encoding that gives each category of a field its own fixed colour."""
    scale = {"domain": list(by_value), "range": list(by_value.values())}
    return nominal(field, scale=scale, title=None, **options)


def tooltip(field: str, title: str, number_format: str | None = None) -> Spec:
    """Return one line of a tooltip: a field as text, or as a number in a d3 format."""
    if number_format is None:
        return nominal(field, title=title)
    return quantitative(field, title=title, format=number_format)
