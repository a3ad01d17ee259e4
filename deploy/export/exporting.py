"""An export from start to end. The file appears only once it is checked."""

from pathlib import Path

from deploy.addresses import without_password
from deploy.export.graph import check_against_torch, describe, to_onnx
from deploy.export.int8 import Change, to_int8
from deploy.models import StoredModel
from selector.records import Record
from trainers.data.dataset import Dataset, prepare_dataset
from trainers.data.settings import DataSettings
from trainers.errors import UserError
from trainers.store import replacing
from trainers.terminal import say
from trainers.wording import counted


class Export(Record):
    file: str
    model_uri: str
    bytes: int
    side: int
    resize: str
    classes: list[str]
    largest_difference: float
    """From torch, in a probability, before any quantising."""
    int8: Change | None

    def as_text(self) -> str:
        lines = [
            f"Wrote {self.file} ({self.bytes / 1e6:.1f} MB): {len(self.classes):,} classes, "
            f"from any number of {self.side}×{self.side} RGB images ({self.resize}).",
            f"In 32 bits, its probabilities are within {self.largest_difference:.1g} of torch's.",
        ]
        if change := self.int8:
            images = counted(change.images, f"{'synthetic ' * change.synthetic}{change.split} image")
            points = 100 * (change.accuracy - change.float_accuracy)
            lines.append(
                f"In int8, accuracy on {images} of {change.dataset} goes from {change.float_accuracy:.1%} to "
                f"{change.accuracy:.1%} ({points:+.1f} points), with {counted(change.changed_labels, 'label')} changed."
            )
        return "\n".join(lines)


def export_model(model: StoredModel, file: Path, for_int8: Dataset | None) -> Export:
    card, change = model.classifier.card, None
    say("Exporting, and checking against torch")
    graph = to_onnx(model.classifier)
    difference = check_against_torch(graph, model.classifier)
    if for_int8:
        say("Quantising, and measuring the change")
        graph, change = to_int8(graph, model, for_int8)
    describe(graph, card, run_id=model.run_id, precision="int8" if change else "float32")
    content = graph.SerializeToString()
    try:
        with replacing(file) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}. Give another place.") from None
    return Export(
        file=str(file),
        model_uri=without_password(model.uri),
        bytes=len(content),
        side=card.framing.side,
        resize=card.resize,
        classes=list(card.classes),
        largest_difference=difference,
        int8=change,
    )


def dataset_for_int8(model: StoredModel, source: str | None, settings: DataSettings) -> Dataset:
    """By default the one that its run trained on, read and split as it was then."""
    source, settings = model.reading(source, settings)
    if source is None:
        raise UserError(
            "--int8 needs photos, and this MLflow store has no record of the model's. Give --dataset."
        )
    try:
        return prepare_dataset(source, settings, model.classifier.card.framing)
    except UserError as error:
        error.add_note(
            "--int8 needs photos like those that the model trained on: --dataset says where they are."
        )
        raise
