"""Stored formats: JSON records and safetensors files, each with a version. Nothing is ever unpickled."""

import json
from typing import Any

import safetensors.torch
from torch import Tensor

from trainers.errors import UserError

FORMAT = 1


def check_format(version: Any, what: str) -> None:
    if str(version) != str(FORMAT):
        raise UserError(
            f"{what} is stored in format {version}, and this cutcurve reads format {FORMAT}. Upgrade cutcurve."
        )


def pack_tensors(tensors: dict[str, Tensor], **notes: str) -> bytes:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(plain, {"cutcurve_format": str(FORMAT), **notes})


def unpack_tensors(content: bytes, what: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        tensors = safetensors.torch.load(content)
    except safetensors.SafetensorError as error:
        raise UserError(f"{what} is damaged ({error}). Restore it from a copy.") from error
    # The library reads the notes only from a file on disk.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    notes = header.get("__metadata__", {})
    check_format(notes.get("cutcurve_format"), what)
    return tensors, notes
