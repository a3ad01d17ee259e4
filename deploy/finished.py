"""A run in which all is decided, with everything that its model and its report are made from."""

from dataclasses import dataclass
from functools import cached_property

from deploy.plan import Plan
from selector.outcome import Outcome
from selector.records import Epoch
from selector.run_store import RunStore
from trainers.classifier import Classifier, ModelCard
from trainers.data.material import Material


@dataclass(frozen=True)
class FinishedRun:
    plan: Plan
    material: Material
    outcome: Outcome
    store: RunStore

    @cached_property
    def champion(self) -> Classifier:
        return self.champion_at(self.outcome.champion.kept)

    def champion_at(self, epoch: Epoch) -> Classifier:
        """At one of its milestones. Only the epoch that is kept is calibrated."""
        settings, census, champion = self.plan.settings, self.material.dataset.census, self.outcome.champion
        calibration = self.outcome.review.calibration if epoch is champion.kept else None
        card = ModelCard(
            family=settings.model,
            depth=champion.depth,
            classes=list(census.classes),
            image_size=settings.image_size,
            dataset_digest=census.digest,
            resize=census.resize,
            width=settings.width,
            fusion=settings.fusion,
            organs=self.plan.organs,
            epoch=epoch.number,
            temperature=calibration.temperature if calibration else 1,
            unsure_below=calibration.threshold if calibration else 0,
        )
        return Classifier(card, self.store.weights(champion, epoch.number))
