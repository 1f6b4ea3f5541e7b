"""Show the versions, compiler, cache, XRT, NPU and Peano, and how to get what is missing."""

import argparse
import ctypes.util
import importlib.metadata
import os
import platform
from collections.abc import Callable
from pathlib import Path

from tilewright._core import kernels, support
from tilewright.errors import Error

_SYSTEM = Path("/sys")
_TRIAL_KERNEL = 'extern "C" void trial(uint8_t *x) { aie::store_v(x, aie::zeros<uint8_t, 64>()); }'


class _Missing(Exception):
    """Its arguments are what is missing, and the next step."""


def _versions() -> str:
    numpy = importlib.metadata.version("numpy")
    return f"{support.version()}, with Python {platform.python_version()} and NumPy {numpy}"


def _cache() -> str:
    folder = kernels.cache_directory()
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    return f"{folder} ({size / 1e6:,.0f} of {kernels.cache_limit() / 1e6:,.0f} MB)"


def _compiler() -> str:
    path, version = kernels.compiler()
    kernels.Signature(kernels.KernelSource(_TRIAL_KERNEL)).build()
    return f"Clang {version} at {path}"


def _xrt() -> str:
    install = "follow https://github.com/amd/xdna-driver, which builds XRT too"
    root = Path(os.environ.get("XILINX_XRT", "/opt/xilinx/xrt"))

    def find(name: str) -> Path | str | None:
        return next(root.glob(f"lib*/lib{name}.so*"), None) or ctypes.util.find_library(name)

    if (library := find("xrt_coreutil")) is None:
        raise _Missing("not installed", install)
    if find("xrt_driver_xdna") is None:
        raise _Missing(f"{library} has no plugin for the NPU", install)
    if mode := os.environ.get("XCL_EMULATION_MODE"):
        raise _Missing(f"XCL_EMULATION_MODE is '{mode}', so XRT would not use an NPU", "unset it")
    return str(library)


def _module() -> str:
    module = Path(
        os.environ.get("TILEWRIGHT_XRT_MODULE") or support.resource_directory() / "tilewright-xrt.so"
    )
    rebuild = "install XRT and uuid-dev, and then Tilewright again from its source"
    if not module.exists():
        raise _Missing(f"there is no {module}; only an NPU needs it", rebuild)
    try:
        ctypes.CDLL(str(module))
    except OSError as error:
        raise _Missing(f"it does not load: {error}", rebuild) from None
    return str(module)


def _driver() -> str:
    if not (_SYSTEM / "module/amdxdna").exists():
        raise _Missing("amdxdna is not loaded", "on Linux 6.14 or later, run 'sudo modprobe amdxdna'")
    return "amdxdna"


def _npu() -> str:
    for accelerator in sorted(_SYSTEM.glob("class/accel/accel*")):
        if (accelerator / "device/driver").resolve().name != "amdxdna":
            continue
        node = f"/dev/accel/{accelerator.name}"
        if not os.access(node, os.R_OK | os.W_OK):
            raise _Missing(f"you may not open {node}", "run 'sudo usermod -aG render $USER' and log in again")
        return node
    raise _Missing("none found, so designs run on the simulator", "")


def _peano() -> str:
    root = os.environ.get("PEANO_INSTALL_DIR")
    if not root:
        raise _Missing(
            "PEANO_INSTALL_DIR is not set; only an NPU needs it",
            "install a release of https://github.com/Xilinx/llvm-aie, and set it to the llvm-aie folder",
        )
    if not Path(root, "bin/clang++").exists():
        raise _Missing(f"{root} has no bin/clang++", "set PEANO_INSTALL_DIR to the folder that does")
    return root


def _aie_api() -> str:
    mlir_aie = os.environ.get("MLIR_AIE_INSTALL_DIR")
    folder = os.environ.get("TILEWRIGHT_AIE_API") or (mlir_aie and f"{mlir_aie}/include")
    if not folder or not Path(folder, "aie_api/aie.hpp").is_file():
        raise _Missing(
            "AMD's headers were not found; only an NPU needs them",
            "clone https://github.com/Xilinx/aie_api, and set TILEWRIGHT_AIE_API to its include folder",
        )
    return folder


# Each with whether the simulator needs it.
_CHECKS: list[tuple[str, Callable[[], str], bool]] = [
    ("Tilewright", _versions, True),
    ("compiler", _compiler, True),
    ("cache", _cache, True),
    ("XRT", _xrt, False),
    ("XRT module", _module, False),
    ("driver", _driver, False),
    ("NPU", _npu, False),
    ("Peano", _peano, False),
    ("AIE API", _aie_api, False),
]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear-cache", action="store_true", help="first delete all compiled kernels")


def run(arguments: argparse.Namespace) -> int:
    if arguments.clear_cache:
        kernels.clear_cache()
    can_simulate = True
    for name, check, is_needed in _CHECKS:
        try:
            print(f"{name:<12}ok       {check()}")
            continue
        except _Missing as missing:
            lines, hint = [missing.args[0]], missing.args[1]
        except Error as error:
            lines, hint = [error.diagnostic.message, *error.diagnostic.notes], error.diagnostic.hint
        can_simulate &= not is_needed
        lines += [f"try: {hint}"] if hint else []
        print(f"{name:<12}missing  " + f"\n{'':21}".join(lines))
    return 0 if can_simulate else 1
