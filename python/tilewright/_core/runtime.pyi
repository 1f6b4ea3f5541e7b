import enum
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from tilewright._core.bundle import Bundle, SharedBytes
from tilewright._core.kernels import Signature
from tilewright._core.support import Diagnostic

class _ManifestBuffer(TypedDict):
    name: str  # its keyword
    node: str  # its name in the hand-off
    shape: tuple[int, ...]
    dtype: str
    item_bytes: int
    bytes_read: int
    bytes_written: int

class _ManifestParameter(TypedDict):
    name: str
    c_type: str
    dtype: str  # NumPy's name for its element; empty for a structure
    is_scalar: bool
    is_output: bool
    is_runtime: bool
    is_size: bool

class _ManifestInstance(TypedDict):
    name: str
    entry: str
    is_copy: bool
    tile: tuple[int, int]
    parameters: list[_ManifestParameter]

class _LoadedApplication(TypedDict):
    name: str
    device: str
    columns: int
    backend: str

class SharedBuffer:
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def holds(self, array: NDArray[Any], /) -> bool: ...
    def sync_to_npu(self) -> None: ...
    def sync_from_npu(self) -> None: ...
    def missed_sync_from_npu(self) -> bool:
        """With checks: whether a call has written it since the last sync. It says so once."""

class FiringRecord:
    @property
    def instance(self) -> str: ...
    @property
    def number(self) -> int:
        """Among this instance's firings in this call, from 0."""
    @property
    def arguments(self) -> list[bytes | int | float]:
        """For each parameter: an input before the firing, an output after it, or a scalar."""
    @property
    def updated(self) -> list[bytes]:
        """For each parameter: if it is updated in place, its bytes before the firing."""
    @property
    def where(self) -> tuple[str, int, str]:
        """The file, line and text of the call in the callgraph."""

class Caller(enum.Enum):
    PYTHON = 1
    INPUT_FILES = 2
    OUTPUT_FILES = 3

class Runner:
    def __init__(
        self,
        xclbin: SharedBytes,
        instructions: bytes | None,
        backend: str,
        checks: bool,
        timeout: float | None,
        schedule_seed: int | None,
        kernel: str,
        /,
    ) -> None: ...
    @property
    def bundle(self) -> Bundle: ...
    @property
    def application(self) -> str: ...
    @property
    def is_callable(self) -> bool: ...
    @property
    def backend(self) -> str: ...
    @property
    def closed(self) -> bool: ...
    def buffers(self) -> list[_ManifestBuffer]: ...
    def instances(self) -> list[_ManifestInstance]: ...
    def allocate(self, nbytes: int, dtype: np.dtype[Any], /) -> SharedBuffer: ...
    def match(self, names: Sequence[str], caller: Caller, /) -> list[int | None]:
        """For each name ("" is by position), its index in `buffers`; None for an unused parameter."""
    def check(self, index: int, array: NDArray[Any], /) -> None:
        """Raises what `call` would, given this C-contiguous array for that buffer."""
    def require_apart(self, share_memory: Callable[[int, int], bool], /) -> None:
        """Raises what `call` would, where `share_memory` holds for the indices of two buffers."""
    def call(
        self,
        arrays: Sequence[NDArray[Any]],
        names: Sequence[str],
        on_firing: Callable[[FiringRecord], object] | None,
        variables: Sequence[tuple[str, int]],
        /,
    ) -> list[Diagnostic]:
        """The arrays are C-contiguous, and `names` are those of the last ones. Returns warnings."""
    def variables(self) -> list[str]: ...
    def is_traced_value(self, instance: str, name: str, value: object, /) -> bool: ...
    def parameter(self, instance: str, name: str, /) -> int | float: ...
    def set_parameter(self, instance: str, name: str, value: object, /) -> None: ...
    def instruction_words(self) -> bytes: ...
    def replace_instructions(self, words: NDArray[np.uint32], /) -> None: ...
    def timeline(self, counted: Bundle | None) -> str: ...
    def profile(self) -> str: ...
    def close(self) -> None: ...

class KernelProcess:
    """One kernel as a plain function, in a worker process. Its statics last from call to call."""

    def __init__(self, kernel: Signature, name: str, /) -> None: ...
    def call(
        self, values: list[Any], outputs: Sequence[int], received: bytes | None, sends: bool, /
    ) -> bytes:
        """`values` has a C-contiguous array or a number for each parameter. Those at `outputs` are updated.

        `received` is what waits on the cascade. It returns what the kernel has put there.
        """

def loaded_applications() -> list[_LoadedApplication]:
    """Those that runners hold in this process, oldest first."""
