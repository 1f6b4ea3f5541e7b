"""The plain run, `app(...)`: a callgraph on real arrays, whose writes mean what they do in a trace."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tilewright._core.rules import check_write
from tilewright.building.tracing.scope import Scope, current_scope, entered, map_leaves
from tilewright.building.variables import Variable


class PlainArray(np.ndarray[Any, Any]):
    """Stands wherever a trace would have a proxy. What NumPy computes from it is an ordinary array."""

    # Of a single element, which NumPy gives by value: where it came from.
    _cell: NDArray[Any] | None = None

    @property
    def array(self) -> Self:
        return self

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        return np.asarray(array)[()]

    def __getitem__(self, index: Any) -> Any:
        index = _basic(index)
        item: Any = super().__getitem__(index)
        if not isinstance(item, np.generic) or isinstance(item, np.void):
            return item
        # As an array, so that a call tells it from a number, as it tells a proxy.
        element = np.array(item).view(PlainArray)
        element._cell = _view(np.asarray(self), index)
        return element

    def __setitem__(self, index: Any, value: Any) -> None:
        index = _basic(index)
        whole = np.asarray(self) if self._cell is None else self._cell
        if isinstance(value, PlainArray):
            destination = _view(whole, index)
            is_view = np.may_share_memory(destination, whole)  # which a fancy index does not give
            if is_view and not _is_beyond_hardware(value, destination):
                write(destination, value)
                return
        whole[index] = value


def _basic(index: Any) -> Any:
    """An element of an argument indexes as an integer does, and so gives a view."""
    if isinstance(index, tuple):
        return tuple(map(_basic, index))
    is_element = isinstance(index, PlainArray) and index.ndim == 0 and index.dtype.kind in "iu"
    return int(index) if is_element else index


def _view(array: NDArray[Any], index: Any) -> NDArray[Any]:
    """`array[index]`, but a view even of a single element."""
    item = array[index]
    if isinstance(item, np.ndarray):
        return item
    return array[(*index, ...) if isinstance(index, tuple) else (index, ...)]


def _is_beyond_hardware(value: NDArray[Any], destination: NDArray[Any]) -> bool:
    """Whether a write widens or broadcasts. That loses nothing, and a trace would refuse it."""
    return value.nbytes != destination.nbytes and np.can_cast(value.dtype, destination.dtype)


def write(destination: NDArray[Any], value: Any) -> None:
    """Move the bytes of `value`, as the application would."""
    if isinstance(destination, PlainArray) and destination._cell is not None:
        destination = destination._cell
    source = np.asarray(value, order="C").reshape(-1)
    if source.size != destination.size or not _is_beyond_hardware(source, destination):
        if (source.dtype, source.size) != (destination.dtype, destination.size):
            check_write(np.asarray(value), destination)
        source = source.view(destination.dtype)
    destination[...] = source.reshape(destination.shape)


def as_result(array: NDArray[Any]) -> NDArray[Any]:
    """What a callgraph gets for an array that a node has made."""
    scope = current_scope.get()
    return array.view(PlainArray) if scope is not None and scope.is_plain_run else array


def run_plainly(callgraph: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    given = [np.asarray(arg).view(PlainArray) if isinstance(arg, np.ndarray) else arg for arg in args]
    given = [int(arg.value) if isinstance(arg, Variable) else arg for arg in given]
    originals = {id(stand_in): arg for stand_in, arg in zip(given, args, strict=True)}
    shapes = [arg.shape for arg in args if isinstance(arg, np.ndarray)]
    with entered(Scope(is_plain_run=True, shapes=shapes)):
        returned = callgraph(*given)
    return map_leaves(
        lambda value: originals.get(id(value), np.asarray(value)) if isinstance(value, PlainArray) else value,
        returned,
    )
