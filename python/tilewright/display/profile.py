"""Where the cycles of one call went, as a notebook and a terminal show it."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from tilewright.display.roofline import Roofline
from tilewright.display.summaries import html_table, printable

_HEADINGS = ("kernel", "cycles", "of the call", "firings", "cycles each", "multiplies", "origin")
_KERNELS_WITH_LINES, _LINES, _LINKS, _OPERATORS = 8, 3, 8, 20
_OPERATOR_HEADINGS = ("operators", "cycles", "of the call", "line", "")


class Profile(dict[str, Any]):
    """The keys are those of docs/timing.md. Printed or shown, it is a report."""

    def _summary(self) -> str:
        return (
            f"One call takes an estimated {self['seconds'] * 1e6:,.1f} µs: {self['cycles']:,} cycles at "
            f"{self['clock_mhz']} MHz, and {self['launch_seconds'] * 1e6:,.0f} µs to launch."
        )

    def _by_time(self) -> list[tuple[str, dict[str, Any]]]:
        """The user's own. Those that run operators are shown by operator."""
        own = ((name, kernel) for name, kernel in self["kernels"].items() if not kernel["is_generated"])
        return sorted(own, key=lambda item: -item[1]["cycles"])

    def _operator_rows(self) -> Iterator[list[str]]:
        for each in sorted(self["operators"], key=lambda each: -each["elapsed"])[:_OPERATORS]:
            share = each["elapsed"] / max(self["cycles"], 1)
            yield [
                each["name"],
                f"{each['elapsed']:,}",
                f"{share:.0%}",
                f"{each['file']}:{each['line']}",
                each["text"],
            ]

    def _kernel_rows(self) -> Iterator[list[str]]:
        for name, kernel in self._by_time():
            cycles, firings = kernel["cycles"], kernel["firings"]
            yield [
                name,
                f"{cycles:,}",
                f"{min(cycles / max(self['cycles'], 1), 1):.0%}",
                f"{firings:,}" if firings else "",
                f"{cycles / firings:,.0f}" if firings else "",
                f"{kernel['macs']:,}",
                kernel["origin"],
            ]

    def _line_rows(self) -> Iterator[list[str]]:
        """Copies of a kernel have the same lines, which are shown once."""
        shown: set[frozenset[tuple[str, int, str]]] = set()
        for name, kernel in self._by_time():
            lines = kernel["lines"][:_LINES]
            key = frozenset((line["file"], line["line"], line["text"]) for line in lines)
            if not lines or key in shown or len(shown) == _KERNELS_WITH_LINES:
                continue
            shown.add(key)
            for index, line in enumerate(lines):
                share = line["cycles"] / max(kernel["cycles"], 1)
                if share >= 0.02:
                    yield [
                        "" if index else name,
                        f"{share:.0%}",
                        f"{line['file']}:{line['line']}",
                        line["text"],
                    ]

    def _link_rows(self) -> Iterator[list[str]]:
        for link in sorted(self["links"], key=lambda link: -link["use"])[:_LINKS]:
            yield [link["name"], f"{link['bytes']:,}", f"{link['use']:.0%}"]

    def __str__(self) -> str:
        roofline = Roofline(self)
        parts = [
            f"{self._summary()}\n{printable(self['advice'])}",
            _text_table(_OPERATOR_HEADINGS, list(self._operator_rows()), "<>><<"),
            _text_table(_HEADINGS, list(self._kernel_rows()), "<>>>>><"),
            _text_table(("kernel", "share", "line", ""), list(self._line_rows()), "<><<"),
            _text_table(("busiest streams", "bytes", "busy"), list(self._link_rows()), "<>>"),
            roofline.text() if roofline.points else "",
        ]
        return "\n\n".join(filter(None, parts))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        def table(headings: Sequence[str], rows: Iterator[list[str]], code: int = -1) -> str:
            cells = [
                [f"<code>{escape(cell)}</code>" if i == code else escape(cell) for i, cell in enumerate(row)]
                for row in rows
            ]
            return html_table(headings, cells) if cells else ""

        roofline = Roofline(self)
        return (
            f"<p>{self._summary()}<br><b>{escape(self['advice'])}</b></p>"
            f"{table(_OPERATOR_HEADINGS, self._operator_rows(), code=4)}"
            f"{table(_HEADINGS, self._kernel_rows())}"
            f"{table(('kernel', 'share', 'line', ''), self._line_rows(), code=3)}"
            f"{table(('busiest streams', 'bytes', 'busy'), self._link_rows())}"
            f"{roofline.svg() if roofline.points else ''}"
        )


def _text_table(headings: Sequence[str], rows: list[list[str]], alignments: str) -> str:
    table = [headings, *([printable(cell) for cell in row] for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True)
        ).rstrip()
        for row in table
    )
