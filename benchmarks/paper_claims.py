"""The paper's seven claims, each as checks on a record of `benchmarks.paper`. All are judged on validation images."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import spearmanr

RESNETS = ("2-Conv-ResNet", "3-Conv-ResNet", "4-Conv-ResNet", "ResNet-50")
SHALLOW = ("Shallow-CNN-6", "Shallow-CNN-13")
MODELS = (*RESNETS, *SHALLOW)


@dataclass(frozen=True)
class Check:
    criterion: str
    measured: str
    held: bool


def listed(values, style):
    return ", ".join(format(value, style) for value in values)


def in_five_of_six(what, truths):
    return Check(f"{what}, for at least 5 of the 6 models", f"{sum(truths)} of 6", sum(truths) >= 5)


def in_most_classes(what, truths):
    criterion = f"{what}, for at least 75% of the pairs of model and class"
    return Check(criterion, f"{sum(truths)} of {len(truths)}", bool(np.mean(truths) >= 0.75))


def deeper_models_draw_on_the_background(full, _):
    shares = [full[name]["map_on_background"] for name in RESNETS]
    yield Check(
        "The share of the last layer's map that lies off the green mask rises over the four ResNets "
        "(rank correlation at least 0.8)",
        listed(shares, ".1%"),
        bool(spearmanr(range(4), shares).statistic > 0.79),
    )


def deep_maps_are_alike(full, _):
    pairs = [(full[name]["early_ssim"], full[name]["deep_ssim"]) for name in RESNETS]
    yield Check(
        "In each ResNet, mean SSIM within the last quarter of layers is at least 0.1 above that within the first",
        ", ".join(f"{early:.2f} → {deep:.2f}" for early, deep in pairs),
        all(deep - early >= 0.1 for early, deep in pairs),
    )


def short_resnets_are_steeper_and_as_good(full, _):
    climbs = [full[name]["curve"]["climb"] for name in RESNETS]
    accuracies = [full[name]["validation_accuracy"] for name in RESNETS]
    yield Check(
        "2-Conv and 3-Conv both climb faster than 4-Conv and ResNet-50",
        listed(climbs, ".4f"),
        min(climbs[:2]) > max(climbs[2:]),
    )
    yield Check(
        "Neither is more than 2 points less accurate than the better of those",
        listed(accuracies, ".1%"),
        min(accuracies[:2]) >= max(accuracies[2:]) - 0.02,
    )


def curves_keep_shape_and_order(full, _):
    first, best = (
        {name: list(full[name]["by_epoch"].values())[at]["cut"] for name in MODELS} for at in (0, -1)
    )
    correlations = [np.corrcoef(first[name], best[name])[0, 1] for name in MODELS]
    yield Check(
        "Each model's curves at the first and the best epoch correlate at 0.95 or more",
        listed(correlations, ".3f"),
        bool(min(correlations) >= 0.95),
    )
    shared = len(first[RESNETS[0]])
    orders = [sorted(RESNETS, key=lambda name: -np.mean(curves[name][:shared])) for curves in (first, best)]
    yield Check(
        "The ResNets' curves lie in the same order at both, by their mean over the cuts that all have",
        ", then ".join(" > ".join(name.removesuffix("-ResNet") for name in order) for order in orders),
        orders[0] == orders[1],
    )


def overfit_curves_start_lower_and_climb_faster(full, tenth):
    by_model = [(tenth[name]["curve"], full[name]["curve"]) for name in MODELS]
    by_class = [
        (findings["curve"], full[name]["by_class"][label]["curve"])
        for name in MODELS
        for label, findings in tenth[name]["by_class"].items()
    ]
    for in_most, pairs in ((in_five_of_six, by_model), (in_most_classes, by_class)):
        yield in_most("The 10% model's curve starts lower", [a["start"] < b["start"] for a, b in pairs])
        yield in_most("It climbs faster", [a["climb"] > b["climb"] for a, b in pairs])


def three_conv_is_best_on_segmented_images(full, _):
    first, best = ([full[name]["background"][at]["green_only"] for name in MODELS] for at in (0, -1))
    yield Check(
        "3-Conv has the highest accuracy of the six on green pixels only",
        listed(best, ".1%"),
        best[MODELS.index("3-Conv-ResNet")] == max(best),
    )
    grew = [after > before for before, after in zip(first, best, strict=True)]
    yield in_five_of_six("That accuracy is higher at the best epoch than at the first", grew)


def shallow_networks_come_close(full, _):
    *shallow, deep = (full[name]["validation_accuracy"] for name in (*SHALLOW, "ResNet-50"))
    yield Check(
        "Neither shallow CNN is more than 5 points less accurate than ResNet-50",
        f"{listed(shallow, '.1%')} against {deep:.1%}",
        min(shallow) >= deep - 0.05,
    )


CLAIMS = {
    "Deeper models draw more on the background": deeper_models_draw_on_the_background,
    "Early layers' maps differ; deep layers' are alike": deep_maps_are_alike,
    "2- and 3-Conv-ResNet rise more steeply, and are as accurate": short_resnets_are_steeper_and_as_good,
    "Curves keep their shape and order from the first epoch to the best": curves_keep_shape_and_order,
    "Overfit models' curves start lower and climb faster": overfit_curves_start_lower_and_climb_faster,
    "On segmented images 3-Conv-ResNet is best, and training helps": three_conv_is_best_on_segmented_images,
    "The shallow CNNs come close to ResNet-50": shallow_networks_come_close,
}


def judge_claims(full, tenth):
    """Both map a model's name to its measurements."""
    for claim, test in CLAIMS.items():
        checks = list(test(full, tenth))
        passed = [check.held for check in checks]
        result = "held" if all(passed) else "held in part" if any(passed) else "did not hold"
        yield {"claim": claim, "result": result, "checks": [vars(check) for check in checks]}
