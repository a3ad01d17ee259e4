"""The report's sections on the champion's answers for the test photos, which chose nothing."""

import numpy as np
import pandas as pd

from deploy.finished import FinishedRun
from deploy.report.page import Block, Facts, Gallery, Note, Picture, Plot, Section, Table
from selector.figures.confusion import MOST_CLASSES, confusion_matrix
from selector.figures.style import titled
from selector.records import Review
from trainers.data.census import TEST
from trainers.data.prepared import Dataset
from trainers.scoring.class_scores import class_scores, confusion_counts
from trainers.wording import counted

MOST_MISTAKES, MOST_PAIRS = 18, 8
FEW_PHOTOS = 20
SCORE_FORMATS = {"number": "d", "precision": ".1%", "recall": ".1%", "f1": ".3f"}


def answer_sections(finished: FinishedRun) -> list[Section]:
    champion, dataset = finished.outcome.champion, finished.material.dataset
    stored, classes = finished.store.test_answers(champion), list(dataset.census.classes)
    predicted, probability = stored["predicted"].numpy(), stored["probability"].double().numpy()
    photos = dataset.photos(TEST)
    truth = pd.Index(classes).get_indexer(photos["label"])
    answers = photos.assign(
        predicted=pd.Index(classes)[predicted], probability=probability, right=predicted == truth
    )
    return [
        _scores(class_scores(predicted, truth, classes)),
        _confusion(confusion_counts(predicted, truth, classes), dataset),
        _mistakes(answers, dataset),
        _calibration(answers, finished.outcome.review),
    ]


def _scores(scores: pd.DataFrame) -> Section:
    scores.insert(0, "number", np.arange(1, len(scores) + 1))
    tested = scores[scores["support"] > 0]
    words = (
        f"The champion on the test photos, the weakest class first. The median class has an F1 of "
        f"{tested['f1'].median():.2f}, and {(tested['f1'] >= 0.9).sum():,} of {len(tested):,} reach 0.9."
    )
    if untested := len(scores) - len(tested):
        words += f" Without a test photo, and so without a score: {counted(untested, 'class', 'classes')}."
    note = (
        "Precision is the share of the photos given this name that deserve it. Recall is the share of the class's "
        "photos that were found. F1 balances the two, and support counts the class's test photos."
    )
    if tested["support"].median() < FEW_PHOTOS:
        note += " With so few photos in a class, one mistake moves its scores a long way."
    rows = scores.sort_values(["f1", "support"], ascending=[True, False])
    return Section(
        "Scores by class", [words, Table(rows, SCORE_FORMATS, "class_scores", bars=["f1"]), Note(note)]
    )


def _confusion(counts: pd.DataFrame, dataset: Dataset) -> Section:
    classes = list(dataset.census.classes)
    caption = "A row holds the test photos of one class. Those off the diagonal are mistakes."
    if len(classes) > MOST_CLASSES + 1:
        caption += (
            f" Of {len(classes):,} classes, the {MOST_CLASSES} in the commonest mistakes are drawn. The last row and "
            "column sum their confusions with all the others. The CSV has every pair."
        )
    chart = confusion_matrix(counts, classes, titled("Confusion", dataset.census.name))
    blocks: list[Block] = [Plot("confusion", chart, caption)]
    if len(pairs := counts[counts["true"] != counts["predicted"]].head(MOST_PAIRS)):
        blocks += [
            "The commonest mistakes:",
            Table(pairs.set_axis(["true class", "taken for", "photos"], axis=1)),
        ]
    return Section("Confusion matrix", blocks)


def _mistakes(answers: pd.DataFrame, dataset: Dataset) -> Section:
    wrong = answers[~answers["right"]].sort_values("probability", ascending=False, kind="stable")
    if wrong.empty:
        return Section("Worst mistakes", [f"None: all {len(answers):,} test photos were named correctly."])
    worst = wrong.head(MOST_MISTAKES)
    pictures = [
        Picture(pixels, [photo.label, f"taken for {photo.predicted} ({photo.probability:.0%})", photo.path])
        for pixels, photo in zip(dataset.pixels[worst["row"].to_numpy()], worst.itertuples(), strict=True)
    ]
    words = (
        f"Of {len(answers):,} test photos the champion got {len(wrong):,} wrong. Those of which it was surest come "
        "first, at the resolution that it saw. A sure mistake may be a mislabelled photo."
    )
    listed = wrong[["path", "label", "predicted", "probability"]]
    return Section(
        "Worst mistakes",
        [words, Gallery(pictures), Table(listed, {"probability": ".0%"}, "mistakes", open_rows=0)],
    )


def _calibration(answers: pd.DataFrame, review: Review) -> Section:
    (before, after), calibration = review.calibration_error, review.calibration
    headline = {
        "Error before": f"{before:.1%}",
        "Error after": f"{after:.1%}",
        "Temperature": f"{calibration.temperature:.2f}",
        "Unsure below": f"{calibration.threshold:.0%}",
    }
    sureness = np.where(answers["probability"] < calibration.threshold, "unsure", "sure")
    groups = answers.groupby(sureness).agg(
        photos=("right", "size"), mean_probability=("probability", "mean"), accuracy=("right", "mean")
    )
    formats = {"mean_probability": ".1%", "accuracy": ".1%"}
    return Section(
        "Calibration",
        [
            "A calibrated model is right 8 times in 10 when it says 80%. The error is the mean gap between its "
            "probability and its accuracy, on the test photos, before and after calibration.",
            Facts(headline),
            Table(groups.reset_index(names="answers"), formats, "calibration"),
            Note(
                "The temperature rescales the probabilities and changes no answer. "
                "It and the threshold were set on validation."
            ),
        ],
    )
