"""Reads a scene from what `Bundle.describe` gives."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tilewright.display.picture.scene import (
    Bridge,
    Cell,
    LegendRow,
    Scene,
    SlotGroup,
    StreamPath,
    Tile,
    empty_cells,
    size_text,
)

Json = Mapping[str, Any]

# Where a switch output leads: the step to the next tile, and the side on which it arrives.
_ACROSS = {
    "North": (0, 1, "South"),
    "South": (0, -1, "North"),
    "East": (1, 0, "West"),
    "West": (-1, 0, "East"),
}


def _tile(pair: Any) -> Tile:
    return pair[0], pair[1]


def _channel_name(end: Json) -> str:
    return end["port"] if end["channel"] is None else f"{end['direction']} {end['channel']}"


def _end_name(end: Json) -> str:
    return f"{_channel_name(end)} of {_tile(end['tile'])}"


def _ends(route: Json) -> list[Json]:
    return [route["source"], *route["sinks"]]


class _Colours:
    """One colour for all the buffers and channels that streams join."""

    def __init__(self, routes: list[Json]) -> None:
        self._joined: dict[str, str] = {}
        self._colours: dict[str, int] = {}
        for route in routes:
            first, *others = (name for end in _ends(route) for name in (_end_name(end), *end["buffers"]))
            for name in others:
                if self._leader(name) != self._leader(first):
                    self._joined[self._leader(name)] = self._leader(first)

    def _leader(self, name: str) -> str:
        while name in self._joined:
            name = self._joined[name]
        return name

    def of(self, name: str) -> int:
        return self._colours.setdefault(self._leader(name), len(self._colours))


def _branches(route: Json) -> list[list[Tile]]:
    to_input: dict[tuple[Tile, str], list[Tile]] = {}
    to_output: dict[tuple[Tile, str], list[Tile]] = {}
    for hop in route["hops"]:
        tile = _tile(hop["tile"])
        path = to_output[tile, hop["output"]] = to_input.get((tile, hop["input"]), [tile])
        side, _, number = hop["output"].partition(" ")
        if side in _ACROSS:
            right, up, arrival = _ACROSS[side]
            neighbour = tile[0] + right, tile[1] + up
            to_input[neighbour, f"{arrival} {number}"] = [*path, neighbour]
    return [to_output[_tile(sink["tile"]), sink["port"]] for sink in route["sinks"]]


def _named_buffers(tile: Json, colours: _Colours) -> list[SlotGroup]:
    buffers: dict[str, SlotGroup] = {}
    for region in tile["regions"]:
        name = re.sub(r" lane \d+$", "", region["name"])  # a split or a concat takes one line
        colour = colours.of(region["name"]) if region["kind"] in ("slot", "constant", "store") else None
        buffers.setdefault(name, SlotGroup(name, colour)).slots.append((region["address"], region["bytes"]))
    return list(buffers.values())


def _channel_buffers(tile: Json, colours: _Colours) -> Iterator[SlotGroup]:
    """Where no manifest names the buffers, the descriptors still show those that the DMA moves."""
    covered: list[range] = []
    for ring in tile["rings"]:
        slots = []
        for descriptor in ring["descriptors"]:
            span = range(descriptor["address"], descriptor["address"] + descriptor["bytes"])
            is_new = not any(span.start < other.stop and other.start < span.stop for other in covered)
            if is_new and descriptor["tile"] == tile["tile"] and span.stop <= tile["memory_bytes"]:
                covered.append(span)
                slots.append((span.start, len(span)))
        if slots:
            end = {**ring, "tile": tile["tile"]}
            yield SlotGroup(_channel_name(end), colours.of(_end_name(end)), slots)


def _bridges(ring: Json, colours: _Colours) -> Iterator[Bridge]:
    name, home = ring["name"] or "a buffer", _tile(ring["tile"])
    for writer in map(_tile, ring["writers"]):
        if writer != home:
            yield Bridge(f"{writer} writes {name} in the memory of {home}", colours.of(name), writer, home)
    for reader in map(_tile, ring["readers"]):
        if reader != home:
            yield Bridge(f"{reader} reads {name} in the memory of {home}", colours.of(name), home, reader)


def _work_of(names: list[str], description: Json) -> list[str]:
    """The user's kernels by name, and in place of generated ones the operators that they run."""
    generated = {instance["name"] for instance in description["instances"] if instance["is_generated"]}
    operators = {f"{each['name']}, line {each['line']}": None for each in description["operators"]}
    return [name for name in names if name not in generated] + list(
        operators if generated & set(names) else ()
    )


def _cascades(instances: list[Json], colours: _Colours) -> Iterator[Bridge]:
    for sender in instances:
        if (index := sender["cascade_to"]) in range(len(instances)):
            label = f"cascade: {sender['name']} → {instances[index]['name']}"
            yield Bridge(
                label, colours.of("cascade"), _tile(sender["tile"]), _tile(instances[index]["tile"]), True
            )


def _host_names(end: Json, buffers: list[Json]) -> str:
    """A bundle may lack the instructions, which tell the buffers that a channel moves."""
    labels = {buffer["name"]: buffer["label"] for buffer in buffers}
    return ", ".join(labels.get(name) or name for name in end["buffers"]) or f"channel {end['channel']}"


def scene_of_bundle(description: Json) -> Scene:
    routes = [
        route
        for route in description["routes"]
        if route["sinks"] and not route["source"]["port"].startswith(("Control", "Trace"))
    ]
    colours = _Colours(routes)
    columns, rows = description["columns"], description["rows"]
    scene = Scene(
        description["application"], description["device"], columns, rows, empty_cells(columns, rows)
    )

    for tile in description["tiles"]:
        cell = Cell(
            _tile(tile["tile"]), tile["kind"], tile["memory_bytes"], _work_of(tile["instances"], description)
        )
        if not cell.kernels and tile["program_bytes"]:
            cell.kernels = [f"{size_text(tile['program_bytes'])} of code"]
        if cell.capacity:
            cell.buffers = _named_buffers(tile, colours) or list(_channel_buffers(tile, colours))
            cell.buffers.sort(key=lambda buffer: buffer.name)
        scene.cells[cell.tile] = cell

    for route in routes:
        colour = colours.of(_end_name(route["source"]))
        names = [" ".join([*end["buffers"], f"[{_end_name(end)}]"]) for end in _ends(route)]
        scene.streams.append(StreamPath(f"{names[0]} → {', '.join(names[1:])}", colour, _branches(route)))
        for end in _ends(route):
            cell = scene.cells[_tile(end["tile"])]
            if cell.kind == "interface":
                is_input = end is route["source"]
                text = _host_names(end, description["buffers"])
                cell.transfers.append(LegendRow(text, "from host" if is_input else "to host", colour))

    scene.bridges = [bridge for ring in description["shared_rings"] for bridge in _bridges(ring, colours)]
    scene.bridges += _cascades(description["instances"], colours)
    scene.configurations = description["configurations"]
    return scene
