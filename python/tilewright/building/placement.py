"""Placement and routing of bare netlists, which have no kernels. docs/placement.md gives the formats."""

import json
import operator
from collections.abc import Mapping
from typing import Any

from tilewright._core import layout
from tilewright.errors import GraphError
from tilewright.files import PathLike


def place(
    netlist: PathLike | Mapping[str, Any],
    device: str = "npu2",
    *,
    columns: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Place and route a netlist, given as the path of a JSON file or as the same data in a dict.

    Returns a dict of `placement`, `nets`, `stream_hops` and `seconds`. Raises `GraphError` if the netlist is
    malformed, and `MappingError` if it does not fit in `columns`, which are by default all of the device's.
    """
    options = (device, columns, operator.index(seed) % 2**64)
    if isinstance(netlist, Mapping):
        text = layout.place(json.dumps(netlist, default=_plain), *options)
    else:
        text = layout.place_file(netlist, *options)
    result: dict[str, Any] = json.loads(text)
    return result


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        return value.tolist()
    message = f"the netlist holds a {type(value).__name__}, which JSON cannot express"
    raise GraphError.of(TypeError, id="netlist-format", message=message)
