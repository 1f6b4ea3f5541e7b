from tilewright.riallto.ports import BufferPort, Port, RTPPort

__all__ = ["BufferPort", "Port", "RTPPort"]
