"""Check an xclbin against the rules of a sound bundle."""

import argparse

from tilewright.running.validation import examine


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("xclbin", metavar="APP.xclbin")
    parser.add_argument(
        "--instructions", metavar="FILE", help="a .seq or insts.bin file (default: the one beside the xclbin)"
    )


def run(arguments: argparse.Namespace) -> int:
    faults, unchecked = examine(arguments.xclbin, arguments.instructions)
    for fault in faults:
        print(fault)
    for subject in unchecked:
        print(f"not checked: {subject}")
    print(f"{len(faults)} fault{'s' * (len(faults) > 1)} found" if faults else "sound")
    return 1 if faults else 0
