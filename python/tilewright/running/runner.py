"""In: an xclbin. Out: the application, loaded, to call on NumPy arrays again and again."""

import json
import numbers
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tilewright._core.bundle import Bundle, SharedBytes, read_file
from tilewright._core.runtime import Caller, FiringRecord, Runner
from tilewright.errors import BundleError, Deadlock, GraphError, warn
from tilewright.files import PathLike
from tilewright.running import side_files
from tilewright.running.buffer import BufferObject, PynqBuffer, allocate_buffer, as_array
from tilewright.running.rtps import KernelRtps, RtpTable, manifest_rtps
from tilewright.running.variables import Values, split_variables

if TYPE_CHECKING:
    from tilewright.display.profile import Profile
    from tilewright.display.timeline import Timeline

_Receiver = Callable[[FiringRecord], object]


class BundleRunner:
    """A loaded application, known from its xclbin and instructions. `AppRunner` adds Riallto's members."""

    def __init__(
        self,
        xclbin: PathLike | bytes | SharedBytes,
        instructions: PathLike | bytes | None = None,
        *,
        backend: str = "auto",
        checks: bool = False,
        timeout: float | None = 60.0,
        schedule_seed: int | None = None,
        kernel: str | None = None,
    ) -> None:
        _check_option_types(backend, timeout, schedule_seed, kernel)
        self._path: PathLike | None = None
        self._instructions_path = None if isinstance(instructions, bytes) else instructions or None
        if isinstance(xclbin, SharedBytes):
            contents = xclbin
        elif isinstance(xclbin, bytes | bytearray | memoryview):
            contents = SharedBytes(bytes(xclbin))
        else:
            self._path, contents = xclbin, SharedBytes.read(xclbin)
            if not instructions:
                bundle = Bundle(contents)
                side_files.require_same_instructions(xclbin, bundle)
                self._instructions_path = side_files.missing_instructions(xclbin, bundle)
        stream = read_file(self._instructions_path) if self._instructions_path else None
        if isinstance(instructions, bytes):
            stream = instructions

        self._buffers: weakref.WeakSet[BufferObject] = weakref.WeakSet()
        self._checks = bool(checks)
        # It must not refer to this runner, which is unloaded as soon as its last reference goes.
        self._before_call: Callable[[], None] | None = None
        self._counted: Callable[[], Bundle] | None = None  # for a design that has yet to count its kernels
        try:
            self._core = Runner(contents, stream, backend, self._checks, timeout, schedule_seed, kernel or "")
        except (BundleError, Deadlock) as error:
            if self._instructions_path:
                error.add_note(
                    f"The instructions were read from '{self._instructions_path}', not from the xclbin."
                )
            raise
        self.kernel_name: str = self._core.bundle.application
        self._variables = self._core.variables()
        self._set_rtps(manifest_rtps(self._core))

    def _set_rtps(self, rtps: RtpTable) -> None:
        """Make each instance an attribute, unless a member has its name."""
        self._rtps = rtps
        for instance, parameters in rtps.items():
            if not hasattr(type(self), instance):
                vars(self).setdefault(instance, KernelRtps(parameters))

    def __getattr__(self, instance: str) -> Any:
        known = ", ".join(vars(self).get("_rtps", ())) or "none"
        message = f"{type(self).__name__} has no attribute '{instance}'; its kernel instances are: {known}"
        raise AttributeError(message, name=instance, obj=self)

    @property
    def backend(self) -> str:
        """One of "simulator", "emulator" or "xrt"."""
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
        buffer = allocate_buffer(self._core, shape, dtype, cacheable, audited=self._checks)
        assert buffer.bo is not None
        self._buffers.add(buffer.bo)
        return buffer

    def call(self, /, *buffers: Any, on_firing: Any = None, **named: Any) -> None:
        """Run once, on an array for each of the callgraph's: of the traced dtype and size, or raw bytes.

        The keywords are the callgraph's parameter names, and `result` for what it returns. They are needed
        where its order is not Riallto's: inputs as they are first read, then outputs as first written.
        Arrays that `allocate` did not make work too, by copying.
        A `Variable` takes an integer, and otherwise has the value that it was traced with.
        A function `on_firing` is given a record of every firing of every kernel.
        """
        if on_firing is not None and not callable(on_firing):  # the callgraph's own parameter
            named["on_firing"], on_firing = on_firing, None
        if self._variables:
            arrays, named, values = split_variables(self._variables, buffers, named)
            self._call((*arrays, *named.values()), tuple(named), on_firing, values)
        elif named:
            self._call((*buffers, *named.values()), tuple(named), on_firing)
        else:
            self._call(buffers, (), on_firing)

    def _call_in_order(
        self, arrays: Iterable[NDArray[Any]], on_firing: _Receiver | None = None, values: Values = ()
    ) -> None:
        """For callers that know the order of the xclbin's buffers."""
        self._call(tuple(arrays), tuple(buffer["name"] for buffer in self._core.buffers()), on_firing, values)

    def _call(
        self,
        buffers: tuple[Any, ...],
        names: tuple[str, ...],
        on_firing: _Receiver | None,
        values: Values = (),
    ) -> None:
        """`names` are those of the last buffers."""
        if self._before_call is not None:
            self._before_call()
        for buffer in buffers:
            if not (isinstance(buffer, np.ndarray) and buffer.flags.c_contiguous):
                return self._call_on_copies(buffers, names, on_firing, values)
            if isinstance(buffer, PynqBuffer) and buffer.bo is not None:
                buffer.bo._live()
        if warnings := self._core.call(buffers, names, on_firing, values):
            warn(warnings)

    def _call_on_copies(
        self, buffers: tuple[Any, ...], names: tuple[str, ...], on_firing: _Receiver | None, values: Values
    ) -> None:
        """The runtime takes only contiguous arrays, so the others are copied in, and outputs back."""
        given = [as_array(buffer) for buffer in buffers]
        indices = self._core.match([""] * (len(given) - len(names)) + list(names), Caller.PYTHON)
        described = self._core.buffers()
        arrays = [given[indices.index(index)] for index in range(len(described))]
        self._core.require_apart(lambda one, other: np.shares_memory(arrays[one], arrays[other]))
        contiguous = [_contiguous(array) for array in arrays]
        self._call_in_order(contiguous, on_firing, values)
        for buffer, array, copy in zip(described, arrays, contiguous, strict=True):
            if buffer["bytes_written"] and copy is not array:
                array[...] = copy

    def timeline(self) -> "Timeline":
        """The estimated course of a call on the chip. On the emulator, it is that of the latest call."""
        from tilewright.display.timeline import Timeline

        return Timeline(self._core.timeline(self._counted() if self._counted else None))

    def profile(self) -> "Profile":
        """Where the cycles of the latest call went, by kernel, line, core and link.

        The simulator makes the call again to count them, on copies of its arrays and with fresh statics.
        """
        from tilewright.display.profile import Profile

        return Profile(json.loads(self._core.profile()))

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
            self._buffers.clear()  # so that no warning of a missed sync distracts from the error
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self._core.closed else self.backend
        return f"<{type(self).__name__} {self.kernel_name} ({state})>"


def _contiguous(array: NDArray[Any]) -> NDArray[Any]:
    if array.flags.c_contiguous:
        return array
    copy = array.copy()
    copy.flags.writeable = array.flags.writeable  # so that the runtime still refuses a read-only output
    return copy


def _check_option_types(backend: object, timeout: object, schedule_seed: object, kernel: object) -> None:
    """That each converts to its C++ type. The runtime checks the values."""
    is_seed = isinstance(schedule_seed, numbers.Integral) and 0 <= int(schedule_seed) < 2**64
    for name, value, is_valid, hint in (
        ("backend", backend, isinstance(backend, str), "pass 'auto', 'simulator', 'emulator' or 'xrt'"),
        ("kernel", kernel, kernel is None or isinstance(kernel, str), "pass a kernel's name"),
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
