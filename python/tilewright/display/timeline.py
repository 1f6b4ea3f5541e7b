"""The estimated course of one call: when each kernel, stream and instruction is busy."""

import json
import math
from collections import defaultdict
from typing import Any

from tilewright._core.support import write_files
from tilewright.display.summaries import INK, svg_text
from tilewright.files import PathLike

_LABEL_WIDTH, _PLOT_WIDTH, _USE_WIDTH = 260, 640, 48
_TOP, _ROW, _BOTTOM = 34, 18, 26
_LABEL_CHARACTERS = 42
_COLOURS = {"kernel": "#e07b39", "transfer": "#3b8fd4", "instruction": "#8f8f9d"}


class Timeline:
    """An estimate, not a measurement. It draws itself in a notebook."""

    def __init__(self, trace: str) -> None:
        self._trace = trace
        parsed = json.loads(trace)
        self.events: list[dict[str, Any]] = parsed["traceEvents"]
        self.seconds: float = parsed["otherData"]["seconds"]
        self.bottleneck: str = parsed["otherData"]["bottleneck"]

    def save(self, path: PathLike) -> None:
        """Write JSON in the Trace Event format, which https://ui.perfetto.dev opens."""
        write_files([(path, self._trace)])

    def __repr__(self) -> str:
        return f"<Timeline: {self._summary()}>"

    def _summary(self) -> str:
        return f"an estimated {self.seconds * 1e6:,.1f} µs with the launch; bottleneck: {self.bottleneck}"

    def _repr_svg_(self) -> str:
        names = {e["tid"]: e["args"]["name"] for e in self.events if e["ph"] == "M" and "tid" in e}
        tracks: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
        for event in self.events:
            if event["ph"] == "X":
                tracks[event["tid"]].append(event)
        span = max((track[-1]["ts"] + track[-1]["dur"] for track in tracks.values()), default=0) or 1
        width, bottom = _LABEL_WIDTH + _PLOT_WIDTH + _USE_WIDTH, _TOP + _ROW * len(tracks)
        rows = [
            _row(names[tid], track, span, _TOP + _ROW * row)
            for row, (tid, track) in enumerate(tracks.items())
        ]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + _BOTTOM}" '
            f'viewBox="0 0 {width} {bottom + _BOTTOM}" font-family="sans-serif" font-size="11" fill="{INK}">'
            f'<text x="4" y="18" font-size="13">One call takes {svg_text(self._summary())}</text>'
            f"{_axis(span, bottom)}{''.join(rows)}</svg>"
        )


def _axis(span: float, bottom: int) -> str:
    power = 10 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if span / (power * factor) <= 8)
    parts = []
    for tick in range(int(span / step) + 1):
        x = _LABEL_WIDTH + tick * step / span * _PLOT_WIDTH
        parts.append(
            f'<path d="M{x:.1f} {_TOP}V{bottom + 4}" stroke="{INK}" opacity="0.3"/>'
            f'<text x="{x:.1f}" y="{bottom + 16}" text-anchor="middle">{tick * step:g} µs</text>'
        )
    return "".join(parts)


def _row(name: str, track: list[dict[str, Any]], span: float, y: int) -> str:
    """Each pixel is shaded by the share of its time that is busy, so any number of events draws truly."""
    busy = [0.0] * _PLOT_WIDTH
    for event in track:
        start = event["ts"] / span * _PLOT_WIDTH
        end = start + event["dur"] / span * _PLOT_WIDTH
        density = event["args"]["busy"]
        for pixel in range(int(start), min(math.ceil(end), _PLOT_WIDTH)):
            busy[pixel] += (min(end, pixel + 1) - max(start, pixel)) * density
    shades = [math.ceil(share * 10 - 1e-6) / 10 for share in busy]
    bars, first = [], 0
    for pixel in range(1, _PLOT_WIDTH + 1):
        if pixel == _PLOT_WIDTH or shades[pixel] != shades[first]:
            if shades[first] > 0:
                bars.append(
                    f'<rect x="{_LABEL_WIDTH + first}" y="{y + 2}" width="{pixel - first}" '
                    f'height="{_ROW - 4}" opacity="{0.2 + 0.8 * shades[first]:.2f}"/>'
                )
            first = pixel
    label = name if len(name) <= _LABEL_CHARACTERS else name[: _LABEL_CHARACTERS - 1] + "…"
    return (
        f"<g><title>{svg_text(name)}</title>"
        f'<text x="{_LABEL_WIDTH - 8}" y="{y + 13}" text-anchor="end">{svg_text(label)}</text>'
        f'<g fill="{_COLOURS[track[0]["cat"]]}" shape-rendering="crispEdges">{"".join(bars)}</g>'
        f'<text x="{_LABEL_WIDTH + _PLOT_WIDTH + 8}" y="{y + 13}">{sum(busy) / _PLOT_WIDTH:.0%}</text></g>'
    )
