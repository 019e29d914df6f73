"""Models in other frameworks. Each framework is imported only when it is asked for."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from rasp.errors import RaspError
from rasp.export.choices import check_standard_norms
from rasp.transformer.weights import Weights


def to_torch(weights: Weights, *, device: Any = None) -> Any:
    _require("torch", "torch")
    from rasp.export.pytorch import Transformer

    _check_device(weights, device)
    return Transformer(weights).to(device)


def to_transformer_lens(
    weights: Weights, *, output: str | None = None, max_len: int | None = None, device: Any = None
) -> Any:
    check_standard_norms(weights, "TransformerLens")
    _require("transformer-lens", "torch", "transformer_lens.model_bridge.sources.native")
    from rasp.export.lens import bridge

    _check_device(weights, device)
    return bridge(weights, output, max_len, device)


def export(
    weights: Weights, path: str | os.PathLike[str], to: str, *, output: str | None = None, max_len: int | None = None
) -> None:
    if to == "huggingface":
        from rasp.export.gpt2 import check_fits

        if str(path).lower().endswith(".onnx"):
            raise RaspError(f"{path} is named as an ONNX file, and a checkpoint is a folder", hint='export to="onnx"')
        check_fits(weights)
        _require("huggingface", "torch", "transformers")
        _require_recent_transformers()
        from rasp.export.huggingface import write
    elif to == "onnx":
        _require("onnx", "onnx")
        from rasp.export.onnx_file import write
    else:
        raise RaspError(
            f'a model exports to "huggingface" or "onnx", not {to!r}',
            hint="for PyTorch and TransformerLens, call `to_torch()` or `to_transformer_lens()` in Python",
        )
    write(weights, path, output, max_len)


def _check_device(weights: Weights, device: Any) -> None:
    if str(device).startswith("mps") and weights.dtype.name == "float64":
        raise RaspError("Apple's GPUs lack float64", hint='compile with dtype="float32", or stay on the CPU')


def _require_recent_transformers() -> None:
    """Earlier versions ignore `scale_attn_weights=False` in their default attention, and so give other answers."""
    from packaging.version import Version  # transformers depends on it.

    found = import_module("transformers").__version__
    if Version(found).release < (5, 4):
        raise RaspError(
            f"this export needs transformers 5.4 or later, and {found} is installed",
            hint="run `pip install -U torch transformers`",
        )


def _require(extra: str, *modules: str) -> None:
    for module in modules:
        try:
            import_module(module)
        except ImportError as error:
            libraries = {"huggingface": "torch transformers", "onnx": "onnx onnxruntime"}.get(extra, extra)
            raise RaspError(
                f"this export needs {module.partition('.')[0]}, which cannot be imported: {error}",
                hint=f'run `pip install -U {libraries}`, or `pip install ".[{extra}]"` in a checkout of rasp',
            ) from None
