"""Find the edges in a photograph, on the simulated array."""

import argparse
import contextlib
import io
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tilewright.apprunner import AppRunner
from tilewright.design import Design
from tilewright.errors import Mismatch
from tilewright.files import write_named_or_own
from tilewright.lib import edges, read_image


def _png_path(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() != ".png":
        raise argparse.ArgumentTypeError(f"the result is a PNG file, so '{text}' should end in .png")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder '{path.parent}'")
    return path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "image",
        nargs="?",
        type=Path,
        metavar="IMAGE",
        help="a JPEG or PNG file (default: matplotlib's portrait)",
    )
    parser.add_argument("-o", "--output", type=_png_path, metavar="OUT.png", help="default: edges.png")


def _sample_photograph() -> Path:
    import matplotlib

    return Path(matplotlib.get_data_path(), "sample_data", "grace_hopper.jpg")


def _print_time(stage: str, seconds: float) -> None:
    print(f"  {stage:<32}{seconds * 1000:9.1f} ms", flush=True)


@contextlib.contextmanager
def _timed(stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _print_time(stage, time.perf_counter() - start)


def _print_placement(design: Design) -> None:
    report = design.report()
    print(f"\nPlacement on {report['device']}, with {report['stream_hops']} stream hops:")
    for name, (column, row) in sorted(report["tiles"].items(), key=lambda item: item[1]):
        print(f"  {name:<32}column {column}, row {row}")


def run(arguments: argparse.Namespace) -> int:
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # read_image has a limit of its own, above the largest cameras'
    source, output = arguments.image or _sample_photograph(), arguments.output or Path("edges.png")
    if source.exists() and output.exists() and source.samefile(output):
        print(f"the result would replace '{source}' itself: name another file with -o", file=sys.stderr)
        return 2
    image = read_image(source)
    frames = edges.count_frames(image)
    height, width, _ = image.shape
    print(f"{source.name}: {width} x {height} pixels, in {frames} frame{'s' * (frames > 1)} of 720p")
    print("grey -> 3x3 filter -> threshold -> RGBA\n\nStages:", flush=True)

    blank = np.zeros(edges.FRAME, np.uint8)
    with _timed("read the kernels' signatures"):
        app = edges.EdgeDetect()
    design = app.compile(blank, blank)
    for stage, seconds in design._seconds.items():
        _print_time(stage, seconds)
    with tempfile.TemporaryDirectory(prefix="tilewright-") as folder:
        with _timed("write the xclbin"):
            xclbin = design.save(folder)
        with _timed("read, validate and load it"):
            runner = AppRunner(xclbin, backend="simulator")
    with runner, _timed("cut, simulate and join"):
        found = edges.find_edges(runner, image)
    with _timed("check against NumPy"):
        wrong = edges.count_differences(image, found)
    if wrong:
        raise Mismatch.of(
            ValueError,
            id="demo-mismatch",
            message=f"{wrong:,} pixels differ from NumPy's result",
            hint="this is a bug: report it, with the output of `tilewright doctor`",
        )
    with _timed("write the PNG"):
        encoded = io.BytesIO()
        Image.fromarray(found).save(encoded, "PNG", compress_level=3)
        write_named_or_own(arguments.output, "edges", ".png", encoded.getvalue())

    _print_placement(design)
    print(f"\nEvery pixel matches NumPy. Wrote {output}")
    return 0
