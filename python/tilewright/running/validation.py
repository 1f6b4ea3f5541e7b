"""In: an xclbin, as a path or as bytes. Out: the rules that it breaks. Nothing in it is executed."""

import contextlib

from tilewright._core import bundle as _bundle
from tilewright._core.support import Diagnostic
from tilewright.errors import BundleError
from tilewright.files import PathLike
from tilewright.running import side_files

_Bytes = bytes | bytearray | memoryview
File = PathLike | _Bytes


def _bytes_of(file: File) -> bytes:
    return bytes(file) if isinstance(file, _Bytes) else _bundle.read_file(file)


def open_bundle(xclbin: File, instructions: File | None = None, kernel: str = "") -> _bundle.Bundle:
    """Reads an xclbin. If it holds no instructions, they default to the file beside it."""
    contents = (
        _bundle.SharedBytes(bytes(xclbin)) if isinstance(xclbin, _Bytes) else _bundle.SharedBytes.read(xclbin)
    )
    if instructions is None:
        bundle = _bundle.Bundle(contents, None, kernel)
        instructions = None if isinstance(xclbin, _Bytes) else side_files.missing_instructions(xclbin, bundle)
        if instructions is None:
            return bundle
    return _bundle.Bundle(contents, _bytes_of(instructions), kernel)


def _faults_beside(xclbin: PathLike, bundle: _bundle.Bundle) -> list[Diagnostic]:
    """For a NAME.seq that differs from the xclbin's instructions: its own faults, or else that it differs."""
    try:
        side_files.require_same_instructions(xclbin, bundle)
    except BundleError as stale:
        if isinstance(stale, OSError):
            raise
        with contextlib.suppress(BundleError):
            return open_bundle(xclbin, side_files.beside(xclbin, ".seq")).examine()[0] or [stale.diagnostic]
        return [stale.diagnostic]
    return []


def examine(xclbin: File, instructions: File | None = None) -> tuple[list[Diagnostic], list[str]]:
    """The faults of an xclbin, and what could not be checked in it."""
    try:
        bundle = open_bundle(xclbin, instructions)
        faults, unchecked = bundle.examine()
        if not faults and instructions is None and not isinstance(xclbin, _Bytes):
            faults = _faults_beside(xclbin, bundle)
    except BundleError as error:
        if isinstance(error, OSError):
            raise
        return [error.diagnostic], []
    return faults, unchecked


def validate(xclbin: File, instructions: File | None = None) -> list[Diagnostic]:
    """Checks an xclbin of Tilewright, Riallto or MLIR-AIE, and returns its faults: none if it is sound.

    `instructions` is a .seq or insts.bin file. It defaults to NAME.seq or NAME.insts.bin beside the xclbin.
    A file that cannot be opened raises `BundleError`.
    """
    return examine(xclbin, instructions)[0]
