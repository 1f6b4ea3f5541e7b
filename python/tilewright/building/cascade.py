"""The cascade: a wide stream of accumulators from one core to its neighbour."""

from itertools import pairwise

from tilewright.building.kernel import Kernel
from tilewright.errors import mistake


def cascade(*kernels: Kernel) -> None:
    """Place the kernels side by side, so that each gets from the cascade what the one before it puts.

    Each call of a kernel pairs with one call of the next. It replaces any earlier links of the same ends.
    """
    are_kernels = all(isinstance(kernel, Kernel) for kernel in kernels)
    if not are_kernels or len(set(kernels)) < max(len(kernels), 2):
        raise mistake(
            ValueError if are_kernels else TypeError,
            id="cascade",
            message="a cascade joins two or more different kernels",
            hint="make a Kernel for each core, and write tw.cascade(first, second, third)",
        )
    for sender, receiver in pairwise(kernels):
        if sender._callee.cascade_to is not None:
            sender._callee.cascade_to._callee.cascade_from = None
        if receiver._callee.cascade_from is not None:
            receiver._callee.cascade_from._callee.cascade_to = None
        sender._callee.cascade_to, receiver._callee.cascade_from = receiver, sender
