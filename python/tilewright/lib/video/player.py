"""The thread that feeds frames to a runner and shows the results."""

import atexit
import enum
import threading
import time
from typing import Any

from tilewright.apprunner import AppRunner
from tilewright.lib import arithmetic
from tilewright.lib.arithmetic import Bytes
from tilewright.lib.video.display import DisplayImage
from tilewright.lib.video.sources import Size, Source


class pxtype(enum.Enum):
    """The pixels that an application takes or gives."""

    RGBA = 0
    GRAY = 1


class FrameRunner:
    """Runs an application on one frame at a time, in buffers that it keeps."""

    def __init__(self, runner: AppRunner, size: Size, pixels_in: pxtype, pixels_out: pxtype) -> None:
        shapes = {pxtype.RGBA: (size[1], size[0], 4), pxtype.GRAY: (size[1], size[0])}
        self.runner = runner
        self.size = size
        self._in: Any = runner.allocate(shapes[pixels_in])
        self._out: Any = runner.allocate(shapes[pixels_out])
        # Inputs are listed first. By name, a callgraph may have its output first too.
        names = [buffer["name"] for buffer in runner._core.buffers()]
        self._named = dict(zip(names, (self._in, self._out), strict=True)) if len(names) == 2 else {}

    def __call__(self, frame: Bytes) -> Any:
        """The result for an RGBA frame. The next call overwrites it."""
        self._in[:] = frame if self._in.ndim == 3 else arithmetic.gray(frame)
        self._in.sync_to_npu()
        if self._named:
            self.runner.call(**self._named)
        else:
            self.runner.call(self._in, self._out)
        self._out.sync_from_npu()
        return self._out


class Player(threading.Thread):
    """Plays at the source's rate until it is stopped or fails. Then it closes the source and the runner.

    The first frame is run at once, so that an application that cannot run raises in the caller's thread.
    """

    def __init__(self, source: Source, process: FrameRunner, scale: float = 1) -> None:
        super().__init__(name="tilewright-video", daemon=True)
        self._source, self._process, self._scale = source, process, scale
        self._wake = threading.Event()
        first = self._next_frame()
        self.display = DisplayImage()
        self.display.frame(first, scale)
        self.display.button.on_click(lambda _: self.stop())

    def _next_frame(self) -> Any:
        return self._process(self._source.read(self._process.size))

    def run(self) -> None:
        atexit.register(self.stop)  # a daemon thread must not be cut off inside native code
        try:
            started = time.monotonic()
            while (
                not self._wake.wait(started + self._source.period - time.monotonic())
                and not self.display.exit
            ):
                started = time.monotonic()
                self.display.frame(self._next_frame(), self._scale)
        finally:
            self._source.close()
            self._process.runner.close()
            self.display.stop()
            atexit.unregister(self.stop)

    def stop(self) -> None:
        """Returns once the application is unloaded."""
        self.display.exit = True
        self._wake.set()
        if self.is_alive():
            self.join()
