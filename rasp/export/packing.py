"""Narrows a deep model's stream, by letting dimensions take turns in one place.

A compiled model gives every value a dimension for good, though most are read for a layer or two. Each block of GPT-2
costs the square of the stream's width, whatever it does. So once nothing more reads a dimension, two neurons subtract
it from itself, which leaves exactly 0, and a later dimension takes its place.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasp.export.blocks import Block, clearing
from rasp.transformer.weights import Array, FeedForward


@dataclass(frozen=True)
class Packing:
    places: Array  # dimensions × places, with a 1 where a dimension is kept
    blocks: list[Block]  # over the places


def unpacked(blocks: list[Block], width: int) -> Packing:
    return Packing(np.eye(width), blocks)


def packed(blocks: list[Block], embedding: Array, unembedding: Array) -> Packing:
    """Steps count the embedding as 0, the heads of block b as 2b + 1, and its neurons as 2b + 2."""
    width = len(unembedding)
    reads, writes = np.zeros((2, 2 * len(blocks) + 2, width), bool)
    writes[0], reads[-1] = embedding.any(0), unembedding.any(1)
    for number, block in enumerate(blocks):
        for *projections, out in block.heads:
            reads[2 * number + 1] |= np.hstack(projections).any(1)
            writes[2 * number + 1] |= out.any(0)
        for ffn in block.ffns:
            reads[2 * number + 2] |= ffn.W_in.any(1)
            writes[2 * number + 2] |= ffn.W_out.any(0) | (ffn.b_out != 0)
    first = (reads | writes).argmax(0)
    # Neurons may clear what they read, but not what they write.
    steps = np.arange(len(reads))[:, None]
    last = np.maximum(reads * steps, writes * (steps + 1)).max(0)
    places = np.zeros((width, width))
    free_after: list[int] = []  # for each place, the first block whose neurons can clear it
    cleared: list[list[int]] = [[] for _ in blocks]
    for dimension in sorted(np.flatnonzero(reads.any(0)), key=lambda dimension: first[dimension]):
        # Neurons cannot clear a place and write it at once: the sum would round.
        latest = (first[dimension] - 1) // 2 - 1
        place = next((place for place, block in enumerate(free_after) if block <= latest), len(free_after))
        if place < len(free_after):
            # Every block has as many neurons as the fullest, so the emptiest does the clearing.
            choices = range(free_after[place], latest + 1)
            cleared[min(choices, key=lambda block: blocks[block].neurons + 2 * len(cleared[block]))].append(place)
        free_after[place : place + 1] = [max(0, (last[dimension] - 1) // 2)]
        places[dimension, place] = 1
    places = places[:, : len(free_after)]
    return Packing(places, [_moved(block, places, own) for block, own in zip(blocks, cleared)])


def _moved(block: Block, places: Array, cleared: list[int]) -> Block:
    heads = [(places.T @ Q, places.T @ K, places.T @ V, out @ places) for Q, K, V, out in block.heads]
    ffns = [FeedForward(places.T @ ffn.W_in, ffn.b_in, ffn.W_out @ places, ffn.b_out @ places) for ffn in block.ffns]
    return Block(heads, [*ffns, clearing(np.eye(places.shape[1])[:, cleared])])
