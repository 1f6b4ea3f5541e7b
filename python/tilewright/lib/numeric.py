"""The stock numeric kernels and their models. docs/numeric.md gives their arguments and arithmetic."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from tilewright._core.graph import Proxy
from tilewright._core.kernels import Signature
from tilewright._core.rules import NumericOperator
from tilewright.building.kernel import Kernel
from tilewright.lib.stock import source_path

Array = NDArray[Any]


def _widened(x: Array) -> Array:
    return x.astype(np.int32 if x.dtype.kind in "iu" else np.float32)


class _NumericKernel(Kernel):
    """A template whose element type and sizes come from the arrays of each call.

    `Cls()` makes a kernel. `Cls(*arrays)` makes one, calls it and returns its output.
    """

    _operator: ClassVar[NumericOperator]
    _latest_plan: tuple[list[Any], list[int]]

    def __new__(cls, *operands: Any, **options: Any) -> Any:
        return cls(**options)(*operands) if operands else super().__new__(cls)

    def __init__(self, *operands: Any, name: str | None = None, stack: int | None = None) -> None:
        source, entry = source_path(self._operator.source), self._operator.entry
        super().__init__(source, _model, entry, name=name, stateless=True, overwrites=True, stack=stack)
        self._callee.size_parameters = [port.name for port in self.rtpports]

    def __call__(self, /, *operands: Any, **keywords: Any) -> Any:
        forms = [(x.shape, x.dtype) if isinstance(x, np.ndarray | Proxy) else None for x in operands]
        # A loop repeats one form of call, and planning it would take longer than tracing it.
        planned_forms, sizes = self._latest_plan
        if forms != planned_forms or keywords:
            sizes = self._operator.plan(operands, keywords, self._signature.parameters[0].element).sizes
            self._latest_plan = forms, sizes
        return super().__call__(*operands, *sizes)

    def _adopt(self, signature: Signature) -> None:
        super()._adopt(signature)
        self._latest_plan = [NotImplemented], []

    def _compute(self, *operands: Array) -> Array:
        raise NotImplementedError


def _model(kernel: _NumericKernel) -> None:
    *inputs, output = kernel.bufferports
    output.array = kernel._compute(*(port.array for port in inputs))


class MatMul(_NumericKernel):
    """`(a, b)`: a @ b, as int32 or float32."""

    _operator = NumericOperator("MatMul")

    def _compute(self, *operands: Array) -> Array:
        return _widened(operands[0]) @ _widened(operands[1])


class MatMulAdd(MatMul):
    """`(a, b, c)`: a @ b + c, where c is int32 or float32."""

    _operator = NumericOperator("MatMulAdd")

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(super()._compute(*operands) + operands[2])


class Fir(_NumericKernel):
    """`(x, taps)`: np.convolve(x, taps, "valid"), as int32 or float32."""

    _operator = NumericOperator("Fir")

    def _compute(self, *operands: Array) -> Array:
        return np.convolve(_widened(operands[0]), _widened(operands[1]), "valid")


class Add(_NumericKernel):
    """`(a, b)`: a + b."""

    _operator = NumericOperator("Add")

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(operands[0] + operands[1])


class Multiply(_NumericKernel):
    """`(a, b)`: a * b."""

    _operator = NumericOperator("Multiply")

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(operands[0] * operands[1])


class Relu(_NumericKernel):
    """`(x)`: np.maximum(x, 0)."""

    _operator = NumericOperator("Relu")

    def _compute(self, *operands: Array) -> Array:
        return np.asarray(np.maximum(operands[0], np.zeros_like(operands[0])))


class _Reduction(_NumericKernel):
    _operation: ClassVar[np.ufunc]

    def _compute(self, *operands: Array) -> Array:
        x = _widened(operands[0])
        return np.atleast_1d(self._operation.reduce(x, axis=-1, dtype=x.dtype))


class ReduceSum(_Reduction):
    """`(x)`: x.sum(axis=-1), as int32 or float32."""

    _operator = NumericOperator("ReduceSum")
    _operation = np.add


class ReduceMax(_Reduction):
    """`(x)`: x.max(axis=-1), as int32 or float32."""

    _operator = NumericOperator("ReduceMax")
    _operation = np.maximum


class ReduceMin(_Reduction):
    """`(x)`: x.min(axis=-1), as int32 or float32."""

    _operator = NumericOperator("ReduceMin")
    _operation = np.minimum


class Softmax(_NumericKernel):
    """`(x)`: the softmax along the last axis."""

    _operator = NumericOperator("Softmax")

    def _compute(self, *operands: Array) -> Array:
        x = operands[0].astype(np.float64)
        terms = np.exp(x - x.max(axis=-1, keepdims=True))
        return np.asarray(terms / terms.sum(axis=-1, keepdims=True)).astype(operands[0].dtype)
