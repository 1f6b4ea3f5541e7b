"""Tilewright under the module paths of AMD's Riallto, so that programs written for it run unchanged."""

from npu import build, lib, runtime, utils
from npu.magic import kernel_magic
from npu.repr_dict import ReprDict
from npu.utils import nputop
from npu.utils.test_device import DRIVER_VERSION as __supported_driver__

__all__ = ["ReprDict", "__supported_driver__", "build", "kernel_magic", "lib", "nputop", "runtime", "utils"]
