"""PlantCLEF run files: `observation;class;probability;rank`, without a header, ranks from 1."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from trainers.data.labels import tidy_label
from trainers.data.sources.sheets import FORMULA, clean_cell, heading
from trainers.errors import UserError
from trainers.scoring.ranking import UNRANKED, likeliest
from trainers.store import replacing

MOST_ANSWERS = 100
"""For one observation, as in the challenge."""
FORMAT = "observation;class;probability;rank"
FIRST_ROW = re.compile(r".*;.*;(nan|[\d.e+-]+);1$")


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


@dataclass(frozen=True)
class Run:
    ranks: dict[str, float]
    """For each observation that the file answers, the rank of its true class, or UNRANKED."""
    classes: set[str]


def read_run_file(path: Path, truth: Mapping[str, str]) -> Run:
    """The `rank` column decides. Answers that share a rank all take the last of the places that they fill."""
    stated: dict[str, int] = {}
    all_ranks = defaultdict[str, "array[int]"](lambda: array("q"))
    classes = set()
    for line, observation, name, rank in _rows(path):
        all_ranks[observation].append(rank)
        classes.add(name)
        if name == truth.get(observation) and stated.setdefault(observation, rank) != rank:
            raise UserError(
                f"Line {line} of {path} gives {name} a second rank for observation {observation}. Keep one."
            )

    def place(observation: str) -> float:
        if (rank := stated.get(observation)) is None:
            return UNRANKED
        return max(rank, int(np.count_nonzero(np.asarray(all_ranks[observation]) <= rank)))

    return Run({observation: place(observation) for observation in all_ranks}, classes)


def _rows(path: Path) -> Iterator[tuple[int, str, str, int]]:
    """Line number, observation, class and rank."""
    tidy, rank_in = cache(as_name), cache(_rank_in)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=";", skipinitialspace=True, strict=True)
            for row in reader:
                if len(row) >= 4 and (rank := rank_in(row[3])) and not any(row[4:]):
                    yield reader.line_num, tidy(row[0]), tidy(row[1]), rank
                elif heading("".join(row)) not in ("", heading(FORMAT)):
                    raise UserError(
                        f"Line {reader.line_num} of {path} is {';'.join(row)[:80]!r}. "
                        f"Write each line as {FORMAT}, with ranks from 1."
                    )
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Give a run file.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it so, with lines of {FORMAT}.") from None
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV ({error}). Look for a quote that is not closed.") from None


def as_name(cell: str) -> str:
    """Of a class or an observation. pandas writes 12.0 for 12 in a column with a gap."""
    return re.sub(r"^(\d+)\.0+$", r"\1", tidy_label(clean_cell(cell)))


def _rank_in(cell: str) -> int:
    """0 if it is no rank."""
    return int(name) if re.fullmatch("[0-9]{1,9}", name := as_name(cell)) else 0
