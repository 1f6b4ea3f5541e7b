"""In: an xclbin, as a path or as bytes. Out: the rules that it breaks. Nothing in it is executed."""

import contextlib
from pathlib import Path

from tilewright._core import bundle as _bundle
from tilewright._core.support import Diagnostic
from tilewright.errors import BundleError
from tilewright.files import PathLike
from tilewright.running import side_files

File = PathLike | bytes | bytearray | memoryview


def _bytes_of(file: File) -> bytes:
    return bytes(file) if isinstance(file, bytes | bytearray | memoryview) else _bundle.read_file(file)


def _instructions_beside(xclbin: File, foreign: bool) -> Path | None:
    if isinstance(xclbin, bytes | bytearray | memoryview):
        return None
    return side_files.instructions_beside(xclbin, foreign)


def open_bundle(xclbin: File, instructions: File | None = None) -> _bundle.Bundle:
    """Reads an xclbin. Another tool's holds no instructions, so those default to the file beside it."""
    contents = _bytes_of(xclbin)
    if instructions is None:
        bundle = _bundle.Bundle(contents)
        instructions = _instructions_beside(xclbin, True) if bundle.foreign else None
        if instructions is None:
            return bundle
    return _bundle.Bundle(contents, _bytes_of(instructions))


def _faults_beside(xclbin: File, bundle: _bundle.Bundle) -> list[Diagnostic]:
    """Those of a NAME.seq that differs from our xclbin's instructions. To differ is the least of them."""
    beside = _instructions_beside(xclbin, False)
    if beside is None:
        return []
    try:
        side_files.require_own_instructions(bundle, beside)
    except BundleError as stale:
        if isinstance(stale, OSError):
            raise
        with contextlib.suppress(BundleError):
            return open_bundle(xclbin, beside).examine()[0] or [stale.diagnostic]
        return [stale.diagnostic]
    return []


def examine(xclbin: File, instructions: File | None = None) -> tuple[list[Diagnostic], list[str]]:
    """The faults of an xclbin, and what could not be checked in it."""
    try:
        bundle = open_bundle(xclbin, instructions)
        faults, unchecked = bundle.examine()
        if not (faults or bundle.foreign) and instructions is None:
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
