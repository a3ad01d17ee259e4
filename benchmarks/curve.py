"""Maps and SSIM matrix of ResNet-50 at 224 px, beside Captum and scikit-image; and memory by number of images.

python -m benchmarks.curve
"""

import resource
import time

import numpy as np
import torch

from benchmarks.keeping import keep_record
from benchmarks.stock import stock_curve, stock_maps, stock_ssim, with_settled_norms
from selector import cut_curve, guided_maps, ssim_matrix
from selector.evidence import gather_evidence
from trainers.data.labelled import LabelledImages
from trainers.models.families import build_network

IMAGES = 2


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


if __name__ == "__main__":
    torch.manual_seed(0)
    images = torch.randn(IMAGES, 3, 224, 224)
    model = with_settled_norms(build_network("resnet50", 16, 1000), images).requires_grad_(False)
    # First, so that the stock tools set no peak. It also warms our side up; the next line warms theirs.
    memory = peak_memory_by_images(model)
    stock_maps(model, images, ["layer4.2"])

    maps, our_maps = timed(guided_maps, model, images)
    matrices, our_ssim = timed(ssim_matrix, maps.pixels)
    pictures, their_maps = timed(stock_maps, model, images, maps.layers)
    references, their_ssim = timed(stock_ssim, pictures)
    results = {
        "threads": torch.get_num_threads(),
        "seconds_an_image": {"maps": our_maps, "ssim": our_ssim, "captum": their_maps, "skimage": their_ssim},
        "speed_up": {
            "both": (their_maps + their_ssim) / (our_maps + our_ssim),
            "ssim": their_ssim / our_ssim,
        },
        "largest_curve_difference": np.abs(cut_curve(matrices)[0].numpy() - stock_curve(references[0])).max(),
        "peak_megabytes_by_images": memory,
    }
    keep_record("curve", results)
