"""Turns a scene into SVG. Users' names go in only as text nodes."""

import itertools
import math
import unicodedata
from xml.etree.ElementTree import Element, SubElement, tostring

from tilewright.display.picture import layout as grid
from tilewright.display.picture.layout import Box, CardGrid, Point
from tilewright.display.picture.scene import Cell, LegendRow, Scene, size_text
from tilewright.display.picture.style import SHEET, hue

_PADDING = 10
_CHARACTER = 6.63  # the advance of the 11 px monospace fonts
_CORNER = 6
_ARROW = 7
_LEGEND_HEIGHT = 34
_STROKES = {
    "stream": ("tw-casing", "tw-wire", "tw-flow"),
    "shared memory": ("tw-wire tw-shared", "tw-flow"),
    "cascade": ("tw-wire tw-shared", "tw-wire"),
}
# Past this many streams, beads would hide the lines. They then run only on the stream under the pointer.
_MAX_BEADED_STREAMS = 24


def _add(
    parent: Element, tag: str, style: str = "", text: str | None = None, **attributes: float | str
) -> Element:
    values = {name: value if isinstance(value, str) else f"{value:.6g}" for name, value in attributes.items()}
    element = SubElement(parent, tag, {"class": style} | values if style else values)
    if text is not None:  # XML cannot hold control characters, even escaped
        element.text = "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text)
    return element


def _group(parent: Element, style: str, tooltip: str) -> Element:
    group = _add(parent, "g", style)
    _add(group, "title", text=tooltip)
    return group


def _fitted(text: str, room: float) -> str:
    """`text`, cut to `room`. It keeps the number at a name's end, and the start of a port's name."""
    wide = any(unicodedata.east_asian_width(character) in "WF" for character in text)
    count = max(8, int(room / (_CHARACTER * (2 if wide else 1))))
    owner, dot, port = text.rpartition(".")
    if len(text) > count and dot and len(port) > 4:
        text = f"{owner}.{port[: max(3, count - len(owner) - 2)]}…"
    return text if len(text) <= count else f"{text[: count // 2]}…{text[-((count - 1) // 2) :]}"


def _toward(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _xy(point: Point) -> str:
    return f"{point[0]:.6g} {point[1]:.6g}"


def _rounded(points: list[Point]) -> str:
    path = f"M{_xy(points[0])}"
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        radius = min(_CORNER, math.dist(before, corner) / 2, math.dist(corner, after) / 2)
        path += f"L{_xy(_toward(corner, before, radius))}Q{_xy(corner)} {_xy(_toward(corner, after, radius))}"
    return f"{path}L{_xy(points[-1])}"


def _arrows(group: Element, wires: list[list[Point]], kind: str = "stream") -> None:
    """Lines with beads that run along them. A stream's casing shows which of two that cross is on top."""
    wires = [points for points in wires if len(points) > 1]
    bases = [_toward(points[-1], points[-2], _ARROW) for points in wires]
    path = "".join(_rounded([*points[:-1], base]) for points, base in zip(wires, bases, strict=True))
    for style in _STROKES[kind]:
        _add(group, "path", style, d=path)
    spread = 0.6 if kind == "stream" else 0.9
    for (*_, tip), (x, y) in zip(wires, bases, strict=True):
        dx, dy = (tip[1] - y) * spread, (x - tip[0]) * spread
        _add(group, "path", "tw-solid", d=f"M{_xy(tip)}L{_xy((x + dx, y + dy))}L{_xy((x - dx, y - dy))}Z")


def _colour(colour: int | None) -> str:
    return "tw-reserved" if colour is None else hue(colour)


def _kernels(card: Element, names: list[str], box: Box, y: float) -> float:
    rows = [(name, name) for name in names]
    if len(rows) > grid.MAX_KERNELS:
        rest = names[grid.MAX_KERNELS - 1 :]
        rows[grid.MAX_KERNELS - 1 :] = [(f"{len(rest)} more", "\n".join(rest))]
    for text, tooltip in rows:
        pill = _group(card, "", tooltip)
        _add(pill, "rect", "tw-kernel", x=box.x, y=y, width=box.width, height=grid.KERNEL_HEIGHT - 4, rx=6)
        _add(pill, "circle", "tw-beat", cx=box.x + 11, cy=y + 10, r=3.5)
        _add(pill, "text", "tw-name", _fitted(text, box.width - 26), x=box.x + 21, y=y + 14)
        y += grid.KERNEL_HEIGHT
    return y


def _lines(card: Element, lines: list[LegendRow], box: Box, y: float) -> None:
    rows = [(line, f"{line.text}  {line.detail}") for line in lines]
    if len(rows) > grid.MAX_LINES:
        rest = [tooltip for _, tooltip in rows[grid.MAX_LINES - 1 :]]
        rows[grid.MAX_LINES - 1 :] = [(LegendRow(f"{len(rest)} more", "", None), "\n".join(rest))]
    for line, tooltip in rows:
        row = _group(card, _colour(line.colour), tooltip)
        _add(row, "rect", "tw-solid", x=box.x, y=y + 4, width=7, height=7, rx=2)
        room = box.width - 18 - 6.2 * len(line.detail)
        _add(row, "text", "", _fitted(line.text, room), x=box.x + 12, y=y + 11)
        _add(row, "text", "tw-note tw-end", line.detail, x=box.right, y=y + 11)
        y += grid.LINE_HEIGHT


def _memory_bar(card: Element, cell: Cell, box: Box) -> None:
    """The tile's memory from its first address to its last, with each buffer where it lies."""
    width, y = box.width - 36, box.bottom - 16
    bar = _group(card, "", f"{cell.used:,} of {cell.capacity:,} bytes")
    _add(bar, "rect", "tw-track", x=box.x, y=y, width=width, height=7, rx=2)
    _add(
        bar, "text", "tw-note tw-end", f"{math.ceil(100 * cell.used / cell.capacity)}%", x=box.right, y=y + 7
    )
    scale = width / cell.capacity
    for buffer in cell.buffers:
        slots = _group(bar, _colour(buffer.colour), buffer.name)
        for address, size in buffer.slots:
            length = max(1, size * scale - 0.5)
            _add(slots, "rect", "tw-solid", x=box.x + address * scale, y=y, width=length, height=7)


def _card(root: Element, cell: Cell, box: Box, is_idle: bool) -> None:
    card = _add(root, "g")
    style = "tw-card tw-idle" if is_idle else f"tw-card tw-{cell.kind}"
    _add(card, "rect", style, x=box.x, y=box.y, width=box.width, height=box.height, rx=9)
    inner = Box(box.x + _PADDING, box.y, box.width - 2 * _PADDING, box.height)
    capacity = f", {size_text(cell.capacity)}" if cell.capacity else ""
    _add(card, "text", "tw-note", f"{cell.kind} tile{capacity}", x=inner.x, y=box.y + 17)
    _add(card, "text", "tw-note tw-end", "({}, {})".format(*cell.tile), x=inner.right, y=box.y + 17)
    _lines(card, cell.lines(), inner, _kernels(card, cell.kernels, inner, box.y + grid.TITLE_HEIGHT))
    if cell.buffers:
        _memory_bar(card, cell, inner)


def _legend(root: Element, y: float, has_cascade: bool) -> None:
    for indent, kind in zip((0, 100, 240)[: 2 + has_cascade], _STROKES, strict=False):
        x = grid.MARGIN + indent
        _arrows(_add(root, "g", "tw-reserved"), [[(x, y), (x + 34, y)]], kind)
        _add(root, "text", "tw-note", kind, x=x + 40, y=y + 4)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def render(scene: Scene) -> str:
    layout = CardGrid(scene)
    width, height = layout.right + grid.MARGIN, layout.bottom + _LEGEND_HEIGHT + 8
    kernels = sum(len(cell.kernels) for cell in scene.cells.values())
    counts = ((scene.columns, "column"), (kernels, "kernel"), (len(scene.streams), "stream"))
    summary = ", ".join([scene.device, *itertools.starmap(_counted, counts)])
    if scene.configurations > 1:
        summary += f"; the first of {scene.configurations} configurations"

    size = {"width": f"{width:g}", "height": f"{height:g}", "viewBox": f"0 0 {width:g} {height:g}"}
    fluid = {"class": "tw-picture", "style": "max-width:100%;height:auto", "role": "img"}
    root = Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | size | fluid)
    _add(root, "title", text=f"{scene.title}: {summary}")
    _add(root, "style", text=SHEET)
    _add(root, "rect", "tw-page", x=0.5, y=0.5, width=width - 1, height=height - 1, rx=14)
    title = _fitted(scene.title, (width - 2 * grid.MARGIN) * 0.62)
    _add(root, "text", "tw-title", title, x=grid.MARGIN, y=grid.MARGIN + 14)
    _add(root, "text", "tw-note", summary, x=grid.MARGIN, y=grid.MARGIN + 33)

    ends = {branch[end] for stream in scene.streams for branch in stream.branches for end in (0, -1)}
    for tile, cell in scene.cells.items():
        _card(
            root,
            cell,
            layout.cards[tile],
            not (cell.kernels or cell.buffers or cell.transfers or tile in ends),
        )
    for index, stream in enumerate(scene.streams):
        style = f"{hue(stream.colour)} tw-stream{' tw-dense' * (len(scene.streams) > _MAX_BEADED_STREAMS)}"
        _arrows(_group(root, style, stream.label), list(layout.wires(index, stream)))
    for bridge in scene.bridges:
        kind = "cascade" if bridge.is_cascade else "shared memory"
        _arrows(_group(root, hue(bridge.colour), bridge.label), [layout.span(bridge)], kind)
    _legend(root, layout.bottom + _LEGEND_HEIGHT - 12, any(bridge.is_cascade for bridge in scene.bridges))
    return tostring(root, encoding="unicode") + "\n"
