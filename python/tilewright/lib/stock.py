"""What the stock kernels' classes share: making the `Kernel`, its cost, and the frame of its model."""

from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from tilewright._core.support import resource_directory
from tilewright.building.kernel import Kernel
from tilewright.errors import mistake
from tilewright.lib.arithmetic import Bytes

_Made = TypeVar("_Made", bound=Kernel)


def source_path(name: str) -> Path:
    return resource_directory() / "library" / name


def bytes_of(port: Any) -> Bytes:
    """What the C++ sees through its `uint8_t *`, whatever the array's type."""
    return np.ascontiguousarray(port.array).reshape(-1).view(np.uint8)


class StockKernel:
    """`Cls()` makes a `Kernel`. `Cls(*args)` makes one, calls it and returns its output."""

    source: ClassVar[str]

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        kernel = cls._make(Kernel, cls.source, stateless=True, **cls._take_options(kwargs))
        kernel._callee.size_parameters = ["nbytes"]
        return kernel(*args, **kwargs) if args or kwargs else kernel

    @staticmethod
    def _take_options(keywords: dict[str, Any]) -> dict[str, Any]:
        """Remove those that are the kernel's own from those of its first call."""
        return {option: keywords.pop(option, None) for option in ("name", "stack")}

    @classmethod
    def _make(cls, kind: type[_Made], source: str, **options: Any) -> _Made:
        return kind(source_path(source), cls.behavioralfx, overwrites=True, **options)

    @classmethod
    def behavioralfx(cls, kernel: Kernel) -> None:
        """The model. `compute` gets the inputs' bytes, then the scalars that follow `nbytes`."""
        *inputs, output = kernel.bufferports
        nbytes, *scalars = (port.value for port in kernel.rtpports)
        first = inputs[0].array
        for port in inputs:
            if port.array is None:
                raise mistake(
                    ValueError,
                    id="stock-inputs",
                    message=f"{cls.__name__} takes {len(inputs)} input buffers, but lacks '{port.name}'",
                )
            if port.nbytes != nbytes:
                raise mistake(
                    ValueError,
                    id="stock-nbytes",
                    message=f"the size of '{port.name}' of {cls.__name__}, {port.nbytes} bytes, "
                    f"does not match 'nbytes' ({nbytes})",
                    hint="pass the size of one input, in bytes",
                )
            if port.shape != first.shape:
                raise mistake(
                    ValueError,
                    id="stock-shapes",
                    message=f"the inputs of {cls.__name__} differ in shape: {first.shape} and {port.shape}",
                    hint="reshape one of them",
                )
        output.array = cls.shaped(cls.compute(*map(bytes_of, inputs), *scalars), first)

    @staticmethod
    def compute(*arguments: Any, **keywords: Any) -> Bytes:
        raise NotImplementedError

    @staticmethod
    def shaped(result: Bytes, like: Any) -> Any:
        """The output's array, from its bytes and the first input."""
        return result.view(like.dtype).reshape(like.shape)
