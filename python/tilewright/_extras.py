"""Imports of the packages that a plain install leaves out."""

import importlib
from typing import Any

from tilewright.errors import Error

# The distribution that holds each module, and our extra that installs it.
_EXTRAS = {
    "IPython": ("IPython", "notebook"),
    "cv2": ("OpenCV", "video"),
    "ipywidgets": ("ipywidgets", "notebook"),
    "onnx": ("the package onnx", "onnx"),
}


def require(module: str, purpose: str) -> Any:
    """The optional `module`. If it is missing, the error names `purpose` and the extra to install."""
    root = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != root:
            raise
        package, extra = _EXTRAS[root]
        raise Error.of(
            ImportError,
            id="missing-extra",
            message=f"{purpose} needs {package}, which is not installed",
            hint=f"pip install 'tilewright[{extra}]'",
        ) from None
