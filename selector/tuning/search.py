"""Optuna's search of the winners' learning rate, weight decay and augmentation."""

import hashlib
import math
from dataclasses import replace

import optuna
from ray import tune
from ray.tune.search import ConcurrencyLimiter
from ray.tune.search.optuna import OptunaSearch

from selector.ledger import Ledger
from selector.records import Candidate
from selector.tuning.capacity import Capacity
from selector.tuning.scheduler import RecordingScheduler
from selector.tuning.trial import METRIC, Config, run_trials

RATE_SPAN = 4
WEIGHT_DECAYS = (0.003, 0.5)
SGD_WEIGHT_DECAYS = (1e-5, 1e-3)
"""SGD adds its decay to the gradient, where a little goes much further."""
STRENGTHS = (0.0, 3.0)
ROTATIONS = (0.0, 45.0)
WAVES = 4


def search_recipes(ledger: Ledger, capacity: Capacity) -> None:
    """Each trial trains a winner in full, from its probe.

    Trials run in waves of a fixed size, so that Optuna's suggestions do not depend on who finishes first.
    A resumed search therefore asks for the same trials again, and finds them in the store.
    """
    settings = ledger.job.settings
    trained = [each for each in ledger.candidates if each.trained and each.depth in ledger.decision.sent_on]
    trained.sort(key=lambda each: -each.best.validation.accuracy)
    probes = {each.depth: each.as_probed() for each in trained[: settings.winners]}
    base = settings.chosen_recipe()

    def candidate_for(config: Config) -> Candidate:
        augmentation = base.augmentation.scaled(float(config["strength"]))
        recipe = replace(
            base,
            learning_rate=float(config["learning_rate"]),
            weight_decay=float(config["weight_decay"]),
            augmentation=replace(augmentation, rotation_degrees=float(config["rotation"])),
        )
        trial = hashlib.sha256(repr(recipe).encode()).hexdigest()[:6]
        return probes[config["depth"]].changed(recipe=recipe, search_trial=trial)

    space = {
        "depth": tune.choice(sorted(probes)),
        "learning_rate": tune.loguniform(base.learning_rate / RATE_SPAN, base.learning_rate * RATE_SPAN),
        "weight_decay": tune.loguniform(*SGD_WEIGHT_DECAYS if base.optimiser == "sgd" else WEIGHT_DECAYS),
        "rotation": tune.uniform(*ROTATIONS),
        "strength": tune.uniform(*STRENGTHS),
    }
    wave = min(settings.search_trials, max(2, math.ceil(settings.search_trials / WAVES)))
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=max(wave, 4), seed=settings.seed)
    run_trials(
        ledger.job,
        candidate_for,
        space,
        capacity.slot(wave),
        scheduler=RecordingScheduler(ledger, candidate_for),
        search_alg=ConcurrencyLimiter(OptunaSearch(sampler=sampler), wave, batch=True),
        num_samples=settings.search_trials,
        metric=METRIC,
        mode="max",
    )
