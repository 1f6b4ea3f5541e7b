"""A traced and placed application, as Riallto describes one: nodes, connections and the sequence."""

import copy
import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import StepTable, TracedGraph
from tilewright.building.kernel import Kernel
from tilewright.building.node import Node
from tilewright.display.repr_dict import NOT_SERIALISABLE, ReprDict
from tilewright.riallto.nodes import Buffer, GeneratedKernel, ITBuffer, MTBuffer

# A longer sequence stays lazy in `to_json`.
MAX_UNROLLED_STEPS = 100_000
# A longer one is left out of the JSON that `build` writes, where a step takes some 370 bytes.
MAX_SAVED_STEPS = 5_000


class Steps(Sequence[dict[str, Any]]):
    """The unrolled sequence. Each step's dict is made when it is asked for."""

    def __init__(self, table: StepTable) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, index: Any) -> Any:
        positions = range(len(self))
        if isinstance(index, slice):
            return list(map(self._table.at, positions[index]))
        return self._table.at(positions[index])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self._table.at, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<sequence of {len(self):,} steps>"


@dataclass(frozen=True)
class Connection:
    """`dtype` is the source's C pointer type, or for a run-time parameter, the Python type of its value."""

    name: str
    srckernel: str
    srcport: str
    sinkkernel: str
    sinkport: str
    dtype: str | type
    ctype: None = None

    def to_metadata(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def metadata(self) -> ReprDict:
        return ReprDict(self.to_metadata(), rootname=self.name)


def _stand_in(described: tuple[list[int], str, int]) -> NDArray[Any]:
    """An array that has a shape and a dtype, but takes no memory."""
    shape, name, item_bytes = described
    try:
        dtype = np.dtype(name)
    except TypeError:  # the name of a record or a string gives only its size
        dtype = np.dtype((np.void, item_bytes))
    return np.broadcast_to(np.zeros((), dtype), shape)


def _nodes(graph: TracedGraph, kernels: Mapping[int, Kernel], tiles: list[tuple[int, int]]) -> Iterator[Node]:
    buffers = graph.buffers()
    for index in [*graph.call_order(), *(index for index, buffer in enumerate(buffers) if not buffer[4])]:
        yield ITBuffer(buffers[index][0], _stand_in(buffers[index][2]))
    for tile, (name, original, kind, inputs, outputs) in zip(tiles, graph.nodes(), strict=True):
        if kind == "kernel" and original not in kernels:
            yield GeneratedKernel(name, tile)
        elif kind == "kernel":
            kernel = copy.copy(kernels[original])
            kernel.name, kernel.tloc = name, tile
            yield kernel
        else:
            yield MTBuffer(name, kind, list(map(_stand_in, inputs)), list(map(_stand_in, outputs)))


def _connections(nodes: list[Node], table: StepTable) -> Iterator[Connection]:
    ports = {(node.name, port.name): port for node in nodes for port in node.ports}
    for name, step in {step["name"]: step for step in table.kinds()}.items():
        source = step["srckernelname"], step["srcportname"]
        sink = step["snkkernelname"], step["snkportname"]
        port: Any = ports.get(sink if step["seqtype"] == "rtp" else source)
        if step["seqtype"] == "rtp":
            dtype: Any = type(port.value) if port else int
        else:
            dtype = port.pdtype if port else Buffer.pdtype
        yield Connection(name, *source, *sink, dtype)


class AppMetada:
    """`kernels` and `connections` are sorted by name. The kernels are copies, with their tiles in `tloc`."""

    def __init__(
        self, name: str, graph: TracedGraph, kernels: Mapping[int, Kernel], tiles: list[tuple[int, int]]
    ) -> None:
        by_name = operator.attrgetter("name")
        table = StepTable(graph)
        self.appname = name
        self.kernels: list[Node] = sorted(_nodes(graph, kernels, tiles), key=by_name)
        self.connections: list[Connection] = sorted(_connections(self.kernels, table), key=by_name)
        self.sequence: Sequence[dict[str, Any]] = Steps(table)

    def _handoff(self) -> dict[str, Any]:
        return {
            "application": self.appname,
            "kernels": {kernel.name: kernel.to_metadata() for kernel in self.kernels},
            "connections": {connection.name: connection.to_metadata() for connection in self.connections},
            "sequence": self.sequence,
        }

    def to_json(self) -> dict[str, Any]:
        """The hand-off, as a dict."""
        is_short = len(self.sequence) <= MAX_UNROLLED_STEPS
        return self._handoff() | {"sequence": list(self.sequence) if is_short else self.sequence}

    def _json_text(self, *, with_sequence: bool = True) -> str:
        fields = self._handoff()
        del fields["sequence"]
        head = json.dumps(fields, indent=2, default=lambda _: NOT_SERIALISABLE)
        if not with_sequence:
            return head + "\n"
        # One step a line: `indent` would take Python's slow encoder, and twenty lines for each.
        encode = json.JSONEncoder(default=lambda _: NOT_SERIALISABLE, check_circular=False).encode
        steps = ",\n    ".join(map(encode, self.sequence))
        return head.removesuffix("\n}") + f',\n  "sequence": [\n    {steps}\n  ]\n}}\n'

    @property
    def metadata(self) -> ReprDict:
        return ReprDict(self.to_json(), rootname=self.appname)
