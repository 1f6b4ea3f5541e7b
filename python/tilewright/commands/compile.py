"""Compile an ONNX model into an xclbin, whose buffers have the names of its inputs and outputs."""

import argparse
from pathlib import Path

import numpy as np

from tilewright._core.support import write_files
from tilewright.errors import GraphError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="APP.xclbin")
    parser.add_argument("--device", choices=["npu1", "npu2"])
    parser.add_argument(
        "--precision", choices=["float32", "bfloat16"], help="by default, the model's own types"
    )
    parser.add_argument(
        "--dim",
        type=_dimension,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="the size of a named dimension, or of an unnamed one as INPUT:AXIS=SIZE; may be repeated",
    )


def _dimension(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name.strip() or not size.strip().isdecimal() or not 0 < int(size) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=SIZE, with a size from 1")
    return name.strip(), int(size)


def _refuse(message: str, hint: str) -> GraphError:
    return GraphError.of(ValueError, id="onnx-input", message=message, hint=hint)


def run(arguments: argparse.Namespace) -> int:
    from tilewright.onnx import InferenceSession
    from tilewright.onnx.feeds import dtype_of
    from tilewright.onnx.graph import MOST_TENSOR_BYTES

    if arguments.output.exists() and arguments.output.samefile(arguments.model):
        raise _refuse(f"'{arguments.output}' is the model itself", "name another file after -o")
    session = InferenceSession(arguments.model, device=arguments.device, precision=arguments.precision)
    for name in sorted(session._planner.settling):
        raise _refuse(
            f"a shape depends on the value of the input {name!r}, so no one design serves the model",
            "make that input a constant, or use session.compile(feeds)",
        )
    for declared in session._model.inputs:
        if not declared.type.tensor_type.HasField("shape"):
            raise _refuse(
                f"the model does not say how many axes {declared.name!r} has", "use session.compile(feeds)"
            )
    shapes = {
        each.name: [f"{each.name}:{axis}" if side is None else side for axis, side in enumerate(each.shape)]
        for each in session.get_inputs()
    }
    names = list(dict.fromkeys(side for shape in shapes.values() for side in shape if isinstance(side, str)))
    sizes = dict(arguments.dim)
    if sizes.keys() != set(names) or len(set(arguments.dim)) > len(sizes):
        raise _refuse(
            f"the model's dimensions are {names}, and --dim gave {[name for name, _ in arguments.dim]}",
            "pass " + (" ".join(f"--dim {name}={sizes.get(name, 'SIZE')}" for name in names) or "no --dim"),
        )
    outlines = {
        each.name: (tuple(sizes.get(side, side) for side in shapes[each.name]), dtype_of(each))
        for each in session._model.inputs
    }
    for name, (shape, dtype) in outlines.items():
        if np.prod(shape, dtype=float) * dtype.itemsize > MOST_TENSOR_BYTES:
            raise _refuse(
                f"{name!r} would have the shape {list(shape)}, which is over 2 GiB", "pass smaller sizes"
            )
    design = session.compile({name: np.zeros(*outline) for name, outline in outlines.items()})
    design._warn_of_limits()
    write_files([(arguments.output, design._xclbin)])
    return 0
