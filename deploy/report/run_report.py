"""The report of a finished run. It is made from what the run recorded: no network runs here."""

import pandas as pd

from deploy.finished import FinishedRun
from deploy.report.answers import answer_sections
from deploy.report.depth import candidates_section, curves_section, learning_section, maps_section
from deploy.report.page import Facts, Page, Section, Table
from deploy.report.photos import background_section, data_section
from deploy.summary import Summary

TITLES = {
    "select": "Choosing a depth for",
    "train": "Training on",
    "audit": "Auditing the choice of depth for",
}


def run_report(finished: FinishedRun, summary: Summary) -> Page:
    plan, census = finished.plan, finished.material.dataset.census
    photos = f"{census.images:,} {'synthetic images' if census.synthetic else 'photos'}"
    return Page(
        f"{TITLES[plan.command]} {census.name}",
        f"{photos} in {len(census.classes):,} classes · {plan.settings.model} at {plan.settings.image_size} px",
        [
            _verdict(finished, summary),
            candidates_section(finished, summary),
            curves_section(finished),
            maps_section(finished),
            learning_section(finished),
            *answer_sections(finished),
            background_section(finished),
            data_section(finished.material),
            _provenance(finished, summary),
        ],
    )


def _verdict(finished: FinishedRun, summary: Summary) -> Section:
    headline = {
        "Depth": str(summary.depth),
        "Test accuracy": f"{summary.test_accuracy:.1%}",
        "Test macro-F1": f"{summary.test_macro_f1:.3f}",
        "Parameters": f"{finished.outcome.champion.parameters:,}",
        "Elbow": "none" if summary.elbow is None else f"layer {summary.elbow:g}",
    }
    first, *others = summary.verdict
    return Section("Verdict", [first, Facts(headline), *others])


def _provenance(finished: FinishedRun, summary: Summary) -> Section:
    settings, champion = finished.plan.settings, finished.outcome.champion
    recipe = champion.recipe
    facts = {
        "Run": summary.run_id,
        "Model": summary.model_uri,
        "Dataset digest": finished.plan.digest,
        "Starting weights": settings.starting_weights or "random",
        "Training": f"{recipe.optimiser}, learning rate {recipe.learning_rate:.2g}, batch {recipe.batch_size}",
        "Epoch kept": f"{champion.kept.number} of {champion.epochs[-1].number}",
        "Seed": str(settings.seed),
        "All settings": "settings.json",
    }
    return Section("This run", [Table(pd.DataFrame(facts.items(), columns=["item", "value"]))])
