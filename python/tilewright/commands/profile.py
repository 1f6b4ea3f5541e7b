"""Run an xclbin once, and print where its cycles go."""

import argparse
import json
import sys

from tilewright.commands import run as run_command
from tilewright.errors import GraphError
from tilewright.running.validation import open_bundle


def configure(parser: argparse.ArgumentParser) -> None:
    run_command.configure_call(parser)
    parser.add_argument(
        "--backend",
        choices=("simulator", "emulator"),
        help="by default the simulator, if the file has its kernels' sources",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    has_sources = open_bundle(arguments.xclbin, arguments.instructions, arguments.kernel or "").has_manifest
    with run_command.open_runner(
        arguments, arguments.backend or ("simulator" if has_sources else "emulator")
    ) as runner:
        try:
            inputs = run_command.input_paths(runner, arguments)
        except GraphError as misuse:
            print(misuse, file=sys.stderr)
            return 2
        run_command.call(runner, arguments, inputs)
        profile = runner.profile()
    print(json.dumps(profile, indent=2) if arguments.json else profile)
    return 0
