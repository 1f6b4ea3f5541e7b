"""XRT's Python binding, on Tilewright's own runtime: `import tilewright.pyxrt as pyxrt`."""

from typing import Any

import numpy as np

from tilewright._core.bundle import read_file, read_instruction_words
from tilewright.files import PathLike
from tilewright.riallto import xrt_style
from tilewright.riallto.xrt_style import bo as bo
from tilewright.riallto.xrt_style import device as device
from tilewright.riallto.xrt_style import ert_cmd_state as ert_cmd_state
from tilewright.riallto.xrt_style import hw_context as hw_context
from tilewright.riallto.xrt_style import run as run
from tilewright.riallto.xrt_style import xclbin as xclbin
from tilewright.riallto.xrt_style import xclBOSyncDirection as xclBOSyncDirection
from tilewright.riallto.xrt_style import xrt_info_device as xrt_info_device

uuid = xrt_style.Uuid
globals().update(xclBOSyncDirection.__members__, **ert_cmd_state.__members__)


class kernel(xrt_style.kernel):
    """It takes the arguments that the xclbin declares: all but Riallto's begin with an opcode."""

    def group_id(self, argument: int) -> int:
        return super().group_id(argument - self._context._file._takes_opcode)

    def __call__(self, *arguments: Any) -> run:
        return super().__call__(*arguments[self._context._file._takes_opcode :])


class elf:
    """Instructions wrapped in an ELF file."""

    def __init__(self, path: PathLike) -> None:
        self._words = np.array(read_instruction_words(read_file(path)), np.uint32)


class module:
    def __init__(self, file: elf) -> None:
        self._words = file._words


class ext:
    class bo(xrt_style.bo):
        def __init__(self, owner: device, nbytes: int) -> None:
            super().__init__(owner, nbytes, bo.host_only, 0)

    class kernel(xrt_style.kernel):
        """Its instructions come from a module, so a call passes zeros in their place."""

        def __init__(self, context: hw_context, instructions: module, name: str) -> None:
            super().__init__(context, name)
            self._words = instructions._words

        def __call__(self, *arguments: Any) -> run:
            return self._context._launch(self._name, self._words, arguments[3:])
