"""Reading and showing pictures, as arrays of RGBA or grey bytes."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tilewright.errors import Error
from tilewright.files import PathLike
from tilewright.lib import arithmetic
from tilewright.lib.arithmetic import Bytes

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 500_000_000
_LIGHT = 224
_TIFF_SAMPLE_FORMAT, _UNSIGNED = 339, (1,)


def existing_file(path: PathLike) -> Path:
    if not Path(path).is_file():
        raise Error.of(
            FileNotFoundError,
            id="image-not-found",
            message=f"there is no file '{os.fspath(path)}'",
            hint=f"check the name; a relative one starts from {Path.cwd()}",
        )
    return Path(path)


def _unreadable(path: Path, reason: str) -> Error:
    return Error.of(
        ValueError,
        id="unreadable-image",
        message=f"cannot read '{path}' as an image: {reason}",
        hint="save it again as a JPEG or PNG file",
    )


@contextlib.contextmanager
def open_image(path: PathLike) -> Iterator[Image]:
    """Pillow's view of a file. A fault found while opening or decoding it is reported with its name."""
    from PIL import Image, UnidentifiedImageError

    file = existing_file(path)
    try:
        # Given a name, Pillow maps the file, and then scrambles a TIFF that has an orientation.
        with file.open("rb") as stream, Image.open(stream) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(f"{image.width} x {image.height} is more than {MAX_PIXELS:,} pixels")
            yield image
    except UnidentifiedImageError:
        raise _unreadable(file, "its format is unknown" if file.stat().st_size else "it is empty") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise _unreadable(file, str(error)) from None


def opaque_pixels(image: Image) -> Bytes:
    """The picture as a viewer shows it, in 8-bit RGBA: the right way up, and on a background."""
    from PIL import ImageOps

    upright = ImageOps.exif_transpose(image)
    assert upright is not None
    if upright.mode.startswith(("I", "F")):  # deep grey, which Pillow would clip and not scale
        levels = np.asarray(upright)
        pixels = arithmetic.rgba(_grey_bytes(levels, image))
        if "transparency" in image.info:
            pixels[levels == image.info["transparency"], 3] = 0
    else:
        pixels = np.array(upright.convert("RGBA"))
    return _on_background(pixels)


def _grey_bytes(levels: NDArray[Any], image: Image) -> Bytes:
    """No format says which 32-bit value is white: it is 1 or 255 where that suits, and else the largest."""
    is_16_bit = image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM"))
    if is_16_bit and levels.max() > 255:
        return np.asarray(levels >> 8, np.uint8)
    tags = getattr(image, "tag_v2", None)
    if image.mode == "I" and tags is not None and tags.get(_TIFF_SAMPLE_FORMAT, _UNSIGNED) == _UNSIGNED:
        levels = levels.view(np.uint32)  # Pillow has only signed ones
    known = np.isfinite(levels)
    black, top = float(levels.min(initial=0, where=known)), float(levels.max(initial=0, where=known))
    white = next((usual for usual in (1, 255) if black == 0 and usual / 16 <= top <= usual), top)
    scaled = (np.nan_to_num(levels.astype(float).clip(black, white), nan=black) - black) * (
        255 / ((white - black) or 1)
    )
    return np.asarray(scaled.round(), np.uint8)


def _on_background(pixels: Bytes) -> Bytes:
    """Over white, or over black if the picture is too light to show on white."""
    from PIL import Image, ImageStat

    # An alpha of zero throughout is padding, as in the frames of many kernels.
    if pixels[..., 3].any() and pixels[..., 3].min() < 255:
        picture = Image.fromarray(pixels)
        (lightness,) = ImageStat.Stat(picture.convert("L"), picture.getchannel("A")).mean
        background = Image.new("RGBA", picture.size, "black" if lightness > _LIGHT else "white")
        return np.array(Image.alpha_composite(background, picture))
    pixels[..., 3] = 255
    return pixels


def read_image(path: PathLike) -> Bytes:
    """An image file of any size and mode, as an array of shape (height, width, 4)."""
    with open_image(path) as image:
        return opaque_pixels(image)


class OpenCVImageReader:
    """Reads a file into `img`, as RGBA or grey. It must be 1280 x 720 unless `any_resolution` is set."""

    def __init__(self, filename: PathLike, grayscale: bool = False, any_resolution: bool = False) -> None:
        pixels = read_image(filename)
        if not any_resolution and pixels.shape[:2] != (720, 1280):
            raise Error.of(
                ValueError,
                id="image-resolution",
                message=f"the resolution {pixels.shape[:2]} of '{os.fspath(filename)}' is not compatible. "
                "Supported resolution: (720, 1280)",
                hint="resize the image, or pass any_resolution=True",
            )
        self.img = arithmetic.gray(pixels) if grayscale else pixels


def image_plot(img_src: Bytes, img_dst: Bytes | None = None, alpha: bool = False) -> None:
    """Draws one image, or two side by side. Their alpha channels are dropped unless `alpha` is set."""
    from matplotlib import pyplot

    images = [img_src] if img_dst is None else [img_src, img_dst]
    height, width = np.shape(img_src)[:2]
    inches = min(7, max(2, 5 * width / height))  # so that upright pictures stand close together
    _, (panels,) = pyplot.subplots(
        1, len(images), figsize=(inches * len(images), 5), squeeze=False, layout="tight"
    )
    for panel, image, title in zip(panels, images, ("Input", "Output"), strict=False):
        shown = np.asarray(image)
        if shown.ndim == 3 and not alpha:
            shown = shown[..., :3]
        limits = (0, 255) if shown.dtype == np.uint8 else None
        panel.imshow(shown, cmap="gray").set_clim(limits)
        panel.set_axis_off()
        if img_dst is not None:
            panel.set_title(title)
    pyplot.show()
