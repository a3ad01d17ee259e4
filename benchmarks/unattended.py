"""One candidate trained in this process, without Ray or MLflow. Killed, it goes on where it was."""

import time
from collections import deque
from pathlib import Path

from selector.candidates import list_candidates
from selector.probing import probe
from selector.run_store import RunStore
from selector.slots import Slot
from selector.training import train_in_full
from selector.workbench import Workbench
from trainers.data.dataset import prepare_dataset
from trainers.data.material import Material
from trainers.models.pretrained import load_pretrained
from trainers.store import open_store

WORK = Path(__file__).parent / "work"


def open_bench(source, settings, name):
    """A workbench that keeps its checkpoints in work/NAME, and its candidates. Its seconds are CPU seconds."""
    splits = Material(prepare_dataset(source, settings), settings).splits()
    store = RunStore(open_store(str(WORK / name)))
    if pretrained := load_pretrained(settings, settings.depths[-1]):
        store.commit_pretrained(pretrained)
    candidates, _ = list_candidates(settings, len(splits.classes), len(splits.organs))
    return Workbench(settings, splits, store, Slot(1), time.process_time), candidates


def probed(bench, candidate, with_untrained=False):
    if not bench.store.latest(candidate).probe:
        deque(probe(bench, [candidate], with_untrained), 0)
    return bench.store.latest(candidate)


def trained(bench, candidate):
    if not (latest := probed(bench, candidate)).trained:
        deque(train_in_full(bench, latest), 0)
    return bench.store.latest(candidate)
