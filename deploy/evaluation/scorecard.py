"""An evaluation's figures: as numbers, as JSON and on the terminal."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from rich.table import Column, Table

from deploy.evaluation.eligibility import REASONS, UNKNOWN_CLASS, describe_left_out
from deploy.evaluation.evaluating import Evaluation
from trainers.calibration import calibration_error
from trainers.scoring.class_scores import class_scores, confusion_counts
from trainers.scoring.noise import wilson_interval
from trainers.terminal import results, say
from trainers.wording import cell_text, counted, printable, some_of

MOST_CLASSES, MOST_MISTAKES = 20, 3
FORMATS = {"MRR": ".3f", "count": ",", "support": ","}
FORMATS |= dict.fromkeys(("top-1", "top-5", "precision", "recall", "f1"), ".1%")


@dataclass(frozen=True)
class Scorecard:
    evaluation: Evaluation

    @cached_property
    def classes(self) -> pd.DataFrame:
        """Those that have photos here, or that a photo was taken for."""
        scores = class_scores(*self._answers)
        return scores[(scores["support"] > 0) | scores["precision"].notna()]

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return confusion_counts(*self._answers)

    @cached_property
    def metrics(self) -> dict[str, float | None]:
        photos, overall = self.evaluation.photos, self.evaluation.by_image.overall
        correct, confidence = (photos["rank"] == 1).to_numpy(), photos["probability"].to_numpy()
        sure = ~self.evaluation.card.is_unsure(confidence)
        low, high = wilson_interval(overall.top1, overall.count)
        return {
            "images": overall.count,
            "accuracy": overall.top1,
            "accuracy_low": low,
            "accuracy_high": high,
            "macro_f1": float(self.classes["f1"].mean()),
            "top5": overall.top5,
            "mrr": overall.mrr,
            "calibration_error": calibration_error(confidence, correct),
            "unsure_share": float(1 - sure.mean()),
            "accuracy_when_sure": float(correct[sure].mean()) if sure.any() else None,
        }

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row for all images and one for each organ, and the same for observations if any has several photos."""
        units = {"images": self.evaluation.by_image, "observations": self.evaluation.by_observation}
        if units["observations"].overall.count == units["images"].overall.count:
            del units["observations"]
        rows = [
            (unit, organ, *asdict(scores).values())
            for unit, ranked in units.items()
            for organ, scores in [("all", ranked.overall), *ranked.by_organ.items()]
        ]
        return pd.DataFrame(rows, columns=["scored", "organ", "count", "top-1", "top-5", "MRR"])

    @property
    def verdict(self) -> list[str]:
        metrics = self.metrics
        sure = metrics["accuracy_when_sure"]
        return [
            f"Accuracy {metrics['accuracy']:.1%} (95% interval {metrics['accuracy_low']:.1%} to "
            f"{metrics['accuracy_high']:.1%}) on {counted(len(self.evaluation.photos), 'photo')} of "
            f"{self.evaluation.dataset}. Macro-F1 {metrics['macro_f1']:.1%}.",
            f"Calibration error {metrics['calibration_error']:.1%}. Unsure of {metrics['unsure_share']:.1%}"
            + ("." if sure is None else f"; of the others, {sure:.1%} are right."),
        ]

    @property
    def notes(self) -> list[str]:
        evaluation = self.evaluation
        notes = [*describe_left_out(evaluation.left_out), *evaluation.notes]
        if skipped := [f"{file.path}: {file.reason}" for file in evaluation.skipped]:
            notes.append(f"Skipped {counted(len(skipped), 'file')} ({some_of(skipped, 3)}).")
        if 1 < evaluation.photos["group"].nunique() < 0.8 * len(evaluation.photos):
            notes.append(
                "Many photos show the same plants, so the true interval is wider than the one given."
            )
        return notes

    def as_dict(self) -> dict[str, Any]:
        evaluation, left_out = self.evaluation, self.evaluation.left_out
        unknown = left_out.loc[left_out["reason"] == UNKNOWN_CLASS, "label"]
        return self.metrics | {
            "by_image": asdict(evaluation.by_image),
            "by_observation": asdict(evaluation.by_observation),
            "classes": json.loads(self.classes.to_json(orient="records")),
            "confusion": self.confusion.to_dict("records"),
            "left_out": {reason: int((left_out["reason"] == reason).sum()) for reason in REASONS},
            "unknown_classes": unknown.value_counts().sort_index().to_dict(),
            "skipped": [file.model_dump() for file in evaluation.skipped],
            "notes": self.notes,
        }

    @property
    def _answers(self) -> tuple[np.ndarray, np.ndarray, list[str]]:
        photos = self.evaluation.photos
        return photos["predicted"].to_numpy(), photos["truth"].to_numpy(), list(self.evaluation.card.classes)


def show(scorecard: Scorecard) -> None:
    line = partial(say, on=results)
    for text, style in zip(scorecard.verdict, ("bold", None), strict=True):
        line(text, style)
    classes, confusion = scorecard.classes, scorecard.confusion
    results.print("", _table(scorecard.ranks), "")
    if len(classes) > MOST_CLASSES:
        line(f"The {MOST_CLASSES} weakest of {len(classes):,} classes:")
        classes = classes.sort_values("f1", kind="stable").head(MOST_CLASSES)
    results.print(_table(classes), "")
    mistakes = confusion[confusion["true"] != confusion["predicted"]].head(MOST_MISTAKES)
    for true, predicted, count in mistakes.itertuples(index=False):
        line(f"• {true} was taken for {predicted} in {counted(count, 'photo')}.")
    for note in scorecard.notes:
        line(f"• {note}")


def _table(rows: pd.DataFrame) -> Table:
    columns = (Column(name, justify="right" if name in FORMATS else "left", overflow="fold") for name in rows)
    table = Table(*columns, box=None, header_style="dim")
    for row in rows.to_dict("records"):
        cells = (cell_text(cell, FORMATS.get(name, "")) for name, cell in row.items())
        table.add_row(*map(printable, cells))
    return table
