"""Loss and accuracy, epoch by epoch."""

from itertools import groupby

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from selector.figures.candidates import depth_styles
from selector.figures.chart import Chart
from selector.figures.style import GREY, ORANGE, new_figure, plain
from selector.outcome import Outcome
from selector.records import Candidate, Epoch
from trainers.stages import PROBE, WHOLE

MARKERS = "os^Dv<>p"
MOST_MARKED_EPOCHS = 30


def learning_curves(outcome: Outcome, title: str) -> Chart:
    """A line breaks between stages, since each has a task of its own."""
    figure = new_figure(title, 9, 3.9)
    loss, accuracy = map(plain, figure.subplots(1, 2, sharex=True))
    champion, styles = outcome.champion, depth_styles(outcome)
    candidates = [each for each in outcome.candidates if each.trained] + [champion] * bool(
        champion.search_trial
    )
    for place, each in enumerate(candidates):
        won = each is champion
        style = styles[each.depth] | ({"lw": 2.6, "ls": "-"} if won else {"lw": 1.4})
        for stage in _stages(each):
            marked = len(each.epochs) <= MOST_MARKED_EPOCHS or len(stage) == 1
            marks: dict = {"marker": MARKERS[place % len(MARKERS)], "ms": 4.5 * marked}
            numbers = [epoch.number for epoch in stage]
            loss.plot(numbers, [epoch.train_loss for epoch in stage], **style, **marks)
            (line,) = accuracy.plot(numbers, [epoch.validation.accuracy for epoch in stage], **style, **marks)
        line.set_label(_name(each) + " (champion)" * won)
    kept = champion.kept.number, champion.kept.validation.accuracy
    accuracy.plot(*kept, "o", ms=14, mfc="none", mew=1.5, color=ORANGE, label="the epoch that was kept")
    loss.set(xlabel="epoch", ylabel="training loss")
    accuracy.set(xlabel="epoch", ylabel="validation accuracy")
    accuracy.margins(y=0.1)
    accuracy.set_ylim(top=min(accuracy.get_ylim()[1], 1.04))
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    loss.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    for axes in (loss, accuracy):
        _name_stages(axes, champion)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize=9, handlelength=3)
    return Chart(figure, pd.DataFrame(_row(each, epoch) for each in candidates for epoch in each.epochs))


def _stages(candidate: Candidate) -> list[list[Epoch]]:
    return [list(epochs) for _, epochs in groupby(candidate.epochs, lambda epoch: epoch.stage)]


def _name_stages(axes: Axes, candidate: Candidate) -> None:
    for stage in _stages(candidate):
        first, last = stage[0], stage[-1]
        if first.stage not in (WHOLE, PROBE):
            axes.axvline(first.number - 0.5, color=GREY, lw=0.8)
            middle, top = (first.number + last.number) / 2, axes.get_xaxis_transform()
            axes.text(middle, 1.01, first.stage, transform=top, ha="center", va="bottom", size=8)


def _name(candidate: Candidate) -> str:
    return f"depth {candidate.depth}" + ", searched recipe" * bool(candidate.search_trial)


def _row(candidate: Candidate, epoch: Epoch) -> dict[str, object]:
    stage = {} if epoch.stage == WHOLE else {"stage": epoch.stage}
    validation = {f"validation_{name}": value for name, value in epoch.validation}
    return {
        "candidate": candidate.name,
        "epoch": epoch.number,
        **stage,
        "train_loss": epoch.train_loss,
        **validation,
    }
