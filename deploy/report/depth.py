"""The report's sections on the depth: candidates, cut curves, maps and learning curves."""

import pandas as pd

from deploy.finished import FinishedRun
from deploy.report.page import Block, Note, Plot, Section, Table
from deploy.summary import Summary
from selector.figures.candidates import accuracy_against_size, all_curves, curves_by_epoch
from selector.figures.curves import curve_panels
from selector.figures.learning import learning_curves
from selector.figures.maps import FIRST_LAYER, map_strip, ssim_heat_map
from selector.figures.style import titled
from selector.outcome import Outcome, status
from trainers.stages import FINAL

CANDIDATE_FORMATS = {
    "elbow": ".0f",
    "score": ".2f",
    "validation_accuracy": ".1%",
    "validation_macro_f1": ".3f",
    "test_accuracy": ".1%",
}


def candidates_section(finished: FinishedRun, summary: Summary) -> Section:
    rows = pd.DataFrame(row.model_dump() for row in summary.candidates)
    won = [row.depth for row in summary.candidates].index(summary.depth)
    rows.loc[won, "status"] = "champion"
    leading = ["depth", "status", "validation_accuracy", "test_accuracy"]
    rows = rows[[*leading, *rows.columns.drop(leading)]]
    rows = rows if summary.audit else rows.drop(columns="test_accuracy")
    rows = rows if len(rows) > 1 else rows.drop(columns="score")
    note = (
        "Depth counts the network's blocks. The elbow is the layer at which a candidate's own curve flattens; "
        "a dash means that it still rises at its end, or is too short to tell."
    )
    if len(rows) > 1:
        note += " The score is 1 for the elbow's first choice, 0.5 for its second, and so on."
    if (rows["status"] == "stopped").any():
        note += " A stopped candidate trained for one epoch at most, so its accuracy says little."
    blocks: list[Block] = [Table(rows, CANDIDATE_FORMATS, "candidates", marked=won), Note(note)]
    if finished.outcome.searched:
        blocks += ["Optuna then tried other recipes at the chosen depth:", _recipes(finished.outcome)]
    if summary.audit:
        chart = accuracy_against_size(finished.outcome, _title("Every depth trained in full", finished))
        caption = "Both picks rest on validation. The test accuracy is only reported."
        blocks.append(Plot("accuracy_against_size", chart, caption))
    return Section("Candidates", blocks)


def _recipes(outcome: Outcome) -> Table:
    trials = [outcome.at_depth(outcome.decision.champion), *outcome.searched]
    rows = pd.DataFrame(
        {
            "run": each.name,
            "status": "champion" if each is outcome.champion else status(each),
            "learning_rate": each.recipe.learning_rate,
            "weight_decay": each.recipe.weight_decay,
            "validation_accuracy": each.best.validation.accuracy if each.epochs else None,
        }
        for each in trials
    )
    return Table(rows, CANDIDATE_FORMATS, "recipes", marked=trials.index(outcome.champion))


def curves_section(finished: FinishedRun) -> Section:
    outcome, champion = finished.outcome, finished.outcome.champion
    blocks: list[Block] = [
        "A cut curve says how alike the layers before a cut are to those after it. While it rises, each layer "
        "sees something new. From its elbow on, further layers mostly repeat what is there.",
        Plot(
            "curves",
            all_curves(outcome, _title("Cut curves", finished)),
            "Left: each depth's curve after its probe. Right: its rise from one layer to the next. "
            + (
                "No curve was seen to flatten."
                if outcome.decision.elbow is None
                else "The band shows where the elbow falls when the probe images are resampled."
            ),
        ),
    ]
    if len(by_epoch := curves_by_epoch(champion)) > 1:
        chart = curve_panels(by_epoch, _title(f"Cut curves of depth {champion.depth} by epoch", finished))
        caption = "The champion's curve as it trained. If the shape holds, the short probe was a fair guide."
        blocks.append(Plot("curves_by_epoch", chart, caption))
    return Section("Cut curves", blocks)


def maps_section(finished: FinishedRun) -> Section:
    champion = finished.outcome.champion
    if champion.probe is None:
        return Section("What the layers see", [])
    evidence, layers = finished.store.evidence(champion), champion.probe.layer_names
    of_champion = _title(f"of depth {champion.depth}", finished)
    return Section(
        "What the layers see",
        [
            Plot(
                "maps",
                map_strip(evidence["photo"], evidence["maps"], layers, f"Maps {of_champion}"),
                "One validation photo, and for each layer the pixels that drive it (guided backpropagation). "
                "Plain grey has no effect. This is the champion after its probe. " + FIRST_LAYER,
            ),
            Plot(
                "ssim_matrix",
                ssim_heat_map(evidence["ssim"], layers, f"SSIM matrix {of_champion}"),
                "How alike each pair of maps is, averaged over the probe images. A large bright square is a run "
                "of layers that see much the same. The cut curve is computed from this.",
            ),
        ],
    )


def learning_section(finished: FinishedRun) -> Section:
    caption = (
        "The depths that trained in full. If the accuracy still climbs at the end, more epochs may help."
    )
    if finished.plan.settings.staged:
        caption += (
            " HGO-CNN trains in stages. In the organ stage, loss and accuracy are of organs, not of species."
        )
    if finished.outcome.champion.kept.stage == FINAL:
        caption += " The final stage trains on the validation photos too, which flatters its accuracy."
    chart = learning_curves(finished.outcome, _title("Learning curves", finished))
    return Section("Learning curves", [Plot("learning_curves", chart, caption)])


def _title(what: str, finished: FinishedRun) -> str:
    return titled(what, finished.material.dataset.census.name)
