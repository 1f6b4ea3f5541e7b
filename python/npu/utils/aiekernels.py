from npu.lib import kernels


def aiekernels() -> list[str]:
    """The names of the stock kernels' classes."""
    return sorted(kernels.__all__)
