"""Proves that a design for longer inputs gives the results of shorter ones.

Every tensor of the short call must then be the corner, from index 0 along each axis, of the same tensor in
the long design. That is checked step by step. One that works along a padded axis masks the padding first.
"""

from typing import Any

import numpy as np

from tilewright.onnx.graph import Shape, Step, Unknown, Values
from tilewright.onnx.operators import LOWERINGS, Call, Kind

# For each step, by its number: the axes of each operand that are masked.
Masks = tuple[tuple[int, tuple[tuple[int, ...], ...]], ...]
_LONGEST_STEP = 128


def padded_size(size: int, axis: int) -> int:
    """A first axis is usually one of batches, where even a little padding is much more work."""
    if size > _LONGEST_STEP:
        return -(-size // _LONGEST_STEP) * _LONGEST_STEP
    return size if size < 2 else max(1 << (size - 1).bit_length(), 16 if axis > 0 else 1)


def corner(shape: Shape) -> tuple[Any, ...]:
    return (*map(slice, shape), ...)


def _is_corner(short: Any, long: Any) -> bool:
    if short is long:
        return True
    if isinstance(short, Unknown) != isinstance(long, Unknown) or short.ndim != long.ndim:
        return False
    # A side of 1 is broadcast, and its longer twin is not.
    if any(
        first > second or first == 1 < second for first, second in zip(short.shape, long.shape, strict=True)
    ):
        return False
    return isinstance(short, Unknown) or short.tobytes() == long[corner(short.shape)].tobytes()


def _is_same(short: Any, long: Any) -> bool:
    return short is long or (short.shape == long.shape and _is_corner(short, long))


def _moves_corners(step: Step, short: Values, long: Values) -> bool:
    """Tries it on arrays of distinct numbers."""
    lowering = LOWERINGS[step.op]
    short_operands: list[Any] = []
    long_operands: list[Any] = []
    first = 1
    for position, name in enumerate(step.inputs):
        if not name or position in lowering.settings or (step.op.startswith("Gather") and position == 1):
            short_operands.append(short.get(name))
            long_operands.append(long.get(name))
        elif _is_corner(short[name], long[name]):
            long_operands.append(np.arange(first, first + long[name].size).reshape(long[name].shape))
            short_operands.append(long_operands[-1][corner(short[name].shape)])
            first += long[name].size
        else:
            return False
    if step.op == "Pad" and len(step.inputs) > 2 and step.inputs[2]:
        if not _is_same(short_operands[2], long_operands[2]):
            return False
        short_operands[2] = long_operands[2] = None
    results = [
        lowering.apply(Call(step, [values[name].shape for name in step.outputs]), operands)
        for values, operands in ((short, short_operands), (long, long_operands))
    ]
    return all(map(_is_corner, *results))


def _masked_axes(step: Step, short: Values, long: Values, size: int, padded: int) -> list[list[int]] | None:
    lowering = LOWERINGS[step.op]
    for position, name in enumerate(step.inputs):
        if name and not (_is_same if position in lowering.settings else _is_corner)(short[name], long[name]):
            return None
    masked = []
    for name, axes in zip(step.inputs, lowering.along(step, *map(long.get, step.inputs)), strict=False):
        masked.append([axis for axis in axes if short[name].shape[axis] != long[name].shape[axis]])
        sizes = {(short[name].shape[axis], long[name].shape[axis]) for axis in masked[-1]}
        is_mean = step.op in ("ReduceMean", "GlobalAveragePool")
        if sizes and (
            lowering.fill is None
            or sizes != {(size, padded)}
            or (is_mean and (len(masked[-1]) > 1 or long[name].dtype.kind in "iu"))
        ):
            return None
    # Its scores are a product too, which has no mask.
    if step.op == "ScaledDotProduct" and short[step.inputs[0]].shape[-1] != long[step.inputs[0]].shape[-1]:
        return None
    return masked


def masks_for(
    steps: list[Step], inputs: set[str], short: Values, long: Values, size: int, padded: int
) -> Masks | None:
    """None unless it is proven. `inputs` are padded with zeros, from `size` to `padded`."""
    masks = []
    moved_inputs = set(inputs)  # in which the padding is still an index that any table has
    for step in steps:
        names = list(filter(None, step.inputs))
        if all(_is_same(short[name], long[name]) for name in names):
            continue
        lowering = LOWERINGS[step.op]
        if step.op.startswith("Gather") and isinstance(long[names[1]], Unknown):
            table, indices = names
            if not (indices in moved_inputs and _is_corner(short[indices], long[indices])):
                return None
            if step.op != "Gather" or not _is_same(short[table], long[table]):
                return None
        elif lowering.kind is Kind.MOVES:
            if not _moves_corners(step, short, long):
                return None
            if moved_inputs.issuperset(name for name in names if isinstance(long[name], Unknown)):
                moved_inputs.update(step.outputs)
        elif (axes := _masked_axes(step, short, long, size, padded)) is None:
            return None
        elif any(axes):
            masks.append((step.number, tuple(map(tuple, axes))))
    return tuple(masks)
