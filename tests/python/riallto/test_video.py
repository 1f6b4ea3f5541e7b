"""The video applications, their sources and their widgets."""

import io
import time

import cv2
import IPython.display
import ipywidgets
import numpy as np
import pytest
from frontend_kernels import app_of
from PIL import Image

import tilewright as tw
from tilewright import lib
from tilewright.display import widgets
from tilewright.lib.video import sources
from tilewright.lib.video.player import FrameRunner
from tilewright.lib.video.stock import EDGE_OPERATORS


@pytest.fixture
def shown(monkeypatch):
    """Finds the widgets that have been displayed, by their label or their class."""
    displayed = []
    monkeypatch.setattr(IPython.display, "display", displayed.append)

    def walk(widgets):
        for widget in widgets:
            yield widget
            yield from walk(getattr(widget, "children", ()))

    def find(key):
        return [each for each in walk(displayed) if key in (type(each), getattr(each, "description", None))]

    return find


@pytest.fixture(scope="module")
def frame():
    pixels = np.random.default_rng(5).integers(0, 256, (720, 1280, 4), np.uint8)
    pixels[..., :3] = cv2.blur(pixels[..., :3], (2, 2))
    return pixels


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    path = tmp_path_factory.mktemp("still") / "still.png"
    Image.new("RGB", (64, 36), (150, 150, 150)).save(path)
    return path


@pytest.fixture
def load(still):
    """Makes an application, and a function that runs one frame through it."""
    made = []

    def make(cls):
        made.append(app := cls(still))
        return app, FrameRunner(app.app, app.videores, app.pxtype_in, app.pxtype_out)

    yield make
    for app in made:
        app.stop()


def gray_of(frame):
    return ((frame[..., :3].astype(np.int32) @ [9798, 19235, 3736] + 16384) >> 15).astype(np.uint8)


def median_of(gray):
    wide = np.pad(gray, ((0, 0), (1, 1)), "edge")
    return np.sort([wide[:, :-2], gray, wide[:, 2:]], axis=0)[1]


def thresholded(frame, levels, kind):
    return np.dstack(
        [cv2.threshold(frame[..., i].copy(), level, 255, kind)[1] for i, level in enumerate(levels)]
    )


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def centre_of(widget):
    pixels = np.asarray(Image.open(io.BytesIO(widget.value)).convert("RGB"))
    return pixels[len(pixels) // 2, pixels.shape[1] // 2].astype(int)


def wait_for_colour(widget, colour):
    wait_until(lambda: np.abs(centre_of(widget) - colour).max() < 4)


def test_color_threshold(load, frame, shown):
    app, process = load(lib.ColorThresholdVideoProcessing)
    np.testing.assert_array_equal(process(frame), thresholded(frame, (200, 200, 200, 0), 0))
    app.app.rtpwidgets(app.rtps)
    shown("Green")[0].value = 90
    shown("Type")[0].label = "TOZERO"
    np.testing.assert_array_equal(process(frame), thresholded(frame, (200, 90, 200, 0), 3))


def test_scaled_color_threshold(load, frame, shown):
    app, process = load(lib.ScaledColorThresholdVideoProcessing)
    app.app.rtpwidgets(app.rtps)
    shown("Red")[2].value = 130
    settings = [(127, 41, 205, 0), (14, 183, 92, 0), (130, 70, 142, 0), (201, 32, 115, 0)]
    quarters = [thresholded(part, settings[k], k) for k, part in enumerate(np.split(frame, 4))]
    np.testing.assert_array_equal(process(frame), np.concatenate(quarters))


def test_edge_detect(load, frame, shown):
    def expected(operator, level, alpha, beta):
        weights = np.array(EDGE_OPERATORS[operator], np.float32).reshape(3, 3)
        slope = cv2.filter2D(gray_of(frame), -1, weights, borderType=cv2.BORDER_REPLICATE)
        lines = cv2.cvtColor(cv2.threshold(slope, level, 255, 0)[1], cv2.COLOR_GRAY2RGBA)
        return np.minimum((alpha * lines.astype(np.int32) + beta * frame.astype(np.int32)) >> 14, 255)

    app, process = load(lib.EdgeDetectVideoProcessing)
    np.testing.assert_array_equal(process(frame), expected("LAPLACIAN", 40, 16384, 0))
    widgets.show_rows(app._controls())
    for label, value in (("threshold", 100), ("edges", 5000), ("color overlaid", 14000)):
        shown(label)[0].value = value
    assert EDGE_OPERATORS["SCHARR_Y"] == (3, 10, 3, 0, 0, 0, -3, -10, -3)
    for operator in ("SHARPEN", "SOBEL_X", "SCHARR_Y"):
        shown("operator")[0].label = operator
        np.testing.assert_array_equal(process(frame), expected(operator, 100, 5000, 14000), operator)


def test_color_detect(load, frame, shown):
    def only(selected):
        return frame * (selected | (np.arange(4) == 3))  # alpha stays

    hue = lib.Rgba2Hue(frame, frame.nbytes).reshape(720, 1280, 1)
    app, process = load(lib.ColorDetectVideoProcessing)
    np.testing.assert_array_equal(process(frame), only(((hue > 150) & (hue <= 190)) | (hue > 230)))
    app.app.rtpwidgets(app.rtps)
    shown("Hue range 1")[0].value = (10, 60)
    shown("Hue range 2")[0].value = (255, 255)
    np.testing.assert_array_equal(process(frame), only((hue > 10) & (hue <= 60)))


def test_denoise(load, frame):
    gray = gray_of(frame)
    np.testing.assert_array_equal(load(lib.DenoiseDPVideoProcessing)[1](frame), median_of(gray))
    noise = gray.astype(int) - median_of(gray)
    np.testing.assert_array_equal(load(lib.DenoiseTPVideoProcessing)[1](frame), 255 * (noise > 10))


@pytest.mark.parametrize("name", [name for name in dir(lib) if name.endswith("VideoProcessing")])
def test_graphs_agree_with_their_models_and_fit_at_1080p(name, frame):
    graph = getattr(lib, name).graph
    short = graph((1280, 8))
    modelled, simulated = short.blank_frames()[1], short.blank_frames()[1]
    short(frame[:8], modelled)
    short.run(frame[:8], simulated)
    np.testing.assert_array_equal(simulated, modelled)
    large = graph(sources.FULL_HD)
    tiles = [kernel.tloc for kernel in large.to_metadata(*large.blank_frames()).kernels if kernel.tloc]
    assert {column for column, _ in tiles} == {0}


def test_a_slider_changes_the_picture_and_stop_unloads(still, shown):
    from npu.utils.xbutil import XBUtil

    app = lib.ColorThresholdVideoProcessing(still, scale=4)
    assert (app.resolution, app.videores) == ((64, 36), (1280, 720))
    for run in range(2):  # it can be started again
        app.start()
        picture = shown(ipywidgets.Image)[run]
        shown("Red")[run].value = 100
        wait_for_colour(picture, (255, 0, 0))
        assert Image.open(io.BytesIO(picture.value)).size == (320, 180)
        assert XBUtil().app_exists("color_threshold_v1_720p")
        shown("Stop")[0].click()
        assert not app.thread.is_alive()
        assert not XBUtil().app_exists("color_threshold_v1_720p")


def test_grey_output_can_be_shrunk(still, shown):
    app = lib.DenoiseDPVideoProcessing(still, scale=2)
    app.start()
    wait_for_colour(shown(ipywidgets.Image)[0], 150)
    app.stop()


def test_own_kernel_in_a_looper_and_an_application(still, shown, tmp_path, frame):
    source = """
        void shift(uint8_t *in_buffer, uint8_t *out_buffer, int8_t by, uint32_t nbytes,
                   uint8_t low, uint8_t high) {
          for (uint32_t i = 0; i < nbytes; ++i) out_buffer[i] = in_buffer[i] + by;
        }"""
    builder = lib.RGB720pBuilder(tw.Kernel(source, requires_boilerplate=True))
    (node,) = (node for node in builder.metadata["kernels"].values() if node["type"] == "CT")
    assert [port.get("value") for port in node["ports"].values()] == [None, None, 127, 5120, 128, 128]
    xclbin = builder.compile(frame, frame).save(tmp_path)
    assert xclbin.name == "shift.xclbin"

    rtps = {"by": {"type": "slider", "min": -100, "max": 100}, "absent": {"type": "slider"}}
    looper = lib.ImageLooper720p(still, xclbin, rtps)
    application = lib.VideoApplication(xclbin, still)
    application.rtps = rtps
    for index, player in enumerate((looper, application)):
        player.start()
        wait_for_colour(shown(ipywidgets.Image)[index], 250)  # the slider cannot show 127, and sets 100
        shown("by")[index].value = -50
        wait_for_colour(shown(ipywidgets.Image)[index], 100)
        player.stop()

    with tw.AppRunner(xclbin) as runner:
        ports = getattr(runner, node["name"])
        runner.rtpsliders(filters=["nbytes"], radios={"low": {"none": 0, "half": 128}})
        assert (shown("by")[-1].min, shown("by")[-1].max, shown("nbytes")) == (-128, 127, [])
        shown("low")[0].label = "none"
        assert ports.low.value == 0
        pairs = [("dark", [1, 2]), ("light", [200, 250])]
        runner.rtpwidgets({"low": {"type": "dropdownpair", "options": pairs, "pair": "high", "name": "band"}})
        shown("band")[0].label = "light"
        assert (ports.low.value, ports.high.value) == (200, 250)
        for entry, cause in (
            ({"type": "dial"}, "has the type 'dial'"),
            ({"type": "slider", "min": 0}, "has no 'max'"),
            ({"type": "rangeslider", "min": 0, "max": 9, "rangehigh": "top"}, "not a parameter"),
        ):
            with pytest.raises(ValueError, match=cause):
                runner.rtpwidgets({"low": entry})


def test_rgb720p_builder_refuses_what_does_not_fit():
    for kernel, cause in ((lib.BitwiseOr(), "do not fit"), (lib.Filter2d(), "no parameter 'nbytes'")):
        with pytest.raises(RuntimeError, match=cause):
            lib.RGB720pBuilder(kernel)
    small = np.zeros((4, 1280, 4), np.uint8)
    with pytest.raises(RuntimeError, match="takes arrays of shape"):
        lib.RGB720pBuilder(lib.Inverse()).to_json(small, small)


def test_the_plain_run_of_a_720p_builder_is_the_kernels():
    frame = np.random.default_rng(0).integers(0, 256, (720, 1280, 4), np.uint8)
    result = np.zeros_like(frame)
    lib.RGB720pBuilder(lib.Inverse())(frame, result)
    np.testing.assert_array_equal(result, 255 - frame)


@pytest.mark.parametrize("name", ["clip.gif", "clip.avi"])
def test_files_loop_in_rgba(name, tmp_path):
    path, colours = tmp_path / name, [(250, 0, 0), (0, 0, 250)]
    images = [Image.new("RGB", (64, 48), colour) for colour in colours]
    if name.endswith(".gif"):
        images[0].save(path, save_all=True, append_images=images[1:], duration=200)
    else:
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 5, (64, 48))
        for image in images:
            writer.write(np.asarray(image)[..., ::-1].copy())
        writer.release()
    source = sources.open_source(path)
    for colour in colours * 2:
        pixels = source.read(sources.HD)
        assert pixels.shape == (720, 1280, 4)
        assert np.abs(pixels[300, 300] - np.array([*colour, 255])).max() < 9
    assert (source.size, source.period) == ((64, 48), 0.2)
    source.close()


class Camera:
    """Stands in for OpenCV's capture. Index 0 gives at most 720p, and no other works."""

    def __init__(self, index):
        self.index, self.values = index, {}

    def set(self, key, value):
        self.values[key] = min(value, 1280 if key == cv2.CAP_PROP_FRAME_WIDTH else 720)

    def get(self, key):
        return self.values[key]

    def read(self):
        shape = self.get(cv2.CAP_PROP_FRAME_HEIGHT), self.get(cv2.CAP_PROP_FRAME_WIDTH), 3
        return self.index == 0, np.zeros(shape, np.uint8)

    def release(self):
        pass


def test_cameras(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    app = lib.ColorThresholdVideoProcessing()
    assert app.resolution == app.videores == (1280, 720)
    app.stop()
    with pytest.raises(OSError, match="Cannot read from webcam"):
        lib.ColorThresholdVideoProcessing(1)


def test_bad_arguments(still, tmp_path):
    with pytest.raises(FileNotFoundError, match="nothing.mp4"):
        lib.EdgeDetectVideoProcessing(tmp_path / "nothing.mp4")
    for arguments in ({"videosource": 1.5}, {"pxtype_in": 0}, {"scale": 0}):
        with pytest.raises(ValueError, match=next(iter(arguments))):
            lib.VideoApplication("any.xclbin", **{"videosource": still} | arguments)


def test_a_stock_application_takes_no_names_from_the_users_kernels(load):
    lib.DenoiseTPVideoProcessing._design.cache_clear()
    app_of(lambda: None).to_json()  # a trace restarts the names
    load(lib.DenoiseTPVideoProcessing)
    assert lib.Median().name == "median_0"
