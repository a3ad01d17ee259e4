"""A run's candidates: their cut curves, and their accuracy against their size."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, PercentFormatter, StrMethodFormatter

from selector.figures.chart import Chart
from selector.figures.curves import Curve, curve_panels, of_epochs
from selector.figures.style import BLUE, GREY, ORANGE, line_styles, new_figure, plain
from selector.outcome import Outcome, reported
from selector.records import Candidate, Probe


def probe_curves(probe: Probe, elbow: int | None, title: str) -> Chart:
    low, high = np.quantile(probe.curves, [0.1, 0.9], axis=0)
    curve = Curve("after the probe (shaded: 80% of the images)", probe.curve, band=(low, high))
    return curve_panels([curve, *_before_the_probe(probe.untrained_curve)], title, elbow, ordered=False)


def all_curves(outcome: Outcome, title: str) -> Chart:
    curves = []
    for each in outcome.candidates:
        if each.probe:
            won = each.depth == outcome.champion.depth
            curves.append(Curve(f"depth {each.depth}" + " (champion)" * won, each.probe.curve, bold=won))
    curves += _before_the_probe(outcome.untrained_curve, "deepest, " * (len(curves) > 1))
    return curve_panels(curves, title, outcome.decision.elbow, outcome.interval)


def depth_styles(outcome: Outcome) -> dict[int, dict]:
    """Each depth's line as `all_curves` draws it."""
    depths = [each.depth for each in outcome.candidates if each.probe]
    return dict(zip(depths, line_styles(len(depths), ordered=True), strict=True))


def curves_by_epoch(candidate: Candidate) -> list[Curve]:
    """After the probe, at `--curve-epochs`, and at the best epoch, which is bold."""
    recorded = {epoch.number: epoch.curve for epoch in candidate.epochs if epoch.curve}
    if candidate.review:
        recorded[candidate.best.number] = candidate.review.curve
    if candidate.probe:
        recorded[candidate.epochs[0].number] = candidate.probe.curve.tolist()
    return of_epochs(recorded, candidate.best.number)


def accuracy_against_size(outcome: Outcome, title: str) -> Chart:
    trained = [each for each in outcome.candidates if each.trained]
    numbers = pd.DataFrame(
        [(c.depth, c.parameters, c.best.validation.accuracy, reported(c).accuracy) for c in trained],
        columns=["depth", "parameters", "validation_accuracy", "test_accuracy"],
    )
    figure = new_figure(title, 7, 4.4)
    axes, sizes = plain(figure.subplots()), numbers["parameters"] / 1e6
    axes.plot(sizes, numbers["validation_accuracy"], "o-", color=BLUE, label="validation")
    axes.plot(sizes, numbers["test_accuracy"], "s--", color=GREY, label="test")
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
    return Chart(figure, numbers)


def _before_the_probe(curve: Sequence[float] | None, whose: str = "") -> list[Curve]:
    return [Curve(f"{whose}before the probe", curve, reference=True)] if curve else []
