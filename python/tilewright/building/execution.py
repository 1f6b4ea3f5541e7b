"""Runs a compiled callgraph on the caller's own arrays, with the effects and the results of the callgraph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import Proxy
from tilewright.building.tracing.scope import map_leaves
from tilewright.building.tracing.trace import Trace
from tilewright.errors import mistake
from tilewright.running.runner import BundleRunner


class HostArrays:
    """The array behind each of a trace's host buffers."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._arguments = [argument for argument in trace.args if isinstance(argument, np.ndarray)]
        buffers = trace.graph.buffers()
        for index, (name, label, _, is_written, _) in enumerate(buffers[: len(self._arguments)]):
            if is_written and not self._arguments[index].flags.writeable:
                raise mistake(
                    ValueError,
                    id="read-only",
                    message=f"the callgraph writes '{label or name}', which is read-only",
                    hint="pass a copy",
                )
        self._arrays: list[NDArray[Any]] = [np.asarray(argument) for argument in self._arguments]
        for _, _, (shape, _, item_bytes), _, is_callers in buffers[len(self._arguments) :]:
            self._arrays.append(np.zeros([*shape, item_bytes] if is_callers else 0, np.uint8))

    def call(self, runner: BundleRunner, **options: Any) -> Any:
        """Run once, update the arguments, and give what the callgraph returns."""
        runner._call_in_order((self._arrays[index] for index in self._trace.graph.call_order()), **options)
        return self.results()

    def results(self) -> Any:
        return self.values_of(self._trace.returned)

    def values_of(self, views: Any) -> Any:
        """`views`, with an array for each traced view of a host buffer that it holds."""
        return map_leaves(self._result, views)

    def _result(self, value: Any) -> Any:
        if not isinstance(value, Proxy):
            return value
        array = np.asarray(self._arrays[value._source], order="C")
        view = value._view_of(array)
        is_whole = (view.shape, view.strides, view.dtype, value.offset) == (
            array.shape,
            array.strides,
            array.dtype,
            0,
        )
        return self._arguments[value._source] if is_whole and value._source < len(self._arguments) else view
