"""Maps and SSIM matrix beside Captum and scikit-image; memory by number of images; the kernel's compile time.

python -m benchmarks.curve
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
import torch
import torchvision

from benchmarks.keeping import keep_record
from benchmarks.stock import stock_curve, stock_maps, stock_ssim, with_settled_norms
from selector import cut_curve, elbow, guided_maps, ssim_matrix
from selector.evidence import gather_evidence
from trainers.data.labelled import LabelledImages
from trainers.models.families import build_network

IMAGES = 2
UNTUNED = {"resnet18": 64, "vgg11_bn": 96, "squeezenet1_1": 320, "densenet121": 128}
"""torchvision's own networks, and an image size for each."""
FIRST_CALL = """
import time, torch
from selector import ssim_matrix
started = time.perf_counter()
ssim_matrix(torch.zeros(1, 2, 3, 8, 8, dtype=torch.uint8))
print(time.perf_counter() - started)
"""


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), (time.perf_counter() - started) / IMAGES


def peak_memory_by_images(model):
    peaks = {}
    for count in (4, 16):
        pixels = np.random.default_rng(0).integers(256, size=(count, 224, 224, 3), dtype=np.uint8)
        gather_evidence(model, LabelledImages(pixels, np.arange(count), np.zeros(count, int)))
        peaks[count] = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return peaks


def curves_with_elbow_found(matrices):
    curves = cut_curve(matrices)
    elbow(curves.mean(0))
    return curves


def compare(model, size):
    images = torch.randn(IMAGES, 3, size, size)
    model = with_settled_norms(model, images).requires_grad_(False)
    stock_maps(model, images, guided_maps(model, images).layers[-1:])  # Warms both sides up.
    maps, our_maps = timed(guided_maps, model, images)
    matrices, our_ssim = timed(ssim_matrix, maps.pixels)
    curves, our_elbow = timed(curves_with_elbow_found, matrices)
    pictures, their_maps = timed(stock_maps, model, images, maps.layers)
    references, their_ssim = timed(stock_ssim, pictures)
    ours = {"maps": our_maps, "ssim": our_ssim, "curve_and_elbow": our_elbow}
    return {
        "image_size": size,
        "layers": len(maps.layers),
        "seconds_an_image": ours | {"captum": their_maps, "skimage": their_ssim},
        "speed_up": {
            "both": (their_maps + their_ssim) / (our_maps + our_ssim),
            "ssim": their_ssim / our_ssim,
        },
        "largest_curve_difference": np.abs(curves[0].numpy() - stock_curve(references[0])).max(),
    }


def first_calls():
    """Of two processes in turn, on a machine that has never compiled the kernel."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", FIRST_CALL], os.environ | {"XDG_CACHE_HOME": cache}
        return [float(subprocess.check_output(command, env=environment)) for _ in range(2)]


if __name__ == "__main__":
    torch.manual_seed(0)
    resnet50 = build_network("resnet50", 16, 1000).eval().requires_grad_(False)
    results = {
        "threads": torch.get_num_threads(),
        # First, so that the stock tools set no peak.
        "peak_megabytes_by_images": peak_memory_by_images(resnet50),
        "resnet50": compare(resnet50, 224),
        **{name: compare(torchvision.models.get_model(name), size) for name, size in UNTUNED.items()},
        "seconds_of_first_calls": first_calls(),
    }
    keep_record("curve", results)
