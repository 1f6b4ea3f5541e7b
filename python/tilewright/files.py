"""The names of the files that users give and get, and which files may be replaced without asking."""

import contextlib
import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from tilewright._core.kernels import cache_directory
from tilewright._core.support import write_files
from tilewright.errors import BundleError, mistake

PathLike = str | os.PathLike[str]

# How our own files begin, by suffix. Any release may have written them, on any machine.
_OPENINGS = {
    ".xclbin": r"(?s).{0,1024}tw\.(seal|manifest)\0",
    ".seq": r"(?i)(0x)?060[34]0100\b",
    ".json": r'(?s)\{\s*"application":\s*"[^\n]*",\s*"kernels":\s*\{.*"ports"',
    ".mlir": r"(//.*\n)*module \{\s*AIE\.device\(ipu\)\{",
    ".svg": r'<svg [^>]*class="tw-picture"',
}
_OPENING_BYTES = 1 << 16


def file_name(name: str, suffix: str) -> str:
    """`name + suffix`, if that stays in the folder where it is written."""
    if not isinstance(name, str) or not name or any(character in name for character in "/\\\0"):
        raise mistake(
            ValueError,
            id="file-name",
            message=f"the name {name!r} cannot be used for a file",
            hint="choose a name that is not empty and has no slashes",
        )
    return name + suffix


def write_named_or_own(file: PathLike | None, name: str, suffix: str, contents: str | bytes) -> None:
    """Write the `file` that the user named, whatever it holds, or else our own file `name + suffix`."""
    if file:
        write_files([(file, contents)])
    else:
        write_own_files([(file_name(name, suffix), contents)])


def write_own_files(files: Sequence[tuple[PathLike, str | bytes]]) -> None:
    """Write files whose names we chose, all or none, and make their folders. Only our own are replaced."""
    encoded = {Path(path): data.encode() if isinstance(data, str) else data for path, data in files}
    if others := [path for path, data in encoded.items() if not _may_replace(path, data)]:
        raise mistake(
            OSError,
            BundleError,
            id="file-exists",
            message=f"'{others[0]}' would be replaced, but does not hold what Tilewright wrote",
            notes=[f"so would '{path}'" for path in others[1:]] + ["nothing has been written"],
            hint="move or delete it, or write under another name or to another folder",
        )
    for path in encoded:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_files(list(encoded.items()))
    for path, data in encoded.items():
        if not _looks_like_ours(path, data):
            # Without its receipt a file is only refused next time, so a cache that is full is no error.
            with contextlib.suppress(OSError):
                _receipt(path).parent.mkdir(parents=True, exist_ok=True)
                write_files([(_receipt(path), hashlib.sha256(data).digest())])


def _may_replace(path: Path, data: bytes) -> bool:
    if not path.is_file():
        return True
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
        if not opening or _looks_like_ours(path, opening):
            return True
        file.seek(0)
        found = hashlib.file_digest(file, "sha256").digest()
    with contextlib.suppress(OSError):
        return found == hashlib.sha256(data).digest() or found == _receipt(path).read_bytes()
    return False


def _looks_like_ours(path: Path, data: bytes) -> bool:
    opening = data[:_OPENING_BYTES].decode("utf-8-sig", "replace")
    return path.suffix in _OPENINGS and re.match(_OPENINGS[path.suffix], opening) is not None


def _receipt(path: Path) -> Path:
    """Where the digest of a file that we wrote is kept, if nothing in it says so: a kernel's source, say."""
    # The cache evicts only entries whose names have 32 hex digits.
    key = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]
    return cache_directory() / "written" / key
