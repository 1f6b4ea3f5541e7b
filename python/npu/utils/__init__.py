"""Lists of what the library holds, image helpers, and a view of the loaded applications."""

from npu.utils import appviz, display_widget, test_device, xbutil

# Three functions hide their modules. Those are loaded by then, so importing one again does not undo that.
from npu.utils.aiekernels import aiekernels
from npu.utils.imgplot import image_plot
from npu.utils.imgread import OpenCVImageReader
from npu.utils.nputop import nputop
from npu.utils.videoapps import videoapps

__all__ = [
    "OpenCVImageReader",
    "aiekernels",
    "appviz",
    "display_widget",
    "image_plot",
    "nputop",
    "test_device",
    "videoapps",
    "xbutil",
]
