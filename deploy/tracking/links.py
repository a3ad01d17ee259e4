"""The pages of a local MLflow UI that are worth opening first."""

import json
from typing import Any
from urllib.parse import quote, urlencode

import requests

REPORT, DIAGNOSIS = "report.html", "diagnosis.html"
TRAINING_VIEW = {"workflowType": "machine_learning"}
"""Without it the UI opens on its pages for language models."""


def first_pages(server: str) -> dict[str, str]:
    """By what they show, the best first. Asked over REST, which spares `ui` the import of MLflow."""

    def search(what: str, **query: Any) -> list[dict]:
        with requests.Session() as session:
            session.trust_env = False  # A proxy cannot reach this machine's loopback.
            answer = session.post(f"{server}/api/2.0/mlflow/{what}/search", json=query, timeout=60)
        return answer.json().get(what, []) if answer.ok else []

    def page(path: str, **query: str) -> str:
        return f"{server}/#/{path}?{urlencode(query | TRAINING_VIEW, quote_via=quote)}"

    experiments = [each["experiment_id"] for each in search("experiments", max_results=1000)]
    finished = search("runs", experiment_ids=experiments, filter="metrics.champion_depth > 0", max_results=1)
    newest = search(
        "runs", experiment_ids=experiments, filter="attributes.status = 'FINISHED'", max_results=1
    )
    pages = {}
    if newest and (info := newest[0]["info"])["run_name"].startswith("diagnose "):
        files = f"experiments/{info['experiment_id']}/runs/{info['run_id']}/artifacts"
        pages["Newest diagnosis"] = page(f"{files}/{DIAGNOSIS}")
    if not finished:
        return pages | {"Experiments": page("experiments")}
    run, experiment = finished[0]["info"]["run_id"], finished[0]["info"]["experiment_id"]
    children = search(
        "runs",
        experiment_ids=[experiment],
        filter=f"tags.`mlflow.parentRunId` = '{run}'",
        order_by=["attributes.run_name"],
    )
    pages["Newest report"] = page(f"experiments/{experiment}/runs/{run}/artifacts/{REPORT}")
    if len(children) > 1:
        runs = json.dumps([each["info"]["run_id"] for each in children], separators=(",", ":"))
        pages["Its candidates"] = page("compare-runs", runs=runs, experiments=json.dumps([experiment]))
    return pages | {"All runs": page(f"experiments/{experiment}/runs")}
