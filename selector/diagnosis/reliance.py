"""The background test in plain words."""

from collections.abc import Sequence

from selector.records import epoch_in_words
from trainers.background import Reliance
from trainers.scoring.noise import Z_95, standard_error

USABLE_GREEN_SHARES = (0.02, 0.90)
LARGE_DROP = 0.10


def describe_reliance(
    background: Sequence[Reliance], images: int, green_share: float, chance: float
) -> list[str]:
    """`background` ends with the best epoch. `chance` is the accuracy of guessing the commonest class."""
    first, best = background[0], background[-1]
    least, most = USABLE_GREEN_SHARES
    if not least <= green_share <= most:
        extent = "almost nothing" if green_share < least else "almost everything"
        return [
            f"The background test says little here: the green mask covers {extent} ({green_share:.1%} of the "
            "pixels), so it does not tell plant from background."
        ]
    earlier = f" ({first.green_only:.1%} at {epoch_in_words(first.epoch)})" if first is not best else ""
    scores = (
        f"With only the green pixels kept, accuracy goes from {best.whole:.1%} to {best.green_only:.1%}{earlier}; "
        f"with them blanked out it is {best.without_plant:.1%}, where guessing gets {chance:.1%}."
    )
    return [scores, _reading(best, images, chance)]


def _reading(best: Reliance, images: int, chance: float) -> str:
    # Of a weak model, half of its lead over guessing is much.
    much = min(LARGE_DROP, (best.whole - chance) / 2)

    def beats_guessing(accuracy: float, by: float = much) -> bool:
        return accuracy - chance > max(by, Z_95 * standard_error(chance, images))

    needs_background = round(best.whole - best.green_only - much, 9) >= 0
    if not beats_guessing(best.whole, by=LARGE_DROP):
        return "The model is too near guessing to tell what it leans on."
    if needs_background and beats_guessing(best.without_plant):
        return "The model leans on the background, or on parts of the plant that are not green."
    if needs_background:
        # No model here has seen a black background, so a drop alone proves little.
        return (
            "The model is upset by a changed background, but cannot tell the classes from background alone."
        )
    if beats_guessing(best.without_plant):
        return (
            "The green parts are enough for the model, though background and outline also give classes away."
        )
    return "The model goes by the plant."
