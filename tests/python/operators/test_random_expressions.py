"""Seeded random programs against NumPy: any shapes, views, types and assignments. All of it is exact."""

import os
import random

import numpy as np
import pytest
from operator_checks import BF16, F32, FLOATS, TYPES, assert_same, sample

SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 12, 13, 16, 31, 32, 33, 64, 67, 100]
LARGEST = 60_000
SEEDS = int(os.environ.get("TILEWRIGHT_TEST_SEEDS", "40"))


def random_shape(rng):
    while True:
        shape = tuple(
            0 if rng.random() < 0.02 else rng.choice(SIZES)
            for _ in range(rng.choice([0, 1, 2, 2, 2, 3, 3, 4]))
        )
        if np.prod(shape) <= LARGEST:
            return shape


def random_slices(rng, shape):
    def along(size):
        first, end = sorted(rng.randint(0, size) for _ in range(2))
        return rng.choice(
            [slice(None), slice(None), slice(first, end + 1), slice(None, None, rng.choice([-1, 2, 3, -2]))]
        )

    return (*(rng.randrange(size) if size and rng.random() < 0.1 else along(size) for size in shape), ...)


def small(x):
    """Whole numbers, so few that floats hold their sums exactly in any order."""
    return np.clip(x, -3, 3).astype(np.int8).astype(F32) if x.dtype in FLOATS else x


def like(rng, x, shape):
    """An array of that shape from x's own elements, or else a constant."""
    if 0 < np.prod(shape) <= x.size and rng.random() < 0.7:
        return x.reshape(-1)[x.size - int(np.prod(shape)) :].reshape(shape)
    return sample(shape, np.int8, rng.randrange(99)).astype(x.dtype)


def step(rng, x):
    axis = rng.randrange(x.ndim) if x.ndim else None
    axes = tuple(axis for axis in range(x.ndim) if rng.random() < 0.5)
    keepdims = rng.random() < 0.5
    match rng.choice(
        [
            "map",
            "map",
            "cast",
            "slice",
            "transpose",
            "reshape",
            "sum",
            "extreme",
            "matmul",
            "join",
            "take",
            "pad",
            "assign",
        ]
    ):
        case "map":
            other = like(
                rng, x, tuple(size if rng.random() < 0.6 else 1 for size in x.shape[rng.randint(0, x.ndim) :])
            )
            return rng.choice([np.add, np.maximum, np.multiply, np.less, lambda a, b: np.where(a > b, a, b)])(
                small(x), small(other)
            )
        case "cast":
            dtype = rng.choice(TYPES)
            return (
                x.astype(np.int8).astype(dtype)
                if dtype in FLOATS
                else (small(x).astype(np.int8) if x.dtype in FLOATS else x).astype(dtype)
            )
        case "slice":
            return x[random_slices(rng, x.shape)]
        case "transpose":
            return x.transpose(rng.sample(range(x.ndim), x.ndim))
        case "reshape":
            return x.reshape(rng.sample(x.shape, x.ndim))
        case "sum":
            return small(x).sum(axes, keepdims=keepdims)
        case "extreme" if x.size:
            return (
                rng.choice([np.max, np.min])(x, axes, keepdims=keepdims)
                if rng.random() < 0.6
                else rng.choice([np.argmax, np.argmin])(x, rng.choice([axis, None]), keepdims=keepdims)
            )
        case "matmul" if x.ndim and x.size < LARGEST:
            other = like(
                rng, x, (*x.shape[max(x.ndim - rng.choice([2, 3]), 0) : -2], x.shape[-1], rng.choice(SIZES))
            )
            if x.dtype in FLOATS:
                return small(x).astype(rng.choice(FLOATS)) @ small(other).astype(rng.choice(FLOATS))
            return np.matmul(x, other, dtype=np.int32 if x.itemsize < 4 and rng.random() < 0.7 else None)
        case "join" if x.ndim and x.size < LARGEST:
            return rng.choice([np.concatenate, np.stack])([x, like(rng, x, x.shape)], axis)
        case "take" if x.ndim and x.size:
            indices = np.array(
                [rng.randrange(-x.shape[axis], x.shape[axis]) for _ in range(rng.choice([1, 5, 21]))]
            )
            if rng.random() < 0.5 and x.size < 5000:
                indices = like(rng, x, indices.shape).astype(bool).astype(np.int16) * (x.shape[axis] - 1)
            return np.take(x, indices, axis)
        case "pad" if x.size and x.size < LARGEST and x.ndim:
            return np.pad(
                x,
                [(rng.randrange(3), rng.randrange(5)) for _ in x.shape],
                rng.choice(["constant", "edge", "reflect", "symmetric", "wrap"]),
            )
        case "assign" if x.ndim:
            y = np.maximum(x, x)
            where = random_slices(rng, x.shape)
            before = np.minimum(y, y)
            y[where] = like(rng, before, y[where].shape) if rng.random() < 0.7 else 1
            return np.where(y == before, y, before if rng.random() < 0.3 else y)
    return x


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_program_is_numpys(seed):
    rng = random.Random(seed)
    dtype = rng.choice([*TYPES, np.dtype(np.int8), np.dtype(np.uint8), BF16, F32])
    x = sample(random_shape(rng), np.int8 if dtype in FLOATS else dtype, seed).astype(dtype)
    out = sample(x.shape, rng.choice([np.uint8, np.int16, np.int32]), seed + 1)

    def program(x, out):
        rng = random.Random(seed)
        values = [np.maximum(x, x) if rng.random() < 0.3 else x]
        for _ in range(rng.randint(1, 7)):
            operand = values[-1] if rng.random() < 0.8 else rng.choice(values)
            # NumPy gives scalars for results without axes, which its functions take as weaker than arrays.
            values.append(
                step(rng, np.maximum(operand, operand).reshape(operand.shape or 1))
                if rng.random() < 0.5 or not operand.ndim
                else step(rng, operand)
            )
        where = random_slices(rng, out.shape)
        out[where] = (x > 0)[where] + out[where]
        return [np.maximum(value, value) for value in (values[-1], rng.choice(values))]

    assert_same(
        program, x, out, device=rng.choice(["npu1", "npu2"]), columns=rng.choice([None, None, 1, 2, 3])
    )
