"""In: a model's tensors, in its file or beside it. Out: arrays."""

import math
import os
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tilewright.errors import BundleError, Error
from tilewright.onnx.graph import MOST_CONSTANT_BYTES, MOST_TENSOR_BYTES, Array


def damaged(name: str, problem: object) -> Error:
    return BundleError.of(
        ValueError,
        id="onnx-damaged",
        message=f"'{name}' is not a sound ONNX model: {str(problem).strip()}",
        hint="download or export it again",
    )


def too_large(name: str, what: str, amount: int, limit: int) -> Error:
    return BundleError.of(
        ValueError, id="onnx-limit", message=f"'{name}' has {amount:,} {what}; the limit is {limit:,}"
    )


class WeightReader:
    """`path` is that of the model, if it came from a file."""

    def __init__(self, name: str, path: Path | None) -> None:
        self._name = name
        self._path = path
        self._bytes = 0

    def claim(self, tensor: onnx.TensorProto) -> None:
        """Count a tensor against the limits, which is done for all before any is read."""
        if min(tensor.dims, default=0) < 0 or tensor.data_type not in helper.get_all_tensor_dtypes():
            raise damaged(self._name, f"the tensor {tensor.name!r} has no valid shape and type")
        size = math.prod(tensor.dims) * helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
        self._bytes += size
        if size > MOST_TENSOR_BYTES:
            raise too_large(self._name, f"bytes in {tensor.name!r}", size, MOST_TENSOR_BYTES)
        if self._bytes > MOST_CONSTANT_BYTES:
            raise too_large(self._name, "or more bytes of weights", self._bytes, MOST_CONSTANT_BYTES)

    def read(self, tensor: onnx.TensorProto) -> Array:
        try:
            if tensor.data_location == onnx.TensorProto.EXTERNAL:
                tensor = onnx.TensorProto(
                    name=tensor.name,
                    dims=tensor.dims,
                    data_type=tensor.data_type,
                    raw_data=self._external(tensor),
                )
            return numpy_helper.to_array(tensor)
        except Error:
            raise
        except (ValueError, TypeError) as error:
            raise damaged(
                self._name, f"the data of {tensor.name!r} do not match its shape ({error})"
            ) from None

    def _external(self, tensor: onnx.TensorProto) -> bytes:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        location = entries.get("location", "")
        file = self._locate(tensor.name, location)
        most = math.prod(tensor.dims) * np.dtype(helper.tensor_dtype_to_np_dtype(tensor.data_type)).itemsize
        offset, length = int(entries.get("offset", 0)), int(entries.get("length", most))
        if not (0 <= length <= most and 0 <= offset <= file.stat().st_size - length):
            raise self._refusal(tensor.name, location, f"which does not have {length:,} bytes at {offset:,}")
        with file.open("rb") as opened:
            opened.seek(offset)
            return opened.read(length)

    def _locate(self, tensor: str, location: str) -> Path:
        if self._path is None:
            raise self._refusal(
                tensor, location, "and a model in memory has no folder", "pass the model's path"
            )
        file = Path(os.path.realpath(self._path.parent / location))
        # A hub's cache links both the model and its data into one other folder.
        folders = self._path.parent.resolve(), self._path.resolve().parent
        if not any(file.is_relative_to(folder) for folder in folders):
            raise self._refusal(tensor, location, "which is outside the model's folder")
        if not file.is_file():
            raise self._refusal(tensor, location, "which is missing")
        return file

    def _refusal(
        self, tensor: str, location: str, problem: str, hint: str = "put the whole file beside the model"
    ) -> Error:
        message = f"'{self._name}' keeps {tensor!r} in {location!r}, {problem}"
        return BundleError.of(ValueError, id="onnx-data", message=message, hint=hint)
