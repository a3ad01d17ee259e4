"""Prediction with Ray Data. Nodes read S3 themselves; photos on this disk are sent to them, a round at a time."""

import logging
import os
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError

from deploy.prediction.answering import answer_here, fetch
from deploy.prediction.inputs import Input
from selector.tuning.cluster import ray_session, worker_environment
from trainers.classifier import Classifier
from trainers.data.decoding import UnreadableImage
from trainers.ensemble import Fusion
from trainers.errors import RunFailed
from trainers.predictor import Answer, Predictor, Source

ROUND_BYTES, ROUND_PHOTOS = 2**28, 2**14
"""They bound what this process and the cluster's object store hold at once."""
BLOCK_BYTES, BLOCK_PHOTOS = 2**23, 128
PHOTOS = pa.schema({"address": pa.string(), "content": pa.large_binary(), "problem": pa.string()})


def answer_on_cluster(
    classifiers: Sequence[Classifier], fusion: Fusion, inputs: Sequence[Input]
) -> Generator[Answer, None, None]:
    with ray_session():
        _configure()
        work = partial(_answer_block, ray.put(classifiers), fusion, worker_environment())
        # A worker keeps its model for the next block. With a GPU, Ray would end it after each.
        needs: dict[str, Any] = {"num_gpus": 1, "max_calls": 0} if ray.cluster_resources().get("GPU") else {}
        try:
            for blocks in _rounds(inputs):
                answers = ray.data.from_arrow(blocks).map_batches(
                    work, batch_size=None, batch_format="pyarrow", **needs
                )
                for row in answers.iter_rows():
                    problem = row["problem"]
                    yield UnreadableImage(problem) if problem else np.frombuffer(row["answer"], np.float32)
        except RayError as error:
            cause = str(getattr(error, "cause", error)).strip().splitlines()[-1]
            raise RunFailed(f"The cluster could not predict: {cause}") from error


def _configure() -> None:
    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


def _rounds(inputs: Sequence[Input]) -> Iterator[list[pa.Table]]:
    blocks: list[pa.Table] = []
    for block in _blocks(inputs):
        blocks.append(block)
        if sum(each.nbytes for each in blocks) >= ROUND_BYTES or sum(map(len, blocks)) >= ROUND_PHOTOS:
            yield blocks
            blocks = []
    if blocks:
        yield blocks


def _blocks(inputs: Sequence[Input]) -> Iterator[pa.Table]:
    rows: list[dict[str, str | bytes]] = []
    size = 0
    for number, photo in enumerate(inputs, start=1):
        if photo.folder.is_remote:
            rows.append({"address": photo.address})
        elif isinstance(content := fetch(photo.address), bytes):
            rows.append({"content": content})
            size += len(content)
        else:
            rows.append({"problem": str(content)})
        if size >= BLOCK_BYTES or len(rows) == BLOCK_PHOTOS or number == len(inputs):
            yield pa.Table.from_pylist(rows, PHOTOS)
            rows, size = [], 0


def _answer_block(
    classifiers: ray.ObjectRef, fusion: Fusion, environment: dict[str, str], block: pa.Table
) -> pa.Table:
    os.environ.update(environment)
    sources: list[Source] = [
        UnreadableImage(row["problem"]) if row["problem"] else row["address"] or row["content"]
        for row in block.to_pylist()
    ]
    answers = list(answer_here(_predictor(classifiers, fusion), sources, remote=True))
    return pa.table(
        {
            "answer": [each.tobytes() if isinstance(each, np.ndarray) else b"" for each in answers],
            "problem": ["" if isinstance(each, np.ndarray) else str(each) for each in answers],
        }
    )


@lru_cache(maxsize=1)
def _predictor(classifiers: ray.ObjectRef, fusion: Fusion) -> Predictor:
    return Predictor(ray.get(classifiers), fusion)
