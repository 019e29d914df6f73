"""Puts each register in a sublayer: 2L is the attention of layer L, and 2L + 1 its feed-forward block."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rasp.compiler.ir.registers import Neurons, Read, Register, ScoredHead

EMBEDDING = -1


def schedule(registers: Sequence[Register]) -> dict[Register, int]:
    """As early as possible, except that a read waits for later ones of its head if that delays nothing else."""
    inputs = {register: register.inputs for register in registers}
    earliest = _as_soon_as(registers, inputs, {})
    latest = dict.fromkeys(registers, max(earliest.values(), default=0))
    for register in reversed(registers):
        if _parity(register) is not None:
            latest[register] -= (latest[register] - (_parity(register) or 0)) % 2
        for source in inputs[register]:
            latest[source] = min(latest[source], latest[register] - 1)

    reads: dict[ScoredHead, list[Register]] = {}
    for register in registers:
        if isinstance(register.writer, Read):
            reads.setdefault(register.writer.head, []).append(register)
    wanted: dict[Register, int] = {}
    for group in reads.values():
        times = {earliest[register] for register in group}
        wanted |= {register: max(time for time in times if time <= latest[register]) for register in group}
    return _as_soon_as(registers, inputs, wanted)


def longest_chain(registers: Sequence[Register]) -> list[list[Register]]:
    """For each layer, one or two registers, such that each waits for the one before."""
    times = _as_soon_as(registers, {register: register.inputs for register in registers}, {})
    layers: list[list[Register]] = [[] for _ in range(max(times.values(), default=EMBEDDING) // 2 + 1)]
    candidates = registers
    while (last := max(candidates, key=times.__getitem__, default=None)) and times[last] != EMBEDDING:
        layers[times[last] // 2].insert(0, last)
        candidates = last.inputs
    return layers


def _parity(register: Register) -> int | None:
    return 0 if isinstance(register.writer, Read) else 1 if isinstance(register.writer, Neurons) else None


def _as_soon_as(
    registers: Sequence[Register], inputs: Mapping[Register, Sequence[Register]], wanted: Mapping[Register, int]
) -> dict[Register, int]:
    times: dict[Register, int] = {}
    for register in registers:
        parity = _parity(register)
        ready = max([wanted.get(register, 0), *(times[source] + 1 for source in inputs[register])])
        times[register] = EMBEDDING if parity is None else ready + (ready - parity) % 2
    return times
