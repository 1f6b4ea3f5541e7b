"""The stock numeric kernels. docs/numeric.md gives their arguments and arithmetic."""

import math
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import Proxy
from tilewright._core.kernels import Kernel as Signature
from tilewright.building.kernel import Kernel
from tilewright.errors import Error, mistake
from tilewright.lib.stock import CALL_CYCLES, source_path, vector_rate

Array = NDArray[Any]

_OPERAND_TYPES = (np.ndarray, Proxy)
_FLOATS = ("bfloat16", "float32")
_NARROW_INTEGERS = ("int8", "uint8", "int16", "uint16")

# Products that an AIE2 core adds in a cycle. A float product is nine of bfloat16, and splitting its factors.
_MATRIX_RATES = {"int8": 256, "int16": 64, "bfloat16": 128}
_LANE_RATES = {"int8": 32, "uint8": 32, "int16": 32, "uint16": 32, "bfloat16": 16, "float32": 1}


def _wide_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(np.float32 if dtype.name in _FLOATS else np.int32)


def _widened(x: Array) -> Array:
    return x.astype(_wide_type(x.dtype))


class _NumericKernel(Kernel):
    """A template whose element type and sizes come from the arrays of each call.

    `Cls()` makes a kernel. `Cls(*arrays)` makes one, calls it and returns its output.
    """

    _source: ClassVar[str]
    _entry: ClassVar[str]
    _dtypes: ClassVar[tuple[str, ...]]
    _alike: ClassVar[int] = 1  # how many operands, from the first on, have the template's element type
    _latest_check: tuple[list[Any], tuple[int, ...]]

    def __new__(cls, *operands: Any, **options: Any) -> Any:
        return cls(**options)(*operands) if operands else super().__new__(cls)

    def __init__(self, *operands: Any, name: str | None = None) -> None:
        source = source_path(f"numeric/{self._source}")
        super().__init__(
            source, _model, self._entry, name=name, stateless=True, overwrites=True, cycles=_cycles
        )
        self._size_parameters = [port.name for port in self.rtpports]
        self._operand_names = [port.name for port in self.bufferports[:-1]]

    def __call__(self, /, *operands: Any, **keywords: Any) -> Any:
        if keywords or len(operands) != len(self._operand_names):
            raise self._refusal(
                f"takes the arrays ({', '.join(self._operand_names)}) by position, and nothing else",
                "leave the sizes out: they come from the arrays' shapes",
                TypeError,
            )
        forms = [(x.shape, x.dtype) if isinstance(x, _OPERAND_TYPES) else None for x in operands]
        # A loop repeats one form of call, and checking it would take longer than tracing it.
        checked_forms, sizes = self._latest_check
        if forms != checked_forms:
            self._check_operands(operands)
            sizes = self._sizes(*operands)
            self._latest_check = forms, sizes
        return super().__call__(*operands, *sizes)

    def _adopt(self, signature: Signature) -> None:
        super()._adopt(signature)
        self._latest_check = [], ()

    def _check_operands(self, operands: tuple[Any, ...]) -> None:
        for name, operand in zip(self._operand_names, operands, strict=True):
            if not isinstance(operand, _OPERAND_TYPES):
                problem = f"cannot take a value of type {type(operand).__name__} as '{name}'"
                raise self._refusal(problem, "pass a NumPy array", TypeError)
            if operand.ndim == 0 or operand.size == 0:
                hint = "pass an array with at least one axis and one element"
                raise self._refusal(f"cannot take '{name}' of shape {operand.shape}", hint)
        dtypes = [operand.dtype.name for operand in operands[: self._alike]]
        specialised = self._signature.parameters[0].element
        allowed = [name for name in self._dtypes if specialised in (None, name)]
        if dtypes[0] not in allowed or len(set(dtypes)) > 1:
            raise self._refusal(
                f"cannot take {' and '.join(dtypes)}",
                f"convert with astype(), to one of: {', '.join(allowed or self._dtypes)}",
                TypeError,
            )

    def _refusal(self, message: str, hint: str, builtin: type[Exception] = ValueError) -> Error:
        return mistake(builtin, id="numeric-operands", message=f"{type(self).__name__} {message}", hint=hint)

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        """The entry's scalar arguments. Refuses shapes that it cannot take."""
        raise NotImplementedError

    def _compute(self, *operands: Array) -> Array:
        raise NotImplementedError

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        """The cycles of the entry's loops."""
        raise NotImplementedError


def _model(kernel: _NumericKernel) -> None:
    *inputs, output = kernel.bufferports
    output.array = kernel._compute(*(port.array for port in inputs))


def _cycles(kernel: _NumericKernel) -> float:
    """An estimate from the core's published rates, not a measurement."""
    sizes = (port.value for port in kernel.rtpports)
    return CALL_CYCLES + kernel._cost(kernel.bufferports[0].array.dtype, *sizes)


class MatMul(_NumericKernel):
    """`(a, b)`: a @ b, as int32 or float32."""

    _source, _entry = "matmul.cpp", "matmul"
    _dtypes = tuple(_MATRIX_RATES)
    _alike = 2

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        a, b = operands[:2]
        problem = f"cannot multiply {a.shape} by {b.shape}"
        if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
            raise self._refusal(problem, "pass matrices of the shapes (m, k) and (k, n)")
        (m, k), n = a.shape, b.shape[1]
        if m % 8 or k % 16 or n % 16:
            rows, inner, columns = m + -m % 8, k + -k % 16, n + -n % 16
            raise self._refusal(
                f"{problem}: m must be a multiple of 8, and k and n of 16",
                f"pad them with zeros to {rows, inner} and {inner, columns}",
            )
        return m, k, n

    def _compute(self, *operands: Array) -> Array:
        return _widened(operands[0]) @ _widened(operands[1])

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        return math.prod(sizes) / _MATRIX_RATES[dtype.name]


class MatMulAdd(MatMul):
    """`(a, b, c)`: a @ b + c, where c is int32 or float32."""

    _entry = "matmul_add"

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        a, b, c = operands
        m, k, n = super()._sizes(a, b)
        wide = _wide_type(a.dtype)
        if c.shape != (m, n) or c.dtype != wide:
            raise self._refusal(
                f"cannot add {c.shape} {c.dtype} to a product that is {m, n} {wide}",
                "give c that shape and dtype; np.tile repeats a row of biases",
            )
        return m, k, n

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(super()._compute(*operands) + operands[2])


class Fir(_NumericKernel):
    """`(x, taps)`: np.convolve(x, taps, "valid"), as int32 or float32."""

    _source, _entry = "fir.cpp", "fir"
    _dtypes = tuple(_LANE_RATES)
    _alike = 2

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        x, taps = operands
        if x.ndim != 1 or taps.ndim != 1 or x.size < taps.size:
            raise self._refusal(
                f"cannot filter {x.shape} samples with {taps.shape} taps",
                "pass two arrays of one axis, with at least as many samples as taps",
            )
        return x.size - taps.size + 1, taps.size

    def _compute(self, *operands: Array) -> Array:
        return np.convolve(_widened(operands[0]), _widened(operands[1]), "valid")

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        return math.prod(sizes) / _LANE_RATES[dtype.name]


class _Elementwise(_NumericKernel):
    _source = "elementwise.cpp"
    _dtypes = (*_NARROW_INTEGERS, "int32", "uint32", *_FLOATS)

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        first, last = operands[0].shape, operands[-1].shape
        if first != last:
            hint = "give both one shape: it does not broadcast"
            raise self._refusal(f"cannot take arrays of the shapes {first} and {last}", hint)
        return (operands[0].size,)

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        return sizes[0] * dtype.itemsize * vector_rate(1, loaded=64 * self._alike)


class Add(_Elementwise):
    """`(a, b)`: a + b."""

    _entry = "add"
    _alike = 2

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(operands[0] + operands[1])


class Multiply(_Elementwise):
    """`(a, b)`: a * b."""

    _entry = "multiply"
    _alike = 2

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(operands[0] * operands[1])

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        moving = super()._cost(dtype, *sizes)
        return max(moving, sizes[0] / _LANE_RATES[dtype.name]) if dtype.name in _LANE_RATES else moving


class Relu(_Elementwise):
    """`(x)`: np.maximum(x, 0)."""

    _entry = "relu"

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(np.maximum(operands[0], np.zeros_like(operands[0])))


class _AlongRows(_NumericKernel):
    """A kernel that works along the last axis."""

    def _sizes(self, *operands: Any) -> tuple[int, ...]:
        length = operands[0].shape[-1]
        return operands[0].size // length, length


class _Reduction(_AlongRows):
    _source = "reduce.cpp"
    _dtypes = (*_NARROW_INTEGERS, "int32", *_FLOATS)
    _operation: ClassVar[np.ufunc]

    def _compute(self, *operands: Array) -> Array:
        x = _widened(operands[0])
        return np.atleast_1d(self._operation.reduce(x, axis=-1, dtype=x.dtype))

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        rows, length = sizes
        folding_lanes = 16
        return rows * (folding_lanes + length * dtype.itemsize * vector_rate(1, stored=0))


class ReduceSum(_Reduction):
    """`(x)`: x.sum(axis=-1), as int32 or float32."""

    _entry = "reduce_sum"
    _operation = np.add


class ReduceMax(_Reduction):
    """`(x)`: x.max(axis=-1), as int32 or float32."""

    _entry = "reduce_max"
    _operation = np.maximum


class ReduceMin(_Reduction):
    """`(x)`: x.min(axis=-1), as int32 or float32."""

    _entry = "reduce_min"
    _operation = np.minimum


class Softmax(_AlongRows):
    """`(x)`: the softmax along the last axis."""

    _source, _entry = "softmax.cpp", "softmax"
    _dtypes = _FLOATS

    def _compute(self, *operands: Array) -> Array:
        x = operands[0].astype(np.float64)
        terms = np.exp(x - x.max(axis=-1, keepdims=True))
        return np.asarray(terms / terms.sum(axis=-1, keepdims=True)).astype(operands[0].dtype)

    def _cost(self, dtype: np.dtype[Any], *sizes: int) -> float:
        products = 9 if dtype.name == "float32" else 6
        return math.prod(sizes) * products / _LANE_RATES["float32"]
