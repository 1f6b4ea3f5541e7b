"""Applications that run an xclbin on the frames of a camera, a video or an image, in a notebook."""

import contextlib
from typing import Any

import numpy as np

from tilewright.apprunner import AppRunner
from tilewright.display import widgets
from tilewright.errors import Error
from tilewright.files import PathLike
from tilewright.lib.video.player import FrameRunner, Player, pxtype
from tilewright.lib.video.sources import FULL_HD, HD, ImageSource, Size, open_source


def _bad_option(message: str) -> Error:
    return Error.of(ValueError, id="video-option", message=message)


class VideoApplication:
    """Runs the xclbin `filename` on each frame of `videosource`: a webcam's index, or a file, which loops.

    Frames are resized to 720p or 1080p, whichever is nearer in width, and shown `scale` times smaller.
    `rtps` describes the widgets, as for `AppRunner.rtpwidgets`.
    """

    def __init__(
        self,
        filename: PathLike,
        videosource: int | PathLike = 0,
        pxtype_in: pxtype = pxtype.RGBA,
        pxtype_out: pxtype = pxtype.RGBA,
        scale: float = 1,
    ) -> None:
        self.filename, self.videosource, self.scale = filename, videosource, scale
        self.pxtype_in, self.pxtype_out = pxtype_in, pxtype_out
        for name, value in (("pxtype_in", pxtype_in), ("pxtype_out", pxtype_out)):
            if not isinstance(value, pxtype):
                raise _bad_option(f"{name} must be pxtype.RGBA or pxtype.GRAY, not {value!r}")
        if not (isinstance(scale, int | float | np.number) and scale >= 1):
            raise _bad_option(f"scale says how many times to shrink the picture, and cannot be {scale!r}")
        self.rtps: dict[str, Any] = {}
        self.thread: Player | None = None
        self._open()

    def _open(self) -> None:
        self._source = open_source(self.videosource)
        self.cam_w, self.cam_h = min(HD, FULL_HD, key=lambda size: abs(size[0] - self._source.size[0]))
        try:
            self.app = self._load()
        except BaseException:
            self._source.close()
            raise
        # A design that was traced for one of the two sizes can take only that.
        pixel_bytes = 4 if self.pxtype_in is pxtype.RGBA else 1
        sizes = {width * height * pixel_bytes: (width, height) for width, height in (HD, FULL_HD)}
        for frame in self.app._core.buffers()[:1]:
            self.cam_w, self.cam_h = sizes.get(frame["bytes_read"], self.videores)
        self._is_fresh = True

    def _load(self) -> AppRunner:
        return AppRunner(self.filename)

    def _controls(self) -> dict[str, list[Any]]:
        return widgets.described_controls(self.app, self.rtps)

    @property
    def resolution(self) -> Size:
        """The width and height of the source."""
        return self._source.size

    @property
    def videores(self) -> Size:
        """The width and height of the frames that are processed."""
        return self.cam_w, self.cam_h

    def start(self) -> None:
        """Shows the picture and the widgets, and returns. After `stop`, this loads the application afresh."""
        if not self._is_fresh:
            self.stop()
            self._open()
        self._is_fresh = False
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.stop)
            controls = self._controls()
            process = FrameRunner(self.app, self.videores, self.pxtype_in, self.pxtype_out)
            self.thread = Player(self._source, process, self.scale)
            widgets.show_rows(controls)
            self.thread.start()
            on_failure.pop_all()

    def stop(self) -> None:
        """Stops, frees the source and unloads the application, as the Stop button does."""
        if self.thread is not None:
            self.thread.stop()
        self._source.close()
        self.app.close()
        self._is_fresh = False


class ImageLooper720p:
    """Sends one image to a 720p RGBA application again and again, so that its widgets act at once."""

    def __init__(self, img: PathLike, xclbin: PathLike, rtps: dict[str, Any]) -> None:
        self.img, self.xclbin, self.rtps = img, xclbin, rtps
        self.thread: Player | None = None

    def start(self) -> None:
        """Loads the application, shows the picture and the widgets, and returns."""
        self.stop()
        with contextlib.ExitStack() as on_failure:
            source = ImageSource(self.img)
            on_failure.callback(source.close)
            self.app = AppRunner(self.xclbin)
            on_failure.callback(self.app.close)
            controls = widgets.described_controls(self.app, self.rtps)
            self.thread = Player(source, FrameRunner(self.app, HD, pxtype.RGBA, pxtype.RGBA))
            widgets.show_rows(controls)
            self.thread.start()
            on_failure.pop_all()

    def stop(self) -> None:
        """Stops and unloads the application, as the Stop button does."""
        if self.thread is not None:
            self.thread.stop()
