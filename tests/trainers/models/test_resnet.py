import torch
import torchvision

from trainers.models.every_depth import EveryDepth
from trainers.models.families import build_network


def test_the_full_depth_is_torchvisions_resnet50():
    theirs, ours = torchvision.models.resnet50(num_classes=5).eval(), build_network("resnet50", 16, 5).eval()
    ours.load_state_dict(theirs.state_dict())
    images = torch.randn(2, 3, 33, 33)
    torch.testing.assert_close(ours(images), theirs(images))


def test_building_leaves_the_callers_random_numbers_alone():
    state = torch.get_rng_state()
    build_network("resnet50", 1, 2, seed=5)
    assert torch.get_rng_state().equal(state)


def test_each_head_of_a_shared_network_is_a_whole_cut():
    shared, images = EveryDepth(build_network("resnet50", 4, 3)).eval(), torch.randn(2, 3, 32, 32)
    for head in shared.heads:
        torch.nn.init.normal_(head.weight)
    for depth in range(1, 5):
        cut = shared.copy_into(build_network("resnet50", depth, 3, seed=9), depth).eval()
        torch.testing.assert_close(cut(images), shared(images)[:, :, depth - 1])
