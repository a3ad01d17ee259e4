import pytest

from deploy.plan import Plan
from deploy.settings import RunSettings
from tests.models import model_folder, tiny_classifier
from trainers.data.dataset import prepare_dataset
from trainers.data.material import Material
from trainers.errors import UserError


def test_a_start_from_a_model_that_saw_held_out_photos_is_refused(photos, tmp_path):
    def material(**given):
        settings = RunSettings(model="resnet18", depths=(1,), image_size=32, **given)
        return Material(prepare_dataset(str(photos), settings), settings)

    start = str(
        model_folder(tmp_path / "model", tiny_classifier(), material().seen()) / "artifacts/model.safetensors"
    )
    same, other = material(pretrained=start), material(pretrained=start, seed=1)
    assert Plan.make(same, same.settings, audit=False).command == "train"
    with pytest.raises(UserError, match="--keep-split"):
        Plan.make(other, other.settings, audit=False)
