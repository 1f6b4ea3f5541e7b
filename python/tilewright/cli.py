"""The `tilewright` command. It exits with 0 on success, 1 on a fault in its input, and 2 on wrong use."""

import argparse
import importlib
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence

import tilewright
from tilewright import commands


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tilewright", description=tilewright.__doc__)
    parser.add_argument("--version", action="version", version=f"tilewright {tilewright.__version__}")
    verbs = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        verb = verbs.add_parser(found.name, help=command.__doc__, description=command.__doc__)
        command.configure(verb)
        verb.set_defaults(run=command.run)
    arguments = parser.parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
            status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has seen enough. Python would complain as it flushes on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (tilewright.Error, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
