"""Running a function on the array beside NumPy."""

import ml_dtypes
import numpy as np

import tilewright as tw

BF16 = np.dtype(ml_dtypes.bfloat16)
F32 = np.dtype(np.float32)
NARROW_INTEGERS = [np.dtype(name) for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")]
INTEGERS = [*NARROW_INTEGERS, np.dtype("int64"), np.dtype("uint64")]
FLOATS = [F32, BF16]
TYPES = [np.dtype(bool), *INTEGERS, *FLOATS]
# Half of the distance from 1 to the next number.
ROUNDING = {F32: 2.0**-24, BF16: 2.0**-8}


def sample(shape, dtype, seed=0):
    """Integers from the whole of their range, with its ends and small ones among them; or normal floats."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind not in "iu":
        return np.asarray(rng.standard_normal(shape)).astype(dtype)
    limits = np.iinfo(dtype)
    corners = np.array([limits.min, limits.max, 0, 1, 2, 7, max(limits.min, -1)], dtype)
    anywhere = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return np.where(rng.random(shape) < 0.3, rng.choice(corners, shape), anywhere)


def wide(array):
    array = np.asarray(array)
    return array.astype(np.float64) if array.dtype in FLOATS else array


def _listed(results):
    return list(results) if isinstance(results, tuple | list) else [results]


def beside_numpy(function, *args, **options):
    """Each result with NumPy's, and each argument likewise, as the function leaves it."""
    ours, theirs = [[arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args] for _ in range(2)]
    with np.errstate(all="ignore"):
        wanted = _listed(function(*theirs))
    pairs = zip(_listed(tw.jit(function, **options)(*ours)) + ours, wanted + theirs, strict=True)
    pairs = [
        (np.asarray(got), np.asarray(want))
        for got, want in pairs
        if isinstance(want, np.ndarray | np.generic)
    ]
    for index, (got, want) in enumerate(pairs):
        assert (index, got.dtype, got.shape) == (index, want.dtype, want.shape)
    return pairs


def assert_same(function, *args, **options):
    for index, (got, want) in enumerate(beside_numpy(function, *args, **options)):
        np.testing.assert_array_equal(wide(got), wide(want), f"result {index}")


def assert_within(got, exact, bound):
    """Where `exact` is not finite as the result's type, it must be the same."""
    with np.errstate(all="ignore"):
        rounded = wide(exact.astype(got.dtype))
        is_special = ~np.isfinite(rounded)
        np.testing.assert_array_equal(wide(got)[is_special], rounded[is_special])
        excess = np.where(is_special, 0, np.abs(wide(got) - exact) / (bound + 2.0**-126))
    worst = np.unravel_index(np.argmax(excess), excess.shape) if excess.size else None
    assert worst is None or excess[worst] <= 1, (
        f"{excess[worst]:.2f} bounds at {worst}: {got[worst]}, {exact[worst]}"
    )
