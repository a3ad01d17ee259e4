"""The model registry: a version for each run's champion, and an alias that moves only to a better one."""

import re
from collections.abc import Callable
from contextlib import suppress

from mlflow import MlflowClient, MlflowException
from mlflow.entities.model_registry import ModelVersion

from deploy.contest import Contest, hold_contest
from deploy.finished import FinishedRun
from deploy.models import StoredModel, open_model
from deploy.tracking.runs import TrackedRun
from deploy.tracking.server import TRACKING_FAILURES, cause_of
from selector.records import Record
from trainers.data.census import Census
from trainers.data.dataset import Dataset
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.terminal import say
from trainers.wording import counted

ALIAS = "champion"
DECIDED_TAG = "cutcurve.registration"


class Registration(Record):
    name: str
    version: int | None = None
    """None if it could not be registered."""
    promoted: bool = False
    """Whether it took the alias."""
    holder_version: int | None = None
    """The version that had the alias before."""
    contest: Contest | None = None
    note: str


def register_champion(run: TrackedRun, finished: FinishedRun, model_uri: str) -> Registration:
    model = StoredModel(model_uri, run.id, finished.champion, finished.material.seen())
    return register(run.client, model, finished.material.dataset, finished.plan.settings)


def register(
    client: MlflowClient, model: StoredModel, dataset: Dataset, settings: DataSettings
) -> Registration:
    """No fault of the registry fails a run, whose model is usable without it. Doing it again changes nothing."""
    name = registered_name(dataset.census.name)

    def against(holder: int) -> Contest:
        say(f"Comparing with version {holder} of {name}, which holds the {ALIAS} alias")
        return hold_contest(model, open_model(f"models:/{name}/{holder}"), dataset, settings)

    try:
        version = _version_of(client, name, model, dataset.census)
        if DECIDED_TAG in version.tags:
            return Registration.model_validate_json(version.tags[DECIDED_TAG])
        registration = _contend(client, name, int(version.version), against)
        # Without a contest nothing is decided, and resuming tries again.
        if registration.promoted or registration.contest:
            client.set_model_version_tag(name, version.version, DECIDED_TAG, registration.model_dump_json())
        return registration
    except TRACKING_FAILURES as error:
        note = f"The model registry could not be used ({cause_of(error)}). To try again: cutcurve resume {model.run_id}"
        return Registration(name=name, note=note)


def registered_name(dataset: str) -> str:
    """MLflow refuses some punctuation, and more would need quoting in a model URI."""
    return re.sub(r"[^\w-]+", "-", dataset)[:100].strip("-") or "dataset"


def _version_of(client: MlflowClient, name: str, model: StoredModel, census: Census) -> ModelVersion:
    if earlier := [
        each for each in client.search_model_versions(f"run_id = '{model.run_id}'") if each.name == name
    ]:
        return earlier[0]
    with suppress(MlflowException):  # Most often it exists. Any other fault shows in the next call.
        client.create_registered_model(name)
    card = model.classifier.card
    tags = {"dataset": census.name, "dataset_digest": census.digest, "parent_run": model.run_id}
    tags |= {"model": card.family, "depth": str(card.depth), "image_size": str(card.image_size)}
    return client.create_model_version(
        name, model.uri, model.run_id, tags, model_id=model.uri.rpartition("/")[2]
    )


def _contend(
    client: MlflowClient, name: str, version: int, against: Callable[[int], Contest]
) -> Registration:
    holder, contest, promoted = _holder(client, name), None, True
    outcome = f"It took the {ALIAS} alias"
    if holder in (None, version):
        holder, outcome = None, f"{outcome}."
    else:
        stays = f"The {ALIAS} alias stayed with version {holder}"
        try:
            contest = against(holder)
        except UserError as obstacle:
            promoted = False
            outcome = (
                f"{stays}, as the two could not be compared. {obstacle} You can move it in `cutcurve ui`."
            )
        else:
            if _holder(client, name) != holder:  # Another run has taken it meanwhile.
                return _contend(client, name, version, against)
            promoted = contest.won
            outcome = (
                f"{f'{outcome} from version {holder}' if promoted else stays}: the new model scored "
                f"{contest.accuracy:.1%} against {contest.holder_accuracy:.1%}, on "
                f"{counted(contest.images, 'validation image')} that neither trained on."
            )
    if promoted:
        client.set_registered_model_alias(name, ALIAS, str(version))
    note = f"The model is registered as models:/{name}/{version}. {outcome}"
    return Registration(
        name=name, version=version, promoted=promoted, holder_version=holder, contest=contest, note=note
    )


def _holder(client: MlflowClient, name: str) -> int | None:
    version = client.get_registered_model(name).aliases.get(ALIAS)
    return int(version) if version else None
