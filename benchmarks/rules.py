"""Replay each way of choosing a depth on the recorded sweeps: the tables of docs/benchmarks/choosing.md.

python -m benchmarks.rules
"""

import heapq
from dataclasses import dataclass
from functools import partial
from itertools import product
from types import SimpleNamespace

import numpy as np
from ray.tune.schedulers import ASHAScheduler
from scipy import stats

from benchmarks.sweep import RECORDS, Sweep
from selector.decision import Rule, best_on_validation, decide
from selector.outcome import Outcome
from selector.records import Candidate
from selector.run_store import RunStore
from trainers.store import open_store

MIN_SLOPES = (0.003, 0.004, 0.005, 0.006, 0.007)
NOISE_MULTIPLES = (0.5, 1.0, 1.5, 2.0)


@dataclass(frozen=True)
class Pick:
    candidate: Candidate
    seconds: float


def load_sweeps():
    store = RunStore(open_store(str(RECORDS)))
    return [store.read(name, Sweep) for name in store.files.names()]


def epoch_seconds(candidates):
    return sum(epoch.seconds for each in candidates for epoch in each.epochs)


def ours(sweep, **thresholds):
    """The product's own decision. A shared probe's winners borrow their training from the separate sweep."""
    rule, candidates = Rule(chance=sweep.chance, **thresholds), sweep.candidates
    if rule.shared_probe:
        pairs = zip(sweep.shared_probes, candidates, strict=True)
        candidates = [own.changed(probe=cut.probe, epochs=cut.epochs + own.epochs[1:]) for cut, own in pairs]
    outcome = Outcome(candidates, [], rule, decide(candidates, rule))
    return Pick(outcome.champion, outcome.selector_compute)


def accuracy_after_one_epoch(sweep, winners=2):
    chosen = sorted(sweep.candidates, key=lambda each: -each.epochs[0].validation.accuracy)[:winners]
    first_epochs = sum(each.epochs[0].seconds for each in sweep.candidates)
    return Pick(best_on_validation(chosen), first_epochs + sum(each.training_compute for each in chosen))


def asha(sweep, slots=2):
    """Ray's scheduler with its defaults, fed the recorded epochs in the order in which two slots would end them."""
    epochs = len(sweep.candidates[0].epochs)
    scheduler = ASHAScheduler(metric="accuracy", mode="max", max_t=epochs)
    waiting, running, completed, seconds = list(sweep.candidates), [], [], 0

    def run_next_epoch(candidate, done, now):
        heapq.heappush(running, (now + candidate.epochs[done].seconds, candidate.depth, done + 1, candidate))

    for candidate in waiting:
        scheduler.on_trial_add(None, SimpleNamespace(trial_id=candidate.name))
    for _ in range(slots):
        run_next_epoch(waiting.pop(0), 0, 0)
    while running:
        now, _, done, candidate = heapq.heappop(running)
        seconds += candidate.epochs[done - 1].seconds
        result = {"training_iteration": done, "accuracy": candidate.epochs[done - 1].validation.accuracy}
        if (
            scheduler.on_trial_result(None, SimpleNamespace(trial_id=candidate.name), result)
            == scheduler.CONTINUE
        ):
            run_next_epoch(candidate, done, now)
            continue
        completed += [candidate] * (done == epochs)
        if waiting:
            run_next_epoch(waiting.pop(0), 0, now)
    return Pick(best_on_validation(completed), seconds)


def fixed(sweep, depth):
    (candidate,) = (each for each in sweep.candidates if each.depth == depth)
    return Pick(candidate, epoch_seconds([candidate]))


RULES = {
    "cutcurve's default": ours,
    "`--strict`": partial(ours, strict=True),
    "`--probe shared`": partial(ours, shared_probe=True),
    "Best two after one epoch": accuracy_after_one_epoch,
    "Best one after one epoch": partial(accuracy_after_one_epoch, winners=1),
    "Ray's ASHA": asha,
    "A third of the depth (5)": partial(fixed, depth=5),
    "ResNet-50 as it is": partial(fixed, depth=16),
}


def regrets(rule, sweeps):
    """In points of test accuracy."""
    return np.array(
        [
            100 * (best_on_validation(s.candidates).test.accuracy - rule(s).candidate.test.accuracy)
            for s in sweeps
        ]
    )


def compute(rule, sweeps):
    return np.mean([rule(sweep).seconds / epoch_seconds(sweep.candidates) for sweep in sweeps])


def half_interval(values):
    return stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def compare(sweeps, sets):
    rows = []
    for name, rule in RULES.items():
        regret = regrets(rule, sweeps)
        gap = regret - regrets(ours, sweeps)
        call = "tie" if abs(gap.mean()) <= half_interval(gap) else "worse" if gap.mean() > 0 else "better"
        rows.append(
            [
                name,
                *(f"{regrets(rule, own).mean():.2f}" for own in sets.values()),
                f"{regret.mean():.2f} ± {half_interval(regret):.2f}",
                "" if rule is ours else f"{gap.mean():+.2f} ± {half_interval(gap):.2f}, {call}",
                " ".join(str(rule(sweep).candidate.depth) for sweep in sweeps),
                f"{np.mean([rule(sweep).candidate.parameters for sweep in sweeps]) / 1e6:.2f}",
                f"{compute(rule, sweeps):.0%}",
            ]
        )
    table(["Rule", *sets, "Regret", "Against the default", "Depths", "Parameters, M", "Compute"], rows)
    rows = [
        [
            f"{sweep.dataset}, seed {sweep.seed}",
            f"{decide(sweep.candidates, Rule()).elbow:g}",
            *(
                f"{100 * c.best.validation.accuracy:.1f} / {100 * c.test.accuracy:.1f}"
                for c in sweep.candidates
            ),
        ]
        for sweep in sweeps
    ]
    table(["Validation / test, %", "Elbow", *(f"Depth {each.depth}" for each in sweeps[0].candidates)], rows)
    separate, shared = (
        np.mean([sum(each.probe_compute for each in getattr(sweep, kind)) for sweep in sweeps])
        for kind in ("candidates", "shared_probes")
    )
    print(f"A sweep: {np.mean([epoch_seconds(sweep.candidates) for sweep in sweeps]):.0f} CPU seconds.")
    print(
        f"Probes: {separate:.0f} s separate, {shared:.0f} s shared, {separate / shared:.2f} times cheaper.\n"
    )


def tune(sets):
    """By validation alone: the least validation accuracy given up, and then the least compute."""

    def cost(rule, sweeps):
        lost = [
            best_on_validation(s.candidates).best.merit[0] - rule(s).candidate.best.merit[0] for s in sweeps
        ]
        return round(100 * np.mean(lost), 6), compute(rule, sweeps)

    grid = [partial(ours, min_slope=s, noise_multiple=n) for s, n in product(MIN_SLOPES, NOISE_MULTIPLES)]
    rows = []
    for (tuned_on, own), (reported_on, other) in zip(sets.items(), reversed(sets.items()), strict=True):
        rule = min(grid, key=partial(cost, sweeps=own))
        rows.append(
            [
                tuned_on,
                *rule.keywords.values(),
                reported_on,
                f"{regrets(rule, other).mean():.2f}",
                f"{compute(rule, other):.0%}",
            ]
        )
    table(["Tuned on", "Slope", "Noise multiple", "Reported on", "Regret", "Compute"], rows)


if __name__ == "__main__":
    sweeps = load_sweeps()
    sets = {sweep.dataset: [each for each in sweeps if each.dataset == sweep.dataset] for sweep in sweeps}
    compare(sweeps, sets)
    tune(sets)
