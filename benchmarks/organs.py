"""HGO-CNN on a synthetic flora: against the one-path baseline, by observation, and with noisy labels.

    python -m benchmarks.organs --seeds 0 1 2

Runs `cutcurve train` and `cutcurve challenge` on one core, then prints the tables from all records. It can be killed
and started again.
"""

import argparse
import json
import subprocess
import sys

import numpy as np
import torch
from scipy import stats

from benchmarks import keeping
from benchmarks.drawn_organs import ORGANS, make_flora, write_set
from benchmarks.unattended import WORK, open_bench, trained
from selector.settings import SelectSettings
from trainers.formats import pack_tensors

FOLDER, RECORDS = WORK / "organs", keeping.RECORDS / "organs"
SIZE = {"width": 0.25, "image_size": 32}
SPECIES, OBSERVATIONS, NOISY_OBSERVATIONS, WRONG_LABELS, EPOCHS = 24, 24, 29, 0.3, 41
READING = ["--split=60,15,25"]
BASELINE = "VGG-16 on the trusted set"


def drawn(name, flora, observations, seed, wrong_labels=None):
    folder = FOLDER / name
    return (
        folder
        if (folder / "labels.csv").exists()
        else write_set(folder, flora, observations, seed, wrong_labels)
    )


def starting_weights():
    """A narrow VGG-16 has no ImageNet weights. Training on another flora stands in for them."""
    if not (file := FOLDER / "start.safetensors").exists():
        source = drawn("other-flora", make_flora(48, "other"), 30, 0)
        settings = SelectSettings(model="vgg16_top", epochs=30, recipe="modern", probe_images=2, **SIZE)
        bench, (candidate,) = open_bench(str(source), settings, "organs/pretraining")
        record = trained(bench, candidate)
        file.write_bytes(pack_tensors(bench.store.weights(record, record.best.number)))
    return file


def cutcurve(*arguments):
    command = [sys.executable, "-m", "deploy", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, cwd=FOLDER, stdout=subprocess.PIPE, check=True).stdout)


def measure(seed):
    flora = make_flora(SPECIES, seed)
    trusted = drawn(f"trusted-{seed}", flora, OBSERVATIONS, seed)
    noisy = drawn(f"noisy-{seed}", flora, NOISY_OBSERVATIONS, seed, WRONG_LABELS)
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SIZE.items()]
    options += [
        f"--pretrained={starting_weights()}",
        f"--epochs={EPOCHS}",
        f"--seed={seed}",
        "--cpus-per-trial=1",
    ]
    runs = cutcurve("challenge", trusted, noisy, *options, *READING)["runs"]
    baseline = cutcurve("train", trusted, "--model=vgg16_top", *options, *READING)
    runs.append(cutcurve("evaluate", baseline["run_id"], trusted) | {"title": BASELINE})
    return {run["title"]: {level: run[level] for level in ("by_image", "by_observation")} for run in runs}


def tables():
    seeds = [json.loads(file.read_text()) for file in sorted(RECORDS.glob("seed-*.json"))]
    first = next(iter(seeds[0]))

    def scores(title, level, name):
        return np.array([seed[title][level]["overall"][name] for seed in seeds])

    lines = [
        "| Run | Photo: top-1 | Top-5 | Observation: top-1 | MRR | MRR minus run 1's |",
        "|---" * 6 + "|",
    ]
    for number, title in enumerate(seeds[0], 1):
        shares = [("by_image", "top1"), ("by_image", "top5"), ("by_observation", "top1")]
        cells = [f"{scores(title, *each).mean():.1%}" for each in shares]
        mrr = scores(title, "by_observation", "mrr")
        lead = mrr - scores(first, "by_observation", "mrr")
        margin = stats.t.ppf(0.975, len(seeds) - 1) * stats.sem(lead)
        cells += [f"{mrr.mean():.3f}", "" if title == first else f"{lead.mean():+.3f} ± {margin:.3f}"]
        lines.append(f"| {title if title == BASELINE else f'{number}. {title}'} | {' | '.join(cells)} |")
    lines += ["", f"| Photo top-1 | {' | '.join(ORGANS)} |", "|---" * (1 + len(ORGANS)) + "|"]
    for title in (first, BASELINE):
        means = (
            np.mean([seed[title]["by_image"]["by_organ"][organ]["top1"] for seed in seeds])
            for organ in ORGANS
        )
        lines.append(f"| {title} | {' | '.join(f'{mean:.1%}' for mean in means)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    torch.set_num_threads(1)
    RECORDS.mkdir(exist_ok=True)
    for seed in parser.parse_args().seeds:
        if not (record := RECORDS / f"seed-{seed}.json").exists():
            record.write_text(json.dumps(measure(seed), indent=1) + "\n")
    print(tables())
