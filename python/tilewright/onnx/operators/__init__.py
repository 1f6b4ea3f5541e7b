"""Each ONNX operator, in terms of NumPy's and of the tensor layer."""

from tilewright.onnx.operators import elementwise, layers, movement, quantised, reductions, windows  # noqa: F401
from tilewright.onnx.operators.table import LOWERINGS as LOWERINGS
from tilewright.onnx.operators.table import Call as Call
from tilewright.onnx.operators.table import Kind as Kind
