"""Riallto's module paths, and the helpers that exist only for its programs."""

import importlib
import subprocess
import sys
import time
import xml.etree.ElementTree as ElementTree

import IPython.display
import matplotlib
import numpy as np
import pytest
from PIL import Image

import npu
import tilewright as tw
from npu.build import is_win_path, is_wsl_win_path, wslpath
from npu.utils import test_device as device
from npu.utils import xbutil

NAMES = {
    "npu": "ReprDict kernel_magic nputop __supported_driver__",
    "npu.build.appbuilder": "AppBuilder",
    "npu.build.appmetadata": "AppMetada",
    "npu.build.buffers": "Buffer ITBuffer MTBuffer",
    "npu.build.itkernel": "ITRead ITWrite",
    "npu.build.kernel": "Kernel",
    "npu.build.kernelbuilder": "KernelObjectBuilder",
    "npu.build.kernelmeta": "KernelMeta",
    "npu.build.mtkernel": "MTPassThrough MTSplit MTConcat",
    "npu.build.port": "Port BufferPort RTPPort",
    "npu.lib": "InRange pxtype VideoApplication DenoiseDPVideoProcessing RGB720pBuilder ImageLooper720p",
    "npu.lib.applications.videoapps": "pxtype VideoApplication EdgeDetectVideoProcessing",
    "npu.lib.graphs.graph_1ct": "RGB720pBuilder",
    "npu.lib.graphs.image_looper_720p": "ImageLooper720p",
    "npu.lib.kernels.plusn": "Plus1 PlusN",
    "npu.lib.kernels.threshold": "ThresholdRgba ThresholdGrayscale RgbaRtpThres",
    "npu.runtime": "AppRunner PynqBuffer Sequence",
    "npu.utils": "nputop videoapps aiekernels image_plot OpenCVImageReader",
    "npu.utils.appviz": "AppViz",
    "npu.utils.display_widget": "DisplayImage",
}


@pytest.mark.parametrize("module", NAMES)
def test_names_are_tilewrights_own_objects(module):
    for name in NAMES[module].split():
        found = getattr(importlib.import_module(module), name)
        assert found is getattr(tw, name, getattr(tw.lib, name, found))


def test_listings():
    kernels = npu.utils.aiekernels()
    assert len(kernels) == 24 and kernels == sorted(kernels)
    assert all(isinstance(getattr(npu.lib, name)(), tw.Kernel) for name in kernels)
    assert len(npu.utils.videoapps()) == 7 and npu.utils.videoapps()[-1] == "VideoApplication"


def test_optional_packages_load_on_demand_and_are_named_when_missing():
    program = """if True:
        import sys, npu
        npu.lib, npu.utils, npu.build, npu.runtime
        assert not {"cv2", "matplotlib", "PIL", "IPython", "ipywidgets"} & set(sys.modules)
        sys.modules["cv2"] = sys.modules["ipywidgets"] = None
        for use in (npu.lib.EdgeDetectVideoProcessing, npu.utils.display_widget.DisplayImage):
            try:
                use()
            except ImportError as error:
                print(error)
    """
    printed = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert "tilewright[video]" in printed and "tilewright[notebook]" in printed


def test_windows_paths():
    assert is_win_path("C:\\a\\b")
    assert wslpath("C:\\a\\b") == "/mnt/c/a/b"
    assert wslpath("\\\\wsl.localhost\\Ubuntu\\home\\a") == "/home/a"
    assert is_wsl_win_path("\\\\wsl.localhost\\Ubuntu") and not is_wsl_win_path("C:\\a")
    assert wslpath("/home/a") == "/home/a" and not is_win_path("/home/a")


class Invert(tw.AppBuilder):
    def callgraph(self, x):
        return tw.lib.Inverse(tw.MTPassThrough(x), x.nbytes)


def test_loaded_applications_are_listed_until_a_reset(monkeypatch, capsys):
    assert device.get_device_status() == "OK"
    assert device.version_to_tuple(device.get_driver_version()) == (10, 1109, 8, 100)
    device.reset_npu()
    shown = []
    with monkeypatch.context() as notebook:
        notebook.setattr(xbutil, "running_shell", lambda: True)
        notebook.setattr(IPython.display, "display", shown.append)
        npu.nputop()

    design = Invert("<b>").compile(np.zeros(64, np.uint8))
    runners = [design.load(), design.load()]
    util = xbutil.XBUtil()
    assert util.list_apps() == [{"<b>": {"start_col": start, "num_cols": 1}} for start in (0, 1)]
    assert (util.app_count, util.app_exists("<b>"), util.app_exists("b")) == (2, True, False)
    npu.nputop()
    assert capsys.readouterr().out.count("<b>") == 2
    deadline = time.monotonic() + 30
    while "&lt;b&gt;" not in shown[0].value:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    shown[0].close()

    runners.pop().close()
    assert util.app_count == 1
    assert device.reset_npu().returncode == 0
    assert util.loaded_functions == []


def test_appviz_draws_from_metadata_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.zeros(64, np.uint8)
    for metadata in (Invert().to_json(x), Invert().to_metadata(x)):
        npu.utils.appviz.AppViz(metadata).save()
        texts = [element.text for element in ElementTree.parse("Invert.svg").iter()]
        assert {"inverse_0", "mtbuffer_0", "itbuffer_1", "sketch, 1 column, 1 kernel, 3 streams"} <= set(
            texts
        )


def test_image_helpers(tmp_path, monkeypatch):
    path = tmp_path / "orange.png"
    Image.new("RGB", (1280, 720), (200, 100, 50)).save(path)
    image = npu.utils.OpenCVImageReader(path).img
    gray = npu.utils.OpenCVImageReader(str(path), grayscale=True).img
    assert image[0, 0].tolist() == [200, 100, 50, 255] and gray[0, 0] == 124
    Image.new("RGB", (30, 20)).save(path)
    assert npu.utils.OpenCVImageReader(path, any_resolution=True).img.shape == (20, 30, 4)
    with pytest.raises(ValueError, match="is not compatible. Supported resolution: "):
        npu.utils.OpenCVImageReader(path)

    matplotlib.use("agg")
    from matplotlib import pyplot

    monkeypatch.setattr(pyplot, "show", lambda: None)
    npu.utils.image_plot(image, gray)
    assert [panel.images[0].get_array().shape for panel in pyplot.gcf().axes] == [(720, 1280, 3), (720, 1280)]
    pyplot.close()
