"""What the displays of all results share: the summary's layout, and finding a chart by name."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any, ClassVar, NamedTuple

from ballotbench.core.errors import UserError, unknown
from ballotbench.offices.office import Office
from ballotbench.render.notebook.chart import Chart
from ballotbench.render.pages.files import standalone_chart
from ballotbench.render.pages.view import View
from ballotbench.render.tables import html
from ballotbench.render.tables.table import Table

_OTHER_NAMES = {"seats": "electors", "electors": "seats"}
"""Either name draws the office's count, so that one line of code serves every office."""


@dataclass(frozen=True)
class Summary:
    """What a notebook shows of a result, from top to bottom."""

    title: str
    lines: Sequence[str] = ()
    """The answer, and whatever qualifies it."""
    tables: Sequence[Table] = ()
    details: Sequence[str] = ()
    """Notes that stay folded until the reader opens them."""


class Section(NamedTuple):
    """Some charts, and the line under their headlines that says what they are of."""

    view: View
    source: str


class ResultDisplay(ABC):
    """Draws one result. A subclass gives its `summary` and its `sections` of charts."""

    usual_charts: ClassVar[Sequence[str]] = ()
    """`plot()` draws the first of these that the result has, or else the first that it has."""

    @abstractmethod
    def summary(self) -> Summary:
        """Return the result in a few sentences and a table."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Return the result's charts. A subclass's keywords are the options of `plot`."""

    def html(self) -> str:
        """Return the summary as HTML, followed by the names of the charts."""
        summary = self.summary()
        parts = [f"<p><strong>{html.text(summary.title)}</strong></p>"]
        parts.append(html.paragraphs(summary.lines))
        parts += [html.draw(table) for table in summary.tables]
        if summary.details:
            notes = html.paragraphs(summary.details, small=True)
            parts.append(f"<details><summary>Notes on how it was made</summary>{notes}</details>")
        if names := self.chart_names():
            parts.append(html.paragraphs([f".plot(name) draws: {', '.join(names)}."], small=True))
        # These classes keep MathJax from reading a user's text as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    def chart_names(self) -> list[str]:
        """Return the names of the charts that this result has, with the usual one first."""
        return self._names_in(self.sections())

    def plot(self, name: str | None = None, **options: Any) -> Chart:
        """Return the chart of this name, or say why there is none and which there are."""
        self._check_options(options)
        sections = self.sections(**options)
        names = self._names_in(sections)
        if name is None and names:
            name = names[0]
        if _OTHER_NAMES.get(str(name)) in names:
            name = _OTHER_NAMES[str(name)]
        choices = f"Choose from: {', '.join(names)}." if names else "This result has no charts."
        for view, source in sections:
            if name in view.captions:
                caption = view.captions[name]
                if caption.chart is None:
                    # A caption without a chart says why there is none.
                    raise UserError(f"There is no {name}. {caption.title} {choices}")
                return Chart(name, caption.title, standalone_chart(view, name, source))
        if not names:
            raise UserError(f"{choices} Read its table instead.")
        if isinstance(name, int):
            raise UserError(f"plot takes a chart's name first. For a year, give election={name}.")
        raise unknown("chart", name, names)

    def _names_in(self, sections: Sequence[Section]) -> list[str]:
        names = []
        for section in sections:
            names += [name for name, caption in section.view.captions.items() if caption.chart]
        usual = [name for name in self.usual_charts if name in names]
        return list(dict.fromkeys([*usual[:1], *names]))

    def _check_options(self, options: dict[str, Any]) -> None:
        known = list(signature(self.sections).parameters)
        for option in options:
            if option not in known:
                takes = ", ".join(["a chart's name", *(f"{keyword}=" for keyword in known)])
                raise UserError(f"This result's plot has no option {option}=. It takes: {takes}.")


def election_title(office: Office, years: str | int) -> str:
    """Name an office and its elections, as in "Senate, 2018-2024"."""
    name = office.name[0].upper() + office.name[1:]
    return f"{name}, {years}" if years else name


def sentences(*parts: str) -> str:
    """Join the parts that are not empty, each ending in a full stop."""
    return " ".join(f"{part.removesuffix('.')}." for part in parts if part)
