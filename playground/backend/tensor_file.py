"""Writes a safetensors file of float tensors, since the library has no WebAssembly build.

The file is the length of a JSON index, the index, and then the tensors' bytes end to end.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

_DTYPES = {"<f4": "F32", "<f8": "F64"}


def safetensors_bytes(tensors: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]) -> bytes:
    index: dict[str, Any] = {"__metadata__": metadata}
    start = 0
    for name, tensor in tensors.items():
        offsets = [start, start := start + tensor.nbytes]
        index[name] = {"dtype": _DTYPES[tensor.dtype.str], "shape": tensor.shape, "data_offsets": offsets}
    text = json.dumps(index).encode()
    text += b" " * (-len(text) % 8)  # so that every tensor is aligned
    return b"".join([len(text).to_bytes(8, "little"), text, *(tensor.tobytes() for tensor in tensors.values())])
