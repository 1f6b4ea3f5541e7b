"""In: a profile. Out: its kernels against a core's limits, as SVG and as text."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tilewright.display.summaries import INK, printable, svg_text

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 320, 56, 80, 14, 40
_COLUMNS, _ROWS = 56, 12
_ROOF, _POINT = "#3b8fd4", "#e07b39"
_X_TITLE, _Y_TITLE = "multiplies for each byte moved", "multiplies a cycle"


class _Point(NamedTuple):
    name: str
    intensity: float
    rate: float


class Roofline:
    """Both axes are logarithmic. A kernel that does not multiply has no place on them."""

    def __init__(self, profile: Mapping[str, Any]) -> None:
        self._peaks: dict[str, int] = profile["roofs"]["macs_per_cycle"]
        self._bandwidth: int = profile["roofs"]["bytes_per_cycle"]
        # Copies of one kernel fall on one point.
        places: dict[tuple[float, float], list[str]] = {}
        for name, kernel in profile["kernels"].items():
            if kernel["macs"] and kernel["bytes"] and kernel["cycles"]:
                place = (kernel["macs"] / kernel["bytes"], kernel["macs"] / kernel["cycles"])
                places.setdefault((float(f"{place[0]:.2g}"), float(f"{place[1]:.2g}")), []).append(name)
        self.points = [
            _Point(names[0] + (f" and {len(names) - 1} more" if names[1:] else ""), *place)
            for place, names in places.items()
        ]
        self._x = _decades([0.2, 50, *(point.intensity for point in self.points)])
        self._y = _decades([1.5, *self._peaks.values(), *(point.rate for point in self.points)])

    def _share(self, intensity: float, rate: float) -> tuple[float, float]:
        return (
            (math.log10(intensity) - self._x[0]) / (len(self._x) - 1),
            (math.log10(rate) - self._y[0]) / (len(self._y) - 1),
        )

    def _at(self, intensity: float, rate: float) -> tuple[float, float]:
        across, up = self._share(intensity, rate)
        return (
            round(_LEFT + across * (_WIDTH - _LEFT - _RIGHT), 1),
            round(_HEIGHT - _BOTTOM - up * (_HEIGHT - _TOP - _BOTTOM), 1),
        )

    def svg(self) -> str:
        least, most, bottom = 10.0 ** self._x[0], 10.0 ** self._x[-1], _HEIGHT - _BOTTOM
        parts = []
        for power in self._x:
            x = self._at(10.0**power, 1)[0]
            parts.append(f'<path d="M{x} {_TOP}V{bottom}" stroke="{INK}" opacity="0.25"/>')
            parts.append(f'<text x="{x}" y="{bottom + 14}" text-anchor="middle">{10.0**power:g}</text>')
        for power in self._y:
            y = self._at(1, 10.0**power)[1]
            parts.append(f'<path d="M{_LEFT} {y}H{_WIDTH - _RIGHT}" stroke="{INK}" opacity="0.25"/>')
            parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{10.0**power:g}</text>')
        start = max(least, 10.0 ** self._y[0] / self._bandwidth)
        for element, peak in self._peaks.items():
            corners = [(start, start * self._bandwidth), (peak / self._bandwidth, peak), (most, peak)]
            path = " ".join("{} {}".format(*self._at(*corner)) for corner in corners)
            parts.append(f'<path d="M{path}" fill="none" stroke="{_ROOF}" stroke-width="1.5"/>')
            parts.append(
                f'<text x="{_WIDTH - _RIGHT + 6}" y="{self._at(most, peak)[1] + 4}">{element}</text>'
            )
        labels: list[tuple[float, float]] = []
        for name, intensity, rate in sorted(self.points, key=lambda point: -point.rate):
            x, y = self._at(intensity, rate)
            row = max([y, *(above + 12 for left, above in labels if abs(left - x) < 280)])
            labels.append((x, row))
            shift, anchor = (-8, "end") if x > _WIDTH / 2 else (8, "start")
            parts.append(
                f'<circle cx="{x}" cy="{y}" r="4" fill="{_POINT}"/>'
                f'<text x="{x + shift}" y="{row + 4}" text-anchor="{anchor}">{svg_text(name)}</text>'
            )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="11" fill="{INK}">'
            f'<text x="{(_LEFT + _WIDTH - _RIGHT) / 2}" y="{_HEIGHT - 6}" text-anchor="middle">'
            f"{_X_TITLE}</text>"
            f'<text transform="translate(12 {(_TOP + bottom) / 2}) rotate(-90)" text-anchor="middle">'
            f"{_Y_TITLE}, on one core</text>{''.join(parts)}</svg>"
        )

    def text(self) -> str:
        cells = [[" "] * _COLUMNS for _ in range(_ROWS)]

        def mark(intensity: float, rate: float, symbol: str) -> None:
            across, up = self._share(intensity, rate)
            if up >= 0:
                cells[round((1 - up) * (_ROWS - 1))][round(across * (_COLUMNS - 1))] = symbol

        element, peak = max(self._peaks.items(), key=lambda item: item[1])
        for column in range(_COLUMNS):
            intensity = 10 ** (self._x[0] + column / (_COLUMNS - 1) * (len(self._x) - 1))
            mark(intensity, min(peak, intensity * self._bandwidth), ".")
        lettered = list(zip("abcdefghijklmnopqrstuvwxyz", self.points, strict=False))
        for letter, point in lettered:
            mark(point.intensity, point.rate, letter)
        ticks = {
            round((1 - self._share(1, 10.0**power)[1]) * (_ROWS - 1)): f"{10.0**power:g}" for power in self._y
        }
        return "\n".join(
            [
                f"{_Y_TITLE}, on one core; the dots are its limit for {element}",
                *(f"{ticks.get(row, ''):>7} |{''.join(line).rstrip()}" for row, line in enumerate(cells)),
                f"{'':>7} +{'-' * _COLUMNS}",
                f"{'':>9}{10.0 ** self._x[0]:<8g}{_X_TITLE:^{_COLUMNS - 16}}{10.0 ** self._x[-1]:>8g}",
                *(
                    f"{letter:>7}  {printable(p.name)}: {p.rate:g} a cycle, {p.intensity:g} a byte"
                    for letter, p in lettered
                ),
            ]
        )


def _decades(values: list[float]) -> range:
    return range(math.floor(math.log10(min(values))), math.ceil(math.log10(max(values))) + 1)
