"""What the figures share. Lines differ in lightness or dashes as well as in hue, for colour-blind readers."""

import re
from functools import cache

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
OKABE_ITO = (BLUE, "#E69F00", GREEN, "#CC79A7", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
DPI = 200
LONGEST_NAME = 40


def new_figure(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), dpi=DPI, layout="constrained")
    figure.suptitle(legible(title, longest=int(11 * width)))
    return figure


def plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def line_styles(count: int, ordered: bool) -> list[dict]:
    """`ordered` lines, such as depths or epochs, go from light to dark."""
    shades = [to_hex(shade) for shade in colormaps["viridis"](np.linspace(0, 0.8, count))[::-1]]
    return [
        {
            "color": shades[line] if ordered else OKABE_ITO[line % len(OKABE_ITO)],
            "ls": DASHES[line % len(DASHES)],
        }
        for line in range(count)
    ]


def legible(text: str, otherwise: str | None = None, longest: int = LONGEST_NAME) -> str:
    """A user's text as Matplotlib can draw it: no formula, no box for a letter that its font lacks.

    Text with such letters gives way to `otherwise`, or else loses them to an ellipsis.
    """
    drawn = "".join(letter if letter.isprintable() and ord(letter) in _letters() else "…" for letter in text)
    if drawn != text and otherwise is not None:
        return otherwise
    drawn = re.sub("…+", "…", drawn)
    if len(drawn) > longest:
        drawn = f"{drawn[: longest // 2]}…{drawn[1 - longest // 2 :]}"
    return drawn.replace("$", r"\$")


def titled(what: str, dataset: str) -> str:
    """A title, which names the dataset if its letters can be drawn."""
    return f"{what} on {dataset}" if legible(dataset, otherwise="") else what


def class_label(name: str, position: int) -> str:
    """Classes are numbered from 1, as in the report's tables, which can show any name."""
    label = legible(name, otherwise="")
    if not label:
        return f"class {position + 1}"
    # Two long names may differ only in the part that is cut out.
    return f"{label} ({position + 1})" if len(name) > LONGEST_NAME else label


@cache
def _letters() -> frozenset[int]:
    return frozenset(
        font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    )
