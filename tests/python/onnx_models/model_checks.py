"""Writing small models, and running them beside onnxruntime."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import tilewright as tw


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


class Writer:
    """`writer.Add(x, 1.0)` adds a node, and gives its output. Anything but a name becomes a constant."""

    def __init__(self, opset=17):
        self.opset, self.nodes, self.inputs, self.constants = opset, [], [], []

    def input(self, name, shape, dtype=np.float32):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def name_of(self, value):
        if isinstance(value, str):
            return value
        array = np.float32(value) if isinstance(value, float) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            names = [f"{op.lower()}{len(self.nodes)}_{index}" for index in range(outputs)]
            self.nodes.append(helper.make_node(op, list(map(self.name_of, inputs)), names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def model(self, *outputs):
        declared = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "written", self.inputs, declared, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def peer(model, optimises=False):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    if not optimises:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def agree(model, feeds, session=None, tolerance=2e-5, **options):
    session = session or tw.onnx.InferenceSession(model, **options)
    for ours, theirs in zip(session.run(None, feeds), peer(model).run(None, feeds), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        scale = np.abs(theirs[np.isfinite(theirs)].astype(float)).max(initial=1)
        np.testing.assert_allclose(
            ours, theirs, rtol=0, atol=tolerance * scale if ours.dtype.kind == "f" else 0
        )
    return session


def operators_of(session, feeds):
    return {name for each in session.profile(feeds)["operators"] for name in each["name"].split("+")}
