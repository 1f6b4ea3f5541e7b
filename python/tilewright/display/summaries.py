"""In: a kernel or a report. Out: what Jupyter shows for it."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

INK = "#7d8590"  # legible on light and dark pages
_RESOURCES = {
    "memory_bytes": "bytes of memory",
    "input_channels": "channels in",
    "output_channels": "channels out",
    "descriptors": "descriptors",
    "locks": "locks",
}


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)


def svg_text(text: str) -> str:
    return escape(printable(text))


def html_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: left; padding: 2px 8px">{cell}</{tag}>' for cell in cells)
            + "</tr>"
        )

    body = "".join(row("td", cells) for cells in rows)
    return f'<table style="margin-left: 0"><thead>{row("th", headings)}</thead><tbody>{body}</tbody></table>'


def kernel_html(name: str, facts: Sequence[str], parameters: Iterable[Sequence[str]], source: str) -> str:
    rows = ([*map(escape, parameter)] for parameter in parameters)
    return (
        f"<p>Kernel <b>{escape(name)}</b>, {escape(', '.join(facts))}</p>"
        f"{html_table(('parameter', 'C++ type', 'role'), rows)}"
        f"<details><summary>Source</summary><pre>{escape(source.strip())}</pre></details>"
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
