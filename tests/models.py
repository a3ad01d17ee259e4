"""Tiny models of any family that tell synthetic colours apart, stored as a run stores its champion. No Ray."""

import mlflow
import numpy as np
import pandas as pd
import torch
from mlflow import MlflowClient

from deploy.tracking.champion import log_model, write_model
from deploy.tracking.runs import TrackedRun
from tests.commands import COLOURS
from trainers.classifier import Classifier, ModelCard
from trainers.models.families import FAMILIES, build_network

NO_PHOTOS = pd.DataFrame({"content": [], "look": []}, dtype=str)


def tiny_classifier(family="resnet18", colours=COLOURS, **card):
    """Random features, with a head fitted to photos like `paint_photos`'s. `card` overrides fields of its card."""
    fields = {"depth": 1, "image_size": 32, "dataset_digest": "0" * 32, "width": 0.125, "temperature": 0.8}
    fields |= {"organs": ("leaf", "flower")} if family == "hgo" else {}
    fields |= {"resize": "crop" if FAMILIES[family].multi_scale else "squash", "unsure_below": 0.6}
    card = ModelCard(family=family, classes=list(colours), **fields | card)
    classifier = Classifier(card, build_network(family, card.depth, len(colours), 0, card.shape).state_dict())
    labels, side, head = np.arange(30) % len(colours), card.framing.side, classifier.network.fc
    random, means = np.random.default_rng(0), np.array(list(colours.values()))[labels, None, None]
    pixels = random.normal(means, random.uniform(0, 50, (30, 1, 1, 1)), (30, side, side, 3))
    seen = []
    with torch.no_grad(), head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        classifier(torch.from_numpy(pixels.clip(0, 255).astype(np.uint8)))
        features, wanted = torch.cat(seen), 3 * torch.eye(len(colours))[labels].repeat(len(seen), 1)
        centred = features - features.mean(0)
        gram = centred.T @ centred
        head.weight[:] = torch.linalg.solve(
            gram + gram.trace() / 100 * torch.eye(len(gram)), centred.T @ wanted
        ).T
        head.bias[:] = -head.weight @ features.mean(0)
    return classifier


def model_folder(folder, classifier, trained_on=NO_PHOTOS, manifest=None):
    """A MODEL that needs no MLflow store. `trained_on` is rows of a manifest."""
    write_model(folder, classifier, trained_on[["content", "look"]], None, manifest)
    return folder


def new_store(folder, monkeypatch):
    """A client of an empty store, which MLFLOW_TRACKING_URI names."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{folder / 'mlflow.db'}")
    mlflow.set_tracking_uri(
        uri
    )  # An earlier test's command may have set its own, which outranks the variable.
    client = MlflowClient(uri)
    client.create_experiment("cutcurve", str(folder / "mlruns"))
    return client


def new_run(client, **tags):
    experiment = client.get_experiment_by_name("cutcurve").experiment_id
    return TrackedRun(client, client.create_run(experiment, tags=tags).info.run_id)


def store_model(client, classifier, trained_on=NO_PHOTOS, manifest=None):
    """The id of a new run whose champion it is, and the model's URI."""
    run = new_run(client)
    uri = log_model(run, classifier, trained_on[["content", "look"]], manifest)
    run.tags({"model_uri": uri})
    return run.id, uri


def plain_probabilities(classifier, files):
    """By the plain torch module, which the fast path must equal."""
    return classifier.probabilities_of_pixels(np.stack([classifier.decode(file) for file in files]))
