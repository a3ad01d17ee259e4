"""The HGO-CNN paper's four runs on a trusted and a noisy set, and the fifth that its authors proposed."""

import time
from contextlib import suppress
from pathlib import Path

import pandas as pd

from deploy.challenge.standings import Entry, Standings, score_rows
from deploy.evaluation.evaluating import evaluate_models
from deploy.models import StoredModel, open_model
from deploy.places import Places, find_places
from deploy.plan import PLAN, Plan
from deploy.runs import resume_run, start_run
from deploy.settings import RunSettings
from deploy.stopwatch import Stopwatch
from deploy.tracking.parents import STATE_TAG, never_left_running, open_parent
from selector.run_store import RunStore
from trainers.data.dataset import Dataset, prepare_dataset
from trainers.data.material import Material
from trainers.ensemble import Fusion
from trainers.spreadsheets import write_csv
from trainers.store import open_store
from trainers.terminal import say
from trainers.training_settings import HGO_ONLY

TRUSTED, NOISY, BOTH = "HGO-CNN on the trusted set", "VGG-16 on the noisy set", "HGO-CNN on both sets"
RUNS: dict[str, tuple[tuple[str, ...], Fusion]] = {
    TRUSTED: ((TRUSTED,), "average"),
    NOISY: ((NOISY,), "average"),
    "1 and 2 by average": ((TRUSTED, NOISY), "average"),
    "1 and 2 by max": ((TRUSTED, NOISY), "max"),
    BOTH: ((BOTH,), "average"),
}


def hold_challenge(source: str, settings: RunSettings) -> Standings:
    dataset, trainings = prepare_dataset(source, settings), _trainings(settings)
    for each in trainings.values():
        Material(dataset, each).splits()  # What is wrong with the data is told before any training.
    places = find_places(settings, for_job=False)
    models = {}
    for title, each in trainings.items():
        say(title, "bold")
        models[title] = open_model(_trained(dataset, each, places))

    parent = open_parent(places.client, places.experiment.experiment_id, f"challenge {dataset.census.name}")
    with never_left_running(parent), parent.artifacts() as folder:
        parent.parameters(settings.model_dump())
        parent.dataset(dataset.census)
        entries = [
            _enter(number, title, models, source, settings, folder) for number, title in enumerate(RUNS, 1)
        ]
        write_csv(pd.DataFrame(row for entry in entries for row in score_rows(entry)), folder / "scores.csv")
        for entry in entries:
            scores = {"top1": entry.by_observation.overall.top1, "mrr": entry.by_observation.overall.mrr}
            parent.metrics({f"run{entry.run}_{name}": value for name, value in scores.items()}, time.time())
    return Standings(run_id=parent.id, runs=entries)


def _trainings(settings: RunSettings) -> dict[str, RunSettings]:
    given = settings.model_dump()
    one_path = {name: value for name, value in given.items() if name not in (*HGO_ONLY, "depths")}
    return {
        TRUSTED: RunSettings.model_validate(given | {"train_on": "trusted", "noisy_data": None}),
        NOISY: RunSettings.model_validate(
            one_path | {"train_on": "noisy", "model": "vgg16_top", "epochs": settings.last_epoch}
        ),
        BOTH: settings,
    }


def _trained(dataset: Dataset, settings: RunSettings, places: Places) -> str:
    """The model's URI: of an earlier run with the very same data and settings, if there is one."""
    digest = Material(dataset, settings).digest
    alike = f"params.dataset_digest = '{dataset.census.digest}' and tags.`{STATE_TAG}` LIKE '%'"
    for run in places.client.search_runs([places.experiment.experiment_id], alike):
        with suppress(FileNotFoundError):
            plan = RunStore(open_store(run.data.tags[STATE_TAG])).read(PLAN, Plan)
            if (plan.digest, plan.settings.model_dump()) == (digest, settings.model_dump()):
                say(f"Taken from run {run.info.run_id}.")
                finished = run.info.status == "FINISHED" and run.data.tags.get("model_uri")
                return finished or resume_run(run.info.run_id, Stopwatch()).model_uri
    return start_run(dataset, settings, False, Stopwatch()).model_uri


def _enter(
    number: int, title: str, models: dict[str, StoredModel], source: str, settings: RunSettings, folder: Path
) -> Entry:
    names, fusion = RUNS[title]
    members = [models[name] for name in names]
    scores = evaluate_models(members, fusion, source, settings, "test", folder / f"run-{number}.txt")
    uris = [member.uri for member in members]
    return Entry(
        run=number,
        title=title,
        model_uris=uris,
        by_image=scores.by_image,
        by_observation=scores.by_observation,
    )
