"""`rasp export`."""

from __future__ import annotations

from argparse import Namespace

from rasp.model import Model
from rasp.shell.arguments import given
from rasp.shell.paths import open_either, protect, suffix
from rasp.shell.terminal import Progress, say


def export(options: Namespace) -> None:
    target = options.to or ("onnx" if suffix(options.destination) == ".onnx" else "huggingface")
    protect(options.destination, options.file)
    opened = open_either(options.file)
    with Progress("exporting"):
        if isinstance(opened, Model):
            model = opened
        else:
            attention = "softmax" if target == "huggingface" else "hard"
            model = opened.compile(attention, options.max_len, output=options.output)
        model.export(options.destination, target, **given(options, "output", "max_len"))
    say(f"wrote {options.destination}")
