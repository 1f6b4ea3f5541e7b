from tilewright.lib import OpenCVImageReader

__all__ = ["OpenCVImageReader"]
