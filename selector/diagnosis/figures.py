"""Cut curves by model, by class and by epoch. Of a crowd, a few are named and the rest are grey."""

from collections.abc import Sequence

from selector.diagnosis.findings import Findings
from selector.figures.chart import Chart
from selector.figures.curves import MOST_NAMED, Curve, curve_panels, of_epochs


def curves_by_model(models: Sequence[Findings], title: str) -> Chart:
    return curve_panels([Curve(each.name, each.curve.cut) for each in models], title, ordered=False)


def overall_curve(findings: Findings, title: str) -> Chart:
    curve = Curve(f"mean of {findings.curve.images:,} images", findings.curve.cut)
    return curve_panels([curve], title, findings.curve.elbow, findings.elbow_interval, ordered=False)


def curves_by_class(findings: Findings, title: str) -> Chart:
    """The highest and the lowest are named."""
    cuts = {name: each.curve.cut for name, each in findings.by_class.items()}
    numbers = {name: number for number, name in enumerate(cuts, 1)}
    highest_first = sorted(cuts, key=lambda name: -sum(cuts[name]))
    named = {*highest_first[: MOST_NAMED // 2], *highest_first[-MOST_NAMED // 2 :]}
    curves = [
        Curve(name, cuts[name], faint=name not in named, otherwise=f"class {numbers[name]}")
        for name in highest_first
    ]
    return curve_panels(curves, title, ordered=False)


def curves_by_epoch(findings: Findings, title: str) -> Chart:
    cuts = {epoch: curve.cut for epoch, curve in findings.by_epoch.items()}
    return curve_panels(of_epochs(cuts, findings.epoch), title)
