"""One call of `cutcurve predict`, from what the user typed to the last line that they read."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from deploy.models import open_model
from deploy.prediction import outputs
from deploy.prediction.destinations import writing_to
from deploy.prediction.inputs import find_inputs
from deploy.prediction.predicting import predict_photos
from trainers.classifier import ModelCard
from trainers.data.census import Skipped
from trainers.data.settings import DataSettings
from trainers.ensemble import Fusion, join_cards
from trainers.errors import UserError
from trainers.scoring.run_files import FIRST_ROW, writing_run_file
from trainers.terminal import say
from trainers.wording import counted

STANDARD_OUTPUT = Path("-")


@dataclass
class Request:
    models: list[str]
    fusion: Fusion
    paths: list[str]
    observations: str | None
    top_k: int
    csv: Path | None
    as_json: bool
    run_file: Path | None
    settings: DataSettings
    _skipped: int = field(default=0, init=False)

    def answer(self) -> None:
        if self.as_json and self.csv == STANDARD_OUTPUT:
            raise UserError("--json and --csv - would both write to standard output. Give --csv a file.")
        if self.csv and self.csv == self.run_file:
            raise UserError(f"--csv and --run-file would both write {self.csv}. Give each its own name.")
        with writing_to({self._csv_file: outputs.CSV_HEADER, self.run_file: FIRST_ROW}):
            predicted, unsure = self._predict()
        files = [str(path) for path in (self._csv_file, self.run_file) if path]
        summary = (
            f"Predicted {counted(predicted, 'observation' if self.observations else 'photo')}, {unsure:,} unsure."
            + f" Skipped {self._skipped:,}, named above." * bool(self._skipped)
            + f" Wrote {' and '.join(files)}." * bool(files)
        )
        say(summary)

    def _predict(self) -> tuple[int, int]:
        """How many predictions were written, and how many of them are unsure."""
        classifiers = [open_model(each).classifier for each in self.models]
        card, _ = join_cards(classifiers)
        inputs = find_inputs(self.paths, self.settings.max_unpacked_gb, self._skip)
        observations = None
        if self.observations:
            from deploy.prediction.observations import find_observations

            observations = find_observations(inputs, self.observations, self.settings)
        elif self.run_file:
            say("Without --observations, each photo is an observation of its own in the run file.")
        names = iter(observations) if observations else (photo.path for photo in inputs)
        # Rows that scroll by on the terminal are progress enough, and a bar would tear them.
        show_progress = not (self._uses_standard_output and sys.stdout.isatty())
        predictions = predict_photos(
            classifiers, self.fusion, inputs, self._skip, observations, show_progress
        )
        predicted = unsure = 0
        with ExitStack() as stack:
            writers = [stack.enter_context(each) for each in self._writers(names, card)]
            write_run = self.run_file and stack.enter_context(writing_run_file(self.run_file, card.classes))
            for prediction in stack.enter_context(closing(predictions)):
                row = outputs.Row.of(prediction, card, self.top_k)
                for write in writers:
                    write(row)
                if write_run:
                    write_run(prediction.name, prediction.probabilities)
                predicted, unsure = predicted + 1, unsure + row.unsure
            if not predicted:
                raise UserError(
                    "No photo could be read. Give JPEG, PNG, TIFF, WebP or HEIC files that are whole."
                )
        return predicted, unsure

    def _writers(
        self, names: Iterator[str], card: ModelCard
    ) -> Iterator[AbstractContextManager[outputs.Writer]]:
        by_observation = bool(self.observations)
        if self._csv_file:
            yield outputs.as_csv_file(self._csv_file, by_observation)
        if self.as_json:
            yield outputs.as_json(by_observation)
        elif self.csv == STANDARD_OUTPUT:
            yield outputs.as_csv(sys.stdout, by_observation)
        elif self._uses_standard_output:
            yield outputs.as_table(names, card.classes, by_observation)

    def _skip(self, file: Skipped) -> None:
        self._skipped += 1
        say(f"Skipped {file.path}: {file.reason}", "yellow")

    @property
    def _csv_file(self) -> Path | None:
        return None if self.csv == STANDARD_OUTPUT else self.csv

    @property
    def _uses_standard_output(self) -> bool:
        return self.as_json or not (self._csv_file or self.run_file) or self.csv == STANDARD_OUTPUT
