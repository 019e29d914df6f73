"""What the program's own sequences are called and how large they get, which labels must be true to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from rasp.compiler.ir.labels import own_names
from rasp.compiler.provenance import Purpose
from rasp.compiler.samples import Samples
from rasp.graph.nodes import Node


class Meanings:
    def __init__(self, samples: Samples, purposes: Mapping[Node, Purpose]) -> None:
        self._built, self._output = samples.built, samples.output
        self._nodes = {purpose: node for node, purpose in purposes.items() if purpose.written and not node.pairwise}
        self._samples = {samples.output.node: samples}
        self.names = own_names(self._built)

    def reaches(self, purpose: Purpose, size: float, length: float) -> bool:
        """Whether that part of the program is seen to get so large, on sample words up to the length."""
        if (node := self._nodes.get(purpose)) is None:
            return False
        if node not in self._samples:
            alone = replace(self._built, output=replace(self._output, node=node), next=None)
            self._samples[node] = Samples(alone, self._built.max_len)
        return self._samples[node].largest_output(length, size) >= size
