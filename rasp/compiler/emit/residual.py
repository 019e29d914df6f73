"""Gives registers their residual dimensions, and writes the embedding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.compiler.ir.forms import RegisterForm
from rasp.compiler.ir.labels import members_label
from rasp.compiler.ir.registers import (
    ONE_REGISTER,
    START_REGISTER,
    LinearForm,
    Periodic,
    PositionTable,
    Power,
    Register,
    TokenFeature,
)
from rasp.compiler.provenance import Purpose

Matrix = NDArray[np.float64]


class Residual:
    """`registers` are those that some weight reads. A constant that only biases read is not among them."""

    def __init__(self, form: RegisterForm, registers: Sequence[Register]) -> None:
        self._form = form
        self._target = form.target
        self._dimensions: list[tuple[str, Purpose]] = []
        self._token_columns: list[Sequence[float]] = []
        self._places: dict[Register, list[tuple[int, float]]] = {}
        self._place_token_features([r for r in registers if isinstance(r.writer, TokenFeature) or r is ONE_REGISTER])
        self._registers = [register for register in registers if register not in self._places]
        for register in self._registers:
            self._places[register] = [(self._add(form.label(register), register.purpose), 1)]
        if not self._dimensions:
            self._place_token_features([ONE_REGISTER])

    def __len__(self) -> int:
        return len(self._dimensions)

    @property
    def purposes(self) -> list[Purpose]:
        return [purpose for _, purpose in self._dimensions]

    @property
    def labels(self) -> list[str]:
        seen: Counter[str] = Counter()
        labels = []
        for text, _ in self._dimensions:
            seen[text] += 1
            labels.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
        return labels

    def dimension(self, register: Register) -> int:
        return self._places[register][0][0]

    def reading(self, forms: Sequence[LinearForm], bias: bool = False) -> Matrix:
        """A column for each form. With `bias`, the constants are left to a bias."""
        matrix = np.zeros((len(self), len(forms)))
        for column, form in enumerate(forms):
            for register, weight in form.terms.items():
                if not (bias and register is ONE_REGISTER):
                    for dimension, value in self._places[register]:
                        matrix[dimension, column] += weight * value
        return matrix

    def _add(self, text: str, purpose: Purpose) -> int:
        self._dimensions.append((text, purpose))
        return len(self._dimensions) - 1

    def _place_token_features(self, features: Sequence[Register]) -> None:
        """A dimension for each feature. If they tell apart no more classes of tokens than that, one for each class."""
        alphabet = self._target.alphabet
        columns = [r.writer.values if isinstance(r.writer, TokenFeature) else (1,) * len(alphabet) for r in features]
        classes: dict[tuple[float, ...], list[int]] = {}
        for symbol, row in enumerate(zip(*columns)):
            classes.setdefault(row, []).append(symbol)
        if len(features) < len(classes) or len(classes) == 1:
            for register, column in zip(features, columns):
                self._places[register] = [(self._add(self._form.label(register), register.purpose), 1)]
                self._token_columns.append(column)
            return
        for members in classes.values():
            label = members_label("tokens", [alphabet[symbol] for symbol in members])
            self._add(self._form.built_in(label), Purpose("tokens", "tokens"))
            self._token_columns.append(np.isin(np.arange(len(alphabet)), members).tolist())
        for index, register in enumerate(features):
            self._places[register] = [(dimension, row[index]) for dimension, row in enumerate(classes) if row[index]]

    @property
    def table_rows(self) -> int:
        tabled = any(isinstance(register.writer, PositionTable) for register in self._registers)
        return int(self._target.length) + self._target.start if tabled else 0

    def embedding(self) -> tuple[list[dict[str, Any]], dict[str, Matrix]]:
        """The header's position features, and the tensors."""
        symbols, start = len(self._target.alphabet), int(self._target.start)
        words, table = np.zeros((symbols + start, len(self))), np.zeros((self.table_rows, len(self)))
        for dimension, column in enumerate(self._token_columns):
            words[:symbols, dimension] = column
        features: dict[tuple[tuple[str, int], ...], Matrix] = {}

        def feature(**description: int) -> Matrix:
            return features.setdefault(tuple(description.items()), np.zeros(len(self)))

        for register in self._registers:
            writer, dimension = register.writer, self.dimension(register)
            if register is START_REGISTER:
                words[symbols, dimension] = 1
            elif isinstance(writer, Power):
                feature(power=writer.exponent)[dimension] = 1
            elif isinstance(writer, PositionTable):
                table[start:, dimension] = writer.values
            elif isinstance(writer, Periodic):
                for rest, value in enumerate(writer.values):
                    if value:
                        feature(mod=len(writer.values), rest=(rest + start) % len(writer.values))[dimension] = value
                words[symbols:, dimension] = -writer.values[-1]  # cancels the feature of the start token's position
        tensors = {"embed.W_E": words}
        if features:
            tensors["embed.W_pos"] = np.array(list(features.values()))
        if len(table):
            tensors["embed.table"] = table
        return [dict(description) for description in features], tensors
