"""A whole selection on Ray: the rounds of the decision, and then the recipe search."""

from ray import tune
from ray.tune.search import BasicVariantGenerator

from selector.ledger import Ledger
from selector.ray_address import cluster_address
from selector.records import Candidate
from selector.tuning.capacity import Capacity
from selector.tuning.scheduler import ElbowScheduler
from selector.tuning.trial import Config, run_trials


class OpenGrid(BasicVariantGenerator):
    """While a search is open, Tune keeps one idle worker. That spares the next round the seconds of its imports."""

    def __init__(self, scheduler: ElbowScheduler) -> None:
        super().__init__()
        self._scheduler = scheduler

    def is_finished(self) -> bool:
        return super().is_finished() and self._scheduler.is_done


def run_rounds(ledger: Ledger, capacity: Capacity) -> None:
    job = ledger.job
    by_depth = {each.depth: each for each in job.candidates}

    def candidate_for(config: Config) -> Candidate:
        return by_depth[config["depth"]]

    while (scheduler := ElbowScheduler(ledger, candidate_for, capacity, job.settings.workers > 1)).wanted:
        # Deepest first: the longest probe should not be the last to start.
        space = {"depth": tune.grid_search(sorted(by_depth, reverse=True))}
        # On a cluster an idle worker would hold a node that could be given back.
        grid = None if cluster_address() else OpenGrid(scheduler)
        run_trials(job, candidate_for, space, scheduler.slot, scheduler=scheduler, search_alg=grid)
    # Ray Train and Optuna are slow to import, and most runs need neither.
    while job.settings.workers > 1 and ledger.decision.waiting_for:
        from selector.tuning.together import train_together

        train_together(ledger, by_depth[ledger.decision.waiting_for[0]])
    if job.settings.search_trials and ledger.decision.champion is not None:
        from selector.tuning.search import search_recipes

        search_recipes(ledger, capacity)
