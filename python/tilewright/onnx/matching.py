"""Finds a tree of nodes above a value.

A pattern is one of these:

    ("Add", first, second)   a node with such inputs; those of Add and Mul may come in either order
    ("Named", "x", pattern)  that pattern, for the value "x"
    [first, second]          either
    "x"                      any value, and the same one wherever "x" stands
    0.5                      a constant with one element, which is about that
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tilewright.onnx.graph import Step, Values

# Exporters round their constants, some to six digits.
_TOLERANCE = 5e-6
ANY_MORE = ...  # as a node's last input: whatever further ones it has


@dataclass(frozen=True)
class Match:
    names: dict[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()

    def __getitem__(self, variable: str) -> str:
        return self.names.get(variable, "")

    def all(self, *ops: str) -> list[Step]:
        return [step for step in self.steps if step.op in ops]


class Matcher:
    def __init__(self, steps: list[Step], values: Values) -> None:
        self.values = values
        self.makers = {step.outputs[0]: step for step in steps if not any(step.outputs[1:])}

    def is_constant(self, name: str) -> bool:
        return isinstance(self.values.get(name), np.ndarray)

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        return float(value.reshape(())) if isinstance(value, np.ndarray) and value.size == 1 else None

    def matches(self, pattern: Any, name: str, match: Match) -> Iterator[Match]:
        if isinstance(pattern, list):
            for choice in pattern:
                yield from self.matches(choice, name, match)
        elif isinstance(pattern, str):
            if match.names.get(pattern, name) == name:
                yield replace(match, names=match.names | {pattern: name})
        elif isinstance(pattern, float):
            if (number := self.number(name)) is not None and math.isclose(
                number, pattern, rel_tol=_TOLERANCE
            ):
                yield match
        elif pattern[0] == "Named":
            yield from self._each(pattern[1:], (name, name), match)
        elif (step := self.makers.get(name)) is not None and step.op == pattern[0]:
            wanted = pattern[1:-1] if pattern[-1] is ANY_MORE else pattern[1:]
            inputs = step.inputs[: len(wanted)] if pattern[-1] is ANY_MORE else step.inputs
            for order in (inputs, inputs[::-1]) if step.op in ("Add", "Mul") else (inputs,):
                if len(order) == len(wanted):
                    yield from self._each(wanted, order, replace(match, steps=(*match.steps, step)))

    def _each(self, patterns: tuple[Any, ...], names: tuple[str, ...], match: Match) -> Iterator[Match]:
        if not patterns:
            yield match
            return
        for found in self.matches(patterns[0], names[0], match):
            yield from self._each(patterns[1:], names[1:], found)
