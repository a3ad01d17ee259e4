"""The method's figures. Their colours stay apart for colour-blind readers."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, PercentFormatter, StrMethodFormatter
from torch import Tensor

from selector.curve import difference_curve
from selector.elbows import CONFIDENCE, MIN_SLOPE, Interval
from selector.outcome import Outcome, own_elbow, reported
from selector.records import Candidate

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#666666"
STRIP_COLUMNS = 10


def candidate_curves(candidate: Candidate, subject: str) -> Figure:
    figure, cut, difference = _curve_panels(f"Depth {candidate.depth} on {subject}")
    if probe := candidate.probe:
        low, high = np.quantile(probe.curves, [0.1, 0.9], axis=0)
        cut.fill_between(
            _layers(low), low, high, color=BLUE, alpha=0.15, lw=0, label="80% of the probe images"
        )
        _draw_curve(cut, difference, probe.curve, color=BLUE, label="after the probe")
        _draw_references(cut, difference, probe.untrained_curve, own_elbow(candidate))
    return figure


def all_curves(outcome: Outcome, subject: str) -> Figure:
    figure, cut, difference = _curve_panels(f"Cut curves on {subject}")
    for candidate, colour in zip(outcome.candidates, _shades(len(outcome.candidates)), strict=True):
        if candidate.probe:
            won = candidate.depth == outcome.champion.depth
            label = f"depth {candidate.depth}" + (" (champion)" if won else "")
            _draw_curve(
                cut, difference, candidate.probe.curve, color=colour, label=label, lw=3 if won else 1.5
            )
    _draw_references(cut, difference, outcome.untrained_curve, outcome.decision.elbow, outcome.interval)
    return figure


def ssim_heat_map(ssim: Tensor, title: str) -> Figure:
    figure = _figure(title, 5.6, 4.8)
    axes, edge = figure.subplots(), len(ssim) + 0.5
    image = axes.imshow(ssim, cmap="viridis", vmin=0, vmax=1, extent=(0.5, edge, edge, 0.5))
    axes.set(xlabel="layer", ylabel="layer")
    axes.locator_params(integer=True)
    figure.colorbar(image, label="SSIM of the two layers' maps")
    return figure


def map_strip(photo_hwc: Tensor, maps_lchw: Tensor, title: str) -> Figure:
    """One mosaic on one pair of axes: seventy axes would take seconds to draw."""
    tiles = [photo_hwc.numpy(), *maps_lchw.permute(0, 2, 3, 1).numpy()]
    columns = min(STRIP_COLUMNS, len(tiles))
    rows, side = -(-len(tiles) // columns), len(tiles[0])
    across, down = side + side // 16, side + side // 4
    mosaic = np.full((rows * down, columns * across, 3), 255, np.uint8)
    figure = _figure(title, 1.1 * columns, 1.3 * rows + 0.4)
    axes = figure.subplots()
    for layer, tile in enumerate(tiles):
        top, left = (layer // columns + 1) * down - side, layer % columns * across
        mosaic[top : top + side, left : left + side] = tile
        axes.text(
            left + side / 2, top - 1, f"layer {layer}" if layer else "photo", ha="center", va="bottom", size=8
        )
    axes.imshow(mosaic)
    axes.set_axis_off()
    return figure


def accuracy_against_size(outcome: Outcome, subject: str) -> Figure:
    figure = _figure(f"Every depth trained in full on {subject}", 7, 4.4)
    axes = _plain(figure.subplots())
    trained = [each for each in outcome.candidates if each.trained]
    sizes = [each.parameters / 1e6 for each in trained]
    validation = [each.best.validation.accuracy for each in trained]
    axes.plot(sizes, validation, "o-", color=BLUE, label="validation")
    axes.plot(sizes, [reported(each).accuracy for each in trained], "s--", color=GREY, label="test")
    for choice, marker, size, colour, label in (
        (outcome.at_depth(outcome.decision.champion), "o", 21, ORANGE, "the selector's pick"),
        (outcome.sweep_choice, "D", 11, "black", "the full sweep's pick"),
    ):
        point = choice.parameters / 1e6, choice.best.validation.accuracy
        axes.plot(*point, marker, ms=size, mfc="none", mew=1.5, color=colour, label=label)
    axes.set(xscale="log", xlabel="parameters, millions", ylabel="accuracy")
    axes.margins(0.1, 0.15)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    depths = axes.secondary_xaxis("top", xlabel="depth")
    depths.set_xticks(sizes, [str(each.depth) for each in trained])
    for each_axes in (axes, depths):
        each_axes.minorticks_off()
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return figure


def _figure(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), dpi=130, layout="constrained")
    figure.suptitle(title, parse_math=False)
    return figure


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def _curve_panels(title: str) -> tuple[Figure, Axes, Axes]:
    figure = _figure(title, 10, 4.2)
    cut, difference = map(_plain, figure.subplots(1, 2, sharex=True, width_ratios=(3, 2)))
    cut.set(xlabel="cut after layer k", ylabel="C(k): SSIM across the cut")
    difference.set(xlabel="cut after layer k", ylabel="C(k + 1) − C(k)")
    # The first few steps are fifty times those that decide the elbow.
    difference.set_yscale("symlog", linthresh=0.02, linscale=1.2)
    difference.yaxis.set_major_locator(FixedLocator([-0.02, -0.01, 0, 0.01, 0.02, 0.05, 0.1, 0.2]))
    difference.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    cut.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure, cut, difference


def _draw_curve(cut: Axes, difference: Axes, curve: np.ndarray, **style: object) -> None:
    cut.plot(_layers(curve), curve, **style)  # type: ignore[arg-type]
    difference.plot(_layers(curve)[:-1], difference_curve(curve), **(style | {"lw": 1.2, "label": None}))  # type: ignore[arg-type]


def _draw_references(
    cut: Axes,
    difference: Axes,
    untrained: Sequence[float] | None,
    elbow: float | None,
    interval: Interval | None = None,
) -> None:
    if untrained:
        _draw_curve(cut, difference, np.array(untrained), color=GREY, ls=":", label="deepest, untrained")
    for axes in (cut, difference):
        if elbow is not None:
            axes.axvline(elbow, color=ORANGE, label=f"elbow: layer {elbow:g}" if axes is cut else None)
        if interval and interval.low is not None:
            label = f"{CONFIDENCE:.0%} interval: {interval}" if axes is cut else None
            axes.axvspan(
                interval.low, interval.high or axes.get_xlim()[1], color=ORANGE, alpha=0.15, lw=0, label=label
            )
    difference.axhline(MIN_SLOPE, color="black", ls="--", lw=0.8, label=f"flat below {MIN_SLOPE:g} a layer")
    cut.legend(frameon=False, fontsize=9, loc="lower right")
    difference.legend(frameon=False, fontsize=9, loc="upper right")


def _layers(curve: np.ndarray) -> np.ndarray:
    return np.arange(1, len(curve) + 1)


def _shades(count: int) -> np.ndarray:
    return colormaps["viridis"](np.linspace(0.85, 0, count))
