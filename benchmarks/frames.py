"""What the image benchmarks share: a frame to work on, fair timing, and the table."""

import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib

from tilewright.lib.arithmetic import Bytes
from tilewright.lib.video.sources import FULL_HD, HD, ImageSource, Size

SIZES = {"720p": HD, "1080p": FULL_HD}
PHOTOGRAPH = Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")


def photograph(size: Size) -> Bytes:
    return ImageSource(PHOTOGRAPH).read(size)


def time_interleaved(*contestants: Callable[[], object], rounds: int = 15, calls: int = 12) -> list[float]:
    """The median seconds of each. They take turns, so that a busy spell of the machine hits them all."""
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(rounds):
        for contestant, seen in zip(contestants, times, strict=True):
            for _ in range(3):  # warms the caches
                contestant()
            for _ in range(calls):
                start = time.perf_counter()
                contestant()
                seen.append(time.perf_counter() - start)
    return [statistics.median(seen) for seen in times]


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"


def ratio_row(
    what: str, ours: float, peer: str, theirs: float, target: float | None = None
) -> tuple[str, ...]:
    measured = f"{ours * 1000:.2f} ms ({ours / theirs:.2f}x)"
    judged = ("", "") if target is None else (f"{target:g}x", verdict(ours <= target * theirs))
    return what, measured, f"{peer}: {theirs * 1000:.2f} ms", *judged


def threads_row(alone: float, shared: float) -> tuple[str, ...]:
    gain = alone / shared
    return "On two threads", f"{shared * 1000:.2f} ms ({gain:.2f}x as fast)", "", "1.6x", verdict(gain >= 1.6)


def print_table(rows: Iterable[tuple[str, ...]]) -> None:
    for row in (("", "Measured", "Peer", "Target", ""), ("---",) * 5, *rows):
        print(f"| {' | '.join(row)} |")
