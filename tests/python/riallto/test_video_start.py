"""An application that cannot run fails where it is started."""

import threading

import IPython.display
import numpy as np
import pytest
from PIL import Image

import tilewright as tw
from npu.utils.xbutil import XBUtil
from tilewright import lib

FRAME = np.zeros((720, 5120), np.uint8)


class ByRows(tw.AppBuilder):
    def __init__(self, statement):
        super().__init__()
        source = f"void step(uint8_t *x, uint8_t *y) {{ {statement}; }}"
        self.kernel = tw.Kernel(source, requires_boilerplate=True, outputs={"y": "x"})

    def callgraph(self, x, y):
        for row in range(len(x)):
            y[row] = self.kernel(x[row])


class OutputFirst(ByRows):
    def callgraph(self, y, x):
        super().callgraph(x, y)


@pytest.fixture
def displayed(monkeypatch):
    monkeypatch.setattr(IPython.display, "display", (widgets := []).append)
    return widgets


@pytest.fixture
def still(tmp_path):
    Image.new("RGB", (64, 36), (150, 150, 150)).save(tmp_path / "still.png")
    return tmp_path / "still.png"


@pytest.mark.parametrize(
    ("statement", "frame"),
    [("__builtin_trap()", FRAME), ("memcpy(y, x, 5120)", np.zeros((800, 5120), np.uint8))],
)
def test_start_raises_and_leaves_nothing_behind(statement, frame, still, tmp_path, displayed):
    xclbin = ByRows(statement).compile(frame, frame).save(tmp_path)
    for player in (lib.VideoApplication(xclbin, still), lib.ImageLooper720p(still, xclbin, {})):
        with pytest.raises(tw.Error):
            player.start()
        player.stop()
    assert not displayed and not XBUtil().app_exists("ByRows")
    assert "tilewright-video" not in [thread.name for thread in threading.enumerate()]


def test_a_callgraph_may_name_its_output_first(still, tmp_path, displayed):
    xclbin = OutputFirst("memcpy(y, x, 5120)").compile(FRAME, FRAME.copy()).save(tmp_path)
    application = lib.VideoApplication(xclbin, still)
    application.start()
    application.stop()
    assert (np.asarray(application.thread._process._out)[..., :3] == 150).all()
