"""In: an xclbin's path. Out: the instructions and the hand-off that lie beside it.

Another tool's xclbin needs them. Ours holds its whole program, so there they may only agree with it: a file
that differs may be an edit or a leftover, and nothing in it tells which.
"""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from tilewright._core.bundle import Bundle, read_file, read_instruction_words
from tilewright.errors import BundleError
from tilewright.files import PathLike

# Where the sequence begins in a hand-off that we wrote. It is nearly all of a long file.
_SEQUENCE = b',\n  "sequence": [\n'


def instructions_beside(xclbin: PathLike, foreign: bool) -> Path | None:
    suffixes = (".seq", ".insts.bin") if foreign else (".seq",)
    return next(filter(None, (_beside(xclbin, suffix) for suffix in suffixes)), None)


def require_own_instructions(bundle: Bundle, path: Path) -> None:
    """Refuse a file beside our xclbin unless it repeats the xclbin's instructions."""
    try:
        if read_instruction_words(read_file(path)) == bundle.instruction_words:
            return
        problem = "holds other instructions than the xclbin beside it"
    except BundleError as error:
        if isinstance(error, OSError):
            raise
        problem = f"does not hold the instructions of the xclbin beside it: {error.diagnostic.message}"
    raise stale_file(path, problem, "fw_sequence=", "--instructions")


def stale_file(path: Path, problem: str, argument: str, option: str) -> BundleError:
    return BundleError.of(
        RuntimeError,
        id="stale-file",
        message=f"'{path}' {problem}",
        hint=f"if you edited it, name it with {argument} (or {option}); otherwise delete it, or build again",
    )


def bad_handoff(source: object, problem: str) -> BundleError:
    return BundleError.of(
        ValueError,
        id="bad-handoff",
        message=f"the hand-off '{source}' {problem}",
        hint="correct it, or build the application again; an xclbin of Tilewright's needs no hand-off",
    )


class HandoffFile:
    """A JSON file. `head` leaves out a hand-off's sequence, which no call needs."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._bytes = read_file(path)

    @cached_property
    def head(self) -> Any:
        head, found, _ = self._bytes.partition(_SEQUENCE)
        return self._parse(head + b"}") if found and b'\n  "kernels": ' in head else self.whole

    @cached_property
    def whole(self) -> Any:
        return self._parse(self._bytes)

    def _parse(self, text: bytes) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise bad_handoff(self.path, f"is not JSON: {error}") from None


def handoff_beside(xclbin: PathLike) -> HandoffFile | None:
    """NAME.json, unless it is some other file of that name."""
    path = _beside(xclbin, ".json")
    if path is None:
        return None
    with path.open("rb") as file:
        opening = file.read(1 << 20).replace(b"\0", b"")  # the NULs of UTF-16
    # By its keys, so that a hand-off which an edit has broken is reported and not passed over.
    is_handoff = all(re.search(rb"%s\S{0,3}\s*:\s*\{" % key, opening) for key in (b"kernels", b"ports"))
    return HandoffFile(path) if is_handoff else None


def _beside(xclbin: PathLike, suffix: str) -> Path | None:
    path = Path(xclbin).with_suffix(suffix)
    return path if path != Path(xclbin) and path.is_file() else None
