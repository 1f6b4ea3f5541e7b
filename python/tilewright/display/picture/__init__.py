"""An animated SVG of a design on the array: kernels, buffers, memory use and routes."""

from collections.abc import Mapping
from typing import Any

from tilewright._core.bundle import Bundle
from tilewright._core.codegen import MappedGraph
from tilewright.display.picture.from_bundle import scene_of_bundle
from tilewright.display.picture.from_handoff import name_kernels, scene_of_handoff
from tilewright.display.picture.svg import render


def draw(bundle: Bundle, handoff: Mapping[str, Any] | None = None) -> str:
    """What the bundle's configuration sets up. Without a manifest, only `handoff` names the kernels."""
    scene = scene_of_bundle(bundle.describe())
    if handoff and not bundle.has_manifest:
        name_kernels(scene, handoff)
    return render(scene)


def draw_placement(placed: MappedGraph) -> str:
    """A design that is not compiled. It has no instructions to tell which host buffers a channel moves."""
    description = placed.bundle_to_draw().describe()
    moved = placed.host_channels()
    for route in description["routes"]:
        for end in (route["source"], *route["sinks"]):
            column, row = end["tile"]
            if row == 0 and end["channel"] is not None:
                end["buffers"] = sorted(moved[column, end is not route["source"], end["channel"]])
    return render(scene_of_bundle(description))


def draw_handoff(handoff: Mapping[str, Any]) -> str:
    """Where a hand-off puts its kernels, and how it connects them."""
    return render(scene_of_handoff(handoff))
