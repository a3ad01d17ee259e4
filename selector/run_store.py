"""A run's records and checkpoints, on disk or in S3.

run.json                                     the plan
pretrained.safetensors                       the weights that the probes start from, if not random
depth-07/record.json                         written last, so it names only files that are whole
depth-07/probe.safetensors                   weights after the probe
depth-07/evidence.safetensors                SSIM matrix and maps
depth-07/weights-0012.safetensors            of the best epoch, the last, and those of `--curve-epochs`
depth-07/optimiser-0012.safetensors          of the last epoch
depth-07/test.safetensors                    the answer for each test image, and its probability
"""

import json
from dataclasses import dataclass
from typing import TypeVar

from torch import Tensor

from selector.records import Candidate, Record
from trainers.formats import FORMAT, check_format, pack_tensors, unpack_tensors
from trainers.store import Store

Tensors = dict[str, Tensor]
PRETRAINED = "pretrained.safetensors"
SomeRecord = TypeVar("SomeRecord", bound=Record)


@dataclass(frozen=True)
class RunStore:
    files: Store

    def write(self, name: str, record: Record) -> None:
        self.files.write(name, json.dumps({"format": FORMAT, **record.model_dump(mode="json")}).encode())

    def read(self, name: str, kind: type[SomeRecord]) -> SomeRecord:
        fields = json.loads(self.files.read(name))
        check_format(fields.pop("format", None), f"{self.files.uri}/{name}")
        return kind.model_validate(fields)

    def latest(self, candidate: Candidate) -> Candidate:
        """What has been recorded of a candidate; itself if nothing has."""
        try:
            return self.read(f"{candidate.name}/record.json", Candidate)
        except FileNotFoundError:
            return candidate

    def commit(self, candidate: Candidate) -> Candidate:
        self.write(f"{candidate.name}/record.json", candidate)
        return candidate

    def commit_pretrained(self, weights: Tensors) -> None:
        self.files.write(PRETRAINED, pack_tensors(weights))

    def commit_test(self, candidate: Candidate, answers: Tensors) -> Candidate:
        self.files.write(f"{candidate.name}/test.safetensors", pack_tensors(answers))
        return self.commit(candidate)

    def commit_probe(self, candidate: Candidate, weights: Tensors, evidence: Tensors) -> Candidate:
        self.files.write(f"{candidate.name}/evidence.safetensors", pack_tensors(evidence))
        self.files.write(_weights_file(candidate, candidate.epochs[0].number), pack_tensors(weights))
        return self.commit(candidate)

    def commit_epoch(self, candidate: Candidate, weights: Tensors, optimiser: Tensors) -> Candidate:
        last = candidate.epochs[-1].number
        self.files.write(_weights_file(candidate, last), pack_tensors(weights))
        self.files.write(_optimiser_file(candidate), pack_tensors(optimiser))
        self.commit(candidate)
        needed = [_weights_file(candidate, epoch.number) for epoch in candidate.milestones]
        self._prune(candidate, keep={*needed, _weights_file(candidate, last), _optimiser_file(candidate)})
        return candidate

    def weights(self, candidate: Candidate, epoch: int) -> Tensors:
        return self._tensors(_weights_file(candidate, epoch))

    def optimiser(self, candidate: Candidate) -> Tensors:
        """Empty after the probe: full training starts its optimiser afresh."""
        return self._tensors(_optimiser_file(candidate)) if len(candidate.epochs) > 1 else {}

    def evidence(self, candidate: Candidate) -> Tensors:
        return self._tensors(f"{candidate.probe_name}/evidence.safetensors")

    def pretrained(self) -> Tensors:
        return self._tensors(PRETRAINED)

    def test_answers(self, candidate: Candidate) -> Tensors:
        """`predicted` and its calibrated `probability`, in the order of the test split."""
        return self._tensors(f"{candidate.name}/test.safetensors")

    def keep_only_milestones(self, candidates: list[Candidate]) -> None:
        """For when the run has ended: of all checkpoints, only trained candidates' milestones stay."""
        kept = {
            _weights_file(each, epoch.number)
            for each in candidates
            if each.trained
            for epoch in each.milestones
        }
        for candidate in candidates:
            self._prune(candidate, keep=kept)
        self.files.delete(PRETRAINED)

    def _prune(self, candidate: Candidate, keep: set[str]) -> None:
        folder = self.files / candidate.name
        folder.discard_partial()
        for name in folder.names():
            path = f"{candidate.name}/{name}"
            if name.startswith(("probe", "weights", "optimiser")) and path not in keep:
                self.files.delete(path)

    def _tensors(self, name: str) -> Tensors:
        return unpack_tensors(self.files.read(name), f"{self.files.uri}/{name}")[0]


def _weights_file(candidate: Candidate, epoch: int) -> str:
    if epoch == candidate.epochs[0].number:
        return f"{candidate.probe_name}/probe.safetensors"
    return f"{candidate.name}/weights-{epoch:04d}.safetensors"


def _optimiser_file(candidate: Candidate) -> str:
    return f"{candidate.name}/optimiser-{candidate.epochs[-1].number:04d}.safetensors"
