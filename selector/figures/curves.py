"""Cut curves and their difference curves, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, StrMethodFormatter

from selector.curve import difference_curve
from selector.elbows import CONFIDENCE, MIN_SLOPE, Interval
from selector.figures.chart import Chart
from selector.figures.style import GREY, ORANGE, legible, line_styles, new_figure, plain
from selector.records import epoch_in_words

LEGEND_LETTERS = 124
"""As many as fit across the figure."""
MOST_NAMED = 6


@dataclass(frozen=True)
class Curve:
    label: str
    values: Sequence[float] | np.ndarray
    bold: bool = False
    reference: bool = False
    """Grey and dotted."""
    faint: bool = False
    """One of a crowd: thin, grey and not in the legend."""
    band: tuple[np.ndarray, np.ndarray] | None = None
    """A lower and an upper curve, shaded between."""
    otherwise: str | None = None
    """For the legend, if the label has letters that cannot be drawn."""

    @property
    def layers(self) -> np.ndarray:
        return np.arange(1, len(self.values) + 1)

    @property
    def differences(self) -> np.ndarray:
        return difference_curve(np.array(self.values)).numpy()


def of_epochs(cuts: Mapping[int, Sequence[float]], best: int) -> list[Curve]:
    """The best is bold. Of many, a few are named and the rest are faint."""
    epochs = sorted(cuts)
    named = {best, *(epochs[round(place)] for place in np.linspace(0, len(epochs) - 1, MOST_NAMED))}
    return [
        Curve(
            epoch_in_words(each) + " (best)" * (each == best),
            cuts[each],
            each == best,
            faint=each not in named,
        )
        for each in epochs
    ]


def curve_panels(
    curves: Sequence[Curve],
    title: str,
    elbow: float | None = None,
    interval: Interval | None = None,
    ordered: bool = True,
) -> Chart:
    """`ordered` curves, such as those of depths or epochs, go from light to dark; others get distinct hues."""
    figure = new_figure(title, 9, 4.2)
    cut, difference = map(plain, figure.subplots(1, 2, sharex=True, width_ratios=(3, 2)))
    _label_axes(cut, difference)
    legend: list[tuple[Artist, str]] = []
    styles = iter(line_styles(sum(not (each.reference or each.faint) for each in curves), ordered))
    for curve in curves:
        if curve.faint:
            style: dict = {"color": "#BBBBBB", "lw": 0.6, "zorder": 1.8}
        elif curve.reference:
            style = {"color": GREY, "ls": ":", "lw": 1.5}
        else:
            style = next(styles) | ({"lw": 3, "ls": "-"} if curve.bold else {"lw": 1.6})
        (line,) = cut.plot(curve.layers, curve.values, **style)
        style["lw"] *= 0.7
        difference.plot(curve.layers[:-1], curve.differences, **style)
        if curve.band:
            cut.fill_between(curve.layers, *curve.band, color=line.get_color(), alpha=0.15, lw=0)
        if not curve.faint:
            legend.append((line, legible(curve.label, curve.otherwise, longest=60)))
    legend += _mark_elbow(cut, difference, elbow, interval)
    flat = difference.axhline(MIN_SLOPE, color="black", ls="--", lw=0.8)
    handles, labels = zip(*legend, (flat, f"flat below {MIN_SLOPE:g} a layer"), strict=True)
    columns = min(5, LEGEND_LETTERS // (max(map(len, labels)) + 6))
    figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9, handlelength=3
    )
    figure.set_figheight(3.8 + 0.2 * -(-len(labels) // columns))
    return Chart(figure, pd.concat(map(_numbers, curves), ignore_index=True))


def _label_axes(cut: Axes, difference: Axes) -> None:
    cut.set(xlabel="cut after layer k", ylabel="C(k): SSIM across the cut")
    difference.set(xlabel="cut after layer k", ylabel="C(k + 1) − C(k)")
    # The first few steps are fifty times those that decide the elbow.
    difference.set_yscale("symlog", linthresh=0.02, linscale=1.2)
    difference.yaxis.set_major_locator(
        FixedLocator([-0.1, -0.05, -0.02, -0.01, 0, 0.01, 0.02, 0.05, 0.1, 0.2])
    )
    difference.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    difference.minorticks_off()
    cut.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))


def _mark_elbow(
    cut: Axes, difference: Axes, elbow: float | None, interval: Interval | None
) -> list[tuple[Artist, str]]:
    marks: list[tuple[Artist, str]] = []
    if elbow is not None:
        lines = [axes.axvline(elbow, color=ORANGE, lw=1.2) for axes in (cut, difference)]
        marks.append((lines[0], f"elbow: layer {elbow:g}"))
    if interval and interval.low is not None:
        span = interval.low, interval.high or cut.get_xlim()[1]
        bands = [axes.axvspan(*span, color=ORANGE, alpha=0.15, lw=0) for axes in (cut, difference)]
        marks.append((bands[0], f"{CONFIDENCE:.0%} interval: {interval}"))
    return marks


def _numbers(curve: Curve) -> pd.DataFrame:
    differences = np.append(curve.differences, np.nan)[: len(curve.values)]
    columns = {"layer": curve.layers, "cut": curve.values, "difference": differences}
    band = dict(zip(("low", "high"), curve.band, strict=True)) if curve.band else {}
    return pd.DataFrame({"curve": curve.label, **columns, **band})
