from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from tilewright._core.support import Diagnostic

class KernelSource:
    """All that is needed to compile a kernel. Immutable; it pickles."""

    def __init__(
        self,
        text: str | bytes | None = None,
        path: str | PathLike[str] | None = None,
        entry: str = "",
        boilerplate: bool = False,
        defines: Mapping[str, str] = ...,
        include_dirs: Sequence[str | PathLike[str]] = ...,
        template_arguments: Mapping[str, str] = ...,
        other_sources: Sequence[str | PathLike[str]] = ...,
    ) -> None:
        """Without `text`, reads the file at `path`."""
    @property
    def text(self) -> str: ...
    @property
    def path(self) -> Path | None: ...
    @property
    def template_arguments(self) -> dict[str, str]: ...

class Parameter:
    @property
    def name(self) -> str: ...
    @property
    def c_type(self) -> str: ...
    @property
    def is_buffer(self) -> bool: ...
    @property
    def element(self) -> str | None:
        """NumPy's name for the number that a scalar is, or that a buffer holds."""

class TemplateParameter:
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str:
        """Either "type", or the type of a value."""

class Signature:
    """A kernel's signature. Immutable. A pickle carries the headers too, for a machine that lacks them."""

    def __init__(self, source: KernelSource) -> None: ...
    @property
    def source(self) -> KernelSource: ...
    @property
    def name(self) -> str: ...
    @property
    def completed_text(self) -> str: ...
    @property
    def parameters(self) -> list[Parameter]: ...
    @property
    def template_parameters(self) -> list[TemplateParameter]:
        """Those that have no argument yet."""
    @property
    def is_complete(self) -> bool: ...
    def require_complete(self) -> None:
        """Raise a `KernelError` that names the missing template parameters, if there are any."""
    def reread(self) -> Signature | None:
        """The kernel read afresh if its file or a header has changed, and otherwise None."""
    def specialize(self, arguments: Mapping[str, str]) -> Signature:
        """`arguments` are C++; see `c_name`."""
    def deduce(self, dtypes: Sequence[str | None]) -> Signature:
        """`dtypes` has, for each parameter, NumPy's name for its argument's type, or None."""
    def build(self, architecture: int | None = None) -> BuiltKernel: ...

class BuiltKernel:
    @property
    def object(self) -> Path:
        """In the cache. If it is deleted, the next build makes it again."""
    @property
    def log(self) -> str:
        """The commands, and what Clang printed."""
    @property
    def was_cached(self) -> bool: ...
    @property
    def warnings(self) -> list[Diagnostic]: ...
    @property
    def files(self) -> dict[str, bytes]:
        """The sources, as a bundle stores them."""
    def listing(self) -> str: ...

def c_name(dtype: str) -> str | None:
    """The C++ type for NumPy's name of a dtype, if kernels have one."""

def entry_points(source: KernelSource) -> list[str]: ...
def cache_directory() -> Path: ...
def cache_limit() -> int: ...
def clear_cache() -> None: ...
def compiler() -> tuple[Path, str]:
    """Clang's path and version."""
