"""The outcome in plain words."""

from collections.abc import Iterator

from selector.diagnosis.fit import judge_fit
from selector.diagnosis.reliance import describe_reliance
from selector.elbows import CONFIDENCE, FEWEST_LAYERS, elbow
from selector.outcome import Outcome, reported
from selector.safety_net import clearly_beats
from trainers.scoring.noise import wilson_interval
from trainers.wording import counted

WIDEST_CLEAR_INTERVAL = 8
"""Layers: two of ResNet-50's blocks."""


def verdict(outcome: Outcome, test_images: int) -> list[str]:
    """Paragraphs, the most important first."""
    on_depth = [_own_elbow(outcome)]
    if _had_a_choice(outcome):
        on_depth = [_elbow(outcome), _rounds(outcome), _audit(outcome)]
    paragraphs = [_champion(outcome, test_images), *on_depth, _fit(outcome), _background(outcome)]
    failures = [
        f"{each.name} failed. {each.failure}"
        for each in (*outcome.candidates, *outcome.searched)
        if each.failure
    ]
    return [text for sentences in paragraphs if (text := " ".join(sentences))] + failures


def has_clear_elbow(outcome: Outcome) -> bool:
    low, high = outcome.interval.low, outcome.interval.high
    return None not in (outcome.decision.elbow, low, high) and high - low <= WIDEST_CLEAR_INTERVAL  # type: ignore[operator]


def _had_a_choice(outcome: Outcome) -> bool:
    return len(outcome.candidates) > 1


def _champion(outcome: Outcome, test_images: int) -> Iterator[str]:
    champion, test = outcome.champion, reported(outcome.champion)
    opening = f"Use depth {champion.depth}:" if _had_a_choice(outcome) else f"Depth {champion.depth} has"
    yield f"{opening} {counted(champion.layers, 'layer')} and {champion.parameters:,} parameters."
    low, high = wilson_interval(test.accuracy, test_images)
    yield (
        f"It gets {test.accuracy:.1%} of the {test_images:,} test images right "
        f"(95% interval {low:.1%}–{high:.1%}), with a macro-F1 of {test.macro_f1:.3f}."
    )
    deepest = outcome.candidates[-1]
    if deepest.depth != champion.depth:
        yield f"Depth {deepest.depth} has {deepest.parameters / champion.parameters:.1f} times as many parameters."
    if champion.search_trial:
        yield (
            f"Its recipe is the best of {len(outcome.searched)} that Optuna tried: learning rate "
            f"{champion.recipe.learning_rate:.2g}, weight decay {champion.recipe.weight_decay:.2g}."
        )
    elif outcome.searched:
        yield f"None of the {len(outcome.searched)} recipes that Optuna tried did better on validation."


def _elbow(outcome: Outcome) -> Iterator[str]:
    decision = outcome.decision
    winners = depths_in_words(decision.rounds[1].depths)
    if decision.elbow is None:
        yield "There is no clear elbow: no cut curve was seen to flatten, so no layer looks spare."
        yield f"That is why the deepest went on to train: {winners}."
        return
    spread = _spread(outcome)
    if has_clear_elbow(outcome):
        yield f"The cut curves flatten at layer {decision.elbow:g} ({spread}), which sent {winners} on to train."
    else:
        yield f"There is no clear elbow: it is at layer {decision.elbow:g}, but at {spread}."
        yield f"It sent {winners} on to train. More --probe-images would pin it down."
    if outcome.untrained_curve and (untrained := elbow(outcome.untrained_curve)):
        yield f"Before the probe, the deepest's curve flattened at layer {untrained}."


def _own_elbow(outcome: Outcome) -> Iterator[str]:
    layer = outcome.decision.elbow
    if outcome.champion.layers < FEWEST_LAYERS:
        yield "Its cut curve is too short to show an elbow."
    elif layer is None:
        yield "After the probe its cut curve was still rising at its end, so no layer looks spare."
    elif has_clear_elbow(outcome):
        yield f"After the probe its cut curve flattened at layer {layer:g} ({_spread(outcome)})."
    else:
        yield f"Its cut curve has no clear elbow: it is at layer {layer:g}, but at {_spread(outcome)}."


def _spread(outcome: Outcome) -> str:
    return f"layer {outcome.interval} in {CONFIDENCE:.0%} of resamples of the probe images"


def _rounds(outcome: Outcome) -> Iterator[str]:
    decision, champion = outcome.decision, outcome.at_depth(outcome.decision.champion)
    called_in = [depth for each in decision.rounds if each.kind == "safety net" for depth in each.depths]
    for each in decision.rounds:
        if each.kind in ("safety net", "replacement"):
            yield f"Since {each.why}, {depths_in_words(each.depths)} trained too."
    if champion.depth in called_in:
        yield f"The elbow was overruled: depth {champion.depth} did at least as well as its choices."
    elif called_in:
        yield "That did no better, so the elbow's choice stands."
    rivals = [
        c for c in outcome.candidates if c.trained and c.depth in decision.sent_on and c is not champion
    ]
    if rivals:
        second = max(rivals, key=lambda each: each.best.validation.accuracy)
        margin = "more than" if clearly_beats(champion, second, outcome.rule.noise_multiple) else "within"
        yield (
            f"On validation depth {champion.depth} scored {champion.best.validation.accuracy:.1%} and depth "
            f"{second.depth} {second.best.validation.accuracy:.1%}, a difference {margin} noise."
        )
    elif not outcome.rule.strict:
        yield "With one depth trained, the safety net had no neighbour to compare it with."


def _audit(outcome: Outcome) -> Iterator[str]:
    if outcome.rule.audit:
        yield f"Audit: with every candidate trained, validation picks depth {outcome.sweep_choice.depth}."
        yield f"The selector picked depth {outcome.decision.champion},"
        yield f"with a regret of {100 * outcome.regret:.1f} points of test accuracy,"
        yield f"for {outcome.selector_compute / outcome.sweep_compute:.0%} of the full sweep's compute."


def _fit(outcome: Outcome) -> Iterator[str]:
    review, best = outcome.review, outcome.champion.best
    yield from judge_fit(
        review.training.accuracy, best.validation.accuracy, len(best.marks), review.curve
    ).sentences
    (before, after), threshold = review.calibration_error, review.calibration.threshold
    unsure = f"a prediction less likely than {threshold:.0%}" if threshold < 1 else "every prediction"
    yield f"Its calibration error on test went from {before:.1%} to {after:.1%}, and {unsure} counts as unsure."


def _background(outcome: Outcome) -> Iterator[str]:
    review = outcome.review
    yield from describe_reliance(
        review.background, review.background_images, review.green_share, outcome.rule.chance
    )


def depths_in_words(depths: tuple[int, ...]) -> str:
    *others, last = sorted(depths)
    return f"depths {', '.join(map(str, others))} and {last}" if others else f"depth {last}"
