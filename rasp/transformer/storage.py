"""The model file: safetensors, with the header as JSON under the metadata key `rasp`.

Saving adds two digests to the header. `checksum` finds damage, and any writer renews it. `guarantee` is written only
for weights as the compiler made them. A tool that changes such a file carries the old `guarantee` along, so that it
stops matching, and the model loads as edited.
"""

from __future__ import annotations

import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.transformer.header import canonical_json, check_format, restore_nans, strict_json
from rasp.transformer.provenance import Provenance, provenance_of
from rasp.transformer.weights import Array, Weights

FILE_KEYS = ("checksum", "guarantee")
_LARGEST_INDEX = 100_000_000  # Bytes. safetensors reads no longer one.
_PREFIX = 8  # A safetensors file opens with the length of its JSON index, in this many bytes.


def metadata(weights: Weights) -> dict[str, str]:
    """What the file holds beside the tensors."""
    header = json.loads(strict_json(weights.header))  # The digests cover the header as it will be read back.
    header["guarantee"] = _checksum(header, weights.tensors) if weights.guaranteed else str(weights.provenance)
    header["checksum"] = _checksum(header, weights.tensors)
    return {"rasp": strict_json(header)}


def save(weights: Weights, path: str | os.PathLike[str]) -> None:
    import safetensors.numpy  # Late, since it has no WebAssembly build and the playground runs models without it.

    described = metadata(weights)
    try:
        data = safetensors.numpy.save(weights.tensors, described)
        _index_end(data)  # Some versions of safetensors write an index that none can read.
    except (safetensors.SafetensorError, RaspError) as error:
        raise RaspError(f"cannot write {path}: {error}") from None
    write_atomically(path, data)


def load(path: str | os.PathLike[str]) -> Weights:
    try:
        data = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    try:
        header = _read_header(data)
        tensors = _read_tensors(data)
        checked = "checksum" in header
        if checked and header.pop("checksum") != _checksum(header, tensors):
            raise RaspError(
                "the checksum does not match: the file was altered or damaged after it was saved",
                hint="change weights with `model.with_tensors`, or take `checksum` out of a header edited by hand",
            )
        guarantee = header.pop("guarantee", None)
        provenance = _provenance(header, tensors, guarantee, checked)
        if guarantee is not None:  # In a file that `save` did not write, null is a slip.
            restore_nans(header)
        weights = Weights(header, tensors, provenance)
    except RaspError as error:
        raise RaspError(f"cannot load {path}: {error.message}", hint=error.hint) from None
    if ignored := weights.ignored_norms:
        warnings.warn(
            f"{path} runs with no layer norm, and its tensor `{ignored[0]}` is ignored: "
            "a norm needs format 2 and a `norm_eps` in the header",
            stacklevel=2,
        )
    return weights


def _provenance(
    header: Mapping[str, Any], tensors: Mapping[str, Array], guarantee: object, checked: bool
) -> Provenance:
    """Version 0.1.0 wrote no `guarantee`. Of its files, all that can be known is whether the checksum holds."""
    if guarantee in (Provenance.EDITED, Provenance.BY_HAND):
        return Provenance(str(guarantee))
    return provenance_of(header, checked and (guarantee is None or guarantee == _checksum(header, tensors)))


def _index_end(data: bytes) -> int:
    size = int.from_bytes(data[:_PREFIX], "little")
    if _PREFIX + size > len(data):
        raise RaspError("the file is cut short or damaged: it ends inside its header")
    if size > _LARGEST_INDEX:
        raise RaspError(f"the header is too large: it has {size:,} bytes, and safetensors takes {_LARGEST_INDEX:,}")
    return _PREFIX + size


def _read_header(data: bytes) -> dict[str, Any]:
    if len(data) <= _PREFIX:
        raise RaspError(f"the file has only {len(data)} bytes: it is cut short, or not a model file")
    if data[_PREFIX] != ord("{"):
        raise RaspError("it is not a model file: it does not begin as a safetensors file does")
    end = _index_end(data)
    try:
        described = json.loads(data[_PREFIX:end]).get("__metadata__")
        if not isinstance(described, dict) or "rasp" not in described:
            raise RaspError("it is a safetensors file, but not a rasp model: its metadata has no key `rasp`")
        header: dict[str, Any] = json.loads(described["rasp"])
    except (ValueError, TypeError, RecursionError) as error:
        raise RaspError(f"the header is damaged: it is not valid JSON ({error})") from None
    check_format(header)
    return header


def _read_tensors(data: bytes) -> dict[str, Array]:
    import safetensors.numpy

    try:
        return safetensors.numpy.load(data)
    except (safetensors.SafetensorError, ValueError) as error:
        raise RaspError(f"the file is cut short or damaged: its tensors do not match its index ({error})") from None
    except KeyError as error:
        raise RaspError(f"a tensor has dtype {error.args[0]}, where the model needs float32 or float64") from None


def _checksum(header: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    names = sorted(tensors)
    index = [[name, tensors[name].dtype.name, tensors[name].shape] for name in names]
    digest = hashlib.sha256(canonical_json([header, index]).encode())
    for name in names:
        digest.update(tensors[name].tobytes())
    return f"sha256:{digest.hexdigest()}"
