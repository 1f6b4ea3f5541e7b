"""The ports of a graph's nodes: where buffers and run-time parameters enter and leave."""

from abc import ABC, abstractmethod
from typing import Any, Literal, NoReturn, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tilewright._core.graph import Proxy
from tilewright.building.tracing.scope import current_scope
from tilewright.display.repr_dict import ReprDict
from tilewright.errors import mistake


class _Named(Protocol):
    name: str


class Port(ABC):
    """A named end of a node. `pdtype` is its C type; `io` is None until a call has settled it."""

    def __init__(self, name: str, pdtype: str, parent: _Named) -> None:
        self.name = name
        self.pdtype = pdtype
        self.parent = parent
        self.io: Literal["in", "out"] | None = None

    @abstractmethod
    def to_metadata(self) -> dict[str, Any]: ...

    @property
    def metadata(self) -> ReprDict:
        return ReprDict(self.to_metadata(), rootname=self.name)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.parent.name}.{self.name}>"


class _Outline:
    """A port's array as a callgraph sees it during a trace, when it holds only a stand-in."""

    def __init__(self, port: Port, array: NDArray[Any]) -> None:
        self._port = port
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, array.ndim
        self.size, self.itemsize, self.nbytes = array.size, array.itemsize, array.nbytes

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise mistake(
            TypeError,
            id="traced-data",
            message=f"the data of '{self._port.name}' of '{self._port.parent.name}' "
            "exists only when the application runs",
            hint="pass on what the call returns; a port gives only its shape and dtype during a trace",
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not callable(getattr(np.ndarray, name, None)):
            raise AttributeError(f"a traced array has no attribute '{name}'")
        return self._refuse

    __array__ = __getitem__ = __bool__ = __eq__ = __ne__ = _refuse


class BufferPort(Port):
    """A pointer parameter. A model reads the `array` of each input and assigns that of each output."""

    c_dtype = None
    _array: NDArray[Any] | None = None

    @property
    def array(self) -> Any:
        """The data of the latest call, or None. A traced callgraph can read only its shape and dtype."""
        scope = current_scope.get()
        if self.io and self._array is not None and scope is not None and scope.tracer is not None:
            return _Outline(self, self._array)
        return self._array

    @array.setter
    def array(self, value: ArrayLike | None) -> None:
        # A traced value is a natural thing to shape an output after.
        if isinstance(value, Proxy | _Outline):
            value = np.zeros(value.shape, value.dtype)
        self._array = None if value is None else np.asarray(value)

    @property
    def shape(self) -> tuple[int, ...] | None:
        return None if self._array is None else self._array.shape

    @property
    def nbytes(self) -> int:
        return 0 if self._array is None else self._array.nbytes

    def to_metadata(self) -> dict[str, Any]:
        array = self._array if self.io else None
        return {
            "c_dtype": None,
            "direction": self.io,
            "name": self.name,
            "ctype": None,
            "shape": None if array is None else array.shape,
            "dtype": None if array is None else array.dtype.name,
        }


# Riallto traces with ports, and programs tell a trace from a behavioural run by that.
BufferPort.register(Proxy)


class RTPPort(Port):
    """A scalar parameter. `value` is that of the latest call, as the C type holds it."""

    value: Any = None

    @property
    def c_dtype(self) -> str:
        return self.pdtype

    def to_metadata(self) -> dict[str, Any]:
        return {
            "c_dtype": self.pdtype,
            "direction": "in",
            "name": self.name,
            "ctype": "rtp",
            "value": self.value,
        }
