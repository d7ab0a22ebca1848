"""Charts and pages, as the engine described and rendered them."""

import html
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ridgeback import _core

File = str | os.PathLike[str]


def _matplotlib() -> Any:
    try:
        from ridgeback import _matplotlib
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "plot() needs matplotlib; install ridgeback[plot], or use save(), which does not"
        ) from error
    return _matplotlib


def _write(file: File, suffix: str, content: str) -> None:
    if Path(file).suffix.lower() not in ("", suffix):
        raise ValueError(
            f"Cannot save {os.fspath(file)!r}: a page is saved as .html and a chart as .svg; "
            "for other formats, save the figure of plot()"
        )
    _core.write_whole(file, content)


@dataclass(frozen=True)
class Chart:
    """One chart. `description` holds its words and every number that it draws."""

    name: str
    description: dict[str, Any] = field(repr=False)
    svg: str = field(repr=False)

    @classmethod
    def of(cls, chart: _core.Chart) -> Self:
        description = json.loads(chart.json())
        return cls(description["name"], description, chart.svg())

    def plot(self, ax: Any = None) -> Any:
        """Draws on these matplotlib axes, or on new ones, and returns them."""
        return _matplotlib().draw(self.description, ax)

    def save(self, file: File) -> None:
        """Writes SVG, whole or not at all."""
        _write(file, ".svg", self.svg)

    def _repr_svg_(self) -> str:
        return self.svg


def plot_charts(charts: Mapping[str, Chart], name: str | None, ax: Any) -> Any:
    """The named chart's axes; the first chart's if only `ax` is given; else a figure of all."""
    if name is None and ax is None:
        return _matplotlib().draw_all([chart.description for chart in charts.values()])
    if name is not None and name not in charts:
        raise ValueError(f"There is no chart named {name!r}; choose one of: {', '.join(charts)}")
    return charts[name or next(iter(charts))].plot(ax)


@dataclass(frozen=True, repr=False)
class Page:
    """Charts with what they show. It prints as text, and shows in a notebook as its HTML."""

    findings: list[str]
    charts: dict[str, Chart]
    text: str
    html: str

    @classmethod
    def of(cls, page: _core.Page) -> Self:
        sections = page.sections
        charts = (Chart.of(chart) for section in sections for chart in section.charts)
        findings = [finding for section in sections for finding in section.findings]
        return cls(findings, {chart.name: chart for chart in charts}, page.text(), page.html())

    def plot(self, chart: str | None = None, ax: Any = None) -> Any:
        """Returns a matplotlib figure of all charts or, given a name or axes, one chart's axes."""
        return plot_charts(self.charts, chart, ax)

    def save(self, file: File) -> None:
        """Writes the page as one .html file, or its first chart as .svg; whole or not at all."""
        if Path(file).suffix.lower() == ".svg":
            next(iter(self.charts.values())).save(file)
        else:
            _write(file, ".html", self.html)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        return (
            '<iframe title="Ridgeback" sandbox="allow-scripts" '
            'style="width: 100%; height: 860px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )
