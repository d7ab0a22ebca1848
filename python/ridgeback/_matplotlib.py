"""Draws a chart's description on matplotlib. No text is read as mathematics or TeX."""

from typing import Any

import numpy as np
from matplotlib import pyplot, rcParams
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_POINTS_PER_PIXEL = 0.75


def _draw_series(ax: Any, series: dict[str, Any], color: str, chart: dict[str, Any]) -> Any:
    """Returns the series' handle for the legend."""
    x, y, error = (np.array(series[key], dtype=float) for key in ("x", "y", "error"))
    if chart["x"]["log"]:
        x[x <= 0] = np.nan
    if chart["y"]["log"]:
        y[y <= 0] = np.nan
    mark, width = series["mark"], series["width"] * _POINTS_PER_PIXEL
    style = {"color": color, "alpha": series["opacity"]}
    if series["joined"]:
        if error.size:
            ax.fill_between(x, y - error, y + error, color=color, alpha=0.16, linewidth=0)
        return ax.plot(x, y, "--" if mark == "dashed" else "-", linewidth=width, **style)[0]
    if mark == "across":
        return ax.barh(y, x, 0.7, xerr=error if error.size else None, **style)
    if mark == "strip":
        return ax.fill_between(x, 0.14 * y, transform=ax.get_xaxis_transform(), lw=0, **style)
    if mark == "bars":
        floor = chart["y"]["low"]
        return ax.bar(x, y - floor, 0.7, floor, **style)
    for label, *place in zip(series["labels"], x, y, strict=False):
        ax.annotate(label, place, (4, -3), textcoords="offset points", color=color, **_PLAIN)
    hollow = mark == "rings"
    return ax.errorbar(
        x,
        y,
        error if error.size else None,
        fmt="o",
        markersize=width,
        markeredgewidth=1 if hollow else 0,
        fillstyle="none" if hollow else "full",
        elinewidth=0.8,
        **style,
    )


def _draw_rules(ax: Any, chart: dict[str, Any]) -> None:
    line = {"color": "0.5", "linestyle": ":", "linewidth": 1}
    text = {"textcoords": "offset points", "fontsize": "small", **_PLAIN}

    def shown(rules: str, axis: str) -> list[tuple[str, float]]:
        low, high = chart[axis]["low"], chart[axis]["high"]
        pairs = ((rule["label"], rule["at"]) for rule in chart[rules])
        return [(label, at) for label, at in pairs if at is not None and low <= at <= high]

    verticals = sorted(shown("verticals", "x"), key=lambda rule: rule[1])
    # The labels of two lines lean apart.
    sides = ["right", "left"] if len(verticals) == 2 else ["center"] * len(verticals)
    for (label, at), side in zip(verticals, sides, strict=True):
        ax.axvline(at, **line)
        ax.annotate(label, (at, 1), (0, 3), xycoords=ax.get_xaxis_transform(), ha=side, **text)
    for label, at in shown("horizontals", "y"):
        ax.axhline(at, **line)
        ax.annotate(label, (1, at), (-2, 3), xycoords=ax.get_yaxis_transform(), ha="right", **text)


def draw(chart: dict[str, Any], ax: Any = None) -> Any:
    if ax is None:
        _, ax = pyplot.subplots(layout="constrained")
    dark = sum(to_rgb(rcParams["text.color"])) > 1.5
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        scale = chart[name]
        ax.set(**{f"{name}scale": "log" if scale["log"] else "linear"})
        ax.set(**{f"{name}lim": (scale["low"], scale["high"])})
        axis.set_label_text(scale["label"], **_PLAIN)
        if scale["names"]:
            axis.set_ticks(range(1, len(scale["names"]) + 1), scale["names"], **_PLAIN)
        elif scale["whole"]:
            axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    handles, names = [], []
    for series in chart["series"]:
        handle = _draw_series(ax, series, series["dark_color" if dark else "color"], chart)
        if series["name"]:
            handles.append(handle)
            names.append(series["name"])
    _draw_rules(ax, chart)
    if handles:
        # The names go in afterwards, since a legend treats one that starts with "_" specially.
        legend = ax.legend(handles, ["name"] * len(handles), fontsize="small", edgecolor="none")
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, **_PLAIN)
    ax.set_title(chart["title"], loc="left", pad=18, fontsize="medium", fontweight="bold", **_PLAIN)
    ax.grid(axis="y", color="0.5", alpha=0.2)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def draw_all(charts: list[dict[str, Any]]) -> Any:
    columns = min(2, len(charts))
    rows = -(-len(charts) // columns)
    figure = pyplot.figure(figsize=(6.4 * columns, 4.4 * rows), layout="constrained")
    for place, chart in enumerate(charts, 1):
        draw(chart, figure.add_subplot(rows, columns, place))
    return figure
