from tilewright.lib.filters import Filter2d, Filter2dScalar

__all__ = ["Filter2d", "Filter2dScalar"]
