"""The classes of XRT's Python binding that Riallto exposes, on Tilewright's own runtime."""

import enum
import threading
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._core.bundle import Bundle, read_file, write_hex_words
from tilewright.errors import BundleError, GraphError
from tilewright.files import PathLike
from tilewright.riallto.instructions import instruction_words
from tilewright.running.runner import BundleRunner


class xclBOSyncDirection(enum.IntEnum):
    XCL_BO_SYNC_BO_TO_DEVICE = 0
    XCL_BO_SYNC_BO_FROM_DEVICE = 1


class ert_cmd_state(enum.IntEnum):
    """A run that does not complete raises its error instead."""

    ERT_CMD_STATE_COMPLETED = 4


class xrt_info_device:
    name = "name"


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
        self._names = bundle.kernels
        self._has_manifest, self._takes_opcode = bundle.has_manifest, bundle.takes_opcode
        self._uuid = Uuid(bundle.describe()["uuid"])

    def get_uuid(self) -> Uuid:
        return self._uuid

    def get_kernels(self) -> list[xclbinkernel]:
        return [xclbinkernel(name) for name in self._names]


class device:
    def __init__(self, index: int = 0) -> None:
        if index != 0:
            raise _misuse(f"there is no device {index}; the only one is device 0")
        self._registered: dict[Uuid, xclbin] = {}

    def get_info(self, key: str) -> str:
        """The name that the driver gives the chip which is emulated."""
        return "RyzenAI-npu1"

    def register_xclbin(self, file: xclbin) -> Uuid:
        self._registered[file.get_uuid()] = file
        return file.get_uuid()


class hw_context:
    """Holds the application loaded while it, or a kernel made from it, lives."""

    def __init__(self, owner: device, identity: Uuid) -> None:
        if identity not in owner._registered:
            raise _misuse(f"no xclbin with the uuid {identity} is registered with this device")
        self._file = owner._registered[identity]
        self._runner = BundleRunner(self._file._bytes) if self._file._has_manifest else None
        self._lock = threading.Lock()

    def _launch(self, name: str, words: NDArray[np.uint32], buffers: Sequence["bo | int"]) -> "run":
        with self._lock:
            runner = self._loaded(name, words)
            # XRT takes anything for the buffers that the instructions do not use.
            arrays = [b._bytes if isinstance(b, bo) else np.zeros(0, np.uint8) for b in buffers]
            used = len(runner._core.buffers())
            is_riallto_call = self._file._has_manifest and all(isinstance(b, bo) for b in buffers)
            try:
                runner.call(*(arrays if is_riallto_call else arrays[:used]))
            except GraphError as error:
                if error.id == "call-order":
                    error.add_note(
                        "XRT takes no names: use AppRunner, or reorder the callgraph's parameters."
                    )
                raise
        return run()

    def _loaded(self, name: str, words: NDArray[np.uint32]) -> BundleRunner:
        """Another tool's file is loaded once its instructions are known, and again for another kernel."""
        runner = self._runner
        if runner is not None and runner.kernel_name == name:
            try:
                if not np.array_equal(words, instruction_words(runner._core)):
                    runner._core.replace_instructions(words)
                return runner
            except BundleError as error:
                if error.id != "foreign-bundle":  # which says that they use other buffers
                    raise
        self._runner = runner = None
        self._runner = BundleRunner(self._file._bytes, write_hex_words(words.tolist()).encode(), kernel=name)
        return self._runner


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

    def wait2(self) -> None:
        """Raises nothing: a failure has been raised by the launch."""

    def state(self) -> ert_cmd_state:
        return ert_cmd_state.ERT_CMD_STATE_COMPLETED


class kernel:
    def __init__(self, context: hw_context, name: str) -> None:
        if name not in (names := context._file._names):
            raise _misuse(f"the xclbin has no kernel '{name}', only {', '.join(map(repr, names))}")
        self._context, self._name = context, name

    def group_id(self, argument: int) -> int:
        """The memory that an argument lies in: 1 for the instructions, and 0 for host buffers."""
        return 1 if argument == 0 else 0

    def __call__(self, instructions: bo, words: int, *buffers: bo | int) -> run:
        """Run the first `words` words of `instructions`. A failure raises, with its cause.

        The buffers have no names here, so the callgraph must list them in Riallto's order.
        """
        # MLIR-AIE's own host code passes the length in bytes, as the firmware goes by the stream's header.
        size = words if words == instructions.size() and self._context._file._takes_opcode else 4 * words
        stream = instructions._range(size, 0).view(np.uint32)
        return self._context._launch(self._name, stream, buffers)
