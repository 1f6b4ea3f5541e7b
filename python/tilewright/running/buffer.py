"""NumPy arrays in memory that the host and the array share."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tilewright._core.runtime import Runner, SharedBuffer
from tilewright._core.support import Diagnostic
from tilewright.errors import GraphError, warn


class BufferObject:
    """The memory behind a `PynqBuffer` and its views. It stays mapped for as long as any of them lives."""

    def __init__(self, memory: SharedBuffer) -> None:
        self._memory = memory
        self._freed = False

    def size(self) -> int:
        return self.map().nbytes

    def map(self) -> memoryview:
        """The bytes themselves."""
        return memoryview(self._live())  # type: ignore[arg-type,unused-ignore]

    def sync(self, direction: int, size: int | None = None, offset: int = 0) -> None:
        """Direction 0 is to the device and 1 is from it, as in XRT. The whole buffer is always synced."""
        if direction == 0:
            self._live().sync_to_npu()
        else:
            self._live().sync_from_npu()

    def _live(self) -> SharedBuffer:
        if self._freed:
            raise GraphError.of(
                RuntimeError,
                id="buffer-freed",
                message="device memory has been freed",
                hint="copy a result with np.array(buffer) before freeing it or deleting its runner",
            )
        return self._memory

    def _report_missed_sync(self, lapse: str) -> None:
        if self._memory.missed_sync_from_npu():
            diagnostic = Diagnostic(
                id="missing-sync-from-npu",
                message=f"a buffer that a call wrote {lapse} without sync_from_npu()",
                notes=[
                    "Tilewright syncs it for you, but under Riallto or XRT the host could see the old bytes"
                ],
                hint="call sync_from_npu() after the call",
                warning=True,
            )
            warn([diagnostic])


class PynqBuffer(np.ndarray[Any, np.dtype[Any]]):
    """An array that calls use where it lies. Get one from `AppRunner.allocate`.

    Its views share its `bo`. A copy, or the result of arithmetic, is ordinary memory.
    """

    bo: BufferObject | None = None
    cacheable: bool = False

    def __array_finalize__(self, source: Any) -> None:
        bo = getattr(source, "bo", None)
        if isinstance(bo, BufferObject) and bo._memory.holds(self):
            self.bo, self.cacheable = bo, source.cacheable

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if array is self:
            return self
        plain = np.asarray(array)
        return plain[()] if plain.ndim == 0 else plain

    def sync_to_npu(self) -> None:
        """Say that the host has finished writing."""
        if self.bo is not None:
            self.bo._live().sync_to_npu()

    def sync_from_npu(self) -> None:
        """Say that the host is about to read."""
        if self.bo is not None:
            self.bo._live().sync_from_npu()

    def free_memory(self) -> None:
        """Give the buffer up, with all its views."""
        if self.bo is not None:
            self.bo._freed = True

    def __getitem__(self, key: Any) -> Any:
        if self.bo is not None:
            self.bo._live()
        return super().__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.bo is not None:
            self.bo._live()
        super().__setitem__(key, value)

    def __repr__(self) -> str:
        if self.bo is not None and self.bo._freed:
            return "<Freed buffer object>"
        return np.array_repr(self.view(PynqBuffer))

    def __str__(self) -> str:
        return repr(self) if self.bo is not None and self.bo._freed else super().__str__()


class _AuditedBuffer(PynqBuffer):
    """Under `checks=True`: warns when results are read before `sync_from_npu`."""

    def _before_reading(self) -> None:
        if self.bo is not None:
            self.bo._report_missed_sync("was read")

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        if getattr(item, "bo", None) is None:  # a view reads nothing yet
            self._before_reading()
        return item

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        for operand in context[1] if context else [self]:
            if isinstance(operand, _AuditedBuffer):
                operand._before_reading()
        return super().__array_wrap__(array, context, return_scalar)

    def __array_finalize__(self, source: Any) -> None:
        super().__array_finalize__(source)
        if self.bo is None and isinstance(source, _AuditedBuffer):
            source._before_reading()

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        if function not in _NOT_READING and getattr(result, "bo", None) is None:
            for operand in [self, *args]:
                if isinstance(operand, _AuditedBuffer):
                    operand._before_reading()
        return result


_NOT_READING = {np.copyto, np.shape, np.size, np.ndim, np.shares_memory, np.may_share_memory}


def allocate_buffer(
    runner: Runner, shape: Any, dtype: DTypeLike, cacheable: bool, audited: bool
) -> PynqBuffer:
    dimensions = np.broadcast_to(np.uint8(0), shape).shape  # for NumPy's own checks of a shape
    item = np.dtype(dtype)
    bo = BufferObject(runner.allocate(math.prod(dimensions) * item.itemsize, item))
    plain: NDArray[Any] = np.ndarray(dimensions, item, bo.map())
    buffer = plain.view(_AuditedBuffer if audited else PynqBuffer)
    buffer.bo, buffer.cacheable = bo, cacheable
    return buffer


def as_array(buffer: Any) -> NDArray[Any]:
    """An argument of a call, which may be anything that has the buffer protocol."""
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
            message=f"call() takes only buffers, but was given a value of type {type(buffer).__name__}",
            hint="pass NumPy arrays, and set scalars as runner.<instance>.<parameter>.value",
        ) from None
