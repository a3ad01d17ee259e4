"""A candidate's child run, brought up to date from its record."""

from dataclasses import asdict
from typing import Any

from deploy.tracking.runs import TrackedRun
from selector.curve import difference_curve
from selector.decision import Decision
from selector.figures.candidates import probe_curves
from selector.figures.maps import map_strip, ssim_heat_map
from selector.figures.style import titled
from selector.outcome import own_elbow, status
from selector.records import Candidate, Probe
from selector.run_store import RunStore
from trainers.stages import FINAL, ORGAN, WHOLE


class CandidateRun:
    def __init__(self, run: TrackedRun, store: RunStore, subject: str) -> None:
        self.run, self._store, self._subject = run, store, subject
        self._probe_logged = False
        self._epochs_logged = 0

    def describe(self, candidate: Candidate, shared: dict[str, Any]) -> None:
        recipe = asdict(candidate.recipe)
        augmentation = {f"recipe.{name}": amount for name, amount in recipe.pop("augmentation").items()}
        size = candidate.model_dump(include={"depth", "layers", "parameters", "multiply_adds"})
        self.run.parameters(shared | size | recipe | augmentation)

    def update(self, candidate: Candidate) -> None:
        for epoch in candidate.epochs[self._epochs_logged :]:
            scores = {f"validation_{name}": value for name, value in epoch.validation}
            learning = {"train_loss": epoch.train_loss, **scores}
            values = {"epoch_seconds": epoch.seconds, "learning_rate": epoch.learning_rate}
            # Neither the organs' accuracy nor one on photos that are being trained on may pass for validation's.
            values |= {} if epoch.stage in (ORGAN, FINAL) else learning
            if epoch.stage != WHOLE:
                values |= {f"{epoch.stage}/{name}": value for name, value in learning.items()}
                self.run.tags({"stage": epoch.stage})
            self.run.metrics(values, epoch.ended_at, epoch.number)
            self.run.series(f"cut_curve_by_epoch/{epoch.number:04d}", epoch.curve or (), epoch.ended_at)
            self._epochs_logged += 1
        if candidate.probe and not candidate.search_trial and not self._probe_logged:
            self._log_probe(candidate, candidate.probe)
            self._probe_logged = True
        if candidate.failure:
            self.run.tags({"failure": candidate.failure[:5000]})

    def conclude(self, candidate: Candidate, decision: Decision, report_test: bool) -> None:
        if candidate.epochs:
            best = candidate.best
            values = {"best_validation_accuracy": best.validation.accuracy, "best_epoch": best.number}
            if report_test and candidate.test:
                values |= {f"test_{name}": value for name, value in candidate.test}
            self.run.metrics(values, candidate.epochs[-1].ended_at)
            self.score(candidate, decision)
        self.run.tags({"status": status(candidate)})
        self.run.client.set_terminated(self.run.id, "FAILED" if candidate.failure else "FINISHED")

    def score(self, candidate: Candidate, decision: Decision) -> None:
        if candidate.probe and not candidate.search_trial:
            self.run.metrics({"score": decision.score(candidate.depth)}, candidate.epochs[0].ended_at)

    def _log_probe(self, candidate: Candidate, probe: Probe) -> None:
        at = candidate.epochs[0].ended_at
        self.run.series("cut_curve", probe.curve, at)
        self.run.series("difference_curve", difference_curve(probe.curve).tolist(), at)
        self.run.series("untrained_cut_curve", probe.untrained_curve or (), at)
        self.run.metrics({"elbow": own_elbow(candidate), "probe_steps": probe.steps}, at)
        evidence, title = self._store.evidence(candidate), titled(f"Depth {candidate.depth}", self._subject)
        charts = {
            "curves": probe_curves(probe, own_elbow(candidate), title),
            "ssim_matrix": ssim_heat_map(evidence["ssim"], probe.layer_names, title),
            "maps": map_strip(evidence["photo"], evidence["maps"], probe.layer_names, title),
        }
        with self.run.artifacts() as folder:
            for name, chart in charts.items():
                chart.save(folder, name, pdf=False)
