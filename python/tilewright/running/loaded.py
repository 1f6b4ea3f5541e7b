"""The few designs that a function or a model keeps loaded."""

from collections.abc import Callable, Hashable
from typing import Generic, Protocol, TypeVar

# The driver of npu1 holds six designs at once, and a program may have other functions.
_MOST_LOADED = 4


class _Closable(Protocol):
    def close(self) -> None: ...


Loaded = TypeVar("Loaded", bound=_Closable)


class LoadedDesigns(dict[Hashable, Loaded], Generic[Loaded]):
    """In the order of their latest use."""

    def use(self, key: Hashable, load: Callable[[], Loaded]) -> Loaded:
        if key not in self and len(self) == _MOST_LOADED:
            self.pop(next(iter(self))).close()
        self[key] = self.pop(key) if key in self else load()
        return self[key]
