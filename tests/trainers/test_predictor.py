import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tests.commands import paint_photos
from tests.models import plain_probabilities
from trainers.classifier import Classifier, ModelCard
from trainers.ensemble import fuse
from trainers.errors import UserError
from trainers.lookahead import map_ahead
from trainers.models.families import FAMILIES, build_network
from trainers.predictor import Predictor


def classifier(family, classes, depth=1, answer=None):
    """With `answer`, it gives those probabilities whatever it sees."""
    resize = "crop" if FAMILIES[family].multi_scale else "squash"
    card = ModelCard(family, depth, classes, 32, "", resize, width=0.125, organs=("leaf", "stem"))
    network = build_network(family, depth, len(classes), shape=card.shape).requires_grad_(False)
    torch.manual_seed(0)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.3), layer.bias.normal_(0, 0.3)
            layer.running_var.uniform_(1, 3), layer.weight.uniform_(0.5, 1.5)
    if answer:
        network.fc.weight.zero_(), network.fc.bias.copy_(torch.tensor(answer).log())
    return Classifier(card, network.state_dict())


def noise(framings, count):
    random = np.random.default_rng(0)
    return {
        each: random.integers(256, size=(count, each.side, each.side, 3), dtype=np.uint8) for each in framings
    }


@pytest.mark.parametrize("family", FAMILIES)
def test_the_fast_path_answers_as_the_plain_network_does(family):
    plain = classifier(family, list("abcd"), depth=5)
    predictor = Predictor([plain])
    for count in (3, 1):
        pixels = noise(predictor.framings, count)
        expected = plain.probabilities_of_pixels(pixels[plain.card.framing])
        assert np.log(predictor(pixels)) == pytest.approx(np.log(expected), abs=2e-5)


def test_the_two_fusions_can_disagree():
    answers = np.array([[[0.7, 0.3, 0.0]], [[0.0, 0.6, 0.4]]])
    assert fuse(answers, "average")[0] == pytest.approx([0.35, 0.45, 0.2])
    assert fuse(answers, "max")[0] == pytest.approx([7 / 17, 6 / 17, 4 / 17])


@pytest.mark.parametrize(
    ("fusion", "expected"), [("average", [0.45, 0.4, 0.15]), ("max", [8 / 17, 6 / 17, 3 / 17])]
)
def test_models_of_other_families_framings_and_classes_are_joined_by_name(fusion, expected):
    members = [
        classifier("resnet18", ["oat", "rye"], answer=[0.8, 0.2]),
        classifier("hgo", ["Rye", "wheat", "oat"], answer=[0.6, 0.3, 0.1]),
    ]
    predictor = Predictor(members, fusion)
    assert (predictor.card.classes, len(predictor.framings)) == (["oat", "rye", "wheat"], 2)
    assert predictor(noise(predictor.framings, 1))[0] == pytest.approx(expected, abs=1e-6)


def test_calls_from_several_threads_answer_rightly_and_leave_torchs_settings_as_they_were(tmp_path):
    plain, threads = classifier("resnet18", list("abc")), torch.get_num_threads()
    files = sorted(paint_photos(tmp_path, per_class=3).glob("*/*"))
    predictor, requests = Predictor([plain]), [files[:count] for count in (1, 2, 9, 3) * 4]
    with ThreadPoolExecutor(4) as pool:
        for asked, answer in zip(requests, pool.map(predictor.probabilities, requests), strict=True):
            assert answer == pytest.approx(plain_probabilities(plain, asked), abs=1e-5)
    with pytest.raises(UserError, match="Image 2 is unusable"):
        predictor.probabilities([files[0], b"", *files * 20])
    assert len(list(zip(predictor.answers(files), predictor.answers(files), strict=True))) == len(files)
    assert pickle.loads(pickle.dumps(predictor)).probabilities(files) == pytest.approx(
        predictor.probabilities(files)
    )
    assert set(predictor.in_batches(lambda some: [torch.get_num_threads()], range(99))) == {1}
    assert torch.backends.cudnn.conv.fp32_precision == "tf32"
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


def test_a_stream_is_read_only_a_little_ahead():
    numbers = iter(range(10_000))
    sums = map_ahead(sum, numbers, threads=2, batch=3)
    assert [next(sums), next(sums)] == [0 + 1 + 2, 3 + 4 + 5]
    assert next(numbers) < 30
