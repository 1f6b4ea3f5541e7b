"""The `%%kernel` cell magic."""

import html
from types import TracebackType
from typing import Any

from tilewright._ipython import running_shell
from tilewright.building.kernel import Kernel
from tilewright.display.notebook import show
from tilewright.errors import Error, combined


def kernel_magic(line: str, cell: str) -> None:
    """Make a Kernel of the C++ in this cell, and bind it to the name of the cell's last function.

        %%kernel
        void invert(uint8_t *in_buffer, uint8_t *out_buffer, uint32_t nbytes) {
          for (uint32_t i = 0; i < nbytes; ++i) out_buffer[i] = 255 - in_buffer[i];
        }

    The AIE API and the C headers are included already, and headers in the working directory can be. Before
    calling the kernel, say what shape its outputs have, by assigning its `behavioralfx` or its `outputs`:

        invert.outputs = {"out_buffer": "in_buffer"}
    """
    try:
        kernel = Kernel(cell, requires_boilerplate=True)
    except RuntimeError as error:
        text = f"Kernel C/C++ FAILED\n{error}"
        show({"text/html": f"Kernel C/C++ FAILED<pre>{html.escape(str(error))}</pre>", "text/plain": text})
        return
    running_shell().user_ns[kernel.ktype] = kernel


def _show_error(
    shell: Any, kind: type[Error], error: Error, traceback: TracebackType, tb_offset: Any = None
) -> None:
    shell._showtraceback(kind, error, error._render_traceback_())


def register() -> None:
    """Register `%%kernel`, if IPython is running."""
    if shell := running_shell():
        shell.register_magic_function(kernel_magic, "cell", "kernel")
        # IPython takes any SyntaxError for one in Python, and would not ask it how it wants to be shown.
        if not shell.custom_exceptions:
            shell.set_custom_exc((combined("KernelError", "SyntaxError"),), _show_error)
