"""The smallest useful graph: one kernel, on the rows of a 720p RGBA frame."""

from typing import Any

import numpy as np

from tilewright.appbuilder import AppBuilder
from tilewright.building.kernel import Kernel
from tilewright.errors import mistake

_SHAPE = (720, 1280, 4)
_ROW_BYTES = 1280 * 4
# Scalars start at 128, or as near as their type allows.
_NARROW_STARTS: dict[str | None, int] = {"int8": 127, "bool": True}


def _unfit(message: str, hint: str) -> Exception:
    return mistake(RuntimeError, id="rgb720p-unfit", message=message, hint=hint)


class RGB720pBuilder(AppBuilder):
    """Sends each row through `kernel`, which takes `uint8_t *in_buffer`, `uint8_t *out_buffer` and `nbytes`.

    It pins the kernel to (0, 2), and drops its model, so that a plain run too runs the C++.
    """

    def __init__(self, kernel: Kernel) -> None:
        hint = "declare it as void f(uint8_t *in_buffer, uint8_t *out_buffer, uint32_t nbytes, ...)"
        if not isinstance(kernel, Kernel):
            raise _unfit(f"RGB720pBuilder needs a Kernel, not {kernel!r}", "call a library class to make one")
        parameters = kernel._signature.parameters
        buffers = [(each.name, each.element) for each in parameters if each.is_buffer]
        if buffers != [("in_buffer", "uint8"), ("out_buffer", "uint8")]:
            found = ", ".join(f"{port.pdtype} {port.name}" for port in kernel.bufferports) or "none"
            raise _unfit(f"the buffers of '{kernel.ktype}' do not fit RGB720pBuilder: it has {found}", hint)
        scalars = {
            each.name: _NARROW_STARTS.get(each.element, 128) for each in parameters if not each.is_buffer
        }
        if "nbytes" not in scalars:
            raise _unfit(f"'{kernel.ktype}' has no parameter 'nbytes', which RGB720pBuilder needs", hint)

        super().__init__(kernel.ktype)
        self._scalars = list((scalars | {"nbytes": _ROW_BYTES}).values())
        self.kernel = kernel
        kernel.behavioralfx, kernel.outputs = None, {"out_buffer": "in_buffer"}
        kernel.tloc = (0, 2)
        self.previous_build_args = (np.zeros(_SHAPE, np.uint8), np.zeros(_SHAPE, np.uint8))

    def callgraph(self, img_in: Any, img_out: Any) -> None:
        for image in (img_in, img_out):
            if tuple(image.shape) != _SHAPE:
                message = f"RGB720pBuilder takes arrays of shape {_SHAPE}, not {tuple(image.shape)}"
                raise _unfit(message, "resize the image, and give it an alpha channel")
        for row in range(_SHAPE[0]):
            img_out[row] = self.kernel(img_in[row], *self._scalars)
