from tilewright.riallto.nodes import Buffer, ITBuffer, MTBuffer

__all__ = ["Buffer", "ITBuffer", "MTBuffer"]
