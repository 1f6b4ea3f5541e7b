"""Loading and calling applications, under Riallto's names."""

from npu.runtime import apprunner, sequence
from npu.runtime.apprunner import AppRunner, PynqBuffer
from npu.runtime.sequence import Sequence
from tilewright.riallto.xrt_style import bo, device, hw_context, kernel, xclbin, xclBOSyncDirection

__all__ = [
    "AppRunner",
    "PynqBuffer",
    "Sequence",
    "apprunner",
    "bo",
    "device",
    "hw_context",
    "kernel",
    "print_dolphin",
    "sequence",
    "xclBOSyncDirection",
    "xclbin",
]


def print_dolphin() -> None:
    """Print a banner."""
    print(
        r"""
            __/|__
        _.-'    o `-.__
      .'  __..-\|-----'    Tilewright
    _/ .-'
    \_/\  ~~~~~~~~~~~~~~
"""
    )
