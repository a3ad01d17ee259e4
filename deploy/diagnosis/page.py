"""The page of a diagnosis: the verdicts, the models side by side, then each model's evidence."""

from collections.abc import Iterator, Sequence

import pandas as pd

from deploy.diagnosis.summary import ModelSummary
from deploy.report.background import background_blocks
from deploy.report.page import Block, Facts, Note, Page, Plot, Section, Table
from selector.diagnosis import figures
from selector.diagnosis.examination import Diagnosis
from selector.diagnosis.findings import Findings, MeanCurve
from selector.diagnosis.fit import CLIMB_LAYERS, OVERFIT_GAP, UNDERFIT_BELOW
from selector.figures.maps import FIRST_LAYER, map_strip, ssim_heat_map
from trainers.wording import counted

ACCURACIES = ("training", "validation", "green only", "plant blanked")
FORMATS = dict.fromkeys(ACCURACIES, ".1%") | {"start": ".3f", "climb": ".4f", "elbow": ".0f"}
HOW_FIT_IS_JUDGED = Note(
    f"Overfit: validation is {100 * OVERFIT_GAP:.0f} points or more below training, and beyond chance. Underfit: "
    f"otherwise, below {UNDERFIT_BELOW:.0%} on training images. The curve's start, C(1), and its climb, the mean "
    f"rise up to C({CLIMB_LAYERS}), are shown but do not decide."
)


def diagnosis_page(dataset: str, models: Sequence[ModelSummary], diagnoses: Sequence[Diagnosis]) -> Page:
    several = len(models) > 1
    verdicts: list[Block] = [f"{len(models)} models, each at its best epoch."] if several else []
    verdicts += [block for model in models for block in _verdict(model, several)]
    sections = [Section("Verdict", [*verdicts, HOW_FIT_IS_JUDGED])]
    if several:
        sections.append(Section("Side by side", list(_side_by_side(models, dataset))))
    for number, diagnosis in enumerate(diagnoses, 1):
        name, prefix = diagnosis.findings.name, f"model-{number}-" * several
        for title, part in (("Cut curves", _curves), ("Maps", _maps), ("Background", _background)):
            sections.append(
                Section(f"{name}: {title.lower()}" if several else title, list(part(diagnosis, prefix)))
            )
    examined = [{"name": each.name, "model": each.model_uri, "epoch": each.epoch} for each in models]
    sections.append(Section("What was examined", [Table(pd.DataFrame(examined))]))
    return Page(f"Diagnosis on {dataset}", "; ".join(model.name for model in models), sections)


def _verdict(model: ModelSummary, several: bool) -> Iterator[Block]:
    fit = model.fit
    if several:
        yield Facts({model.name: fit.verdict if fit else "fit not judged"})
    yield from model.verdict
    yield from map(Note, model.notes)
    if fit and not several:
        yield Facts(
            {
                "Fit": fit.verdict,
                f"On {counted(model.training_images, 'training image')}": f"{fit.training_accuracy:.1%}",
                f"On {counted(model.validation_images, 'validation image')}": f"{fit.validation_accuracy:.1%}",
                "Gap": f"{100 * fit.gap:.1f} points",
            }
        )


def _side_by_side(models: Sequence[Findings], dataset: str) -> Iterator[Block]:
    rows = [
        {
            "model": each.name,
            "fit": each.fit and each.fit.verdict,
            "training": each.fit and each.fit.training_accuracy,
            "validation": each.validation_accuracy,
            "green only": each.background[-1].green_only,
            "plant blanked": each.background[-1].without_plant,
            **_shape(each.curve),
        }
        for each in models
    ]
    yield _table(rows, "models")
    if not (with_curves := [each for each in models if each.curve.cut]):
        return
    chart = figures.curves_by_model(with_curves, f"Cut curves on {dataset}")
    yield Plot("curves_by_model", chart, "Each model at its best epoch, on the validation images.")


def _curves(diagnosis: Diagnosis, prefix: str) -> Iterator[Block]:
    findings, name = diagnosis.findings, diagnosis.findings.name
    if not findings.curve.cut:
        yield "A network of one layer has nowhere to be cut."
        return
    yield Plot(
        f"{prefix}curve",
        figures.overall_curve(findings, f"{name}: cut curve"),
        "How alike the maps up to layer k are to those after it. Where it flattens, more layers add little.",
    )
    yield Plot(
        f"{prefix}curves_by_class",
        figures.curves_by_class(findings, f"{name}: by class"),
        f"A curve for each class. Of more than {figures.MOST_NAMED}, the highest and the lowest are named.",
    )
    rows = [
        {"number": number, "class": label, "validation": each.validation_accuracy, **_shape(each.curve)}
        for number, (label, each) in enumerate(findings.by_class.items(), 1)
    ]
    yield _table(rows, f"{prefix}classes")
    if len(findings.by_epoch) > 1:
        yield Plot(
            f"{prefix}curves_by_epoch",
            figures.curves_by_epoch(findings, f"{name}: by epoch"),
            "The same images at each epoch that was kept. The thick line is the model's own.",
        )
        yield _table(
            [{"epoch": n, **_shape(each)} for n, each in findings.by_epoch.items()], f"{prefix}epochs"
        )


def _maps(diagnosis: Diagnosis, prefix: str) -> Iterator[Block]:
    evidence, name = diagnosis.evidence, diagnosis.findings.name
    yield Plot(
        f"{prefix}maps",
        map_strip(evidence.photo, evidence.maps, evidence.layers, f"{name}: maps by layer"),
        "What in one validation photo excites each layer. " + FIRST_LAYER,
    )
    yield Plot(
        f"{prefix}ssim_matrix",
        ssim_heat_map(evidence.ssim[0], evidence.layers, f"{name}: SSIM"),
        "How alike each pair of layers' maps is, on average. A bright square is a run of layers that see the same.",
    )


def _background(diagnosis: Diagnosis, prefix: str) -> Iterator[Block]:
    findings = diagnosis.findings
    yield from background_blocks(findings.background, diagnosis.segmented, findings.chance, prefix)


def _shape(curve: MeanCurve) -> dict[str, object]:
    return {"start": curve.start, "climb": curve.climb, "elbow": curve.elbow, "images in curve": curve.images}


def _table(rows: Sequence[dict], name: str) -> Table:
    return Table(pd.DataFrame(rows), FORMATS, name)
