"""The classes of XRT's Python binding that Riallto exposes, on Tilewright's own runtime."""

import enum
import threading
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.bundle import Bundle, read_file
from tilewright.errors import GraphError
from tilewright.files import PathLike
from tilewright.riallto.instructions import instruction_words
from tilewright.running.runner import BundleRunner


class xclBOSyncDirection(enum.IntEnum):
    XCL_BO_SYNC_BO_TO_DEVICE = 0
    XCL_BO_SYNC_BO_FROM_DEVICE = 1


class ert_cmd_state(enum.IntEnum):
    """A run that does not complete raises its error instead."""

    ERT_CMD_STATE_COMPLETED = 4


def _misuse(message: str) -> GraphError:
    return GraphError.of(RuntimeError, id="xrt-misuse", message=message)


@dataclass(frozen=True)
class xclbinkernel:
    name: str

    def get_name(self) -> str:
        return self.name


class Uuid(uuid.UUID):
    def to_string(self) -> str:
        return str(self)


class xclbin:
    def __init__(self, path: PathLike) -> None:
        self._bytes = read_file(path)
        bundle = Bundle(self._bytes)
        self._name = bundle.application
        self._uuid = Uuid(bundle.describe()["uuid"])

    def get_uuid(self) -> Uuid:
        return self._uuid

    def get_kernels(self) -> list[xclbinkernel]:
        return [xclbinkernel(self._name)]


class device:
    def __init__(self, index: int = 0) -> None:
        if index != 0:
            raise _misuse(f"there is no device {index}; the only one is device 0")
        self._registered: dict[Uuid, xclbin] = {}

    def register_xclbin(self, file: xclbin) -> Uuid:
        self._registered[file.get_uuid()] = file
        return file.get_uuid()


class hw_context:
    """Holds the application loaded while it, or a kernel made from it, lives."""

    def __init__(self, owner: device, identity: Uuid) -> None:
        if identity not in owner._registered:
            raise _misuse(f"no xclbin with the uuid {identity} is registered with this device")
        self._runner = BundleRunner(owner._registered[identity]._bytes)
        self._lock = threading.Lock()


class bo:
    class flags(enum.IntEnum):
        normal = 0
        cacheable = 1 << 24
        host_only = 1 << 29

    normal, cacheable, host_only = flags

    def __init__(self, owner: device, nbytes: int, flags: int, group: int) -> None:
        self._bytes: NDArray[np.uint8] = np.zeros(nbytes, np.uint8)

    def size(self) -> int:
        return self._bytes.size

    def map(self) -> memoryview:
        return self._bytes.data

    def write(self, data: Any, offset: int = 0) -> None:
        source = np.frombuffer(data.tobytes() if isinstance(data, np.ndarray) else data, np.uint8)
        self._range(source.size, offset)[:] = source

    def read(self, size: int, offset: int = 0) -> NDArray[np.uint8]:
        return self._range(size, offset).copy()

    def sync(self, direction: xclBOSyncDirection, size: int | None = None, offset: int = 0) -> None:
        """Only checks the range: each run syncs the buffers that it uses."""
        self._range(self.size() - offset if size is None else size, offset)

    def _range(self, size: int, offset: int) -> NDArray[np.uint8]:
        if not 0 <= offset <= offset + size <= self.size():
            raise _misuse(f"{size:,} bytes at offset {offset:,} do not lie in a buffer of {self.size():,}")
        return self._bytes[offset : offset + size]


class run:
    """A launch, which has already ended."""

    def wait(self, timeout_ms: int = 0) -> ert_cmd_state:
        return self.state()

    def state(self) -> ert_cmd_state:
        return ert_cmd_state.ERT_CMD_STATE_COMPLETED


class kernel:
    def __init__(self, context: hw_context, name: str) -> None:
        if name != context._runner.kernel_name:
            raise _misuse(f"the xclbin has no kernel '{name}', only '{context._runner.kernel_name}'")
        self._context = context

    def group_id(self, argument: int) -> int:
        """The memory that an argument lies in: 1 for the instructions, and 0 for host buffers."""
        return 1 if argument == 0 else 0

    def __call__(self, instructions: bo, words: int, *buffers: bo) -> run:
        """Run the first `words` words of `instructions`. A failure raises, with its cause.

        The buffers have no names here, so the callgraph must list them in Riallto's order.
        """
        runner = self._context._runner
        stream = instructions._range(4 * words, 0).view(np.uint32)
        with self._context._lock:
            if runner._core.bundle.has_manifest and not np.array_equal(
                stream, instruction_words(runner._core)
            ):
                runner._core.replace_instructions(stream)
            try:
                runner.call(*(buffer._bytes for buffer in buffers))
            except GraphError as error:
                if error.id == "call-order":
                    error.add_note(
                        "XRT takes no names: use AppRunner, or reorder the callgraph's parameters."
                    )
                raise
        return run()
