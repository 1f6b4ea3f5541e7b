"""Image files of every depth and kind are read as a viewer shows them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from tilewright import lib
from tilewright.lib.video.sources import open_source

RAMP = np.arange(256, dtype=np.uint8).reshape(8, 32)
INK = RAMP % 3 == 0


def grey_of(path):
    """What each of the readers gives."""
    pixels = lib.read_image(path)
    assert (pixels[..., 3] == 255).all() and (pixels[..., :3] == pixels[..., :1]).all()
    np.testing.assert_array_equal(lib.OpenCVImageReader(path, any_resolution=True).img, pixels)
    np.testing.assert_array_equal(open_source(path).read(pixels.shape[1::-1]), pixels)
    return pixels[..., 0]


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - RAMP), (255, RAMP)])
def test_a_drawing_in_the_alpha_channel_shows(tmp_path, mode, ink, expected):
    image = Image.fromarray(np.full_like(RAMP, ink)).convert(mode)
    image.putalpha(Image.fromarray(RAMP))
    image.save(tmp_path / "a.png")
    np.testing.assert_array_equal(grey_of(tmp_path / "a.png"), expected)


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_transparent_entry_of_a_palette_is_white(tmp_path, name):
    image = Image.frombytes("P", INK.shape[::-1], INK.tobytes())
    image.putpalette([0, 0, 0, 9, 9, 9])
    image.save(tmp_path / name, transparency=0)
    np.testing.assert_array_equal(grey_of(tmp_path / name), np.where(INK, 9, 255))


def test_a_transparent_level_of_16_bits_is_white(tmp_path):
    Image.fromarray(INK.astype(np.uint16) * 0x4000).save(tmp_path / "a.png", transparency=0)
    np.testing.assert_array_equal(grey_of(tmp_path / "a.png"), np.where(INK, 0x40, 255))


def test_an_alpha_of_zero_throughout_is_padding(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([RAMP, RAMP, RAMP, 0 * RAMP]))
    np.testing.assert_array_equal(grey_of(tmp_path / "a.png"), RAMP)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        (np.uint16, 0, 255),
        (np.uint16, 0, 65535),
        (np.int16, -255 * 100, 255 * 100),
        (np.int32, 0, 255),
        (np.int32, 0, 255 * 4),
        (np.int32, 0, 65535),
        (np.int32, -(2**31), 2**31 - 1),
        (np.uint32, 0, 2**32 - 1),
        (np.float32, 0, 1),
        (np.float32, 0, 1.5),
        (np.float32, 0, 1e-6),
        (np.float32, 0, 255),
        (np.float32, -1, 1),
    ],
)
def test_deep_tiffs_keep_their_levels(tmp_path, dtype, black, white):
    levels = (black + RAMP.astype(float) * (white - black) / 255).astype(dtype)
    if dtype is np.uint32:
        Image.fromarray(levels.view(np.int32)).save(tmp_path / "a.tif")
        signed = b"\x53\x01\x03\x00\x01\x00\x00\x00\x02"  # the SampleFormat entry
        (tmp_path / "a.tif").write_bytes(
            (tmp_path / "a.tif").read_bytes().replace(signed, signed[:-1] + b"\x01")
        )
    else:
        cv2.imwrite(str(tmp_path / "a.tif"), levels)
    np.testing.assert_array_equal(grey_of(tmp_path / "a.tif"), RAMP)


def test_floats_that_are_no_numbers(tmp_path):
    Image.fromarray(np.array([[np.nan, np.inf, -np.inf, 0.2]], np.float32)).save(tmp_path / "a.tif")
    assert grey_of(tmp_path / "a.tif").tolist() == [[0, 255, 0, 51]]


def test_cmyk(tmp_path):
    Image.frombytes("CMYK", (32, 8), np.dstack([0 * RAMP] * 3 + [RAMP]).tobytes()).save(tmp_path / "a.tif")
    np.testing.assert_array_equal(grey_of(tmp_path / "a.tif"), 255 - RAMP)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "u1"), ("a.tif", "u1"), ("a.tif", "f4")])
def test_orientation(tmp_path, name, dtype):
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was turned to the right
    Image.fromarray(RAMP.astype(dtype)).save(tmp_path / name, exif=exif)
    np.testing.assert_array_equal(grey_of(tmp_path / name), np.rot90(RAMP, -1))
