"""PlantCLEF run files: `observation;class;probability;rank`, without a header, ranks from 1."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from trainers.data.sources.sheets import FORMULA
from trainers.ranking import likeliest
from trainers.store import replacing

MOST_ANSWERS = 100
"""For one observation, as in the challenge."""
ROW = re.compile(r".*;.*;[\d.,eE+-]+;\d+\s*")


@contextmanager
def writing_run_file(path: Path, classes: Sequence[str]) -> Iterator[Callable[[str, np.ndarray], None]]:
    """Gives a function that takes an observation and its probabilities. The file appears when the block ends."""
    cells = [_cell(name) for name in classes]
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace") as file:

        def write(observation: str, probabilities: np.ndarray) -> None:
            best, name = likeliest(probabilities, MOST_ANSWERS), _cell(observation)
            answers = enumerate(zip(best.tolist(), probabilities[best].tolist(), strict=True), start=1)
            file.write("".join([f"{name};{cells[at]};{share:.6g};{rank}\n" for rank, (at, share) in answers]))

        yield write


def _cell(text: str) -> str:
    text = "'" + text if re.match(FORMULA, text) else text
    return '"' + text.replace('"', '""') + '"' if re.search('[;"\r\n]', text) else text
