"""Reads a hand-off: the JSON in which Riallto lists an application's kernels, ports and RTP values."""

import json
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from tilewright._core.bundle import read_file
from tilewright.errors import BundleError
from tilewright.files import PathLike
from tilewright.running.side_files import beside

# Where the sequence begins in a hand-off that we wrote. It is nearly all of a long file.
_SEQUENCE = b',\n  "sequence": [\n'
_OPENING_BYTES = 1 << 20


def bad_handoff(source: object, problem: str) -> BundleError:
    return BundleError.of(
        ValueError,
        id="bad-handoff",
        message=f"the hand-off '{source}' {problem}",
        hint="correct it, or build the application again; an xclbin of Tilewright's needs no hand-off",
    )


class GivenHandoff:
    """A hand-off from a file or a dict. `head` may lack the sequence, which no call needs."""

    def __init__(self, given: PathLike | Mapping[str, Any]) -> None:
        if isinstance(given, Mapping):
            self.source = "handoff="
            self.head = self.whole = given
        else:
            self.source, self._bytes = str(given), read_file(given)
            head, found, _ = self._bytes.partition(_SEQUENCE)
            self.head = self._parse(head + b"}") if found and b'\n  "kernels": ' in head else self.whole
        if not _lists_kernels(self.head):
            raise bad_handoff(self.source, "does not list kernels and their ports")

    @cached_property
    def whole(self) -> Mapping[str, Any]:
        return self._parse(self._bytes)

    def _parse(self, text: bytes) -> Mapping[str, Any]:
        try:
            parsed: Mapping[str, Any] = json.loads(text)
        except UnicodeDecodeError as error:
            raise bad_handoff(self.source, f"is not in UTF-8: {error}") from None
        except (ValueError, RecursionError) as error:
            raise bad_handoff(self.source, f"is not JSON: {error}") from None
        return parsed


def _lists_kernels(handoff: object) -> bool:
    kernels: Any = handoff.get("kernels") if isinstance(handoff, Mapping) else None
    return _is_table(kernels) and all(_is_table(kernel.get("ports", {})) for kernel in kernels.values())


def _is_table(value: object) -> bool:
    return isinstance(value, Mapping) and all(isinstance(item, Mapping) for item in value.values())


def handoff_beside(xclbin: PathLike) -> GivenHandoff | None:
    """NAME.json, unless it is some other file of that name."""
    path = beside(xclbin, ".json")
    if path is None:
        return None
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    text = opening.decode(json.detect_encoding(opening), "replace")  # as json.loads will
    # By its keys, so that a hand-off which an edit has broken is reported and not passed over.
    is_handoff = all(re.search(rf"{key}\S{{0,3}}\s*:\s*\{{", text) for key in ("kernels", "ports"))
    return GivenHandoff(path) if is_handoff else None
