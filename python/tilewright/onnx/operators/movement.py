"""Operators that only move elements, and those that give shapes and ranges."""

from typing import Any

import numpy as np

from tilewright._core.graph import Proxy
from tilewright.onnx.graph import Array
from tilewright.onnx.operators.table import Call, Kind, like, lowers, reshaped
from tilewright.operators.functions import take


def _slab(x: Any, axis: int, part: slice | int) -> Any:
    return x[(slice(None),) * (axis % x.ndim) + (part, ...)]


@lowers("Reshape Flatten Squeeze Unsqueeze", Kind.MOVES, folds=True, settings=(1,))
def _reshape(call: Call, x: Any, *settings: Array) -> Any:
    return reshaped(x, call.shapes[0])


@lowers("Expand", Kind.MOVES, folds=True, settings=(1,))
def _expand(call: Call, x: Any, shape: Array) -> Any:
    return np.broadcast_to(x, call.shapes[0])


@lowers("Tile", Kind.MOVES, folds=True, settings=(1,))
def _tile(call: Call, x: Any, repeats: Array) -> Any:
    spread = [side for pair in zip(repeats.tolist(), x.shape, strict=True) for side in pair]
    apart = reshaped(x, [side for size in x.shape for side in (1, size)])
    return reshaped(np.broadcast_to(apart, spread), call.shapes[0])


@lowers("Transpose", Kind.MOVES, folds=True)
def _transpose(call: Call, x: Any) -> Any:
    return x.transpose(call.get("perm", range(x.ndim)[::-1])) if x.ndim else x


@lowers("Concat", Kind.MOVES, folds=True)
def _concat(call: Call, *parts: Any) -> Any:
    return np.concatenate(parts, call.get("axis"))


@lowers("Split", Kind.MOVES, folds=True, settings=(1,))
def _split(call: Call, x: Any, sizes: Array | None = None) -> Any:
    axis = call.get("axis", 0)
    ends = np.cumsum([shape[axis] for shape in call.shapes]).tolist()
    return [_slab(x, axis, slice(start, end)) for start, end in zip([0, *ends], ends, strict=False)]


@lowers("Slice", Kind.MOVES, folds=True, settings=range(1, 5))
def _slice(call: Call, x: Any, starts: Array, ends: Array, axes: Any = None, steps: Any = None) -> Any:
    for index, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis, step = index if axes is None else int(axes[index]), 1 if steps is None else int(steps[index])
        size = x.shape[axis]
        # Unlike Python, ONNX starts a backward slice at the first element at the earliest.
        start = min(max(start + size if start < 0 else start, 0), size if step > 0 else size - 1)
        end = min(max(end + size if end < 0 else end, 0 if step > 0 else -1), size)
        x = _slab(x, axis, slice(start, None if end < 0 else end, max(min(step, size + 1), -size - 1)))
    return x


def _taken(table: Any, indices: Any, axis: int) -> Any:
    is_one = not isinstance(indices, Proxy) and indices.ndim == 0
    return _slab(table, axis, int(indices)) if is_one else take(table, indices, axis)


lowers("Gather", Kind.MOVES, folds=True)(
    lambda call, table, indices: _taken(table, indices, call.get("axis", 0))
)


def _picked(table: Any, indices: list[Any]) -> Any:
    """`table[*indices]`. Each index is checked against its own axis."""
    place: Any = np.int32(0)
    for size, index in zip(table.shape, indices, strict=False):
        place = place * np.int32(size) + _taken(np.arange(size, dtype=np.int32), index, 0)
    return _taken(reshaped(table, (-1, *table.shape[len(indices) :])), place, 0)


@lowers("GatherElements", Kind.MOVES, folds=True)
def _gather_elements(call: Call, table: Any, indices: Any) -> Any:
    places = list(np.indices(indices.shape, sparse=True))
    places[call.get("axis", 0)] = indices
    return _picked(table, places)


@lowers("GatherND", Kind.MOVES, folds=True)
def _gather_slices(call: Call, table: Any, indices: Any) -> Any:
    batches = np.indices(indices.shape[:-1], sparse=True)[: call.get("batch_dims", 0)]
    return _picked(table, [*batches, *(indices[..., axis] for axis in range(indices.shape[-1]))])


@lowers("Pad", Kind.MOVES, folds=True, settings=range(1, 4))
def _pad(call: Call, x: Any, pads: Array, fill: Any = None, axes: Any = None) -> Any:
    widths = np.zeros((x.ndim, 2), np.int64)
    widths[np.arange(x.ndim) if axes is None else axes] = pads.reshape(2, -1).T
    mode = call.get("mode", "constant")
    kept = (*(slice(max(-first, 0), last if last < 0 else None) for first, last in widths.tolist()), ...)
    if mode != "constant":  # what is cut off is not repeated
        return np.pad(x[kept], np.maximum(widths, 0), mode)
    return np.pad(x, np.maximum(widths, 0), constant_values=0 if fill is None else fill.reshape(()))[kept]


@lowers("Trilu", Kind.MOVES, folds=True, settings=(1,))
def _triangle(call: Call, x: Any, k: Any = None) -> Any:
    rows, columns = np.ogrid[: x.shape[-2], : x.shape[-1]]
    diagonal = 0 if k is None else k.item()
    return np.where(
        columns - rows >= diagonal if call.get("upper", 1) else columns - rows <= diagonal, x, like(x, 0)
    )


@lowers("Shape", Kind.MOVES, folds=True)
def _shape(call: Call, x: Any) -> Any:
    return np.array(x.shape[call.get("start", 0) : call.get("end")], np.int64)


lowers("Size", Kind.MOVES, folds=True)(lambda call, x: np.int64(x.size))


@lowers("ConstantOfShape", Kind.MOVES, folds=True, settings=(0,))
def _filled(call: Call, shape: Array) -> Any:
    return np.full(call.shapes[0], call.get("value", np.zeros(1, np.float32)).reshape(()))


@lowers("Range", Kind.MOVES, folds=True, settings=range(3))
def _range(call: Call, start: Array, limit: Array, delta: Array) -> Any:
    return start.item() + np.arange(call.shapes[0][0]) * delta.item()
