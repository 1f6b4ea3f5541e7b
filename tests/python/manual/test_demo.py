"""`tilewright demo`, against OpenCV, on images as people have them."""

import cv2
import numpy as np
import pytest
from PIL import Image

from tilewright import cli, lib
from tilewright.lib import edges


def opencv_edges(rgb):
    gray = ((rgb[..., :3].astype(np.int32) @ [9798, 19235, 3736] + 16384) >> 15).astype(np.uint8)
    slope = cv2.Laplacian(gray, cv2.CV_16S, borderType=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(np.where(slope > edges.LEVEL, 255, 0).astype(np.uint8), cv2.COLOR_GRAY2RGBA)


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


@pytest.fixture(scope="module")
def runner():
    blank = np.zeros(edges.FRAME, np.uint8)
    with edges.EdgeDetect().compile(blank, blank).load() as loaded:
        yield loaded


@pytest.mark.parametrize("size", [(1, 1), (3, 2600), (718, 1278), (720, 1280), (1441, 5)])
def test_frames_join_without_seams(size, runner):
    image = noise(*size, 4)
    found = edges.find_edges(runner, image)
    np.testing.assert_array_equal(found, opencv_edges(image))
    assert edges.count_differences(image, found) == 0
    found[-1, -1, 2] ^= 1
    assert edges.count_differences(image, found) == 1


def test_default_photograph(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["demo"]) == 0
    assert [path.name for path in tmp_path.iterdir()] == ["edges.png"]
    found = np.asarray(Image.open("edges.png"))
    assert found.shape == (600, 512, 4)
    assert 0.01 < (found[..., 0] == 255).mean() < 0.3
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("trace", " ms", "filter2d_720p_", "column 0, row 5"))


def test_rotated_photograph_with_an_awkward_name(tmp_path):
    source, output = tmp_path / "my [1] föto.JPG", tmp_path / "its edges.png"
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(noise(40, 70, 3)).save(source, exif=exif)
    assert cli.main(["demo", str(source), "-o", str(output)]) == 0
    expected = opencv_edges(np.rot90(np.asarray(Image.open(source)), -1))
    np.testing.assert_array_equal(np.asarray(Image.open(output)), expected)


def test_every_mode_gives_the_same_pixels(tmp_path):
    gray = noise(9, 13)
    path = tmp_path / "image.png"
    expected = cv2.cvtColor(gray, cv2.COLOR_GRAY2RGBA)
    for mode in ("L", "LA", "P", "RGB", "RGBA"):
        image = Image.fromarray(gray).convert(mode)
        image.save(path)
        np.testing.assert_array_equal(lib.read_image(path), expected, mode)
    for deep in (gray, expected[..., :3], expected):
        cv2.imwrite(str(path), deep.astype(np.uint16) * 257)
        np.testing.assert_array_equal(lib.read_image(path), expected)
    Image.new("RGB", (8, 8), (200, 100, 50)).convert("CMYK").save(tmp_path / "print.jpg", quality=100)
    assert np.abs(lib.read_image(tmp_path / "print.jpg")[4, 4] - np.array([200, 100, 50, 255])).max() <= 2


def test_bad_files_are_named_and_nothing_is_written(tmp_path, capsys):
    good, bad, output = (tmp_path / name for name in ("good.png", "bad.png", "out.png"))
    Image.fromarray(noise(64, 64)).save(good)
    whole = good.read_bytes()
    assert cli.main(["demo", str(bad), "-o", str(output)]) == 1
    assert "there is no file" in capsys.readouterr().err
    for contents, cause in (
        (b"", "it is empty"),
        (b"hello", "format is unknown"),
        (whole[:999], "truncated"),
    ):
        bad.write_bytes(contents)
        assert cli.main(["demo", str(bad), "-o", str(output)]) == 1
        assert cause in capsys.readouterr().err
    assert cli.main(["demo", str(good), "-o", str(good)]) == 2
    assert good.read_bytes() == whole
    assert not output.exists()


def test_the_default_output_replaces_only_the_demos_own(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "b.png", "edges.png"):
        Image.fromarray(noise(16, 16 + ord(name[0]))).save(name)
    mine = (tmp_path / "edges.png").read_bytes()
    assert cli.main(["demo", "a.png"]) != 0 and "file-exists" in capsys.readouterr().err
    assert (tmp_path / "edges.png").read_bytes() == mine
    (tmp_path / "edges.png").unlink()
    assert cli.main(["demo", "a.png"]) == 0 and cli.main(["demo", "b.png"]) == 0
