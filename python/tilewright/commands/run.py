"""Run an xclbin once, on arrays in .npy files."""

import argparse
import io
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.runtime import Caller
from tilewright._core.support import write_files
from tilewright.apprunner import AppRunner
from tilewright.errors import GraphError
from tilewright.running.variables import integer_value

if TYPE_CHECKING:
    from tilewright._core.runtime import _ManifestBuffer


def configure(parser: argparse.ArgumentParser) -> None:
    configure_call(parser)
    parser.add_argument(
        "-o",
        "--output",
        nargs="+",
        action="extend",
        required=True,
        metavar="[NAME=]OUT.npy",
        help="each buffer that it writes",
    )
    parser.add_argument("--backend", default="auto", choices=["auto", "simulator", "emulator", "xrt"])


def configure_call(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("xclbin", type=Path, metavar="APP.xclbin")
    parser.add_argument("inputs", nargs="*", metavar="[NAME=]IN.npy", help="each buffer that it reads")
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="give a variable, or a run-time parameter as INSTANCE.RTP, a value; may be repeated",
    )
    parser.add_argument(
        "--instructions", metavar="FILE", help="a .seq or insts.bin file to run in place of the xclbin's own"
    )
    parser.add_argument("--handoff", metavar="FILE", help="JSON with values for the run-time parameters")
    parser.add_argument("--kernel", metavar="NAME", help="one of a merged xclbin's kernels")
    parser.add_argument(
        "--checks", action="store_true", help="check every firing, by the chip's stricter rules"
    )
    parser.add_argument("--timeout", type=float, default=60.0, metavar="SECONDS")


def run(arguments: argparse.Namespace) -> int:
    with open_runner(arguments, arguments.backend) as runner:
        buffers = runner._core.buffers()
        try:
            inputs = input_paths(runner, arguments)
            outputs = _paths(runner, arguments.output, Caller.OUTPUT_FILES)
        except GraphError as misuse:
            print(misuse, file=sys.stderr)
            return 2
        if len({path.resolve() for path in outputs.values()}) < len(outputs):
            print("tilewright run: the same output file was given twice", file=sys.stderr)
            return 2
        arrays = call(runner, arguments, inputs)
    write_files([(path, _encode(_typed(arrays[i], buffers[i]))) for i, path in outputs.items()])
    return 0


def open_runner(arguments: argparse.Namespace, backend: str) -> AppRunner:
    options = {name: getattr(arguments, name) for name in ("checks", "timeout", "kernel")}
    return AppRunner(arguments.xclbin, arguments.instructions, arguments.handoff, backend=backend, **options)


def input_paths(runner: AppRunner, arguments: argparse.Namespace) -> dict[int, Path]:
    return _paths(runner, arguments.inputs, Caller.INPUT_FILES)


def call(runner: AppRunner, arguments: argparse.Namespace, inputs: dict[int, Path]) -> list[NDArray[Any]]:
    """Makes the call, and returns every buffer."""
    for instance, name, value in arguments.set:
        if name in (rtps := runner._rtps.get(instance, {})):
            rtps[name].value = value
        elif instance:
            runner._core.set_parameter(instance, name, value)  # which says what there is
    values = [(name, integer_value(name, value)) for instance, name, value in arguments.set if not instance]
    buffers = runner._core.buffers()
    arrays = [_load(inputs[i], buffer) if i in inputs else _zeros(buffer) for i, buffer in enumerate(buffers)]
    for index, path in inputs.items():
        _check(runner, index, arrays[index], path)
    runner._call_in_order(arrays, values=values)
    return arrays


def _setting(text: str) -> tuple[str, str, int | float]:
    target, _, value = text.partition("=")
    instance, _, name = target.strip().rpartition(".")
    value = {"true": "1", "false": "0"}.get(value.strip().lower(), value)
    for parse in (int, lambda digits: int(digits, 0), float) if name else ():
        try:
            return instance, name, parse(value)
        except ValueError:
            continue
    raise argparse.ArgumentTypeError(f"{text!r} is not of the form INSTANCE.RTP=NUMBER or VARIABLE=NUMBER")


def _paths(runner: AppRunner, files: list[str], caller: Caller) -> dict[int, Path]:
    """The file of each buffer, by its index. Only a buffer's name makes NAME=FILE more than a file's name."""
    known = {buffer["name"] for buffer in runner._core.buffers()}
    names = [name if found and name in known else "" for name, found, _ in (f.partition("=") for f in files)]
    return {
        index: Path(file.removeprefix(f"{name}=") if name else file)
        for index, name, file in zip(runner._core.match(names, caller), names, files, strict=True)
        if index is not None
    }


def _check(runner: AppRunner, index: int, array: NDArray[Any], path: Path) -> None:
    """Refuse the array as a call would, but name its file."""
    try:
        runner._core.check(index, array)
    except GraphError as error:
        raise GraphError.of(
            ValueError,
            id="bad-array-file",
            message=f"'{path}' does not suit: {error.diagnostic.message}",
            hint=error.diagnostic.hint,
        ) from None


def _dtype(buffer: "_ManifestBuffer") -> np.dtype[Any]:
    """Raw items where .npy has no name for the type, as for bfloat16 and structures."""
    try:
        dtype = np.dtype(buffer["dtype"])
    except TypeError:
        return np.dtype((np.void, buffer["item_bytes"]))
    return dtype if dtype.itemsize == buffer["item_bytes"] else np.dtype((np.void, buffer["item_bytes"]))


def _zeros(buffer: "_ManifestBuffer") -> NDArray[Any]:
    return np.zeros(math.prod(buffer["shape"]) * buffer["item_bytes"], np.uint8)


def _typed(array: NDArray[Any], buffer: "_ManifestBuffer") -> NDArray[Any]:
    """Without a manifest a buffer is raw bytes, and one that was read too may be longer than it need be."""
    items = array.reshape(-1).view(_dtype(buffer))
    return items.reshape(buffer["shape"]) if items.size == math.prod(buffer["shape"]) else array


def _load(path: Path, buffer: "_ManifestBuffer") -> NDArray[Any]:
    wanted = f"{buffer['shape']} {buffer['dtype']}"
    try:
        with path.open("rb") as file:
            array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise GraphError.of(
            ValueError,
            id="bad-array-file",
            message=f"'{path}' is not a .npy file of numbers: {error}",
            hint=f"save an array of {wanted} with numpy.save",
        ) from None
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def _encode(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()
