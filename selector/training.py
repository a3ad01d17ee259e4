"""A winner's full training, from its probe or from the last epoch that it recorded."""

from collections.abc import Iterator
from functools import partial

from selector.records import Candidate
from selector.workbench import Report, Workbench
from trainers.loop import place_among_workers
from trainers.optimisers import restore_state, state_of


def train_in_full(bench: Workbench, candidate: Candidate) -> Iterator[Report]:
    """Yields the record after each epoch, once it is safely stored, and at last with the test scores."""
    store, is_writer = bench.store, place_among_workers()[0] == 0
    probe, last, final = candidate.epochs[0].number, candidate.epochs[-1].number, bench.settings.epochs
    network = bench.network(candidate.depth)
    network.load_state_dict(store.weights(candidate, last))
    trainer = bench.trainer(network, candidate.recipe)
    restore_state(trainer.optimisers, store.optimiser(candidate))

    def rate_at(epoch: int, step: int, steps: int) -> float:
        return candidate.recipe.rate_at((epoch - 1 - probe + (step + 0.5) / steps) / (final - probe))

    for number in range(last + 1, final + 1):
        lesson = yield from bench.teach(candidate.name, trainer, number, partial(rate_at, number))
        if is_writer:
            candidate = candidate.after(bench.examine(network, number, lesson)[0])
            yield store.commit_epoch(candidate, network.state_dict(), state_of(trainer.optimisers))
    if is_writer:
        network.load_state_dict(store.weights(candidate, candidate.best.number))
        yield store.commit(candidate.changed(test=bench.test(network)))
