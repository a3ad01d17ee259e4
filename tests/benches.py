"""Small synthetic splits, and a selection played out on them in this process, without Ray."""

import numpy as np

from selector.candidates import list_candidates
from selector.decision import decide
from selector.outcome import Outcome
from selector.probing import probe
from selector.run_store import RunStore
from selector.slots import Slot
from selector.training import train_in_full
from selector.workbench import Workbench
from trainers.data.labelled import LabelledImages, Splits
from trainers.store import open_store


def labelled(pixels, labels):
    return LabelledImages(pixels, np.arange(len(labels)), np.asarray(labels))


def tinted(count, seed=0, size=32):
    """Noise, brighter in the colour channel that is its class."""
    labels = np.arange(count) % 3
    noise = np.random.default_rng(seed).integers(180, size=(count, size, size, 3))
    return labelled((noise + 70 * np.eye(3)[labels][:, None, None]).astype(np.uint8), labels)


def make_bench(folder, settings, splits=None):
    splits = splits or Splits(("red", "green", "blue"), tinted(60), tinted(18, 1), tinted(18, 2))
    bench = Workbench(settings, splits, RunStore(open_store(str(folder))), Slot(1))
    return bench, list_candidates(settings, len(splits.classes), len(splits.organs))[0]


def last(reports):
    return list(reports)[-1]


def play(bench, candidates, rule):
    records = {each.depth: bench.store.latest(each) for each in candidates}
    while (decision := decide(list(records.values()), rule)).waiting_for:
        record = records[decision.waiting_for[0]]
        records[record.depth] = last(
            train_in_full(bench, record) if record.probe else probe(bench, [record], False)
        )
    return Outcome(list(records.values()), [], rule, decision)
