import pytest
import yaml
from ray.autoscaler._private.util import prepare_config

from selector.settings import SelectSettings
from selector.slots import Slot
from selector.tuning.capacity import Capacity
from tests.commands import PROJECT
from trainers.errors import UserError

HEAD, CARD = Slot(0), Slot(4, 1)


def capacity(*nodes, **settings):
    return Capacity(nodes, SelectSettings(**settings))


@pytest.mark.parametrize(
    ("nodes", "trials", "cpus"),
    [
        ([16], 1, 16),
        ([16], 6, 2),
        ([2], 6, 1),
        ([0, 4, 4], 2, 4),
        ([0, 4, 4], 3, 2),
        ([4, 4, 64], 1, 4),
    ],
)
def test_a_round_shares_the_cpus_evenly_and_a_trial_fits_a_typical_node(nodes, trials, cpus):
    assert capacity(*map(Slot, nodes)).slot(trials) == Slot(cpus)


@pytest.mark.parametrize(
    ("cards", "trials", "image_size", "slot"),
    [
        (1, 6, 64, Slot(1, 0.25)),
        (1, 6, 224, Slot(2, 0.5)),
        (1, 6, 512, Slot(2, 1)),
        (3, 6, 64, Slot(2, 0.5)),
        (6, 6, 64, Slot(2, 1)),
    ],
)
def test_probes_share_a_card_only_when_small_and_short_of_cards(cards, trials, image_size, slot):
    assert capacity(HEAD, *[CARD] * cards, image_size=image_size).slot(trials, probing=True) == slot


def test_a_winner_has_a_card_to_itself():
    assert capacity(CARD, image_size=64).slot(2) == Slot(2, 1)


def test_the_users_shares_are_kept():
    assert capacity(CARD, cpus_per_trial=3, gpus_per_trial=0).slot(6, probing=True) == Slot(3)


@pytest.mark.parametrize(
    "settings",
    [{"cpus_per_trial": 5}, {"gpus_per_trial": 0.5}, {"workers": 9}, {"workers": 3, "cpus_per_trial": 3}],
)
def test_what_no_node_can_hold_is_refused(settings):
    with pytest.raises(UserError, match=r"never supply .* at most 8 CPU and 0 GPU"):
        capacity(Slot(4), Slot(4), **settings).require_room()


def test_our_cluster_counts_with_the_workers_that_it_has_yet_to_start():
    launcher = prepare_config(yaml.safe_load((PROJECT / "ray_cluster.yaml").read_text()))
    asleep = Capacity.of([HEAD], launcher, SelectSettings(workers=4))
    assert asleep.nodes == (HEAD, CARD, CARD, CARD, CARD)
    assert asleep.slot(4) == Slot(2, 1)
    asleep.require_room()
    with pytest.raises(UserError, match="at most 16 CPU and 4 GPU"):
        Capacity.of([HEAD], launcher, SelectSettings(workers=5)).require_room()


def test_the_cap_on_all_workers_holds_across_groups():
    groups = {
        "head": {"resources": {}, "max_workers": 0},
        "cpu": {"resources": {"CPU": 8}, "max_workers": 9},
        "gpu": {"resources": {"CPU": 4, "GPU": 1}, "max_workers": 2},
    }
    launcher = {"head_node_type": "head", "available_node_types": groups, "max_workers": 3}
    assert Capacity.of([HEAD], launcher, SelectSettings()).nodes == (HEAD, CARD, CARD, Slot(8))


@pytest.mark.parametrize(
    "launcher", [{}, {"available_node_types": {"any": {"resources": {}, "max_workers": 3}}}]
)
def test_where_the_launcher_names_no_resources_the_living_nodes_count(launcher):
    assert Capacity.of([HEAD, CARD], launcher, SelectSettings()).nodes == (HEAD, CARD)


@pytest.mark.parametrize(
    ("gigabytes", "size", "at_once"), [(8, 224, 1), (16, 224, 2), (16, 64, 8), (64, 224, 8)]
)
def test_a_laptop_runs_no_more_probes_at_once_than_fit_in_its_memory(gigabytes, size, at_once):
    laptop = Capacity((Slot(8),), SelectSettings(image_size=size), gigabytes * 1e9)
    assert laptop.room_for(laptop.slot(6, probing=True)) == at_once
