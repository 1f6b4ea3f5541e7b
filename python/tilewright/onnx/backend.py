"""The interface that `onnx.backend.test` drives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

from tilewright.onnx.session import InferenceSession


class Prepared(base.BackendRep):
    def __init__(self, session: InferenceSession) -> None:
        self.session = session

    def run(self, inputs: Any, **options: Any) -> tuple[Any, ...]:
        """`inputs` are a dict, a list in the model's order, or the only one."""
        if not isinstance(inputs, Mapping):
            given = [inputs] if isinstance(inputs, np.ndarray | np.generic) else inputs
            inputs = dict(zip((each.name for each in self.session.get_inputs()), given, strict=False))
        arrays = {
            name: onnx.numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else each
            for name, each in inputs.items()
        }
        names = [each.name for each in self.session.get_outputs()]
        return base.namedtupledict("Outputs", names)(*self.session.run(None, arrays))


def supports_device(device: str) -> bool:
    """ONNX knows only "CPU" and "CUDA". The first stands for the default device."""
    return device in ("CPU", "npu1", "npu2")


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> Prepared:
    """`options` are those of `InferenceSession`. ONNX's runner also passes its tolerances."""
    options = {name: value for name, value in options.items() if name not in ("rtol", "atol")}
    return Prepared(InferenceSession(model, **({} if device == "CPU" else {"device": device}), **options))


def run_model(model: onnx.ModelProto, inputs: Any, device: str = "CPU", **options: Any) -> tuple[Any, ...]:
    prepared = prepare(model, device, **options)
    with prepared.session:
        return prepared.run(inputs)
