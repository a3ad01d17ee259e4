"""The probe: at most one epoch, on a schedule that does not depend on the run's length, and then the curve."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from selector.elbows import slopes
from selector.evidence import Evidence
from selector.records import Candidate, Probe
from selector.workbench import Report, Workbench
from trainers.loop import Step
from trainers.models.every_depth import EveryDepth
from trainers.models.network import Chain
from trainers.recipes import Recipe
from trainers.stages import GENERIC, ORGAN, PROBE, WHOLE

WARM_UP_STEPS = 8
RATE_SHARE = 0.5
"""Of the peak rate of a recipe that cools down, for which a probe has no time."""
FIRST_LOOK = 64
SETTLED_SLOPE = 0.0015


def probe(bench: Workbench, candidates: Sequence[Candidate], with_untrained: bool) -> Iterator[Report]:
    """Probe one candidate, or several at once through the deepest, which comes last."""
    deepest, shared = candidates[-1], len(candidates) > 1
    network = bench.network(deepest.depth)
    stages = (ORGAN, GENERIC) if bench.settings.staged else (WHOLE,)
    recipe = shared_recipe(deepest.recipe) if shared else deepest.recipe
    began = bench.clock()
    for stage in stages:
        model = EveryDepth(cast(Chain, network)) if shared else bench.part(network, stage)
        lesson = yield from bench.teach(
            deepest.name,
            bench.trainer(model, recipe, stage),
            1,
            lambda step, _: probe_rate(recipe, step),
            Settling(partial(bench.look, network)),
        )
    heads = bench.examine(model, int(lesson.last.number == lesson.last.of), replace(lesson, started=began))
    started = bench.clock()
    evidence = bench.look(network)
    untrained = bench.look(bench.network(deepest.depth)).mean_curve if with_untrained else None
    seconds = bench.clock() - started

    # The deepest is stored last: once it has a record, so have the others.
    for candidate in candidates:
        own = evidence.first(candidate.layers)
        epoch = heads[candidate.depth - 1 if shared else 0].changed(
            stage=PROBE if bench.settings.staged else WHOLE
        )
        record = Probe(
            steps=lesson.last.number,
            steps_in_epoch=lesson.last.of,
            layer_names=tuple(own.layers),
            curves=own.curves.round(decimals=6).tolist(),
            untrained_curve=untrained if candidate is deepest else None,
            seconds=seconds / len(candidates),
        )
        probed = candidate.changed(
            probe=record, epochs=(epoch.changed(seconds=epoch.seconds / len(candidates)),)
        )
        cut = (
            model.copy_into(bench.network(candidate.depth), candidate.depth)
            if isinstance(model, EveryDepth)
            else network
        )
        yield bench.store.commit_probe(probed, cut.state_dict(), own.to_store())


def shared_recipe(recipe: Recipe) -> Recipe:
    """On small images Muon is a third of the deepest network's cost, mostly for blocks that no winner keeps."""
    return replace(recipe, optimiser="adamw") if recipe.optimiser == "muon" else recipe


def probe_rate(recipe: Recipe, step: int) -> float:
    share = RATE_SHARE if recipe.schedule == "trapezoid" else 1
    return recipe.learning_rate * share * min(1, (step + 1) / WARM_UP_STEPS)


class Settling:
    """Looks at the curve after 64, 128, 256 … steps, and says when its slopes have stopped moving."""

    def __init__(self, look: Callable[[], Evidence]) -> None:
        self._look = look
        self._next_look = FIRST_LOOK
        self._slopes: np.ndarray | None = None

    def __call__(self, step: Step) -> bool:
        # A look is worth its cost only where it, or the one after it, could save a third of the epoch.
        could_end_at = step.number if self._slopes is not None else 2 * step.number
        if step.number != self._next_look or 3 * could_end_at > 2 * step.of:
            return False
        self._next_look *= 2
        before = self._slopes
        self._slopes = slopes(self._look().curves.mean(0).numpy())
        return before is not None and movement(before, self._slopes) < SETTLED_SLOPE


def movement(before: np.ndarray, after: np.ndarray) -> float:
    """The median change of slope. The first layers' slopes are steep and restless, and decide no elbow."""
    return float(np.median(np.abs(after - before))) if len(after) else 0.0
