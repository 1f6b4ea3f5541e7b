from tilewright.building.ports import BufferPort, Port, RTPPort

__all__ = ["BufferPort", "Port", "RTPPort"]
