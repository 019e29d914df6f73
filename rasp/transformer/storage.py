"""The model file: safetensors, with the header as JSON under the metadata key `rasp`."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.transformer.header import check_format
from rasp.transformer.weights import Array, Weights

_PREFIX = 8  # A safetensors file opens with the length of its JSON index, in this many bytes.


def save(weights: Weights, path: str | os.PathLike[str]) -> None:
    header = weights.header | {"checksum": _checksum(weights.header, weights.tensors)}
    write_atomically(path, safetensors.numpy.save(weights.tensors, {"rasp": _canonical(header)}))


def load(path: str | os.PathLike[str]) -> Weights:
    try:
        data = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    try:
        header = _read_header(data)
        tensors = _read_tensors(data)
        if "checksum" in header and header.pop("checksum") != _checksum(header, tensors):
            raise RaspError(
                "the checksum does not match: the file was altered or damaged after it was saved",
                hint="change weights with `model.with_tensors`, or take `checksum` out of a header edited by hand",
            )
        return Weights(header, tensors)
    except RaspError as error:
        raise RaspError(f"cannot load {path}: {error.message}", hint=error.hint) from None


def _read_header(data: bytes) -> dict[str, Any]:
    if len(data) <= _PREFIX:
        raise RaspError(f"the file has only {len(data)} bytes: it is cut short, or not a model file")
    if data[_PREFIX] != ord("{"):
        raise RaspError("it is not a model file: it does not begin as a safetensors file does")
    end = _PREFIX + int.from_bytes(data[:_PREFIX], "little")
    if end > len(data):
        raise RaspError("the file is cut short or damaged: it ends inside its header")
    try:
        metadata = json.loads(data[_PREFIX:end]).get("__metadata__")
        if not isinstance(metadata, dict) or "rasp" not in metadata:
            raise RaspError("it is a safetensors file, but not a rasp model: its metadata has no key `rasp`")
        header: dict[str, Any] = json.loads(metadata["rasp"])
    except (ValueError, TypeError, RecursionError) as error:
        raise RaspError(f"the header is damaged: it is not valid JSON ({error})") from None
    check_format(header)
    return header


def _read_tensors(data: bytes) -> dict[str, Array]:
    try:
        return safetensors.numpy.load(data)
    except (safetensors.SafetensorError, ValueError) as error:
        raise RaspError(f"the file is cut short or damaged: its tensors do not match its index ({error})") from None
    except KeyError as error:
        raise RaspError(f"a tensor has dtype {error.args[0]}, where the model needs float32 or float64") from None


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    names = sorted(tensors)
    index = [[name, tensors[name].dtype.name, tensors[name].shape] for name in names]
    digest = hashlib.sha256(_canonical([header, index]).encode())
    for name in names:
        digest.update(tensors[name].tobytes())
    return f"sha256:{digest.hexdigest()}"


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
