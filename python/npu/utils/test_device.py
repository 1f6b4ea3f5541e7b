"""The state of the device. The simulator is always there, so programs that check for an NPU go ahead."""

import gc
import subprocess

from tilewright.running.runner import BundleRunner

# The release of AMD's driver that Riallto asks for, and that Tilewright stands in for.
DRIVER_VERSION = "10.1109.8.100"


def get_device_status() -> str:
    return "OK"


def get_device_name() -> str:
    return "Tilewright NPU simulator"


def get_driver_version() -> str:
    return DRIVER_VERSION


def version_to_tuple(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def reset_npu() -> subprocess.CompletedProcess[str]:
    """Closes every runner of this process, as resetting a device would."""
    for candidate in gc.get_objects():
        if issubclass(type(candidate), BundleRunner) and "_core" in vars(candidate):
            candidate.close()
    return subprocess.CompletedProcess(["reset_npu"], 0, "", "")
