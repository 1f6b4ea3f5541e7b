"""What a kernel and a transfer have in common: a name, a kind of tile, and ports."""

from typing import Any

from tilewright.building.ports import BufferPort, Port, RTPPort
from tilewright.display.repr_dict import ReprDict


class Node:
    """A node: its name, its type, the kind of tile that it needs, and its ports, buffers first."""

    ttype: str

    def __init__(self, name: str, ktype: str) -> None:
        self.name = name
        self.ktype = ktype
        self.shortname = ktype
        self.tloc: tuple[int, int] | None = None
        self.ports: list[Port] = []

    @property
    def bufferports(self) -> list[BufferPort]:
        return [port for port in self.ports if isinstance(port, BufferPort)]

    @property
    def inputbufferports(self) -> list[BufferPort]:
        return [port for port in self.bufferports if port.io == "in"]

    @property
    def outputbufferports(self) -> list[BufferPort]:
        return [port for port in self.bufferports if port.io == "out"]

    @property
    def rtpports(self) -> list[RTPPort]:
        return [port for port in self.ports if isinstance(port, RTPPort)]

    def to_metadata(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "tloc": self.tloc,
            "ttype": self.ttype,
            "ktype": self.ktype,
            "type": self.ttype,
            "ports": {port.name: port.to_metadata() for port in self.ports},
        }

    @property
    def metadata(self) -> ReprDict:
        return ReprDict(self.to_metadata(), rootname=self.name)

    # Ports are found last, so that a parameter called `name` or `build` hides nothing.
    def __getattr__(self, name: str) -> Any:
        for port in vars(self).get("ports", ()):
            if port.name == name:
                return port
        return object.__getattribute__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(port.name for port in self.ports)]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"
