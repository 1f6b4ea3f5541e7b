"""List the machine code of an xclbin's cores."""

import argparse
import sys

from tilewright._core import isa
from tilewright.running.validation import open_bundle


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("xclbin", metavar="APP.xclbin")
    parser.add_argument("--tile", type=_tile, metavar="COLUMN,ROW", help="list only this core")
    parser.add_argument("--instructions", metavar="FILE", help="its insts.bin, which names the device")
    parser.add_argument("--kernel", default="", metavar="NAME", help="one of a merged xclbin's kernels")


def run(arguments: argparse.Namespace) -> int:
    programs = isa.programs(open_bundle(arguments.xclbin, arguments.instructions, arguments.kernel))
    chosen = [program for program in programs if arguments.tile in (None, program[1])]
    if not chosen:
        others = ", ".join(str(tile) for _, tile, _ in programs)
        where = f" for core {arguments.tile}, only for {others}" if programs else ""
        print(f"'{arguments.xclbin}' has no machine code{where}", file=sys.stderr)
        return 1
    for configuration, tile, code in chosen:
        later = f" in configuration {configuration}" if configuration else ""
        print(f"core {tile}{later}: {len(code):,} bytes")
        for address, size, text in isa.disassemble(code):
            print(f"  {address:#06x}  {code[address : address + size].hex():<32}  {text}")
    return 0


def _tile(text: str) -> tuple[int, int]:
    try:
        column, row = map(int, text.strip("() ").split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form COLUMN,ROW") from None
    return column, row
