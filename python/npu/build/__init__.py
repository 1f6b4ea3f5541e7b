"""Graphs and kernels, and the helpers with which Riallto's programs name Windows files from inside WSL."""

import os

from npu.build import appbuilder as appbuilder
from npu.build import appmetadata as appmetadata
from npu.build import appxclbinbuilder as appxclbinbuilder
from npu.build import buffers as buffers
from npu.build import itkernel as itkernel
from npu.build import kernel as kernel
from npu.build import kernelbuilder as kernelbuilder
from npu.build import kernelmeta as kernelmeta
from npu.build import mtkernel as mtkernel
from npu.build import port as port
from tilewright.files import PathLike


def is_win_path(path: PathLike) -> bool:
    """Whether `path` starts with a drive."""
    return os.fspath(path).partition("\\")[0].endswith(":")


def is_wsl_win_path(path: PathLike) -> bool:
    """Whether `path` is Windows' name for a file inside WSL."""
    return os.fspath(path).startswith("\\\\wsl.localhost")


def wslpath(path: PathLike) -> str:
    """The name that a Windows path has inside WSL. Any other path is unchanged."""
    parts = os.fspath(path).split("\\")
    if is_wsl_win_path(path):
        return "/" + "/".join(parts[4:])
    if is_win_path(path):
        return "/".join(["/mnt", parts[0][:-1].lower(), *parts[1:]])
    return os.fspath(path)
