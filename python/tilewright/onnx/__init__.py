"""ONNX models on the array, through the interface of onnxruntime."""

from tilewright._extras import require

require("onnx", "reading an ONNX model")

from tilewright.onnx import backend as backend  # noqa: E402
from tilewright.onnx.feeds import NodeArg as NodeArg  # noqa: E402
from tilewright.onnx.session import InferenceSession as InferenceSession  # noqa: E402
