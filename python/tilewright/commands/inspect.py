"""Print an xclbin's tiles, routes, descriptor rings, locks and instructions."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from tilewright.commands import validate
from tilewright.running.validation import open_bundle

Json = dict[str, Any]


def configure(parser: argparse.ArgumentParser) -> None:
    validate.configure(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    bundle = open_bundle(arguments.xclbin, arguments.instructions)
    description = bundle.describe()
    description["unchecked"] = [] if bundle.has_manifest else bundle.examine()[1]
    if arguments.json:
        print(json.dumps(description, indent=2))
    else:
        for line in _lines(description):
            # Names come from the file, and must not drive the terminal.
            print(line if line.isprintable() else ascii(line)[1:-1])
    return 0


def _tile(tile: list[int]) -> str:
    return f"({tile[0]}, {tile[1]})"


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield from ("", title)
        yield from (f"  {line}" for line in lines)


def _lines(bundle: Json) -> Iterator[str]:
    producer = f"Tilewright {bundle['producer']}" if bundle["producer"] else "another tool"
    columns = f"{bundle['columns']} column{'s' * (bundle['columns'] > 1)}"
    device = f"{bundle['device']}{' or later' * bundle['device_assumed']}"
    yield f"{bundle['application']}: {columns} of {device}, written by {producer}"
    yield f"uuid {bundle['uuid']}; {'has' if bundle['has_machine_code'] else 'no'} machine code for the NPU"
    if bundle["configurations"] > 1:
        yield f"a call goes through {bundle['configurations']} configurations; this is the first"
    variables = [
        f"{each['name']} = {each['value']}, at most {each['maximum']}" for each in bundle["variables"]
    ]
    yield from _section("Variables", variables)
    yield from _section("Host buffers", [_buffer(buffer) for buffer in bundle["buffers"]])
    yield from _section("Tiles", [line for tile in bundle["tiles"] for line in _tile_lines(tile)])
    yield from _section("Rings in a neighbour's memory", [_shared(ring) for ring in bundle["shared_rings"]])
    yield from _section("Cascades", list(_cascades(bundle["instances"])))
    yield from _section("Routes", [line for route in bundle["routes"] for line in _route_lines(route)])
    instructions = [f"{number:4}  {step['text']}" for number, step in enumerate(bundle["instructions"])]
    if unlisted := bundle["instruction_count"] - len(instructions):
        instructions.append(f"and {unlisted:,} more")
    yield from _section("Instructions", instructions)
    yield from _section("Not checked by validate", bundle["unchecked"])


def _cascades(instances: list[Json]) -> Iterator[str]:
    for sender in instances:
        if (receiver := sender["cascade_to"]) in range(len(instances)):
            yield f"{sender['name']} -> {instances[receiver]['name']}"


def _buffer(buffer: Json) -> str:
    moved = f"reads {buffer['bytes_read']:,} bytes, writes {buffer['bytes_written']:,}"
    label = f" ({buffer['label']})" if buffer["label"] not in ("", buffer["name"]) else ""
    return f"{buffer['name']}{label}: {tuple(buffer['shape'])} {buffer['dtype']}; {moved}"


def _tile_lines(tile: Json) -> Iterator[str]:
    facts = list(tile["instances"])
    if tile["program_bytes"]:
        facts.append(f"{tile['program_bytes']:,} bytes of program")
    if tile["memory_used"]:
        facts.append(f"{tile['memory_used']:,} of {tile['memory_bytes']:,} bytes used")
    if not (facts or tile["locks"] or tile["rings"]):
        return
    yield f"{_tile(tile['tile'])} {tile['kind']} tile{': ' * bool(facts)}{', '.join(facts)}"
    for region in sorted(tile["regions"], key=lambda region: region["address"]):
        yield f"  {region['address']:#07x} {region['bytes']:>7,} bytes  {region['name']}"
    for lock in tile["locks"]:
        yield f"  lock {lock['id']} = {lock['value']}  {lock['meaning'] or ''}".rstrip()
    for ring in tile["rings"]:
        laps = "for ever" if ring["cyclic"] else f"x {ring['repeats']}"
        yield f"  {ring['direction']} {ring['channel']}, {laps}{', out of order' * ring['out_of_order']}"
        yield from (f"    {_descriptor(descriptor, tile['tile'])}" for descriptor in ring["descriptors"])


def _descriptor(descriptor: Json, home: list[int]) -> str:
    def elsewhere(part: Json) -> str:
        return "" if part["tile"] in (home, None) else f" of {_tile(part['tile'])}"

    parts = [f"{descriptor['transfer']} at {descriptor['address']:#x}{elsewhere(descriptor)}"]
    for verb in ("acquire", "release"):
        if step := descriptor[verb]:
            parts.append(f"{verb} lock {step['lock']}{elsewhere(step)} {step['value']:+}")
    return f"descriptor {descriptor['id']}: {'; '.join(parts)}"


def _shared(ring: Json) -> str:
    writers, readers = (", ".join(map(_tile, ring[role])) or "a DMA" for role in ("writers", "readers"))
    size = f"{ring['depth']} x {ring['slot_bytes']:,} bytes in {_tile(ring['tile'])}"
    return f"{ring['name']}: {size}, from {writers} to {readers}"


def _end(end: Json) -> str:
    port = f"{end['direction']} {end['channel']}" if end["direction"] else end["port"]
    buffers = f" [{', '.join(end['buffers'])}]" if end["buffers"] else ""
    return f"{_tile(end['tile'])} {port}{buffers}"


def _route_lines(route: Json) -> Iterator[str]:
    sinks = ", ".join(map(_end, route["sinks"])) or "nowhere"
    packets = "" if route["packet_id"] is None else f", packets with id {route['packet_id']}"
    yield f"{_end(route['source'])} -> {sinks}{packets}{'' if route['complete'] else ' (cut)'}"
    yield from (f"  {_tile(hop['tile'])} {hop['input']} -> {hop['output']}" for hop in route["hops"])
