"""`tw.jit`: a function of arrays that runs on the array."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any, overload

import numpy as np

from tilewright._core import codegen
from tilewright.apprunner import AppRunner
from tilewright.building.execution import HostArrays
from tilewright.building.tracing.scope import current_scope, map_leaves
from tilewright.building.tracing.trace import TraceSettings, labels_of
from tilewright.builds import Build, Latest, split_options
from tilewright.design import Design
from tilewright.display.profile import Profile
from tilewright.running.loaded import LoadedDesigns


class Jitted:
    """Each call traces anew. A design is reused while the trace and its constants are the same."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self._options, runner_options = split_options(options, runs=True)
        self._runner_options = runner_options or {}
        self._loaded: LoadedDesigns[AppRunner] = LoadedDesigns()
        self._lock = threading.RLock()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if current_scope.get() is not None:  # as a part of another callgraph
            return self._function(*args, **kwargs)
        build = self._trace(args, kwargs)
        arrays = HostArrays(build.trace)
        if build.trace.graph.is_empty:
            return _scalars(arrays.results())
        # A signature is replaced when its kernel's files change.
        key = (
            codegen.fingerprint(build.trace.graph),
            *(kernel._signature for kernel in build.trace.kernels.values()),
        )
        with self._lock:
            runner = self._loaded.use(key, build.load)
            return _scalars(arrays.call(runner, values=build.trace.variables))

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """As a method, it is a function of its own for each instance."""
        if instance is None:
            return self
        bound = Jitted(self._function.__get__(instance, owner), self._options | self._runner_options)
        return vars(instance).setdefault(self._function.__name__, bound)

    def __reduce__(self) -> Any:
        name = getattr(self, "__qualname__", "<")
        is_decorator = getattr(inspect.getmodule(self._function), name, None) is self
        return name if is_decorator else (Jitted, (self._function, self._options | self._runner_options))

    def compile(self, /, *args: Any, **kwargs: Any) -> Design:
        """The design for arguments of these shapes and types."""
        return self._trace(args, kwargs, runs=False).compile()

    def profile(self, /, *args: Any, **kwargs: Any) -> Profile:
        """Run once, and give where the cycles go."""
        return self._trace(args, kwargs).profile()

    def verify(
        self, /, *args: Any, rtol: float | None = None, atol: float | None = None, **kwargs: Any
    ) -> Any:
        """As a call, but raise `Mismatch` where an operator differs from NumPy or a kernel from its model."""
        return _scalars(self._trace(args, kwargs, keeps_operators=True).verify(rtol, atol))

    def _trace(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], runs: bool = True, keeps_operators: bool = False
    ) -> Build:
        bound = inspect.signature(self._function).bind(*args, **kwargs)
        names, positional = list(bound.kwargs), len(bound.args)

        def callgraph(*given: Any) -> Any:
            return self._function(*given[:positional], **dict(zip(names, given[positional:], strict=True)))

        labels = [*labels_of(self._function, positional), *names]
        return Build(
            self._name,
            callgraph,
            (*bound.args, *bound.kwargs.values()),
            Latest(self._options),
            self._runner_options if runs else None,
            TraceSettings(labels=labels, expects_operators=True, keeps_operators=keeps_operators),
        )


def _scalars(returned: Any) -> Any:
    """NumPy gives a result without axes as a scalar."""
    return map_leaves(
        lambda value: value[()] if isinstance(value, np.ndarray) and value.ndim == 0 else value, returned
    )


@overload
def jit(function: Callable[..., Any], /, **options: Any) -> Jitted: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Make a function of NumPy arrays run on the array. `options` are those of `AppBuilder.run`."""
    return functools.partial(jit, **options) if function is None else Jitted(function, options)
