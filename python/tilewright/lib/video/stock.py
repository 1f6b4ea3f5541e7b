"""The six ready-made video applications: a graph each, and its widgets."""

import copy
import functools
from typing import Any, ClassVar

from tilewright.apprunner import AppRunner
from tilewright.building.tracing.scope import names_kept
from tilewright.design import Design
from tilewright.display import widgets
from tilewright.files import PathLike
from tilewright.lib.video import graphs
from tilewright.lib.video.application import VideoApplication
from tilewright.lib.video.player import pxtype
from tilewright.lib.video.sources import Size

Weights = tuple[int, ...]


def _both_directions(name: str, weights: Weights) -> dict[str, Weights]:
    return {f"{name}_X": weights, f"{name}_Y": weights[0::3] + weights[1::3] + weights[2::3]}


EDGE_OPERATORS: dict[str, Weights] = {
    "LAPLACIAN": graphs.LAPLACIAN,
    "EDGE": (0, -1, 0, -1, 4, -1, 0, -1, 0),
    "SHARPEN": (0, -1, 0, -1, 5, -1, 0, -1, 0),
    **_both_directions("SOBEL", (1, 0, -1, 2, 0, -2, 1, 0, -1)),
    **_both_directions("SCHARR", (3, 0, -3, 10, 0, -10, 3, 0, -3)),
    **_both_directions("PREWITT", (1, 0, -1) * 3),
}


def _slider(name: str, most: int = 255) -> dict[str, Any]:
    return {"type": "slider", "min": 0, "max": most, "name": name}


class _StockApplication(VideoApplication):
    graph: ClassVar[type[graphs.VideoGraph]]
    _widgets: ClassVar[dict[str, Any]] = {}

    def __init__(self, videosource: int | PathLike = 0, scale: float = 1) -> None:
        pixels_out = pxtype.GRAY if self.graph.gray_output else pxtype.RGBA
        super().__init__(self.graph.stem, videosource, pxtype.RGBA, pixels_out, scale)
        self.rtps = copy.deepcopy(self._widgets)

    @classmethod
    @functools.cache
    def _design(cls, size: Size) -> Design:
        builder = cls.graph(size)
        with names_kept():
            return builder.compile(*builder.blank_frames())

    def _load(self) -> AppRunner:
        return self._design(self.videores).load()


class ColorThresholdVideoProcessing(_StockApplication):
    """Thresholds red, green and blue."""

    graph = graphs.ColorThreshold
    _widgets: ClassVar[dict[str, Any]] = {
        "thresholdValue1": _slider("Red"),
        "thresholdValue2": _slider("Green"),
        "thresholdValue3": _slider("Blue"),
        "thresholdType": {
            "type": "dropdown",
            "options": ["BINARY", "BINARY_INV", "TRUNC", "TOZERO", "TOZERO_INV"],
            "name": "Type",
        },
    }


class ScaledColorThresholdVideoProcessing(_StockApplication):
    """Thresholds each quarter of the picture on a tile of its own."""

    graph = graphs.ScaledColorThreshold
    _widgets = ColorThresholdVideoProcessing._widgets


class EdgeDetectVideoProcessing(_StockApplication):
    """Finds edges with a choice of operators, and lays them over the picture."""

    graph = graphs.EdgeDetect
    _widgets: ClassVar[dict[str, Any]] = {
        "alpha": _slider("edges", 16384),
        "beta": _slider("color overlaid", 16384),
        "thresholdValue": _slider("threshold"),
    }

    def _controls(self) -> dict[str, list[Any]]:
        controls = super()._controls()
        options = [
            (name, tuple(graphs.UNIT_WEIGHT * w for w in taps)) for name, taps in EDGE_OPERATORS.items()
        ]
        weights = list(self.app.rtps["filter2dline"].values())
        controls["filter2dline"].append(widgets.choice("operator", options, weights))
        return controls


class ColorDetectVideoProcessing(_StockApplication):
    """Shows only the colours in two ranges of hue."""

    graph = graphs.ColorDetect
    _widgets: ClassVar[dict[str, Any]] = {
        f"thresholdValue{n}l": {
            "type": "hueslider",
            "min": 0,
            "max": 255,
            "rangehigh": f"thresholdValue{n}u",
            "name": f"Hue range {n}",
        }
        for n in (1, 2)
    }


class DenoiseTPVideoProcessing(_StockApplication):
    """Shows the noise that a median filter removes, as a pipeline over four tiles."""

    graph = graphs.DenoiseTaskParallel


class DenoiseDPVideoProcessing(_StockApplication):
    """Removes noise with a median filter, on four rows at a time."""

    graph = graphs.DenoiseDataParallel
