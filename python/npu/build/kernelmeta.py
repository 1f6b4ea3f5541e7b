from tilewright.building.node import Node as KernelMeta

__all__ = ["KernelMeta"]
