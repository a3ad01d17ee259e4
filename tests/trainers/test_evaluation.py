import numpy as np
import pytest
from sklearn.metrics import f1_score

from trainers.evaluation import Answers


@pytest.mark.parametrize("seed", range(5))
def test_macro_f1_equals_scikit_learns_over_the_classes_present(seed):
    random = np.random.default_rng(seed)
    truth, predicted = random.integers(1, 6, 30), random.integers(0, 8, 30)
    expected = f1_score(truth, predicted, labels=np.unique(truth), average="macro")
    assert Answers(predicted, truth, 0, truth, truth).macro_f1 == pytest.approx(expected)
