"""Reads a scene from a hand-off, which has the kernels' tiles and their connections but no routes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from tilewright.display.picture.scene import LegendRow, Scene, StreamPath, Tile, empty_cells

_FIXED_TILES = {"IT": (0, 0), "MT": (0, 1)}
_ROWS = 6


def _direct(source: Tile, sink: Tile) -> list[Tile]:
    """Along the source's column, then along the sink's row."""
    up, right = (1 if sink[axis] >= source[axis] else -1 for axis in (1, 0))
    path = [(source[0], row) for row in range(source[1], sink[1], up)]
    return path + [(column, sink[1]) for column in range(source[0], sink[0] + right, right)]


def scene_of_handoff(handoff: Mapping[str, Any]) -> Scene:
    nodes = handoff["kernels"]
    tiles: dict[str, Tile] = {
        name: _FIXED_TILES.get(node["type"]) or tuple(node["tloc"]) for name, node in nodes.items()
    }
    columns = 1 + max((column for column, _ in tiles.values()), default=0)
    scene = Scene(handoff["application"], "sketch", columns, _ROWS, empty_cells(columns, _ROWS))

    sinks = defaultdict(list)
    for connection in handoff.get("connections", {}).values():
        if connection["srckernel"] in tiles:  # not the user, who writes the scalars
            sinks[connection["srckernel"], connection["srcport"]].append(connection["sinkkernel"])
    colours: dict[str, int] = {}
    for colour, ((source, port), names) in enumerate(sinks.items()):
        branches = [_direct(tiles[source], tiles[name]) for name in names]
        scene.streams.append(StreamPath(f"{source}.{port} → {', '.join(names)}", colour, branches))
        colours = dict.fromkeys(names, colour) | colours | {source: colour}

    for name, node in nodes.items():
        cell = scene.cells[tiles[name]]
        if node["type"] == "CT":
            cell.kernels.append(name)
        else:
            cell.transfers.append(LegendRow(name, node.get("mtmode", "host"), colours.get(name)))
    return scene


def name_kernels(scene: Scene, handoff: Mapping[str, Any]) -> None:
    """Puts the hand-off's kernels on their tiles, in place of whatever stood there."""
    kernels = {
        name: node.get("tloc")
        for name, node in handoff.get("kernels", {}).items()
        if node.get("type") == "CT"
    }
    for tile, cell in scene.cells.items():
        cell.kernels = [
            name for name, place in kernels.items() if place in (tile, list(tile))
        ] or cell.kernels
