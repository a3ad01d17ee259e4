"""A selection's parent run and its children."""

from concurrent.futures import ThreadPoolExecutor

from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from deploy.census import write_census
from deploy.plan import Plan
from deploy.tracking.candidates import CandidateRun
from deploy.tracking.parents import children_of
from deploy.tracking.runs import TrackedRun
from selector.ledger import Ledger
from selector.records import Candidate
from selector.workbench import Report
from trainers.data.dataset import Dataset
from trainers.terminal import say

NAME_TAG = "cutcurve.candidate"
SHARED_SETTINGS = {
    *("model", "pretrained", "width", "image_size", "epochs", "seed", "split"),
    *("recipe", "balance", "train_fraction", "probe", "workers"),
}


class Tracker:
    """Writes from a thread of its own, so that neither figures nor an outage hold up training."""

    def __init__(self, parent: TrackedRun, plan: Plan, dataset: Dataset, ledger: Ledger) -> None:
        self.parent, self.subject = parent, dataset.census.name
        self._plan, self._dataset, self._ledger = plan, dataset, ledger
        self._children: dict[str, CandidateRun] = {}
        self._writer = ThreadPoolExecutor(1, "mlflow")
        self._described = self._scored = self._behind = False

    def __call__(self, report: Report | None = None) -> None:
        if report is None or isinstance(report, Candidate):
            self._writer.submit(self._try_to_catch_up)

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)

    def child(self, candidate: Candidate) -> CandidateRun:
        if candidate.name not in self._children:
            child = CandidateRun(self._find_or_create(candidate.name), self._ledger.job.store, self.subject)
            child.describe(candidate, self._plan.settings.model_dump(include=SHARED_SETTINGS))
            child.run.dataset(self._dataset.census)
            self._children[candidate.name] = child
        return self._children[candidate.name]

    def catch_up(self) -> None:
        """Write whatever the ledger has and MLflow has not."""
        if not self._described:
            self.parent.parameters(self._plan.settings.model_dump())
            self.parent.dataset(self._dataset.census)
            with self.parent.artifacts() as folder:
                (folder / "settings.json").write_text(self._plan.settings.model_dump_json(indent=2))
                write_census(self._dataset, folder / "data")
            self._described = True
        decision, records = self._ledger.decision, list(self._ledger.records.values())
        for candidate in records:
            self.child(candidate).update(candidate)
        if decision.ranking and not self._scored:
            for candidate in records:
                self.child(candidate).score(candidate, decision)
            self._scored = True

    def _try_to_catch_up(self) -> None:
        try:
            self.catch_up()
            self._behind = False
        except Exception as error:
            if not self._behind:
                say(
                    f"MLflow could not be written to ({type(error).__name__}). Training goes on, and it will catch up."
                )
            self._behind = True

    def _find_or_create(self, name: str) -> TrackedRun:
        client = self.parent.client
        if found := [run for run in children_of(self.parent) if run.data.tags.get(NAME_TAG) == name]:
            client.update_run(found[0].info.run_id, "RUNNING")
            return TrackedRun(client, found[0].info.run_id)
        tags = {MLFLOW_PARENT_RUN_ID: self.parent.id, NAME_TAG: name}
        experiment = client.get_run(self.parent.id).info.experiment_id
        return TrackedRun(client, client.create_run(experiment, tags=tags, run_name=name).info.run_id)
