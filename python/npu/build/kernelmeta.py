from tilewright.riallto.nodes import KernelMeta

__all__ = ["KernelMeta"]
