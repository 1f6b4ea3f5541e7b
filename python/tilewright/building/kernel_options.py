"""Checks what users pass to `Kernel` and `specialize`, and puts it in the form that the compiler takes."""

import numbers
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tilewright._core import kernels as core
from tilewright._core import rules
from tilewright.errors import Error, KernelError, mistake
from tilewright.files import PathLike

# An output is shaped like the parameter with this index, or has this shape and dtype.
OutputRule = int | tuple[Sequence[int], np.dtype[Any]]


_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
_OUTPUTS_HINT = (
    'write outputs={"y": "x"} for an output shaped like input x, or outputs={"y": ((64,), np.float32)}'
)


def bad_option(message: str, hint: str, builtin: type[Exception] = ValueError) -> Error:
    return mistake(builtin, KernelError, id="kernel-option", message=message, hint=hint)


def as_cpp(value: Any, what: str) -> str:
    """A template argument, or a macro's value."""
    if isinstance(value, str):
        return core.c_name(value) or value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value))
    if value is int or value is float:
        return str(value.__name__)
    if isinstance(value, type | np.dtype) and (name := core.c_name(np.dtype(value).name)):
        return name
    raise bad_option(
        f"{what} cannot be {value!r}", "pass a number, a NumPy number type, or C++ as a string", TypeError
    )


def _paths(given: Any, option: str) -> list[PathLike]:
    paths = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise bad_option(f"{option}= cannot be {given!r}", "pass a path, or a list of paths", TypeError)
    return paths


def inout_names(given: Any) -> list[str]:
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise bad_option(
            f"inout= cannot be {given!r}", "pass a parameter's name, or a list of names", TypeError
        )
    return names


def kernel_source(
    srccode: PathLike,
    entry: str | None = None,
    boilerplate: bool = False,
    defines: Mapping[str, Any] | None = None,
    include_dirs: Iterable[PathLike] = (),
    sources: Iterable[PathLike] = (),
) -> core.KernelSource:
    if not isinstance(srccode, str | os.PathLike):
        raise bad_option(
            f"a kernel's source cannot be of type {type(srccode).__name__}",
            "pass C++ text, or the path of a .cpp file",
            TypeError,
        )
    is_path = not isinstance(srccode, str) or (
        srccode.lower().endswith(_SOURCE_SUFFIXES) and "\n" not in srccode
    )
    macros = {
        name: "" if value is None else value if isinstance(value, str) else as_cpp(value, f"macro '{name}'")
        for name, value in (defines or {}).items()
    }
    return core.KernelSource(
        text=None if is_path else os.fspath(srccode),
        path=srccode if is_path else None,
        entry=entry or "",
        boilerplate=boilerplate,
        defines=macros,
        include_dirs=_paths(include_dirs, "include_dirs"),
        other_sources=_paths(sources, "sources"),
    )


def template_arguments(
    signature: core.Signature, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, str]:
    names = [parameter.name for parameter in signature.template_parameters]
    given = dict(zip(names, args, strict=False))
    hint = f"its open template parameters are ({', '.join(names)})"
    if len(args) > len(names):
        raise bad_option(f"'{signature.name}' was given {len(args)} template arguments", hint, TypeError)
    if twice := sorted(given.keys() & kwargs.keys()):
        raise bad_option(f"'{signature.name}' was given '{twice[0]}' twice", hint, TypeError)
    return {
        name: as_cpp(value, f"template parameter '{name}'") for name, value in (given | dict(kwargs)).items()
    }


def output_rules(signature: core.Signature, outputs: Mapping[str, Any] | None) -> dict[int, OutputRule]:
    """By parameter index, in order."""
    if outputs is None:
        return {}
    if not isinstance(outputs, Mapping):
        raise bad_option(f"outputs= cannot be of type {type(outputs).__name__}", _OUTPUTS_HINT, TypeError)
    declared = [(str(name), _declared_shape(name, shape)) for name, shape in outputs.items()]
    return dict(sorted(rules.output_rules(signature, declared).items()))


def _declared_shape(name: str, declared: Any) -> str | tuple[list[int], np.dtype[Any]]:
    if isinstance(declared, str):
        return declared
    try:
        shape, dtype = declared
        sizes = [
            int(np.int64(operator.index(size)))
            for size in (shape if isinstance(shape, Iterable) else [shape])
        ]
        return sizes, rules.dtype_named(dtype) if isinstance(dtype, str) else np.dtype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise bad_option(f"output '{name}' cannot be {declared!r}: {error}", _OUTPUTS_HINT) from None


def whole_number(value: Any, what: str) -> int:
    """A count of bytes or cycles, rounded up."""
    if not isinstance(value, numbers.Real):
        raise bad_option(f"{what} cannot be {value!r}", "pass a number that is not negative")
    return rules.whole_count(float(value), what)
