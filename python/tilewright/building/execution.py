"""Runs a compiled callgraph on the caller's own arrays, with the effects and the results of the callgraph."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import Proxy
from tilewright.building.tracing.scope import map_leaves
from tilewright.building.tracing.trace import Trace
from tilewright.errors import mistake
from tilewright.running.runner import AppRunner


class HostArrays:
    """The contiguous array behind each of a trace's host buffers."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._arguments = [argument for argument in trace.args if isinstance(argument, np.ndarray)]
        buffers = trace.recording.buffers()
        self._labels = [label or name for name, label, _, _ in buffers]
        self._written = {index for index, (_, _, _, is_written) in enumerate(buffers) if is_written}
        self._check_arguments()
        self._arrays: list[NDArray[Any]] = [np.asarray(argument, order="C") for argument in self._arguments]
        for _, _, (shape, _, item_bytes), _ in buffers[len(self._arguments) :]:
            self._arrays.append(np.zeros([*shape, item_bytes], np.uint8))

    def _check_arguments(self) -> None:
        used = [index for index in self._trace.recording.call_order() if index < len(self._arguments)]
        for index in self._written.intersection(used):
            if not self._arguments[index].flags.writeable:
                raise mistake(
                    ValueError,
                    id="read-only",
                    message=f"the callgraph writes '{self._labels[index]}', which is read-only",
                    hint="pass a copy",
                )
        for one, other in itertools.combinations(sorted(used), 2):
            if self._written & {one, other} and np.shares_memory(
                self._arguments[one], self._arguments[other]
            ):
                first, second = self._labels[one], self._labels[other]
                raise mistake(
                    ValueError,
                    id="buffers-overlap",
                    message=f"'{first}' and '{second}' share memory, and the callgraph writes one of them",
                    hint="pass a copy of the input, or update one argument in place, as in `x[r] = k(x[r])`",
                )

    def call(self, runner: AppRunner, **options: Any) -> Any:
        """Run once, update the arguments, and give what the callgraph returns."""
        runner._call_in_order(
            (self._arrays[index] for index in self._trace.recording.call_order()), **options
        )
        for index, argument in enumerate(self._arguments):
            if index in self._written and not argument.flags.c_contiguous:
                argument[...] = self._arrays[index]
        return map_leaves(self._result, self._trace.returned)

    def _result(self, value: Any) -> Any:
        if not isinstance(value, Proxy):
            return value
        array = self._arrays[value._source]
        view = value._view_of(array)
        is_whole = (view.shape, view.strides, view.dtype, value.offset) == (
            array.shape,
            array.strides,
            array.dtype,
            0,
        )
        return self._arguments[value._source] if is_whole and value._source < len(self._arguments) else view
