from tilewright.building.kernel_builder import KernelObjectBuilder

__all__ = ["KernelObjectBuilder"]
