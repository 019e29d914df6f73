"""Reports on a checked program and on a compiled model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rasp.shell.display.tables import aligned, cell, report

if TYPE_CHECKING:
    from rasp.checker import Info
    from rasp.transformer.weights import Weights

_CLASSES = {"AC0": "inside AC⁰", "TC0": "inside TC⁰"}
_TOKENS_SHOWN = 16


def info_report(name: str, info: Info, decoder: bool = False) -> list[str]:
    unknown = "not bounded by one step: it is a decoder" if decoder else "no bound is known"
    return report(
        {
            "output": name,
            "dialect": info.dialect,
            "options": ", ".join(sorted(info.options)) or "none",
            "depth": str(info.depth),
            "causal": "yes" if info.causal else "no",
            "attention": info.attention,
            "language": ", ".join(_CLASSES.get(name, name) for name in info.classes) or unknown,
        }
    )


def model_report(weights: Weights) -> list[str]:
    weightings = Counter(head.weighting for layer in weights.layers for head in layer.heads)
    tokens = " ".join(map(cell, weights.alphabet[:_TOKENS_SHOWN]))
    limit = "no limit: exact at every length" if weights.max_len is None else f"{weights.max_len:,} tokens, guaranteed"
    if weights.caveat:
        limit = f"{weights.max_len or 'no limit'}; the model is {weights.caveat}"
    noise = weights.noise_allowed
    return report(
        {
            "layers": str(len(weights.layers)),
            "heads": f"{weightings.total()} ({', '.join(weightings)})" if weightings else "0",
            "width": str(weights.width),
            "parameters": f"{weights.parameter_count:,} ({weights.dtype})",
            "alphabet": tokens + (f" ... ({len(weights.alphabet):,})" if len(weights.alphabet) > _TOKENS_SHOWN else ""),
            "max_len": limit,
        }
        | ({"noise": f"every weight may be off by {noise:g} of its tensor's root mean square"} if noise else {})
    )


def explanation_report(weights: Weights) -> Iterator[str]:
    from rasp.transformer.locations import locations

    explanation = weights.header["explanation"]
    rows = []
    for number, (layer, uses) in enumerate(zip(weights.layers, explanation["layers"])):
        for index, (head, served) in enumerate(zip(layer.heads, uses["heads"])):
            rows += _served(f"layer {number} head {index} ({head.weighting}, mask {head.mask})", served)
        rows += _served(f"layer {number} feed-forward", uses["ffn"])
    yield from ["", *aligned(rows)] if rows else []
    dimensions = enumerate(zip(weights.header["residual"], explanation["residual"]))
    yield ""
    yield from aligned(
        [[f"dimension {number}", label, _place(use)] for number, (label, use) in dimensions]
        or [[name, place.part, f"{len(place.values)} dimensions"] for name, place in locations(weights).items()]
        or [["no sequence has a location"]]
    )
    yield ""


def _served(part: str, uses: list[dict[str, Any]]) -> list[list[str]]:
    return [[part if index == 0 else "", use["name"], _place(use, True)] for index, use in enumerate(uses)]


def _place(use: dict[str, Any], with_text: bool = False) -> str:
    if use["line"] is None:
        return ""
    return f"line {use['line']}: {use['text']}" if with_text else f"line {use['line']}"
