"""`AppRunner`: a `BundleRunner`, with Riallto's hand-off, RTP dictionary, sequence and notebook controls."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from tilewright._core.bundle import SharedBytes
from tilewright.display.notebook import show_picture
from tilewright.display.repr_dict import ReprDict
from tilewright.files import PathLike, write_named_or_own
from tilewright.riallto import rtps as riallto_rtps
from tilewright.riallto.handoff_file import GivenHandoff, handoff_beside
from tilewright.running.runner import BundleRunner

# Imported where they are used, as is the display code, to keep `import tilewright` quick.
if TYPE_CHECKING:
    from tilewright.riallto.instructions import MirroredSequence, PlaceholderSequence
    from tilewright.sequence import Sequence


class AppRunner(BundleRunner):
    """A loaded application. Any thread may use it; calls take turns.

    `xclbin_name` is a path, or the file's bytes. `fw_sequence` replaces its instructions, and `handoff` the
    values of its RTPs. For another tool's xclbin they default to the .seq and .json beside it; beside ours,
    those must agree with it. Each kernel instance is an attribute that holds its RTPs.

    `checks` checks every firing, by the chip's stricter rules, and warns of forgotten syncs. `timeout` limits
    each call, in seconds. `schedule_seed` runs the array in a random legal order. `kernel` names one of a
    merged xclbin's kernels.
    """

    Signature = inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
            for name in ("instr", "ninstr", "in_", "tmp", "out")
        ]
    )

    def __init__(
        self,
        xclbin_name: PathLike | bytes | SharedBytes,
        fw_sequence: PathLike | None = None,
        handoff: PathLike | Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        checks: bool = False,
        timeout: float | None = 60.0,
        schedule_seed: int | None = None,
        kernel: str | None = None,
    ) -> None:
        super().__init__(
            xclbin_name,
            fw_sequence,
            backend=backend,
            checks=checks,
            timeout=timeout,
            schedule_seed=schedule_seed,
            kernel=kernel,
        )
        self._has_manifest = self._core.bundle.has_manifest
        self._sequence_is_named, self._handoff_is_named = bool(fw_sequence), bool(handoff)
        self._make_handoff: Callable[[], Mapping[str, Any]] | None = None
        self._handoff: GivenHandoff | None = None
        try:
            if handoff:
                self._take_handoff(GivenHandoff(handoff))
            elif self._path is not None and (found := handoff_beside(self._path)):
                self._take_handoff(found)
            if not self._has_manifest and self._core.is_callable:
                self._before_call = partial(self._placeholders.send, self._rtps, self._handoff)
        except BaseException:
            self._core.close()
            raise
        self._entries = riallto_rtps.rtp_dictionary(self._rtps)
        # As in Riallto, a file without its hand-off lists none. The instances' attributes work all the same.
        self.rtps = self._entries if self._handoff or self._path is None else {}

    def _take_handoff(self, handoff: GivenHandoff) -> None:
        self._handoff = handoff
        if not self._has_manifest:
            self._set_rtps(riallto_rtps.handoff_rtps(handoff))
        elif self._handoff_is_named:
            riallto_rtps.apply_values(self._core, self._rtps, handoff)
        else:
            riallto_rtps.require_traced_values(self._core, self._rtps, handoff)

    def _describe_by(self, make_handoff: Callable[[], Mapping[str, Any]]) -> None:
        """Where no hand-off was given, `metadata` calls `make_handoff` when it is first read."""
        self._make_handoff = make_handoff

    def _forget_design(self) -> None:
        """Let go of the trace and the mapping, for a runner that will only be called."""
        self._make_handoff = self._counted = None

    @cached_property
    def metadata(self) -> ReprDict:
        """The hand-off, or without one, what the xclbin says of its kernels."""
        given = self._handoff
        if given and (
            self._handoff_is_named
            or not self._has_manifest
            or riallto_rtps.matches_manifest(self._core, given)
        ):
            handoff = given.whole
        elif self._make_handoff is not None:
            handoff = self._make_handoff()
        else:
            handoff = riallto_rtps.handoff_of_manifest(self._core, self._entries)
        return ReprDict(handoff, rootname=self.kernel_name)

    @property
    def sequence(self) -> "Sequence":
        """The instructions of a call. Edits to its words hold from the next call on."""
        if not self._has_manifest:
            return self._placeholders.sequence
        self._before_call = self._mirror.merge
        self._mirror.merge()
        return self._mirror.sequence

    @cached_property
    def _mirror(self) -> "MirroredSequence":
        from tilewright.riallto.instructions import MirroredSequence

        return MirroredSequence(self._core)

    @cached_property
    def _placeholders(self) -> "PlaceholderSequence":
        from tilewright.riallto.instructions import PlaceholderSequence

        return PlaceholderSequence(self._core, self._instructions_path, self._sequence_is_named)

    @property
    def device(self) -> Any:
        """The XRT-style device, as Riallto offers it."""
        from tilewright.riallto.xrt_style import device

        return device(0)

    def rtpupdate(self, rtpseq: Any, val: object) -> None:
        """Set the RTP whose `seq_ref` is `rtpseq`."""
        rtpseq.value = val

    def rtpsliders(self, filters: Collection[str] = (), radios: Mapping[str, Any] | None = None) -> None:
        """Show a slider for each RTP but sizes and those in `filters`, or buttons for those in `radios`."""
        from tilewright.display.widgets import rtp_sliders

        rtp_sliders(self, filters, radios)

    def rtpwidgets(self, widgetmeta: Mapping[str, Any] | None = None) -> None:
        """Show a row of controls for each kernel, for the RTPs that `widgetmeta` describes."""
        from tilewright.display.widgets import rtp_widgets

        rtp_widgets(self, widgetmeta)

    def display(self) -> None:
        """Show a picture of the application on the array."""
        show_picture(self._picture(), self.kernel_name)

    def save(self, filename: PathLike | None = None) -> None:
        """Write the picture, by default to NAME.svg."""
        write_named_or_own(filename, self.kernel_name, ".svg", self._picture())

    def _picture(self) -> str:
        from tilewright.display.picture import draw

        return draw(self._core.bundle, self._handoff.head if self._handoff else None)
