"""Short ways to write the parts of a Vega-Lite chart."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, cast

from ballotbench.render.charts.style import CONFIG, WIDTH

Spec = dict[str, Any]
Arguments = ParamSpec("Arguments")

RACE_TIP = {"expr": "datum.unit"}
"""A tooltip that is a unit's code, which the page turns into that race's figures."""


def chart(describe: Callable[Arguments, Spec]) -> Callable[Arguments, str]:
    """Make a function's chart whole, as JSON. Its tables are named, and supplied when drawn."""

    @wraps(describe)
    def whole(*arguments: Any, **named: Any) -> str:
        fitted = {"width": WIDTH, "autosize": {"type": "fit-x", "contains": "padding"}}
        spec = describe(*arguments, **named) | fitted | {"config": CONFIG}
        return json.dumps(spec, separators=(",", ":"))

    return cast(Callable[Arguments, str], cache(whole))


def layer(table: str, drawn: Spec, *transform: Spec, **encoding: Any) -> Spec:
    return {"data": {"name": table}, "mark": drawn, "transform": transform, "encoding": encoding}


def mark(kind: str, **style: Any) -> Spec:
    return {"type": kind, **style}


def number(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **options}


def label(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "nominal", **options}


def expr(text: str) -> Spec:
    return {"expr": text}


def where(test: str) -> Spec:
    return {"filter": test}


def calculate(**fields: str) -> Sequence[Spec]:
    return [{"calculate": text, "as": name} for name, text in fields.items()]


def either(test: str, then: object, otherwise: object) -> Spec:
    return {"condition": {"test": test, "value": then}, "value": otherwise}


def colours(field: str, by_value: Mapping[str, str], **options: Any) -> Spec:
    scale = {"domain": list(by_value), "range": list(by_value.values())}
    return label(field, scale=scale, title=None, **options)


def tip(field: str, title: str, number_format: str | None = None) -> Spec:
    if number_format is None:
        return label(field, title=title)
    return number(field, title=title, format=number_format)
