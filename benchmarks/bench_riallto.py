"""What Riallto's users wait for: the import, the front end, and the video applications at 720p."""

import subprocess
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from frames import PHOTOGRAPH, SIZES, photograph, print_table, ratio_row, time_interleaved, verdict

from tilewright import lib
from tilewright.lib.edges import EdgeDetect
from tilewright.lib.video.graphs import ScaledColorThreshold
from tilewright.lib.video.player import FrameRunner


def import_row() -> tuple[str, ...]:
    program = "import time; start = time.perf_counter(); import npu; print(time.perf_counter() - start)"
    seconds = sorted(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(5))[2]
    return "`import npu`", f"{seconds:.3f} s", "not run here", "0.3 s", verdict(seconds <= 0.3)


def front_end_row() -> tuple[str, ...]:
    image = photograph(SIZES["1080p"])
    app = EdgeDetect(1920)
    (seconds,) = time_interleaved(
        lambda: (app.to_metadata(image, image), app.to_mlir(image, image)), rounds=1
    )
    what = "`to_metadata` and `to_mlir`, four kernels at 1080p"
    return what, f"{seconds * 1000:.1f} ms", "not run here", "50 ms", verdict(seconds <= 0.05)


def opencv_color_detect(image: Any) -> Callable[[], object]:
    hsv = np.empty((*image.shape[:2], 3), np.uint8)
    hue, first, second = np.empty((3, *image.shape[:2]), np.uint8)
    result = np.empty_like(image)

    def run() -> object:
        cv2.extractChannel(cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL, dst=hsv), 0, dst=hue)
        cv2.inRange(hue, np.array(151), np.array(190), dst=first)
        cv2.inRange(hue, np.array(231), np.array(255), dst=second)
        cv2.cvtColor(cv2.bitwise_or(first, second, dst=first), cv2.COLOR_GRAY2RGBA, dst=result)
        return cv2.bitwise_and(result, image, dst=result)

    return run


def opencv_four_thresholds(image: Any) -> Callable[[], object]:
    """OpenCV has one level for all channels, so it takes each quarter apart."""
    quarters, results = np.split(image, 4), np.split(np.empty_like(image), 4)
    planes = list(np.empty((4, *quarters[0].shape[:2]), np.uint8))
    settings = ScaledColorThreshold.settings

    def run() -> None:
        for quarter, result, (*levels, kind) in zip(quarters, results, settings, strict=True):
            for plane, level in zip(cv2.split(quarter, planes), levels, strict=True):
                cv2.threshold(plane, level, 255, kind, dst=plane)
            cv2.merge(planes, dst=result)

    return run


PEERS = {
    "ColorDetectVideoProcessing": opencv_color_detect,
    "ScaledColorThresholdVideoProcessing": opencv_four_thresholds,
}


def application_rows(name: str) -> list[tuple[str, ...]]:
    """The rate covers copying a frame in and running it, but not decoding it or showing the result."""
    app = getattr(lib, name)(PHOTOGRAPH)
    frame = photograph(app.videores)
    process = FrameRunner(app.app, app.videores, app.pxtype_in, app.pxtype_out)
    (seconds,) = time_interleaved(lambda: process(frame), rounds=4)
    rows: list[tuple[str, ...]] = [
        (name, f"{1 / seconds:.0f} frames/s", "", "200 frames/s", verdict(seconds <= 1 / 200))
    ]
    if name in PEERS:
        image, result = app.app.allocate(frame.shape), app.app.allocate(frame.shape)
        image[:] = frame
        ours, theirs = time_interleaved(lambda: app.app.call(image, result), PEERS[name](frame))
        rows.append(ratio_row(f"{name}, one call", ours, "OpenCV", theirs, 1.25))
    app.stop()
    return rows


def main() -> None:
    cv2.setNumThreads(1)
    applications = [name for name in lib.__all__ if name.endswith("VideoProcessing")]
    print_table(
        [import_row(), front_end_row(), *(row for name in applications for row in application_rows(name))]
    )


if __name__ == "__main__":
    main()
