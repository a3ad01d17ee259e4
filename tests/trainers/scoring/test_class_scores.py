import numpy as np
from sklearn import metrics

from trainers.scoring.class_scores import class_scores, confusion_counts

CLASSES = [f"c{number}" for number in range(40)]
RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.integers(0, 38, 300)
PREDICTED = np.where(RANDOM.random(300) < 0.6, TRUTH, RANDOM.integers(0, 39, 300)).clip(1)


def test_scores_are_scikit_learns():
    scores = class_scores(PREDICTED, TRUTH, CLASSES)
    precision, recall, f1, support = metrics.precision_recall_fscore_support(
        TRUTH, PREDICTED, labels=range(40), zero_division=np.nan
    )
    expected = np.column_stack([precision, recall, np.where(support, f1, np.nan), support])
    np.testing.assert_allclose(scores[["precision", "recall", "f1", "support"]], expected)
    assert scores.loc[0].isna().tolist() == [False, True, False, False, False]


def test_confusions_are_scikit_learns_without_the_zeros():
    counts, dense = (
        confusion_counts(PREDICTED, TRUTH, CLASSES),
        metrics.confusion_matrix(TRUTH, PREDICTED, labels=range(40)),
    )
    expected = {(CLASSES[row], CLASSES[column], dense[row, column]) for row, column in np.argwhere(dense)}
    assert set(counts.itertuples(index=False, name=None)) == expected
    assert counts["count"].is_monotonic_decreasing


def test_many_classes_in_narrow_integers_need_no_dense_matrix():
    truth, classes = np.arange(100_000, dtype=np.int32), [str(number) for number in range(100_000)]
    counts = confusion_counts(truth[::-1], truth, classes)
    assert counts.iloc[-1].tolist() == ["99999", "0", 1]
