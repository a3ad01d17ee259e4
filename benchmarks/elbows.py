"""How the elbow moves with the image size and with the length of the probe, through one shared probe.

    python -m benchmarks.elbows DATASET --image-size 224
    python -m benchmarks.elbows DATASET --image-size 64 --steps 512

The training images are gone through as often as `--steps` needs, standing in for a larger set.
"""

import argparse
import json
from itertools import count
from pathlib import Path

from benchmarks.keeping import RECORDS
from selector.candidates import list_candidates
from selector.elbows import common_elbow, elbow, slopes
from selector.evidence import gather_evidence, probe_images
from selector.probing import FIRST_LOOK, movement, probe_rate, shared_recipe
from selector.ranking import rank
from selector.settings import SelectSettings
from selector.slots import Slot
from selector.workbench import Workbench
from trainers.data.dataset import prepare_dataset
from trainers.models.every_depth import EveryDepth


def follow(source, settings, steps):
    splits = prepare_dataset(source, settings).splits()
    bench, (candidates, _) = (
        Workbench(settings, splits, None, Slot(1)),
        list_candidates(settings, len(splits.classes)),
    )
    network, recipe = bench.network(candidates[-1].depth), shared_recipe(settings.chosen_recipe())
    trainer, images = (
        bench.trainer(EveryDepth(network), recipe),
        probe_images(splits.validation, None, settings.seed),
    )
    done, look, before = 0, FIRST_LOOK, None
    for epoch in count(1):
        for _ in trainer.epoch(epoch, lambda *_: probe_rate(recipe, done)):
            if (done := done + 1) < look:
                continue
            evidence = gather_evidence(network, images)
            curves = [evidence.first(each.layers).curves.mean(0).numpy() for each in candidates]
            yield {
                "steps": done,
                "elbows": {each.depth: elbow(curve) for each, curve in zip(candidates, curves, strict=True)},
                "elbow": common_elbow(curves),
                "winners": [
                    each.depth for each in rank(candidates, common_elbow(curves))[: settings.winners]
                ],
                "movement": None if before is None else movement(before, slopes(curves[-1])),
                "deepest_curve": curves[-1].round(4).tolist(),
            }
            look, before = 2 * look, slopes(curves[-1])
            if look > steps:
                return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--image-size", type=int, default=224)
    parser.add_argument("--steps", type=int, default=FIRST_LOOK)
    arguments = parser.parse_args()
    looks = follow(arguments.dataset, SelectSettings(image_size=arguments.image_size), arguments.steps)
    text = "".join(json.dumps(look) + "\n" for look in looks)
    name = f"elbows-{Path(arguments.dataset).name}-{arguments.image_size}px.jsonl"
    (RECORDS / name).write_text(text)
    print(text)
