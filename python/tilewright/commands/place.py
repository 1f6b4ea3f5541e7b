"""Place and route a bare netlist, with no kernels."""

import argparse
import json
from typing import Any

from tilewright.building.placement import place


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("netlist", metavar="NETLIST.json")
    parser.add_argument("--device", choices=["npu1", "npu2"], default="npu2", help="default: npu2")
    parser.add_argument("--columns", type=int, choices=range(1, 9), metavar="N", help="default: all of them")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument("--json", action="store_true", help="print the placement and the routes as JSON")


def run(arguments: argparse.Namespace) -> int:
    result = place(arguments.netlist, arguments.device, columns=arguments.columns, seed=arguments.seed)
    print(json.dumps(result) if arguments.json else _summary(result))
    return 0


def _summary(result: dict[str, Any]) -> str:
    """The used corner of the array, with row 0 at the bottom, and the totals."""
    names = {(tile["column"], tile["row"]): name for name, tile in result["placement"].items()}
    columns = range(max((column for column, _ in names), default=0) + 1)
    rows = range(max((row for _, row in names), default=0), -1, -1)
    width = max(map(len, names.values()), default=1)
    grid = [(f"row {row}", [names.get((column, row), ".") for column in columns]) for row in rows]
    grid.append(("column", [str(column) for column in columns]))
    lines = [
        "  ".join([f"{label:6}", *(cell.ljust(width) for cell in cells)]).rstrip() for label, cells in grid
    ]
    kinds = [net["kind"] for net in result["nets"].values()]
    totals = f"shared nets: {kinds.count('shared')}, streams: {kinds.count('stream')}"
    return "\n".join(
        [*lines, "", f"{totals}, stream hops: {result['stream_hops']}, {result['seconds']:.2f} s"]
    )
