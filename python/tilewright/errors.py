"""The exceptions and the warning that Tilewright raises. docs/errors.md lists their ids.

Each raised error is of one class below and of one built-in type: the one that Riallto raises for the same
mistake.
"""

import functools
import os
import subprocess
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any, Self

import numpy as np

from tilewright._core.graph import user_line
from tilewright._core.support import Diagnostic
from tilewright._ipython import traceback_lines


class Error(Exception):
    """The base of all Tilewright errors."""

    diagnostic: Diagnostic
    was_printed = False

    @classmethod
    def of(cls, builtin: type[Exception], *, id: str, message: str, **details: Any) -> Self:
        """An error of this class that is also a `builtin`. `details` are the other fields of `Diagnostic`."""
        error = _create(cls.__name__, builtin.__name__, Diagnostic(id, message, **details))
        assert isinstance(error, cls)
        return error

    @property
    def id(self) -> str:
        """The stable name of the mistake."""
        return self.diagnostic.id

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of its own traceback."""
        message = str(self)
        if self.was_printed:
            message = f"{message.splitlines()[0]}\n  the compiler's messages are above"
        # Our own frames would bury the user's, unless the bug is in them.
        return traceback_lines(self, message, () if isinstance(self, InternalError) else _OUR_FOLDERS)


class GraphError(Error):
    """The callgraph or a call is wrong."""


class KernelError(Error):
    """A kernel does not compile, or its signature or specialisation is wrong."""


class MappingError(Error):
    """The design does not fit. `proven` is false where a fit may exist but was not found."""

    proven: bool = True


class BundleError(Error):
    """A file is damaged or too new, or has no code for this back end."""


class KernelFault(Error):
    """A kernel crashed, overran, exited or ran past the time limit."""


class Deadlock(Error):
    """The array stopped before the call was done."""


class Mismatch(Error):
    """`verify` found a difference between a kernel and its model."""


class InternalError(Error):
    """A bug in Tilewright."""


class TilewrightWarning(UserWarning):
    """Something that works, but is probably not what was meant."""


_BUILTINS: dict[str, type[Exception]] = {
    builtin.__name__: builtin
    for builtin in (
        FileNotFoundError,
        ImportError,
        IndexError,
        NotImplementedError,
        OSError,
        RuntimeError,
        SyntaxError,
        TypeError,
        ValueError,
        subprocess.CalledProcessError,
    )
}
# NumPy's code may stand between a callgraph and ours.
_OUR_FOLDERS = (
    *(
        os.path.join(os.path.dirname(os.path.dirname(__file__)), package, "")
        for package in ("tilewright", "npu")
    ),
    os.path.join(os.path.dirname(np.__file__), ""),
)


@functools.cache
def combined(class_name: str, builtin_name: str) -> type[Error]:
    members = {
        "__module__": "tilewright",
        "__str__": lambda self: str(self.diagnostic),
        "__reduce__": lambda self: (_create, (class_name, builtin_name, self.diagnostic), vars(self)),
    }
    return type(class_name, (globals()[class_name], _BUILTINS[builtin_name]), members)


def _create(class_name: str, builtin_name: str, diagnostic: Diagnostic) -> Error:
    text = str(diagnostic)
    arguments = (1, "clang++", text) if builtin_name == "CalledProcessError" else (text,)
    error = combined(class_name, builtin_name)(*arguments)
    error.diagnostic = diagnostic
    return error


def mistake(builtin: type[Exception], kind: type[Error] = GraphError, **diagnostic: Any) -> Error:
    """An error at the user's current line."""
    file, line, text = user_line()
    return kind.of(builtin, file=file, line=line, text=text, **diagnostic)


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    """Issue each diagnostic as a `TilewrightWarning`, at the nearest line of the user's."""
    for diagnostic in diagnostics:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_code.co_filename.startswith(_OUR_FOLDERS):
            level, frame = level + 1, frame.f_back
        warnings.warn(str(diagnostic), TilewrightWarning, stacklevel=level)
