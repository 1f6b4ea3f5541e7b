"""Run an xclbin's machine code once on the emulator, and print where its cycles go."""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

from tilewright.commands import run as run_command
from tilewright.errors import GraphError


def configure(parser: argparse.ArgumentParser) -> None:
    run_command.configure_call(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    with run_command.open_runner(arguments, "emulator") as runner:
        try:
            inputs = run_command.input_paths(runner, arguments)
        except GraphError as misuse:
            print(misuse, file=sys.stderr)
            return 2
        run_command.call(runner, arguments, inputs)
        profile = runner.profile()
    print(json.dumps(profile, indent=2) if arguments.json else "\n".join(_lines(profile)))
    return 0


def _lines(profile: dict[str, Any]) -> Iterator[str]:
    yield (
        f"{profile['cycles']:,} cycles: an estimated {profile['seconds'] * 1e6:,.1f} µs "
        f"at {profile['clock_mhz']} MHz, with the launch"
    )
    yield f"bottleneck: {ascii(profile['bottleneck'])[1:-1]}"
    yield f"\n{'core':<8}{'issued':>14}{'stalled':>14}"
    for core in profile["cores"]:
        yield f"{tuple(core['tile'])!s:<8}{core['issued']:>14,}{core['stalled']:>14,}"
    yield f"\n{'bytes':>14}{'busy':>6}  link"
    for link in profile["links"]:
        yield f"{link['bytes']:>14,}{link['use']:>6.0%}  {link['from']} to {', '.join(link['to'])}"
