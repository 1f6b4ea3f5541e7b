"""The stock 3x3 filters, which remember rows from call to call."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tilewright._core.support import Diagnostic
from tilewright.building.kernel import Kernel
from tilewright.building.kernel_options import whole_number
from tilewright.building.tracing.scope import current_scope
from tilewright.errors import KernelError, mistake, warn
from tilewright.lib import arithmetic
from tilewright.lib.arithmetic import Bytes
from tilewright.lib.stock import StockKernel, bytes_of

# By width. They name the sources.
_USUAL_HEIGHTS = {1280: 720, 1920: 1080}


class _RowFilter(Kernel):
    _width: int
    _height: int | None

    def _check_calls(self, calls: int) -> None:
        """Without a height, all the rows are one frame, so a batch of frames would bleed into each other."""
        scope = current_scope.get()
        for shape in scope.shapes if scope is not None and self._height is None else ():
            if len(shape) > 2 and shape[2] == self._width and shape[0] > 1 and 2 < shape[1] < calls:
                raise mistake(
                    ValueError,
                    id="filter-height",
                    message=f"'{self.name}' is given more than {shape[1]} rows, "
                    f"and an argument of shape {shape} holds {shape[0]} frames of that many",
                    hint=f"make the filter with height={shape[1]}, "
                    f"or with height={shape[0] * shape[1]} if the rows are one frame",
                )


class Filter2d(StockKernel):
    """`(row, 9 coefficients)`: a 3x3 correlation of grey rows of `linewidth` bytes. 4096 means 1.0.

    It remembers two rows, so the picture comes out one row lower. A frame is `height` rows, or by default all
    the rows that the callgraph passes.
    """

    source = "filter2d_720p.cpp"

    def __new__(cls, /, *args: Any, linewidth: int = 1280, height: int | None = None, **kwargs: Any) -> Any:
        if linewidth not in _USUAL_HEIGHTS:
            raise mistake(
                ValueError,
                KernelError,
                id="filter-linewidth",
                message=f"linewidth {linewidth!r} is not supported for the {cls.__name__} kernel",
                hint="use 1280 or 1920, or write a kernel with linebuffer.h and filter2d.h",
            )
        if height is not None and not 0 < (height := whole_number(height, "height=")) < 2**32:
            raise mistake(
                ValueError,
                KernelError,
                id="filter-height",
                message=f"a frame cannot be {height} rows high",
                hint="pass the rows of one frame, or leave height= out",
            )
        kernel = cls._make(
            _RowFilter,
            cls.source.replace("720", str(_USUAL_HEIGHTS[linewidth])),
            defines=None if height is None else {"TWLIB_FRAME_HEIGHT": height},
            **cls._take_options(kwargs),
        )
        kernel._width, kernel._height = linewidth, height
        return kernel(*args, **kwargs) if args or kwargs else kernel

    @classmethod
    def behavioralfx(cls, kernel: Kernel) -> None:
        given = bytes_of(kernel.in_buffer)
        # A program may lend this model to a kernel of its own.
        width, height = getattr(kernel, "_width", given.size), getattr(kernel, "_height", None)
        if given.size != width:
            # Riallto's programs build such designs. Running one is a KernelFault.
            message = (
                f"'{kernel.name}' reads and writes rows of {width} bytes, but its input has {given.size}"
            )
            warn([Diagnostic(id="filter-row", message=message, hint="pass one row at a time", warning=True)])

        state = kernel.model_state
        calls = state.get("calls", 0)
        kernel._check_calls(calls + 1)
        t = calls if height is None else calls % height
        row = given[:width].copy()
        older, previous = (np.resize(kept, row.shape) for kept in (state["rows"] if t else (row, row)))
        window = [older if t >= 2 else row, previous, row]
        state.update(calls=calls + 1, rows=window[1:])

        result = np.zeros_like(given)
        result[:width] = cls.compute(window, [port.value for port in kernel.rtpports])
        kernel.out_buffer.array = cls.shaped(result, kernel.in_buffer.array)

    @staticmethod
    def compute(rows: Sequence[Bytes], coefficients: Sequence[int]) -> Bytes:
        return arithmetic.filter2d(rows, coefficients)


class Filter2dScalar(Filter2d):
    """`Filter2d` without vectors. It uses every bit of the coefficients, and rounds to nearest."""

    source = "scalar/filter2d_720p_scalar.cpp"

    @staticmethod
    def compute(rows: Sequence[Bytes], coefficients: Sequence[int]) -> Bytes:
        return arithmetic.filter2d_scalar(rows, coefficients)
