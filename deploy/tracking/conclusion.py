"""What is logged once all is decided: the verdict, the report and the champion's other epochs."""

from mlflow.utils.mlflow_tags import MLFLOW_RUN_NOTE

from deploy.finished import FinishedRun
from deploy.report.run_report import run_report
from deploy.summary import Summary
from deploy.tracking.links import REPORT
from deploy.tracking.tracker import Tracker
from selector.outcome import reported
from trainers.stages import CONTENDING

EPOCHS = "epochs"
"""The champion as it was at other epochs, for `diagnose`."""


def log_conclusion(tracker: Tracker, finished: FinishedRun, summary: Summary) -> None:
    outcome = finished.outcome
    champion, parent = outcome.champion, tracker.parent
    for candidate in (*outcome.candidates, *outcome.searched):
        tracker.child(candidate).conclude(
            candidate, outcome.decision, outcome.rule.audit or candidate is champion
        )
    tracker.child(champion).run.tags({"champion": "true"})
    metrics = {
        "champion_depth": champion.depth,
        "champion_parameters": champion.parameters,
        "elbow": outcome.decision.elbow,
        "elbow_low": outcome.interval.low,
        "elbow_high": outcome.interval.high,
        "best_validation_accuracy": champion.best.validation.accuracy,
        **{f"test_{name}": value for name, value in reported(champion)},
    }
    if summary.audit:
        metrics |= summary.audit.model_dump()
    parent.metrics(metrics, champion.epochs[-1].ended_at)
    parent.tags({MLFLOW_RUN_NOTE: "\n\n".join(summary.verdict)[:5000], "model_uri": summary.model_uri})
    with parent.artifacts() as folder:
        (folder / EPOCHS).mkdir()
        for epoch in champion.milestones:
            if epoch is not champion.kept and epoch.stage in CONTENDING:
                finished.champion_at(epoch).save(folder / EPOCHS / f"epoch-{epoch.number:04d}.safetensors")
        (folder / "summary.json").write_text(summary.as_json(), encoding="utf-8")
        (folder / "verdict.txt").write_text("\n\n".join(summary.verdict) + "\n", encoding="utf-8")
        run_report(finished, summary).save(folder / REPORT)
