"""The run-time parameters (RTPs) that an xclbin's manifest lists."""

from collections.abc import Mapping
from typing import Any, Protocol

from tilewright._core.runtime import Runner
from tilewright.errors import GraphError


class Scalar(Protocol):
    """What every kind of RTP has."""

    c_type: str
    dtype: str  # NumPy's name for `c_type`
    is_size: bool
    value: Any


class Rtp:
    """One scalar of one kernel instance. A new `value` holds from the next call on.

    One that `is_size` describes the kernel's buffers, and can have only its traced value.
    """

    __slots__ = ("_instance", "_name", "_runner", "c_type", "dtype", "is_size")

    def __init__(
        self, runner: Runner, instance: str, name: str, c_type: str, dtype: str, is_size: bool
    ) -> None:
        self._runner, self._instance, self._name = runner, instance, name
        self.c_type, self.dtype, self.is_size = c_type, dtype, is_size

    @property
    def value(self) -> Any:
        return self._runner.parameter(self._instance, self._name)

    @value.setter
    def value(self, value: Any) -> None:
        self._runner.set_parameter(self._instance, self._name, value)

    def __repr__(self) -> str:
        return f"<RTP {self._instance}.{self._name} = {self.value}>"


RtpTable = Mapping[str, Mapping[str, Scalar]]  # by instance, then by parameter


class KernelRtps:
    """The RTPs of one kernel instance, as attributes."""

    def __init__(self, rtps: Mapping[str, Scalar]) -> None:
        vars(self).update(rtps)

    def __setattr__(self, name: str, value: object) -> None:
        raise GraphError.of(
            TypeError,
            id="rtp-assignment",
            message=f"assigning to '{name}' would not change what the kernel is passed",
            hint=f"assign to {name}.value" if name in vars(self) else f"its RTPs are {list(vars(self))}",
        )

    def __repr__(self) -> str:
        return f"<RTPs {', '.join(f'{name}={rtp.value}' for name, rtp in vars(self).items())}>"


def manifest_rtps(runner: Runner) -> RtpTable:
    """The copies of a replicated kernel are left out, as they follow their original."""
    return {
        instance["name"]: {
            port["name"]: Rtp(
                runner, instance["name"], port["name"], port["c_type"], port["dtype"], port["is_size"]
            )
            for port in instance["parameters"]
            if port["is_runtime"]
        }
        for instance in runner.instances()
        if not instance["is_copy"]
    }
