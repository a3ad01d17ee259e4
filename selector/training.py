"""A winner's full training, stage by stage, from its probe or from the last epoch that it recorded."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial

from selector.records import Candidate
from selector.review import review
from selector.workbench import Report, Workbench
from trainers.models.network import Network
from trainers.optimisers import restore_state, state_of
from trainers.recipes import Recipe
from trainers.stages import FINAL, FINAL_RATE, Stage, lay_out_stages
from trainers.workers import from_first_worker, place_among_workers


def train_in_full(bench: Workbench, candidate: Candidate) -> Iterator[Report]:
    """Yields the record after each epoch, once it is safely stored, and at last with the test scores."""
    done = candidate.epochs[-1].number
    network = bench.network(candidate.depth, bench.store.weights(candidate, done))
    for stage in lay_out_stages(bench.settings.stage_lengths, candidate.epochs[0].number):
        if stage.epochs and done < stage.epochs[-1]:
            candidate = yield from _train_stage(bench, network, candidate, stage, done)
    if _is_writer():
        yield review(bench, candidate)


def _train_stage(
    bench: Workbench, network: Network, candidate: Candidate, stage: Stage, done: int
) -> Generator[Report, None, Candidate]:
    model, store = bench.part(network, stage.name), bench.store
    trainer = bench.trainer(model, candidate.recipe, stage.name)
    if done in stage.epochs:
        restore_state(trainer.optimisers, store.optimiser(candidate))
    for number in range(max(done + 1, stage.epochs.start), stage.epochs.stop):
        accuracies = [each.validation.accuracy for each in candidate.epochs if each.number in stage.epochs]
        rate_at = partial(_rate, candidate.recipe, stage, from_first_worker(accuracies), number)
        lesson = yield from bench.teach(candidate.name, trainer, number, rate_at)
        if _is_writer():
            epoch = bench.examine(model, number, lesson, stage.name)[0]
            if number in bench.settings.curve_epochs:
                epoch = epoch.changed(curve=bench.look(network).mean_curve)
            candidate = candidate.after(epoch)
            yield store.commit_epoch(candidate, network.state_dict(), state_of(trainer.optimisers))
    return candidate


def _rate(
    recipe: Recipe, stage: Stage, accuracies: Sequence[float], epoch: int, step: int, steps: int
) -> float:
    progress = (epoch - stage.epochs.start + (step + 0.5) / steps) / len(stage.epochs)
    return (
        FINAL_RATE * recipe.rate_at(progress) if stage.name == FINAL else recipe.rate_at(progress, accuracies)
    )


def _is_writer() -> bool:
    return place_among_workers()[0] == 0
