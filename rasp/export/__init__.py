"""Models in other frameworks. Each framework is imported only when it is asked for."""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

from rasp.errors import RaspError
from rasp.transformer.weights import Weights


def to_torch(weights: Weights, *, device: Any = None) -> Any:
    _require("torch", "torch")
    from rasp.export.pytorch import Transformer

    return Transformer(weights).to(device)


def to_transformer_lens(
    weights: Weights, *, output: str | None = None, max_len: int | None = None, device: Any = None
) -> Any:
    _require("transformer-lens", "torch", "transformer_lens.model_bridge.sources.native")
    from rasp.export.lens import bridge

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
