"""The tables and figures of a record of `benchmarks.paper`."""

from benchmarks.paper_claims import MODELS, RESNETS, SHALLOW
from selector.figures.curves import Curve, curve_panels


def markdown(head, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (head, ["---"] * len(head), *rows))


def tables(record):
    return [claims_table(record), accuracy_table(record), overfitting_table(record), segmented_table(record)]


def claims_table(record):
    rows = [
        [
            "" if place else f"{number}. {claim['claim']}: **{claim['result']}**",
            check["criterion"],
            check["measured"],
            "yes" if check["held"] else "no",
        ]
        for number, claim in enumerate(record["claims"], 1)
        for place, check in enumerate(claim["checks"])
    ]
    return markdown(["Claim", "Criterion", "Measured", "Met"], rows)


def accuracy_table(record):
    rows = [
        [
            name,
            f"{model['parameters']:,}",
            model["epoch"],
            f"{model['validation_accuracy']:.1%}",
            f"{model['test_accuracy']:.1%}",
            model["curve"]["elbow"] or "none",
        ]
        for name, model in record["full"].items()
    ]
    return markdown(["Model", "Parameters", "Best epoch", "Validation", "Test", "Elbow"], rows)


def overfitting_table(record):
    rows = [
        [
            name,
            share,
            f"{fit['training_accuracy']:.1%}",
            f"{fit['validation_accuracy']:.1%}",
            f"{100 * fit['gap']:.1f}",
            f"{fit['curve_start']:.3f}",
            f"{fit['curve_climb']:.4f}",
            fit["verdict"],
        ]
        for name in MODELS
        for share, fit in (("all", record["full"][name]["fit"]), ("10%", record["tenth"][name]["fit"]))
    ]
    return markdown(["Model", "Photos", "Training", "Validation", "Gap", "Start", "Climb", "Verdict"], rows)


def segmented_table(record):
    tests = {"whole": "Whole", "green_only": "Green only", "without_plant": "Plant blanked"}
    rows = [
        [name, *(f"{model['background'][at][test]:.1%}" for test in tests for at in (0, -1))]
        for name, model in record["full"].items()
    ]
    return markdown(
        ["Model", *(f"{test}, {at}" for test in tests.values() for at in ("first", "best"))], rows
    )


def draw_figures(record, folder):
    full, tenth, dataset = record["full"], record["tenth"], record["dataset"]
    charts = {
        name: ([Curve(model, full[model]["curve"]["cut"]) for model in models], f"{title} on {dataset}")
        for name, title, models in (
            ("resnets", "The ResNets", RESNETS),
            ("shallow", "The shallow CNNs", SHALLOW),
        )
    }
    for name in MODELS:
        by_share = [
            Curve("all photos", full[name]["curve"]["cut"], bold=True),
            Curve("10% of the photos", tenth[name]["curve"]["cut"]),
        ]
        by_epoch = [Curve(f"epoch {epoch}", each["cut"]) for epoch, each in full[name]["by_epoch"].items()]
        charts[f"{name}-tenth"] = by_share, f"{name} on {dataset}, from all photos and from 10%"
        charts[f"{name}-epochs"] = by_epoch, f"{name} on {dataset}, at the first and the best epoch"
    for name, (curves, title) in charts.items():
        curve_panels(curves, title, ordered=False).save(folder, name.lower())
