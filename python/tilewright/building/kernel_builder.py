"""Compiles one kernel alone, and keeps the logs and object files that users ask for by path."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from tilewright._core import kernels as core
from tilewright.errors import Error, warn


@functools.cache
def _process_folder(process: int) -> str:
    """It is removed when that process ends, and not when a child does that inherited the exit handler."""
    folder = tempfile.mkdtemp(prefix="tilewright-")
    atexit.register(lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == process else None)
    return folder


def _scratch_file(name: str) -> Path:
    """A new path, whose file lasts until the process ends."""
    return Path(tempfile.mkdtemp(dir=_process_folder(os.getpid())), name)


def build_announcement(ktype: str, was_cached: bool) -> str:
    return f"Using cached {ktype} kernel object file..." if was_cached else f"Building the {ktype} kernel..."


class BuildRecord:
    """What the latest build had to say."""

    _text: str | None = None
    _path: Path | None = None

    def record(self, text: str) -> None:
        self._text, self._path = text, None

    def record_failure(self, error: Error) -> None:
        self.record(str(error))
        if isinstance(error, subprocess.CalledProcessError):  # Riallto prints the compiler's output
            print(error)
            error.was_printed = True

    @property
    def buildlog(self) -> str | None:
        """The path of the log, or None before a build."""
        if self._text is None:
            return None
        if self._path is None or not self._path.exists():
            self._path = _scratch_file("build.log")
            self._path.write_text(self._text + "\n", encoding="utf-8")
        return str(self._path)


class KernelObjectBuilder(BuildRecord):
    """Builds a kernel's object file, through the cache."""

    def __init__(self) -> None:
        self.built: Callable[[], core.BuiltKernel] | None = None

    def record_built(self, signature: core.Signature, architecture: int) -> None:
        """Note that an application's build compiled the kernel. Its files are fetched only if asked for."""
        self.built = functools.partial(signature.build, architecture)
        self._text = None

    @property
    def buildlog(self) -> str | None:
        if self._text is None and self.built is not None:
            self.record(self.built().log)
        return super().buildlog

    @classmethod
    def clear_cache(cls) -> None:
        """Forget every compiled kernel."""
        core.clear_cache()

    def build(self, signature: core.Signature, debug: bool = False) -> core.BuiltKernel:
        try:
            built = signature.build()
        except Error as error:
            self.record_failure(error)
            raise
        self.record(built.log)
        print(build_announcement(signature.name, built.was_cached))
        if debug:
            print(built.log)
        warn(built.warnings)
        self.built = signature.build
        return built

    def object_file(self, signature: core.Signature) -> str:
        """A copy, so that nothing the caller does to it reaches the cache."""
        return str(shutil.copyfile(self.build(signature).object, _scratch_file(f"{signature.name}.o")))
