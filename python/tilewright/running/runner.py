"""In: an xclbin. Out: the application, loaded, to call on NumPy arrays again and again."""

import inspect
import numbers
import os
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tilewright._core.bundle import Bundle, read_file
from tilewright._core.runtime import Caller, FiringRecord, Runner
from tilewright.display.notebook import show_picture
from tilewright.display.repr_dict import ReprDict
from tilewright.errors import BundleError, Deadlock, GraphError, warn
from tilewright.files import PathLike, write_named_or_own
from tilewright.running import buffer as _buffer
from tilewright.running import rtps as _rtps
from tilewright.running import side_files
from tilewright.running.buffer import BufferObject, PynqBuffer

if TYPE_CHECKING:
    from tilewright.display.timeline import Timeline
    from tilewright.sequence import Sequence

_Receiver = Callable[[FiringRecord], object]


class AppRunner:
    """A loaded application. Any thread may use it; calls take turns.

    `xclbin_name` is a path, or the file's bytes. `fw_sequence` replaces its instructions, and `handoff` the
    values of its RTPs. For another tool's xclbin they default to the .seq and .json beside it; beside ours,
    those must agree with it. Each kernel instance is an attribute that holds its RTPs.

    `checks` checks every firing, by the chip's stricter rules, and warns of forgotten syncs. `timeout` limits
    each call, in seconds. `schedule_seed` runs the array in a random legal order.
    """

    Signature = inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD)
            for name in ("instr", "ninstr", "in_", "tmp", "out")
        ]
    )

    def __init__(
        self,
        xclbin_name: PathLike | bytes,
        fw_sequence: PathLike | None = None,
        handoff: PathLike | Mapping[str, Any] | None = None,
        *,
        backend: str = "auto",
        checks: bool = False,
        timeout: float | None = 60.0,
        schedule_seed: int | None = None,
    ) -> None:
        _check_options(backend, timeout, schedule_seed)
        path = None
        if isinstance(xclbin_name, bytes | bytearray | memoryview):
            xclbin = bytes(xclbin_name)
        else:
            path, xclbin = xclbin_name, read_file(os.fspath(xclbin_name))
        self._named_sequence = bool(fw_sequence)
        if path is not None and not fw_sequence:
            fw_sequence = _default_instructions(path, Bundle(xclbin))
        instructions = read_file(fw_sequence) if fw_sequence else None

        self._buffers: weakref.WeakSet[BufferObject] = weakref.WeakSet()
        self._checks = bool(checks)
        self._fw_sequence = fw_sequence
        self._sequence: Sequence | None = None
        try:
            self._core = Runner(xclbin, instructions, backend, self._checks, timeout, schedule_seed)
        except (BundleError, Deadlock) as error:
            if fw_sequence is not None:
                error.add_note(f"The instructions were read from '{fw_sequence}', not from the xclbin.")
            raise
        self._is_foreign = self._core.is_foreign
        self.kernel_name: str = self._core.application
        self._handoff_file: side_files.HandoffFile | None = None
        self._handoff: Mapping[str, Any] = {}
        try:
            has_handoff = self._take_handoff(handoff, path)
        except BaseException:
            self._core.close()
            raise
        self._entries = _rtps.collect(self._core, self._handoff)
        self._handoff = self._handoff or _rtps.describe(self._core)
        # As in Riallto, a file without its hand-off lists none. The attributes below work all the same.
        self.rtps = self._entries if has_handoff or path is None else {}
        for instance, entries in self._entries.items():
            if not hasattr(type(self), instance):
                parameters = _rtps.KernelRtps({name: entry["seq_ref"] for name, entry in entries.items()})
                vars(self).setdefault(instance, parameters)

    def _take_handoff(self, named: PathLike | Mapping[str, Any] | None, xclbin: PathLike | None) -> bool:
        """Apply the hand-off that the user named, or check the one beside the xclbin. False if neither."""
        file = None
        if named and isinstance(named, Mapping):
            handoff, source = named, "handoff="
        else:
            if named and not isinstance(named, Mapping):
                file = side_files.HandoffFile(named)
            elif xclbin is None or (file := side_files.handoff_beside(xclbin)) is None:
                return False
            handoff, source = file.head, str(file.path)
        _rtps.require_handoff(handoff, source)
        if not self._is_foreign and named:
            _rtps.apply(self._core, handoff, source)
        elif not self._is_foreign and file is not None:
            _rtps.require_traced_values(self._core, handoff, file.path)
            if not _rtps.is_description(self._core, handoff):
                return True
        self._handoff, self._handoff_file = handoff, file
        return True

    @cached_property
    def metadata(self) -> ReprDict:
        """The hand-off, or without one, what the xclbin says of its kernels."""
        handoff = self._handoff if self._handoff_file is None else self._handoff_file.whole
        return ReprDict(handoff, rootname=self.kernel_name)

    @property
    def backend(self) -> str:
        """Either "simulator" or "xrt"."""
        return self._core.backend

    def allocate(
        self,
        shape: Any,
        dtype: DTypeLike = "u1",
        cacheable: bool = False,
        param: object = None,
        **kwargs: Any,
    ) -> PynqBuffer:
        """A zeroed array that calls use without copying."""
        dimensions = _buffer.dimensions(shape)
        memory = self._core.allocate(_buffer.byte_count(dimensions, dtype))
        buffer = _buffer.wrap(memory, dimensions, dtype, cacheable, audited=self._checks)
        assert buffer.bo is not None
        self._buffers.add(buffer.bo)
        return buffer

    def call(self, /, *buffers: Any, on_firing: Any = None, **named: Any) -> None:
        """Run once, on an array for each of the callgraph's: of the traced dtype and size, or raw bytes.

        The keywords are the callgraph's parameter names, and `result` for what it returns. They are needed
        where its order is not Riallto's: inputs as they are first read, then outputs as first written.
        Arrays that `allocate` did not make work too, by copying.
        A function `on_firing` is given a record of every firing of every kernel.
        """
        if on_firing is not None and not callable(on_firing):  # the callgraph's own parameter
            named["on_firing"], on_firing = on_firing, None
        if named:
            self._call((*buffers, *named.values()), tuple(named), on_firing)
        else:
            self._call(buffers, (), on_firing)

    def _call(self, buffers: tuple[Any, ...], names: tuple[str, ...], on_firing: _Receiver | None) -> None:
        """`names` are those of the last buffers."""
        if self._is_foreign and self.backend != "simulator":
            self._send_foreign_sequence()
        elif self._sequence is not None:
            self._refresh_sequence()
        for buffer in buffers:
            if not (isinstance(buffer, np.ndarray) and buffer.flags.c_contiguous):
                return self._call_on_copies(buffers, names, on_firing)
            if isinstance(buffer, PynqBuffer) and buffer.bo is not None:
                buffer.bo._live()
        if warnings := self._core.call(buffers, names, on_firing):
            warn(warnings)

    def _call_on_copies(
        self, buffers: tuple[Any, ...], names: tuple[str, ...], on_firing: _Receiver | None
    ) -> None:
        given = [_as_array(buffer) for buffer in buffers]
        indices = self._core.match([""] * (len(given) - len(names)) + list(names), Caller.PYTHON)
        described = self._core.buffers()
        arrays = {
            described[i]["name"]: array for i, array in zip(indices, given, strict=True) if i is not None
        }
        written = [buffer["name"] for buffer in described if buffer["bytes_written"]]
        contiguous = {
            name: array if array.flags.c_contiguous else array.copy() for name, array in arrays.items()
        }
        for output in written:
            if contiguous[output] is not arrays[output]:
                contiguous[output].flags.writeable = arrays[output].flags.writeable
            for other, array in arrays.items():
                if other != output and np.shares_memory(array, arrays[output]):
                    raise GraphError.of(
                        ValueError,
                        id="buffers-overlap",
                        message=f"'{output}' is written, and shares memory with '{other}'",
                        hint="pass separate buffers, or have the callgraph update one array in place",
                    )
        self._call(tuple(contiguous.values()), tuple(contiguous), on_firing)
        for output in written:
            if contiguous[output] is not arrays[output]:
                arrays[output][...] = contiguous[output]

    def _call_in_order(self, arrays: Iterable[NDArray[Any]], on_firing: _Receiver | None = None) -> None:
        """For callers that know the order of the xclbin's buffers."""
        self._call(tuple(arrays), tuple(buffer["name"] for buffer in self._core.buffers()), on_firing)

    def timeline(self) -> "Timeline":
        """The estimated course of a call on the chip. It does not depend on the data."""
        from tilewright.display.timeline import Timeline

        return Timeline(self._core.timeline())

    def close(self) -> None:
        """Unload the application. Its buffers stay readable. May be repeated."""
        self._core.close()
        buffers = list(self._buffers)
        self._buffers.clear()
        for bo in buffers:
            if not bo._freed:
                bo._report_missed_sync("outlived its runner")

    def __del__(self) -> None:
        """Unload the application and, unless `close` came first, free its buffers."""
        if "_core" in vars(self):
            self._core.close()
            for bo in list(self._buffers):
                bo._freed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        if error_type is not None:
            self._buffers.clear()  # a missed sync is no news beside the error
        self.close()

    def __repr__(self) -> str:
        return f"<AppRunner {self.kernel_name} ({'closed' if self._core.closed else self.backend})>"

    if TYPE_CHECKING:

        def __getattr__(self, instance: str) -> Any: ...

    @property
    def sequence(self) -> "Sequence":
        """The instructions of a call. Edits to its words hold from the next call on."""
        from tilewright.sequence import Sequence

        if self._sequence is None:
            if self._is_foreign and self._fw_sequence is not None:
                self._sequence = Sequence(self._fw_sequence)
            else:
                self._sequence = Sequence.from_words(self._instruction_words().tolist())
            self._unedited_words = self._sequence.buffer.copy()
        self._refresh_sequence()
        return self._sequence

    def _instruction_words(self) -> NDArray[np.uint32]:
        return np.frombuffer(self._core.instruction_words(), np.uint32)

    def _refresh_sequence(self) -> None:
        """Merge the edits to `sequence` with the changes to RTPs."""
        if self._sequence is None or self._is_foreign:
            return
        words = self._sequence.buffer
        edited = words != self._unedited_words
        if edited.any():
            self._core.replace_instructions(np.where(edited, words, self._instruction_words()))
        words[:] = self._unedited_words[:] = self._instruction_words()

    def _send_foreign_sequence(self) -> None:
        sequence = self.sequence
        if not (self._entries or self._named_sequence) and np.array_equal(
            sequence.buffer, self._unedited_words
        ):
            _rtps.require_no_placeholders(sequence, self._fw_sequence)
        _rtps.fill_placeholders(sequence.mlir_rtps, self._handoff, self._entries)
        if not np.array_equal(sequence.buffer, self._instruction_words()):
            self._core.replace_instructions(sequence.buffer)

    @property
    def device(self) -> Any:
        """The XRT-style device, as Riallto offers it."""
        from npu.runtime import device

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

        return draw(self._core.bundle, self._handoff)


def _default_instructions(xclbin: PathLike, bundle: Bundle) -> PathLike | None:
    beside = side_files.instructions_beside(xclbin, bundle.foreign)
    # An altered xclbin is itself at fault, as loading it will say.
    if beside is not None and not bundle.foreign and not bundle.altered:
        side_files.require_own_instructions(bundle, beside)
    return beside if bundle.foreign else None


def _check_options(backend: object, timeout: object, schedule_seed: object) -> None:
    is_seed = isinstance(schedule_seed, numbers.Integral) and 0 <= int(schedule_seed) < 2**64
    for name, value, is_valid, hint in (
        ("backend", backend, isinstance(backend, str), "pass 'auto', 'simulator' or 'xrt'"),
        ("timeout", timeout, timeout is None or isinstance(timeout, numbers.Real), "pass seconds, or None"),
        (
            "schedule_seed",
            schedule_seed,
            schedule_seed is None or is_seed,
            "pass an integer from 0 to 2**64 - 1",
        ),
    ):
        if not is_valid:
            raise GraphError.of(
                ValueError, id="runner-option", message=f"{name}= cannot be {value!r}", hint=hint
            )


def _as_array(buffer: Any) -> NDArray[Any]:
    if isinstance(buffer, PynqBuffer) and buffer.bo is not None:
        buffer.bo._live()
    if isinstance(buffer, np.ndarray):
        return buffer
    try:
        return np.asarray(memoryview(buffer))
    except TypeError:
        raise GraphError.of(
            TypeError,
            id="buffer-type",
            message=f"call() takes only buffers, but was given a {type(buffer).__name__}",
            hint="pass NumPy arrays, and set scalars as runner.<kernel>.<parameter>.value",
        ) from None
