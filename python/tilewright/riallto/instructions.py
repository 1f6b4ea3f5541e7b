"""Keeps `AppRunner.sequence`, whose words the user may edit, in step with the runner's instructions."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tilewright._core.bundle import is_riallto_stream
from tilewright._core.runtime import Runner
from tilewright.errors import BundleError
from tilewright.files import PathLike
from tilewright.riallto.handoff_file import GivenHandoff, bad_handoff
from tilewright.running.rtps import RtpTable
from tilewright.sequence import Sequence

_MAX_PORTS = 64


def instruction_words(runner: Runner) -> NDArray[np.uint32]:
    return np.frombuffer(runner.instruction_words(), np.uint32)


def _holds_placeholders(words: list[int]) -> bool:
    """Placeholders are the positions of a kernel's parameters. Riallto's hand-written designs hold values."""
    tiles = [[w.value for w in writes.values()] for writes in Sequence.from_words(words).mlir_rtps.values()]
    return bool(tiles) and all(values == sorted(set(values)) and values[-1] < _MAX_PORTS for values in tiles)


class MirroredSequence:
    """Where a manifest locates the RTPs, the runner writes them. The sequence is a copy of its words."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.sequence = Sequence.from_words(instruction_words(runner).tolist())
        self._unedited = self.sequence.buffer.copy()

    def merge(self) -> None:
        """Send the edited words to the runner, and take its changes to RTPs."""
        words = self.sequence.buffer
        edited = words != self._unedited
        if self._runner.bundle.has_run_time_values:
            if edited.any():
                words[:] = self._unedited
                raise BundleError.of(
                    ValueError,
                    id="host-program",
                    message="instructions that depend on variables or indices cannot be edited",
                    notes=["each call makes them anew; the edit has been undone"],
                )
            self.sequence = Sequence.from_words(instruction_words(self._runner).tolist())
            self._unedited = self.sequence.buffer.copy()
            return
        if edited.any():
            self._runner.replace_instructions(np.where(edited, words, instruction_words(self._runner)))
        words[:] = self._unedited[:] = instruction_words(self._runner)


class PlaceholderSequence:
    """Without a manifest, the RTPs are written here, over the port numbers that Riallto's file holds.

    `is_named` says that the user chose the file, and so vouches for the values in it.
    """

    def __init__(self, runner: Runner, path: PathLike | None, is_named: bool) -> None:
        self._runner, self._path, self._is_named = runner, path, is_named
        self.sequence = Sequence(path) if path else Sequence.from_words(instruction_words(runner).tolist())
        self._unedited = self.sequence.buffer.copy()

    @cached_property
    def _has_placeholders(self) -> bool:
        words = self._unedited.tolist()
        return is_riallto_stream(words) and _holds_placeholders(words)

    def send(self, rtps: RtpTable, handoff: GivenHandoff | None) -> None:
        """Write the values of the hand-off's `rtps`, and give the words to the runner."""
        words = self.sequence.buffer
        if handoff is not None and rtps:
            self._fill(rtps, handoff)
        elif not self._is_named and np.array_equal(words, self._unedited):
            self._require_no_placeholders()
        if not np.array_equal(words, instruction_words(self._runner)):
            self._runner.replace_instructions(words)

    def _fill(self, rtps: RtpTable, handoff: GivenHandoff) -> None:
        for instance, parameters in rtps.items():
            kernel = handoff.head["kernels"][instance]
            writes = self.sequence.mlir_rtps.get(tuple(kernel.get("tloc") or ()), {})
            for index, port in enumerate(kernel.get("ports", ())):
                if port not in parameters or (value := parameters[port].value) is None:
                    continue
                if index not in writes:
                    problem = f"has the RTP '{instance}.{port}', which the instructions do not write"
                    raise bad_handoff(handoff.source, problem)
                writes[index].value = value

    def _require_no_placeholders(self) -> None:
        if self._has_placeholders:
            raise BundleError.of(
                FileNotFoundError,
                id="no-handoff",
                message=f"'{self._path}' holds placeholders for RTPs, and no hand-off gives their values",
                hint="pass Riallto's .json as handoff=, or a sequence that holds the values as fw_sequence=",
            )
