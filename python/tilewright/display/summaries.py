"""In: a kernel, a report or an error. Out: what Jupyter shows for it."""

import re
import traceback
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tilewright.display.notebook import running_shell
from tilewright.errors import _OUR_FOLDERS, Error, InternalError

if TYPE_CHECKING:
    from tilewright.building.kernel import Kernel

_RESOURCES = {
    "memory_bytes": "bytes of memory",
    "input_channels": "channels in",
    "output_channels": "channels out",
    "descriptors": "descriptors",
    "locks": "locks",
}
_RED, _BOLD, _GREEN, _PLAIN = "\x1b[1;31m", "\x1b[1m", "\x1b[32m", "\x1b[0m"


def html_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align: left">{cell}</{tag}>' for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    return f'<table style="margin-left: 0"><thead>{row("th", headings)}</thead><tbody>{body}</tbody></table>'


def kernel_html(kernel: "Kernel") -> str:
    facts = ["with a model" if kernel.behavioralfx else "with no model"]
    if kernel.tloc is not None:
        facts.append(f"pinned to tile {kernel.tloc}")
    if kernel.template_parameters:
        facts.append("a template over " + ", ".join(name for name, _ in kernel.template_parameters))
    rows = []
    for index, port in enumerate(kernel._ports_by_parameter):
        direction = "out" if index in kernel._output_rules else port.io
        role = {"in": "input", "out": "output", None: "buffer"}[direction]
        rows.append([escape(port.name), escape(port.pdtype), "scalar" if port in kernel.rtpports else role])
    return (
        f"<p>Kernel <b>{escape(kernel.name)}</b>, {escape(', '.join(facts))}</p>"
        f"{html_table(('parameter', 'C++ type', 'role'), rows)}"
        f"<details><summary>Source</summary><pre>{escape(kernel._srccode.strip())}</pre></details>"
    )


def _gauge(share: Mapping[str, int]) -> str:
    used, available = share["used"], share["available"]
    if not available:
        return ""
    return (
        f'{used:,} of {available:,}<div style="height: 4px; background: #8884">'
        f'<div style="height: 4px; width: {used / available:.0%}; background: #3b8fd4"></div></div>'
    )


class Report(dict[str, Any]):
    """A design's figures. Jupyter shows them as a table of tiles."""

    def _repr_html_(self) -> str:
        kernels: dict[tuple[int, ...], list[str]] = {}
        for name, tile in self["tiles"].items():
            kernels.setdefault(tuple(tile), []).append(name)
        rows = [
            [
                str(tuple(use["tile"])),
                escape(", ".join(kernels.get(tuple(use["tile"]), [f"({use['kind']})"]))),
                *(_gauge(use[resource]) for resource in _RESOURCES),
            ]
            for use in self["resources"]
        ]
        estimate = self["estimate"]
        return (
            f"<p><b>{escape(self['device'])}</b>. Columns: {self['columns']}. "
            f"Kernels: {len(self['tiles'])}. Stream hops: {self['stream_hops']:,}. "
            f"Instructions: {self['instruction_bytes']:,} bytes.<br>"
            f"One call takes an estimated {estimate['seconds'] * 1e3:,.3f} ms; "
            f"bottleneck: {escape(estimate['bottleneck'])}.</p>"
            f"{html_table(('tile', 'runs', *_RESOURCES.values()), rows)}"
        )


def _cell_name(file: str) -> str | None:
    """What IPython calls the cell that it compiled as `file`."""
    shell = running_shell()
    label = shell and shell.compile.format_code_name(file)
    return " ".join(label) if label else None


def traceback_lines(error: Error) -> list[str]:
    """The user's own frames, then the message. Tilewright's frames would bury it, unless the bug is there."""
    # The first frame is IPython's, which ran the cell.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    lines = [
        f"{_GREEN}{_cell_name(frame.filename) or frame.filename}, line {frame.lineno}{_PLAIN}  {frame.line}"
        for frame in frames
        if isinstance(error, InternalError) or not frame.filename.startswith(_OUR_FOLDERS)
    ]
    if error.__cause__ is not None:
        lines[:0] = ["".join(traceback.format_exception(error.__cause__)), "That caused:"]

    # A message names a cell by its temporary file, which means nothing to the reader.
    def rename(place: re.Match[str]) -> str:
        cell = next(filter(None, (_cell_name(str(folder / place[1])) for folder in folders)), None)
        return f"{cell}, line {place[2]}" if cell else place[0]

    folders = {Path(frame.filename).parent for frame in frames}
    headline, *details = re.sub(r"\b(\d+\.py):(\d+)", rename, str(error)).splitlines()
    if error.was_printed:
        details = ["  the compiler's messages are above"]
    return [*lines, "", f"{_RED}{type(error).__name__}{_PLAIN}: {_BOLD}{headline}{_PLAIN}", *details]
