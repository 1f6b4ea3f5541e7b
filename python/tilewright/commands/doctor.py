"""Try the compiler, XRT, the NPU and Peano, and show how to get what is missing."""

import argparse
import importlib.metadata
import os
import platform
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from tilewright import ladder
from tilewright._core import kernels, machine, support
from tilewright.errors import BundleError, Error, mistake

_TRIAL_KERNEL = 'extern "C" void trial(uint8_t *x) { aie::store_v(x, aie::zeros<uint8_t, 64>()); }'


def _missing(message: str, hint: str = "") -> Error:
    return mistake(RuntimeError, BundleError, id="backend-unavailable", message=message, hint=hint)


def _versions() -> str:
    numpy = importlib.metadata.version("numpy")
    python, linux = platform.python_version(), platform.release()
    return f"{support.version()}, with Python {python} and NumPy {numpy}, on Linux {linux}"


def _cache() -> str:
    folder = kernels.cache_directory()
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return f"{folder} ({size / 1e6:,.0f} of {kernels.cache_limit() / 1e6:,.0f} MB)"


def _compiler() -> str:
    path, version = kernels.compiler()
    kernels.Signature(kernels.KernelSource(_TRIAL_KERNEL)).build()
    return f"Clang {version} at {path}"


def _driver() -> str:
    node = machine.installed_npu()
    if node is None:
        raise _missing(
            "amdxdna serves no NPU, so designs run on the simulator",
            "if this machine has one, run 'sudo modprobe amdxdna' on Linux 6.14 or later",
        )
    return f"amdxdna, at {node}"


def _locked_memory() -> str:
    machine.check_locked_memory()
    return "XRT may lock the 64 MiB that it needs"


def _xrt() -> str:
    return f"through {machine.xrt_module()}"


def _npu() -> str:
    node = machine.installed_npu()
    if node is not None and not os.access(node, os.R_OK | os.W_OK):
        raise _missing(f"you may not open {node}", "run 'sudo usermod -aG render $USER' and log in again")
    name, device = machine.open_npu()
    return f"{name}, which is device='{device}'"


def _peano() -> str:
    device = machine.default_device()
    ladder.VECTOR.compile(device)
    return f"{os.environ['PEANO_INSTALL_DIR']} compiled and linked a kernel for {device}"


class _Examination:
    """Prints each finding as it is made, and keeps them all."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def passes(self, name: str, check: Callable[[], str], failure: str = "missing") -> bool:
        try:
            self._say(name, "ok", [check()])
            return True
        except Error as error:
            found = error.diagnostic
            self._say(
                name, failure, [found.message, *found.notes, *[f"try: {found.hint}"] * bool(found.hint)]
            )
            return False

    def _say(self, name: str, verdict: str, details: list[str]) -> None:
        self.lines.append(f"{name:<12}{verdict:<9}" + f"\n{'':21}".join(details))
        print(self.lines[-1], flush=True)


def _climb(examination: _Examination, has_peano: bool) -> Iterator[bool]:
    """Whether each rung holds."""
    _, device = machine.open_npu()
    for rung in (ladder.COPY, ladder.SCALAR, ladder.VECTOR) if has_peano else (ladder.COPY,):
        yield examination.passes(rung.name, partial(rung.climb, device), "failed")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear-cache", action="store_true", help="first delete all compiled kernels")


def run(arguments: argparse.Namespace) -> int:
    if arguments.clear_cache:
        kernels.clear_cache()
    examination = _Examination()
    passes = examination.passes
    is_well = all([passes("Tilewright", _versions), passes("compiler", _compiler), passes("cache", _cache)])
    has_peano = is_well and passes("Peano", _peano)
    has_driver = passes("driver", _driver)
    passes("memlock", _locked_memory)
    if is_well and passes("XRT", _xrt) and passes("NPU", _npu):
        is_well = all(_climb(examination, has_peano))
    if has_driver:
        report = Path(time.strftime("tilewright-doctor-%Y%m%d-%H%M%S.txt"))
        text = "\n".join(examination.lines).replace(f"{Path.home()}/", "~/")
        support.write_files([(report, text + "\n")])
        print(f"\nWrote {report}. Send it with any report of a fault on this NPU.")
    return 0 if is_well else 1
