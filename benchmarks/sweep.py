"""Train every candidate in full, once, and keep the records from which `benchmarks.rules` replays each rule.

    python -m benchmarks.sweep DATASET --seeds 0 1 2

Runs on one thread, so start one per core. It can be killed and started again. Seconds are CPU seconds.
"""

import argparse
from collections import deque

import torch

from benchmarks import keeping
from benchmarks.unattended import open_bench, probed, trained
from selector.probing import probe
from selector.records import Candidate, Record
from selector.run_store import RunStore
from selector.settings import SelectSettings
from trainers.data.dataset import prepare_dataset
from trainers.scoring.noise import chance_of
from trainers.store import open_store

RECORDS = keeping.RECORDS / "sweeps"


class Sweep(Record):
    dataset: str
    digest: str
    seed: int
    chance: float
    candidates: list[Candidate]
    shared_probes: list[Candidate]


def sweep(source, settings):
    dataset = prepare_dataset(source, settings)
    name = f"{dataset.census.name}-{settings.seed}"
    separate, candidates = open_bench(source, settings, f"{name}/separate")
    shared, _ = open_bench(source, settings, f"{name}/shared")
    if not shared.store.latest(candidates[-1]).probe:
        deque(probe(shared, candidates, with_untrained=True), 0)
    for candidate in candidates:
        probed(separate, candidate, with_untrained=candidate is candidates[-1])
    for candidate in candidates:
        print(
            name, candidate.name, f"{trained(separate, candidate).best.validation.accuracy:.3f}", flush=True
        )
    record = Sweep(
        dataset=dataset.census.name,
        digest=dataset.census.digest,
        seed=settings.seed,
        chance=chance_of(separate.splits.validation.labels),
        candidates=[separate.store.latest(each) for each in candidates],
        shared_probes=[shared.store.latest(each) for each in candidates],
    )
    RunStore(open_store(str(RECORDS))).write(f"{name}.json", record)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for seed in arguments.seeds:
        sweep(arguments.dataset, SelectSettings(image_size=64, epochs=12, split=(55, 20, 25), seed=seed))
